"""Taking print once, where two readings of a page both have it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from langgraph_reflect.documents.lines import Line

_WORD, _WORDS = re.compile(r"\S+"), re.compile(r"\S(?:.*\S)?")
_AT_ONCE = 256


def beyond(lines: Sequence[Line], known: Sequence[Line]) -> Iterator[Line]:
    """The lines, without those of their words that lie where a known line does."""
    if not (lines and known):
        yield from lines
        return
    boxes = np.array([line.extent for line in known])
    for line in lines:
        extent = line.extent
        near = boxes[((boxes[:, :2] < extent[2:]) & (extent[:2] < boxes[:, 2:])).all(1)]
        taken = _words_inside(line, near) if len(near) and line.text else []
        for (_, start), (end, _) in pairwise([(0, 0), *taken, (len(line.text), 0)]):
            if rest := _WORDS.search(line.text, start, end):
                yield line.part(*rest.span())


def times_inside(points: Any, boxes: Any) -> Any:
    """For each point, the number of boxes that hold it."""
    counts = np.zeros(len(points), int)
    for some in np.array_split(boxes, len(boxes) // _AT_ONCE + 1):
        (xs, ys), (x1, y1, x2, y2) = points.T[:, :, None], some.T
        counts += ((x1 <= xs) & (xs <= x2) & (y1 <= ys) & (ys <= y2)).sum(1)
    return counts


def _words_inside(line: Line, boxes: Any) -> list[tuple[int, int]]:
    is_inside = times_inside(np.array([*map(line.point_of, range(len(line.text)))]), boxes) > 0
    spans = (word.span() for word in _WORD.finditer(line.text))
    return [(start, end) for start, end in spans if is_inside[start:end].mean() > 0.5]
