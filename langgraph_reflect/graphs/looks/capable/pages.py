"""Asking a capable model about parts of a record, with the pages that they are printed on.

A page shows what a crop cannot: a value's label, its column's heading, and a table's scale.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from langgraph_reflect.checking.records import outwards, parent_of, pattern_of
from langgraph_reflect.checking.shapes import Shape
from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.graphs.claims.state import ClaimState, Gap
from langgraph_reflect.graphs.looks.capable.gaps import LEFT_OUT, until_answered
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.state import pages_of, schema_of
from langgraph_reflect.images.picture import Picture, enlarged
from langgraph_reflect.images.regions import Box, Region
from langgraph_reflect.limits import MAX_IMAGES
from langgraph_reflect.models.room import MOST_ROOM
from langgraph_reflect.models.structured import Entries
from langgraph_reflect.report.claims import Checked

_FEW_PAGES = 6
_KNOWN_VALUES = 3
_TOKENS_FOR_A_VALUE = 32
_LINES_AROUND = 3


class PageQuestion(NamedTuple):
    claim: Checked
    told: dict[str, Any]
    """What the prompt says of it."""
    pages: list[str]
    """The hashes of those that it needs."""
    region: Region | None = None
    """What is also shown enlarged, if the call has room for one more picture."""
    tokens: int = _TOKENS_FOR_A_VALUE
    """That its answer may take."""


class Outline:
    """Where a record's values and rows stand on the pages, as far as the evidence has shown."""

    def __init__(self, state: ClaimState) -> None:
        case, self._schema = state["case"], schema_of(state)
        self.pages, self._likeliest = pages_of(case), case["images"]
        self._lists = {claim["id"] for claim in state["claims"] if claim["kind"] == "list"}
        self._known: dict[str, list[Checked]] = defaultdict(list)
        self._alike: dict[str, list[Any]] = defaultdict(list)
        for claim in (c for c in state["claims"] if c["kind"] not in OF_ROWS):
            self._alike[pattern_of(claim["id"])].append(claim["value"])
            if claim["verdict"] == "supported" and claim["value"]:
                for pointer in outwards(claim["id"]):
                    self._known[pointer].append(claim)

    def shape_of(self, field: Checked) -> Shape:
        """A null takes the type of the other values in its column."""
        own, pointer = field["value"], field["id"]
        return Shape(
            pointer, self._schema, self._alike[pattern_of(pointer)] if own is None else [own]
        )

    def lost_item(self, field: Checked) -> str | None:
        """The outermost item around it, if only its index shows which printed row that is."""
        items = self._items_around(field["id"])
        is_placed = field["regions"] or any(self._known[item] for item in items)
        return items[-1] if items and not is_placed else None

    def needs_a_place(self, field: Checked) -> bool:
        """Whether it is lost among more pages than can be shown, so that no row can be counted."""
        return len(self.pages) > len(self._likeliest) and bool(self.lost_item(field))

    def about(self, field: Checked) -> PageQuestion:
        """The question for a field or an item. It does not hold the draft's value."""
        told: dict[str, Any] = {"field": field["id"]}
        region, items = next(iter(field["regions"]), None), self._items_around(field["id"])
        if item := next((item for item in items if self._known[item]), None):
            # Its own region may be the wrong row, from which the draft took the value.
            region = self._start_of(item) or region
            others = (c for c in self._known[item] if c["value"] != field["value"])
            telling = sorted(others, key=lambda c: c["kind"] != "text")[:_KNOWN_VALUES]
            told["row_has"] = {c["id"].removeprefix(f"{item}/"): c["value"] for c in telling}
        if region and items:
            return PageQuestion(field, told, self.around(region, parent_of(items[0]) or ""), region)
        needs_all = len(self.pages) <= _FEW_PAGES or not region
        pages = [
            *([region["image"]] if region else []),
            *self._likeliest[: None if needs_all else 1],
        ]
        return PageQuestion(field, told, list(dict.fromkeys(pages))[:MAX_IMAGES], region)

    def around(self, region: Region | None, of_list: str) -> list[str]:
        """The pages for a row: its own, those that it may run on to, and that of the headings."""
        if region is None:
            return self._likeliest
        headings = [start["image"]] if (start := self._start_of(of_list)) else []
        if region["image"] not in self.pages:  # a collage, on which the model placed it
            return [region["image"]]
        at = self.pages.index(region["image"])
        return list(dict.fromkeys([*headings, *self.pages[max(at - 1, 0) : at + 2]]))

    def _start_of(self, pointer: str) -> Region | None:
        return next(
            (claim["regions"][0] for claim in self._known[pointer] if claim["regions"]), None
        )

    def _items_around(self, pointer: str) -> list[str]:
        """The innermost comes first."""
        return [around for around in outwards(pointer) if parent_of(around) in self._lists]


