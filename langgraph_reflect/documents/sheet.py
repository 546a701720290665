"""The lines of one page, put into rows as a person reads them."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.lines import Line, Point
from langgraph_reflect.images.regions import Box, Size

GAP = "  "
"""Between the lines of a row."""
_SAME_ROW = 0.55  # of a line's height
_NEARBY = 4  # heights
_LEVEL = 1e-6


class Cell(NamedTuple):
    """A line in its row. Positions are on the page once it is turned level."""

    line: Line
    start: int
    """In the row's text."""
    left: float
    right: float
    middle: float

    @property
    def end(self) -> int:
        return self.start + len(self.line.text)


class Span(NamedTuple):
    """Characters of a row's text."""

    row: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Sheet:
    lines: Sequence[Line] = field(repr=False)
    from_layer: bool = False
    """Whether nearly all of them are a PDF's own text, which is exact."""
    struck: Sequence[Line] = field(default=(), repr=False)
    """Print with a line through it. It is no evidence, so it is in no row."""

    @cached_property
    def rows(self) -> list[list[Cell]]:
        rows: list[list[Cell]] = []
        for cell in sorted(_levelled(self.lines), key=lambda each: each.middle):
            row = min(rows[-2:], key=lambda each: _offset(cell, each), default=None)
            if row is None or _offset(cell, row) > _SAME_ROW:
                rows.append(row := [])
            row.append(cell)
        return [list(_numbered(row)) for row in rows]

    @cached_property
    def texts(self) -> list[str]:
        return [GAP.join(cell.line.text for cell in row) for row in self.rows]

    def text_at(self, spans: Sequence[Span]) -> str:
        return " ".join(" ".join(self.texts[row][start:end].split()) for row, start, end in spans)

    def around(self, spans: Sequence[Span]) -> tuple[str, str]:
        """The text before them in their first row, and after them in their last."""
        (first, start, end), (last, begin, stop) = spans[0], spans[-1]
        start = end - len(self.texts[first][start:end].lstrip())
        stop = begin + len(self.texts[last][begin:stop].rstrip())
        return self.texts[first][:start], self.texts[last][stop:]

    def cells_at(self, span: Span) -> list[Cell]:
        return [c for c in self.rows[span.row] if c.start < span.end and span.start < c.end]

    def box_of(self, spans: Sequence[Span], size: Size) -> Box:
        points: list[Point] = []
        for span in spans:
            for cell in self.cells_at(span):
                start, end = max(span.start, cell.start), min(span.end, cell.end)
                points += cell.line.outline(start - cell.start, end - cell.start)
        xs, ys = zip(*points, strict=True)
        return Box.within((min(xs), min(ys), max(xs), max(ys)), size)

    def above(self, span: Span) -> Span | None:
        """The line that stands right over it, as a column's heading or a form's label does."""
        own = self.cells_at(span)[0]
        for cell in self.rows[span.row - 1] if span.row else []:
            is_near = own.middle - cell.middle < 2.5 * own.line.height
            if is_near and cell.left < own.right and own.left < cell.right:
                return Span(span.row - 1, cell.start, cell.end)
        return None


def _levelled(lines: Sequence[Line]) -> Iterator[Cell]:
    """A photographed page's slant changes from top to bottom, so nearby long lines decide."""
    rough = sum(line.direction * line.length for line in lines)
    # Print in the margin runs across the rest, and says nothing of the page's slant.
    along = [abs(cmath.phase(line.direction * rough.conjugate())) < math.pi / 4 for line in lines]
    usual = sum(line.direction * line.length for line in compress(lines, along))
    back = cmath.rect(1, -cmath.phase(usual))
    centres = [sum(complex(*each) for each in line.corners) / 4 * back for line in lines]
    axis = sum(each.real for each in centres) / max(len(lines), 1)
    long = [
        (centre.imag, line.direction * back * line.length)
        for line, centre in compress(zip(lines, centres, strict=True), along)
        if line.length > 5 * line.height
    ]
    if all(min(abs(way.real), abs(way.imag)) < _LEVEL * abs(way) for _, way in long):  # as in a PDF
        long = []
    for line, centre, is_along in zip(lines, centres, along, strict=True):
        half = (line.length if is_along else line.height) / 2
        reach = _NEARBY * max(line.height, 1)
        local = sum(way * math.exp(-min(abs(y - centre.imag) / reach, 50)) for y, way in long)
        middle = centre.imag - (centre.real - axis) * math.sin(cmath.phase(local))
        yield Cell(line, 0, centre.real - half, centre.real + half, middle)


def _offset(cell: Cell, row: Sequence[Cell]) -> float:
    """From the row's nearest line, in heights. One that lies over another is in another row."""
    height = max(cell.line.height, 1)
    if any(min(cell.right, each.right) - max(cell.left, each.left) > height for each in row):
        return math.inf
    nearest = min(row, key=lambda each: abs(each.left + each.right - cell.left - cell.right))
    return abs(cell.middle - nearest.middle) / ((height + nearest.line.height) / 2)


def _numbered(row: Sequence[Cell]) -> Iterator[Cell]:
    start = 0
    for cell in sorted(row, key=lambda each: each.left):
        yield cell._replace(start=start)
        start += len(cell.line.text) + len(GAP)
