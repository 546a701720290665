"""The many ways in which a chat message can hold a picture or a PDF, read into one."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Literal

from langchain_core.messages import BaseMessage

Role = Literal["system", "user", "assistant"]

_PDF, _PDF_IN_BASE64 = "application/pdf", "JVBER"
_PICTURES = ("image", "image_url", "input_image")
_MAY_BE_A_PDF = ("file", "input_file", "document")
_NESTED = (
    *("image", "document", "video", "audio", "source", "s3Location", "image_url", "file"),
    *("inline_data", "inlineData", "file_data", "fileData"),
)
_FILES = (
    *(*_MAY_BE_A_PDF, "media", "text-plain", "container_upload", "video", "video_url"),
    *("audio", "input_audio", "inline_data", "inlineData", "file_data", "fileData"),
)


@dataclass(frozen=True)
class ImageSource:
    form: Literal["base64", "url", "sha256", "file_id", "other"]
    """`sha256` names a file in the image store. Only its provider can open a `file_id`.

    `other` is an attachment that is no picture or PDF, and its value says what it is.
    """
    value: str

    def block(self) -> dict[str, str]:
        """Content that is read as this source again."""
        if self.form == "other":
            return {"type": "file", "mime_type": self.value}
        return {"type": "image", self.form: self.value}


def role_of(message: BaseMessage) -> Role:
    """Tool results count as the user's, since many servers refuse pictures from the tool role."""
    name = getattr(message, "role", message.type)
    if name in ("ai", "AIMessageChunk", "assistant"):
        return "assistant"
    return "system" if name in ("system", "developer") else "user"


def parts_of(content: Any) -> Iterator[str | ImageSource]:
    """The text and attachments of a message's content, in order. Other blocks are left out."""
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            if block:
                yield block
        elif not isinstance(block, Mapping):
            continue
        elif source := _image_source(block):
            yield source
        elif block.get("type") == "tool_result":
            yield from parts_of(block.get("content"))
        elif block.get("type", "text") in ("text", "input_text", "output_text"):
            yield from parts_of(block.get("text"))


def current_question(messages: Sequence[BaseMessage]) -> tuple[str, list[ImageSource]]:
    """What the user asked last, and the pictures that it is about.

    Those are the pictures of this turn, tool results included, or else of the latest turn with any.
    """
    question = ""
    sources: list[ImageSource] = []
    was_asking = turn_has_images = False
    for message in messages:
        parts = list(parts_of(message.content))
        asking = _is_users_own(message)
        if asking and not was_asking:
            question, turn_has_images = "", False
        was_asking = asking
        if asking:
            question = "\n".join([question, *(p for p in parts if isinstance(p, str))]).strip()
        if images := _attachments(message):
            sources = [*sources, *images] if turn_has_images else images
            turn_has_images = True
    return question, sources


def tool_results(messages: Sequence[BaseMessage]) -> list[str]:
    """The text that tools gave in this turn."""
    turn = list(takewhile(lambda message: not _is_users_own(message), reversed(messages)))
    parts = (part for m in reversed(turn) if is_tool_result(m) for part in parts_of(m.content))
    return [part for part in parts if isinstance(part, str)]


def turns_since_image(messages: Sequence[BaseMessage]) -> int | None:
    """0 if this turn has a picture, 1 if the one before has, and None if none has."""
    turns, was_asking = 0, False
    for message in reversed(messages):
        asking = _is_users_own(message)
        turns += was_asking and not asking
        was_asking = asking
        if _attachments(message):
            return turns
    return None


def is_tool_result(message: BaseMessage) -> bool:
    """Anthropic's form puts tool results in a human message."""
    blocks = [] if isinstance(message.content, str) else message.content
    nested = any(isinstance(b, Mapping) and b.get("type") == "tool_result" for b in blocks)
    return nested or message.type in ("tool", "function")


def _attachments(message: BaseMessage) -> list[ImageSource]:
    """What the user attaches is what they ask about, even if it cannot be opened here."""
    sources = (part for part in parts_of(message.content) if isinstance(part, ImageSource))
    return [each for each in sources if each.form != "other" or _is_users_own(message)]


def _is_users_own(message: BaseMessage) -> bool:
    return role_of(message) == "user" and not is_tool_result(message)


def _image_source(block: Mapping[str, Any]) -> ImageSource | None:
    # Each provider nests the same few fields under another key.
    fields = dict(block)
    for key in _NESTED:
        inner = fields.get(key)
        if isinstance(inner, Mapping):
            del fields[key]
            fields |= inner
    data = _first(fields, "base64", "data", "bytes", "file_data")
    data = base64.b64encode(data).decode() if isinstance(data, bytes) else data
    url = _first(fields, "url", "image_url", "file_uri", "fileUri", "file_url", "image", "uri")
    mime = str(_first(fields, "mime_type", "mimeType", "media_type") or "").lower()
    if isinstance(inline := data or url, str) and inline.startswith("data:"):
        header, _, data = inline.partition(",")
        mime = header[5:].partition(";")[0].lower()
    kind = block.get("type") or next((key for key in _NESTED if key in block), None)
    if not (kind in _PICTURES or "image" in block or mime.startswith("image/")):
        if not (kind in _FILES or mime == _PDF):
            return None
        is_pdf = str(data)[:5] == _PDF_IN_BASE64 or mime == _PDF
        if not is_pdf and (data or mime or kind not in _MAY_BE_A_PDF):
            return ImageSource("other", mime or f"a block of the type {kind}")
    if isinstance(data, str):
        return ImageSource("base64", data)
    if isinstance(url, str):
        return ImageSource("url", url)
    if "sha256" in fields:
        return ImageSource("sha256", str(fields["sha256"]))
    if file_id := _first(fields, "file_id", "id"):
        return ImageSource("file_id", str(file_id))
    return (
        ImageSource("other", f"a block of the type {kind}")
        if kind in _FILES
        else ImageSource("base64", "")
    )


def _first(fields: Mapping[str, Any], *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key)), None)
