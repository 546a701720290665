"""Where each item's rare values are printed, which shows roughly where its block is."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from langgraph_reflect.documents.page import Pages, Word
from langgraph_reflect.lists.tables import Item, Leaf

_RARE = 6  # rows


class Landmark(NamedTuple):
    """A print of a value that few rows hold."""

    leaf: Leaf
    word: Word
    weight: float


Landmarks = Mapping[Item, Sequence[Landmark]]


def landmarks_of(items: Sequence[Item], pages: Pages) -> Landmarks:
    """Only for the items that have any."""
    given = Counter(leaf.value.keys for item in items for leaf in item.filled)
    found = {
        item: [mark for leaf in item.filled for mark in _of(leaf, given[leaf.value.keys], pages)]
        for item in items
    }
    return {item: marks for item, marks in found.items() if marks}


def anchor_among(rows: Sequence[tuple[int, Landmark]], reach: int) -> int:
    """The row around which most of an item's landmarks stand."""

    def weight_near(row: int) -> float:
        best: dict[Leaf, float] = {}
        for other, mark in rows:
            near = mark.weight / (1 + abs(other - row) / reach) ** 2
            best[mark.leaf] = max(best.get(mark.leaf, 0), near)
        return sum(best.values())

    return max(sorted({row for row, _ in rows}), key=weight_near)


def pitch_of(anchors: Sequence[int]) -> int | None:
    """The usual number of rows from one item to the next."""
    rows = sorted(set(anchors))
    return median_low(b - a for a, b in pairwise(rows)) if len(rows) > 1 else None


def _of(leaf: Leaf, times_given: int, pages: Pages) -> Iterator[Landmark]:
    value = leaf.value
    keys = [key for key in value.keys if key in pages.index]
    if not keys or (value.kind == "text" and 2 * len(keys) < len(value.keys)):
        return
    key = min(keys, key=lambda key: len(pages.index[key]))
    rows = pages.index[key]
    for row in (pages.rows[number] for number in rows if len(rows) <= _RARE):
        if value.kind == "text":
            words = [word for word in row.words if word.key == key and not word.is_a_sign]
        elif value.kind == "date":
            days = pages.parts[row.page].contents
            words = [p.words[0] for p in row.dates if days.is_the_day(p.text, value.given)]
        else:
            digits = key.removeprefix("#")
            words = [w for p in row.amounts for w in p.words if w.key.strip("0") == digits]
        yield from (Landmark(leaf, word, max(len(rows), times_given) ** -0.5) for word in words)
