"""From a user's messages to the pictures to check, and the turns that a model is shown."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from langchain_core.messages import BaseMessage

from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.attached import Attached, as_parts, blocks_of, pictures_in, to_show
from langgraph_reflect.images.collage import collages
from langgraph_reflect.images.document import Page
from langgraph_reflect.images.messages import (
    LEFT_OUT,
    ImageSource,
    calls_in_words,
    latest,
    parts_of,
    role_of,
)
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.sources import FetchUrls, open_recent, open_source
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.limits import MAX_IMAGES

_EARLIER_PAGES = 4


def open_conversation(
    meter: Meter,
    messages: Sequence[BaseMessage],
    sources: Sequence[ImageSource],
    fetch_urls: FetchUrls,
) -> None:
    """Fills in the case. To check a given draft takes no earlier picture, and little history."""

    def open_image(source: ImageSource) -> Attached:
        return open_source(source, ImageStore.default(), fetch_urls)

    case, most = meter.case, meter.settings.max_pictures
    messages = latest(messages) if case["draft"] else messages
    opened = open_recent([] if case["draft"] else messages, sources, open_image)
    keep, wanted = cache(meter.keep), f"{case['question']} {case['draft']}"
    every = pictures_in(opened[source] for source in sources)
    shown = to_show(every, wanted, MAX_IMAGES)
    earlier = pictures_in(opened[source] for source in opened if source not in sources)
    pages = to_show([page for page in earlier if isinstance(page, Page)], wanted, _EARLIER_PAGES)
    parts = {source: as_parts(attached, [*shown, *pages]) for source, attached in opened.items()}
    if most and len(shown) > most:  # the model's boxes are then on a collage, and so are its crops
        shown = collages(shown, most)
        parts |= {source: [] for source in sources} | {sources[-1]: [*shown]}
    case["images"] = list(map(keep, shown))
    if shown != every:
        case["pages"] = list(map(keep, every))
    case["conversation"] = [turn.store(keep) for turn in _alternating(messages, parts)]


def _alternating(
    messages: Sequence[BaseMessage], pictures: Mapping[ImageSource, Sequence[str | Picture]]
) -> Iterator[Turn]:
    """Strict chat templates refuse a blank turn, and two in a row from one side."""

    def said(message: BaseMessage) -> Iterator[str | Picture]:
        for part in parts_of(message.content):
            if not isinstance(part, str):
                yield from pictures.get(part, [LEFT_OUT] * (part.form != "other"))
            elif part.strip():
                yield part
        yield from calls_in_words(message)

    every = (Turn(role_of(message), [*said(message)]) for message in messages)
    turns = [turn for turn in every if turn.parts]
    for role, alike in groupby(turns, key=lambda turn: turn.role):
        yield Turn(role, [part for turn in alike for part in turn.parts])


def with_whole_files(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """With the files themselves in place of their hashes, which no provider knows."""

    def blocks(block: Any) -> list[Any]:
        is_stored = isinstance(block, Mapping) and "sha256" in block
        return blocks_of(ImageStore.default().attached(block["sha256"])) if is_stored else [block]

    return [
        message
        if isinstance(message.content, str)
        else message.model_copy(update={"content": [b for c in message.content for b in blocks(c)]})
        for message in messages
    ]
