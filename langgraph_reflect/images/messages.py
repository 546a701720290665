"""The many ways in which a chat message can hold a picture or a PDF, read into one."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby, islice, takewhile
from typing import Any, Literal

from langchain_core.messages import BaseMessage

from langgraph_reflect.limits import MAX_IMAGES

Role = Literal["system", "user", "assistant"]

LEFT_OUT = "(an earlier picture)"
_HISTORY = 4  # turns
_A_SCREEN = 3  # steps with a picture
_PDF, _PDF_IN_BASE64 = "application/pdf", re.compile("(?:data:[^,]*,)?JVBER")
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

    A `base64` value may be a whole data URL, since cutting off its head would copy it.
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
    asking = takewhile(is_users_own, dropwhile(lambda m: not is_users_own(m), reversed(messages)))
    texts = [p for m in reversed([*asking]) for p in parts_of(m.content) if isinstance(p, str)]
    return "\n".join(texts).strip(), next(filter(None, map(_pictures_of, _turns(messages))), [])


def latest(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """The system's messages and the last few turns, back to that of the pictures."""
    turns = list(islice(_turns(messages), max(_HISTORY, (turns_since_image(messages) or 0) + 1)))
    first = len(messages) - sum(map(len, turns))
    return [*(each for each in messages[:first] if role_of(each) == "system"), *messages[first:]]


def this_turn(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    return next(_turns(messages), [])


def turns_about_image(messages: Sequence[BaseMessage]) -> list[Sequence[BaseMessage]]:
    """The latest turn with a picture, and then those after it."""
    return [*islice(_turns(messages), (turns_since_image(messages) or 0) + 1)][::-1]


def attachments_by_turn(
    messages: Sequence[BaseMessage],
) -> list[tuple[BaseMessage, list[ImageSource]]]:
    """The first message of each turn that has any, with them. The latest turn is last."""
    pairs = ((turn[0], _pictures_of(turn)) for turn in _turns(messages))
    return [pair for pair in pairs if pair[1]][::-1]


def calls_in_words(message: BaseMessage) -> list[str]:
    """For a model that has no tools bound, and so may not be sent calls."""
    calls = getattr(message, "tool_calls", [])
    return [
        f"(Called {c['name']} with {json.dumps(c['args'], ensure_ascii=False, default=str)})"
        for c in calls
    ]


def tool_results(messages: Sequence[BaseMessage]) -> list[str]:
    """The text that tools gave in this turn."""
    turn = list(takewhile(lambda message: not is_users_own(message), reversed(messages)))
    results = (
        m for m in reversed(turn) if is_tool_result(m) and getattr(m, "status", "") != "error"
    )
    parts = (part for message in results for part in parts_of(message.content))
    return [part for part in parts if isinstance(part, str) and part != LEFT_OUT]


def turns_since_image(messages: Sequence[BaseMessage]) -> int | None:
    """0 if this turn has a picture, 1 if the one before has, and None if none has."""
    return next((age for age, turn in enumerate(_turns(messages)) if _pictures_of(turn)), None)


def _turns(messages: Sequence[BaseMessage]) -> Iterator[Sequence[BaseMessage]]:
    """The latest first. Each begins with what the user says."""
    end = len(messages)
    for at in reversed(range(end)):
        if not at or (is_users_own(messages[at]) and not is_users_own(messages[at - 1])):
            yield messages[at:end]
            end = at


def _pictures_of(turn: Sequence[BaseMessage]) -> list[ImageSource]:
    """Tools that give a picture step after step show one screen, and only its last state counts."""
    own = [each for message in turn if is_users_own(message) for each in _attachments(message)]
    steps = groupby((m for m in turn if not is_users_own(m)), key=role_of)
    given = [*filter(None, ([each for m in step for each in _attachments(m)] for _, step in steps))]
    from_tools = [
        each for step in (given[-1:] if len(given) >= _A_SCREEN else given) for each in step
    ]
    return [*own, *from_tools[-max(MAX_IMAGES - len(own), 1) :]]


def is_tool_result(message: BaseMessage) -> bool:
    """Anthropic's form puts tool results in a human message."""
    blocks = [] if isinstance(message.content, str) else message.content
    nested = any(isinstance(b, Mapping) and b.get("type") == "tool_result" for b in blocks)
    return nested or message.type in ("tool", "function")


def _attachments(message: BaseMessage) -> list[ImageSource]:
    """What the user attaches is what they ask about, even if it cannot be opened here."""
    sources = (part for part in parts_of(message.content) if isinstance(part, ImageSource))
    return [each for each in sources if each.form != "other" or is_users_own(message)]


def is_users_own(message: BaseMessage) -> bool:
    """Whether the user wrote it. A tool's result or a summary may be a human message too."""
    is_summary = message.additional_kwargs.get("lc_source") == "summarization"
    return role_of(message) == "user" and not is_tool_result(message) and not is_summary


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
        data, mime = inline, re.split("[;,]", inline[5:200])[0].lower()
    kind = block.get("type") or next((key for key in _NESTED if key in block), None)
    if not (kind in _PICTURES or "image" in block or mime.startswith("image/")):
        if not (kind in _FILES or mime == _PDF):
            return None
        is_pdf = _PDF_IN_BASE64.match(str(data)) or mime == _PDF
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