def ask_with_pages(
    meter: Meter,
    questions: Sequence[PageQuestion],
    ask: Callable[[list[str | Picture], Sequence[PageQuestion]], Entries],
    take: Callable[[PageQuestion, Any], None],
) -> Iterator[Gap]:
    """In as few calls as hold their pages and answers. `take` gets None where one has no answer.

    `ask` is given the pictures, and the questions with their places among those.
    """
    every = pages_of(meter.case)
    numbers = {page: number for number, page in enumerate(every, 1)}
    most = min(meter.most_pictures or MAX_IMAGES, MAX_IMAGES)
    for pages, batch in _in_calls(questions, most):
        shown: list[str | Picture] = []
        for page in sorted(pages, key=lambda page: numbers.get(page, 0)):
            shown += [f"Page {numbers.get(page, 0)}:", meter.picture(page)]
        bands: dict[tuple[str, Box], int] = {}
        for question in batch:
            if not (region := question.region):
                continue
            picture, box = meter.picture(region["image"]), Box(*region["box"])
            band = picture.hash, _band_around(box, picture)
            question.told["page"] = numbers.get(picture.hash, 0)
            question.told["percent_down"] = round(100 * box.center[1] / picture.size[1])
            if (
                band not in bands
                and len(pages) + len(bands) < most
                and _is_narrow(band[1], picture)
            ):
                bands[band] = len(bands) + 1
                shown += [f"Close-up {bands[band]}:", enlarged(picture, band[1])]
            if band in bands:
                question.told["close_up"] = bands[band]
        left, why = until_answered(batch, partial(ask, shown), take, lambda: meter.calls_left() > 0)
        for question in left:
            take(question, None)
        if left:
            yield Gap(why=why or LEFT_OUT, claims=[question.claim["id"] for question in left])


def _in_calls(
    questions: Sequence[PageQuestion], most_pages: int
) -> Iterator[tuple[set[str], list[PageQuestion]]]:
    pages, batch, tokens = set[str](), list[PageQuestion](), 0
    for question in questions:
        is_too_wide = len({*pages, *question.pages}) > max(most_pages, len(pages))
        if batch and (is_too_wide or tokens + question.tokens > MOST_ROOM):
            yield pages, batch
            pages, batch, tokens = set(), [], 0
        pages.update(question.pages)
        batch.append(question)
        tokens += question.tokens
    if batch:
        yield pages, batch


def _band_around(box: Box, picture: Picture) -> Box:
    """All of the page's width, with the lines above and below. Neighbours share one."""
    step = max(picture.size[1] // 24, 1)
    margin = min(_LINES_AROUND * box.height, step)
    top, bottom = (box.y1 - margin) // step * step, ((box.y2 + margin) // step + 1) * step
    return Box.within((0, top, picture.size[0], bottom), picture.size)


def _is_narrow(band: Box, picture: Picture) -> bool:
    return 0 < 3 * band.height < picture.size[1]
