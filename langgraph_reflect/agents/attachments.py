"""A thread's pictures, remembered by hash, so that they count once their messages are gone."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from typing_extensions import TypedDict

from langgraph_reflect.agents.references import reference_to
from langgraph_reflect.errors import InputError
from langgraph_reflect.graphs.runtime.preview import without_previews
from langgraph_reflect.images.messages import (
    ImageSource,
    attachments_by_turn,
    is_tool_result,
    is_users_own,
    parts_of,
    this_turn,
)
from langgraph_reflect.limits import MAX_IMAGES

KEY = "reflect_attached"
"""In the state, and in each reply's metadata for a caller who keeps only the messages."""
_A_DOCUMENT = re.compile(r"word|rtf|opendocument\.text|html|rfc822|outlook")
_MOST_TRIES = 4


class Attached(TypedDict):
    """What one turn brought."""

    turn: str | None
    """The id of its first message."""
    blocks: list[dict[str, str]]


def remembered(state: Mapping[str, Any], messages: Sequence[BaseMessage] = ()) -> list[Attached]:
    """The thread's attachments, the latest last. `messages` are those that the model is sent."""
    noted = (message.response_metadata.get(KEY) for message in reversed(state["messages"]))
    known: list[Attached] = state.get(KEY) or next(filter(None, noted), [])
    for history in (without_previews(state["messages"]), messages):
        for first, sources in attachments_by_turn(history):
            earlier = [turn for turn in known if turn["turn"] != first.id]
            if len(earlier) < len(known) and first is not this_turn(history)[0]:
                continue
            blocks = [*map(_block, sources)]
            # A summary may have cut a turn in two, and what is left of it is no new turn.
            seen = [block for turn in earlier for block in turn["blocks"]]
            if is_users_own(first) or any(block not in seen for block in blocks):
                known = [*earlier, Attached(turn=first.id, blocks=blocks)]
    return known


def noted_in(message: BaseMessage, attached: Sequence[Attached]) -> BaseMessage:
    if not isinstance(message, AIMessage):
        return message
    metadata = {**message.response_metadata, KEY: attached[-MAX_IMAGES:]}
    return message.model_copy(update={"response_metadata": metadata})


def pictures_to_try(
    attached: Sequence[Attached], messages: Sequence[BaseMessage]
) -> Iterator[list[ImageSource]]:
    """The sets of pictures that came together, the latest first. A call is about one set."""
    # Another worker's store may lack a picture that is still in the messages.
    present = {first.id: sources for first, sources in attachments_by_turn(messages)}
    turns = [_pictures(present.get(t["turn"]) or parts_of(t["blocks"])) for t in attached]
    sets = [*filter(None, reversed(turns))][:_MOST_TRIES]
    fetched = (_pictures(parts_of(m.content)) for m in reversed(messages) if is_tool_result(m))
    if (
        sets
        and (last := next(filter(None, fetched), None))
        and last == sets[0][-len(last) :] != sets[0]
    ):
        yield last  # what a tool fetched last is apart from the rest of its turn
    yield from sets


def showing(messages: Sequence[BaseMessage], pictures: Sequence[ImageSource]) -> list[BaseMessage]:
    """The conversation with these pictures in the user's last message, and with no others."""
    texts = [
        message
        if isinstance(message.content, str)
        else message.model_copy(update={"content": _text_of(message)})
        for message in messages
    ]
    at = next((n for n in reversed(range(len(texts))) if is_users_own(texts[n])), len(texts))
    said = _text_of(texts[at]) if texts[at:] else []
    asking = HumanMessage([*(source.block() for source in pictures), *said])
    return [*texts[:at], asking, *texts[at + 1 :]]


def _text_of(message: BaseMessage) -> list[Any]:
    texts = (part for part in parts_of(message.content) if isinstance(part, str))
    blocks: list[Any] = [{"type": "text", "text": text} for text in texts]
    is_nested = message.type == "human" and is_tool_result(message)
    return [{"type": "tool_result", "content": blocks}] if is_nested else blocks


def _pictures(parts: Iterable[str | ImageSource]) -> list[ImageSource]:
    """The pictures and documents, even one that cannot be opened: no earlier one may stand in."""
    sources = (part for part in parts if isinstance(part, ImageSource))
    return [
        source for source in sources if source.form != "other" or _A_DOCUMENT.search(source.value)
    ]


def _block(source: ImageSource) -> dict[str, str]:
    try:
        return reference_to(source)
    except (InputError, OSError):  # it is remembered as one that cannot be opened
        return ImageSource("base64", "").block()
