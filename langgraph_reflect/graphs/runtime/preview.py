"""A small copy of the marked picture inside an answer's message, for chat interfaces to show."""

import base64
import io
from collections.abc import Sequence
from contextlib import suppress

from langchain_core.messages import AIMessage, BaseMessage
from PIL import Image

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.picture import shrink
from langgraph_reflect.images.regions import Box, Region, surround
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.report import Report, marked_pictures

_SIDE = 640
_CROP_SIDE = 320
_ID = "marked-picture"


def thumbnail_url(pixels: Image.Image, longest_side: int) -> str:
    file = io.BytesIO()
    shrink(pixels, longest_side).save(file, "JPEG", quality=70)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def crop_url(region: Region) -> str | None:
    """With what is around it, such as a label. None if the picture is no longer stored."""
    try:
        picture = ImageStore.default().get(region["image"])
    except InputError:
        return None
    window = surround(Box(*region["box"]), picture.size, 1.5, 0.2)
    return thumbnail_url(picture.pixels.crop(window), _CROP_SIDE)


def with_preview(message: AIMessage, report: Report) -> AIMessage:
    previews = []
    for sha256 in marked_pictures(report):
        with suppress(InputError):  # it was pruned while the run waited, and the answer stands
            url = thumbnail_url(ImageStore.default().get(sha256).pixels, _SIDE)
            previews.append({"type": "image_url", "image_url": {"url": url}, "id": _ID})
    if not previews:
        return message
    content = message.content
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return message.model_copy(update={"content": [*blocks, *previews]})


def without_previews(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Providers refuse pictures from the assistant, and the next question is not about this one."""

    def stripped(message: BaseMessage) -> BaseMessage:
        if isinstance(message.content, str):
            return message
        kept = [b for b in message.content if isinstance(b, str) or b.get("id") != _ID]
        return message if kept == message.content else message.model_copy(update={"content": kept})

    return [stripped(message) for message in messages]
