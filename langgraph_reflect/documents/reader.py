"""Reading pictures and pages in turn, the cheapest and likeliest first, and each only once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from langgraph_reflect.cache import ByteCache, shared
from langgraph_reflect.documents.labels import Fit, Wanted
from langgraph_reflect.documents.layer import is_drawn, lines_of
from langgraph_reflect.documents.lines import Line
from langgraph_reflect.documents.ocr import LONGEST_SIDE, Ocr
from langgraph_reflect.documents.printed import Contents
from langgraph_reflect.documents.sheet import Sheet, Span
from langgraph_reflect.images.document import Page, likeliest_first
from langgraph_reflect.images.layout import bands
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region
from langgraph_reflect.workers.threads import QueueLock, stop_if_abandoned

_FOR_A_PAGE = 1_400_000  # pixels: 120 dots an inch on A4
_READ_ANYWAY = 2
_NEAR = 4  # pixels
_BYTES_FOR_A_FRAME = 500


@dataclass(frozen=True, eq=False)
class Part:
    """What was read of one picture, or of one band of a very long one."""

    picture: Picture
    contents: Contents
    ocr: Ocr
    is_of_more: bool = True
    """Whether it is a page or a band, and not the whole of a single picture."""
    drawn: dict[int, bool | None] = field(default_factory=dict)
    """For the lines of a text layer that were compared with the pixels, whether they agree."""
    labels: dict[tuple[str, Wanted, Span], tuple[str, Fit]] = field(default_factory=dict)
    """What a place is labelled for a kind of field, since every item of a list asks the same."""

    @property
    def sheet(self) -> Sheet:
        return self.contents.sheet

    def shows(self, spans: Sequence[Span]) -> bool | None:
        """Whether that is really on the page. None if the recogniser cannot read its script."""
        cells = (cell for span in spans for cell in self.sheet.cells_at(span))
        lines = [cell.line for cell in cells] if self.sheet.from_layer else []
        for line in lines:
            if id(line) not in self.drawn:
                self.drawn[id(line)] = is_drawn(line, self.picture.pixels, self.ocr)
        agree = {self.drawn[id(line)] for line in lines}
        return False if False in agree else None if None in agree else True

    def region(self, label: str, spans: Sequence[Span]) -> Region:
        return self.picture.region(label, self.sheet.box_of(spans, self.picture.size))

    def quoted(self, spans: Sequence[Span]) -> str:
        """The whole rows."""
        return " / ".join(
            " ".join(self.sheet.texts[row].split())
            for row in dict.fromkeys(each.row for each in spans)
        )


class Reader:
    def __init__(self, recogniser: str | None) -> None:
        self.ocr = Ocr(recogniser)
        self._read = ByteCache[Contents](96 * 2**20, _bytes_of)
        self._lock = QueueLock()

    def pages(self, pictures: Sequence[Picture], thorough: bool = False) -> list[Part]:
        """Every page once, in order."""
        parts: list[Part] = []
        for picture in pictures:
            if isinstance(picture, Page) and (contents := self._layer(picture)).sheet.lines:
                parts.append(Part(picture, contents, self.ocr))
            else:
                parts += self._scanned(picture)
        return parts

    def parts(self, pictures: Sequence[Picture], wanted: str) -> Iterator[Part]:
        """Text layers, then scans, and last the pixels of pages whose layer may not be all.

        Those are the likeliest, and any whose layer was found to differ from what is drawn.
        """
        ranked, layers = likeliest_first(pictures, wanted), {}
        for page in (each for each in ranked if isinstance(each, Page) and each.text.strip()):
            stop_if_abandoned()
            contents = self._layer(page)
            if contents.sheet.lines:
                layers[page] = Part(page, contents, self.ocr)
                yield layers[page]
        for picture in (each for each in ranked if each not in layers):
            yield from self._scanned(picture)
        for rank, (page, layer) in enumerate(layers.items()):
            if rank < _READ_ANYWAY or False in layer.drawn.values() or page.has_more_than_text():
                yield from self._scanned(page)

    def _layer(self, page: Page) -> Contents:
        def read() -> Contents:
            return Contents(Sheet(lines_of(page.characters()), from_layer=True))

        return self._read.get(page.hash, read)

    def _scanned(self, picture: Picture) -> Iterator[Part]:
        for window in bands(picture.size, LONGEST_SIDE):
            stop_if_abandoned()
            contents = self._band(picture, window)
            yield Part(
                picture, contents, self.ocr, isinstance(picture, Page) or window != picture.bounds
            )

    def _band(self, picture: Picture, window: Box) -> Contents:
        def read() -> Contents:
            lines = self.ocr.read(
                picture.pixels, window, _FOR_A_PAGE if isinstance(picture, Page) else math.inf
            )
            lines = [replace(line, order=order) for order, line in enumerate(lines)]
            if any(_is_cut(each, window, picture) and _is_long(each, picture) for each in lines):
                whole = self._band(picture, picture.bounds).sheet.lines
                return Contents(Sheet([each for each in whole if _lies_in(each, window)]))
            return Contents(Sheet([each for each in lines if not _is_cut(each, window, picture)]))

        if known := self._read.find((picture.hash, window)):
            return known
        with self._lock:  # a second check of the same page waits for the first one's reading
            return self._read.get((picture.hash, window), read)


reader_for = shared(Reader)
"""Graphs that are built again and again share the models, and what they have read."""


def _extent(line: Line) -> tuple[float, float, float, float]:
    xs, ys = zip(*line.corners, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _lies_in(line: Line, window: Box) -> bool:
    """By its middle."""
    x1, y1, x2, y2 = _extent(line)
    return window.x1 <= (x1 + x2) / 2 < window.x2 and window.y1 <= (y1 + y2) / 2 < window.y2


def _is_long(line: Line, picture: Picture) -> bool:
    """Whether it runs along the picture, so that the next band too may have only a part of it."""
    (x1, y1, x2, y2), (width, height) = _extent(line), picture.size
    along, across = (x2 - x1, y2 - y1) if width > height else (y2 - y1, x2 - x1)
    return along > 2 * across


def _is_cut(line: Line, window: Box, picture: Picture) -> bool:
    """By the edge of a band."""
    edges = zip(_extent(line), window, picture.bounds, strict=True)
    return any(edge != outer and abs(at - edge) < _NEAR for at, edge, outer in edges)


def _bytes_of(contents: Contents) -> int:
    return 1000 + _BYTES_FOR_A_FRAME * sum(len(line.frames) for line in contents.sheet.lines)
