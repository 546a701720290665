"""What reads pixels: our own OCR, or the user's. Each reads a picture once."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from PIL import Image

from langgraph_reflect.cache import ByteCache
from langgraph_reflect.documents.lines import Line, Point, folded
from langgraph_reflect.documents.ocr import LONGEST_SIDE, Ocr
from langgraph_reflect.documents.own import (
    OcrWord,
    WordReader,
    line_within,
    lines_from,
    words_from,
)
from langgraph_reflect.documents.unread import Unread
from langgraph_reflect.images.document import Page
from langgraph_reflect.images.layout import bands
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box

_FOR_A_PAGE = 1_400_000  # pixels: 120 dots an inch on A4
_NEAR = 4  # pixels
_BYTES_FOR_A_FRAME = _BYTES_FOR_A_WORD = 500


class Engine(Protocol):
    def bands(self, picture: Picture) -> Sequence[Box]:
        """The parts in which it reads a picture. They may overlap."""

    def band(self, picture: Picture, window: Box) -> Sequence[Line]:
        """The whole lines in one of those parts."""

    def strip(self, page: Page, area: Unread) -> Sequence[Line]:
        """The lines in a small part of a page."""

    def line_at(self, page: Page, greys: Any, corners: Sequence[Point]) -> Line:
        """The print within these corners of a page, which has been drawn in greys."""

    def can_read(self, text: str) -> bool:
        """Whether it knows all of these letters."""


class OurEngine:
    def __init__(self, recogniser: str | None) -> None:
        self.ocr = Ocr(recogniser)
        self._read = ByteCache[Sequence[Line]](32 * 2**20, bytes_of)

    def bands(self, picture: Picture) -> Sequence[Box]:
        return bands(picture.size, LONGEST_SIDE)

    def band(self, picture: Picture, window: Box) -> Sequence[Line]:
        most = _FOR_A_PAGE if isinstance(picture, Page) else math.inf
        lines = self.ocr.read(picture.pixels, window, most)
        if any(_is_cut(line, window, picture) and _is_long(line, picture) for line in lines):
            whole = self._read.get(picture.hash, lambda: self.band(picture, picture.bounds))
            return [line for line in whole if _lies_in(line, window)]
        return [line for line in lines if not _is_cut(line, window, picture)]

    def strip(self, page: Page, area: Unread) -> Sequence[Line]:
        """A logo that is on every page is read once."""
        left, top, *_ = window = area.window
        pixels = page.pixels.crop(window) if area.greys is None else Image.fromarray(area.greys)
        key = pixels.size, hashlib.sha256(pixels.tobytes()).digest()
        most = window.area * min(_FOR_A_PAGE / page.bounds.area, 1)
        read = partial(self.ocr.read, pixels.convert("RGB"), Box(0, 0, *pixels.size), most)
        return [
            replace(line, corners=[(x + left, y + top) for x, y in line.corners])
            for line in self._read.get(key, read)
        ]

    def line_at(self, page: Page, greys: Any, corners: Sequence[Point]) -> Line:
        return self.ocr.line_at(Image.fromarray(greys), corners)

    def can_read(self, text: str) -> bool:
        return self.ocr.known.issuperset(folded(text))


class OwnEngine:
    """The user's function, which is given whole pictures."""

    def __init__(self, reader: WordReader) -> None:
        self._reader = reader
        self._read = ByteCache[Sequence[OcrWord]](
            32 * 2**20, lambda words: _BYTES_FOR_A_WORD * (len(words) + 1)
        )

    def bands(self, picture: Picture) -> Sequence[Box]:
        return [picture.bounds]

    def band(self, picture: Picture, window: Box) -> Sequence[Line]:
        return lines_from(self._words(picture))

    def strip(self, page: Page, area: Unread) -> Sequence[Line]:
        return [line for line in self.band(page, page.bounds) if _lies_in(line, area.window)]

    def line_at(self, page: Page, greys: Any, corners: Sequence[Point]) -> Line:
        return line_within(self._words(page), corners)

    def can_read(self, text: str) -> bool:
        return True

    def _words(self, picture: Picture) -> Sequence[OcrWord]:
        return self._read.get(picture.hash, lambda: words_from(self._reader, picture))


def bytes_of(lines: Sequence[Line]) -> int:
    return 1000 + _BYTES_FOR_A_FRAME * sum(len(line.frames) for line in lines)


def _lies_in(line: Line, window: Box) -> bool:
    """By its middle."""
    x1, y1, x2, y2 = line.extent
    return window.x1 <= (x1 + x2) / 2 < window.x2 and window.y1 <= (y1 + y2) / 2 < window.y2


def _is_long(line: Line, picture: Picture) -> bool:
    """Whether it runs along the picture, so that the next band too may have only a part of it."""
    (x1, y1, x2, y2), (width, height) = line.extent, picture.size
    along, across = (x2 - x1, y2 - y1) if width > height else (y2 - y1, x2 - x1)
    return along > 2 * across


def _is_cut(line: Line, window: Box, picture: Picture) -> bool:
    """By the edge of a band."""
    edges = zip(line.extent, window, picture.bounds, strict=True)
    return any(edge != outer and abs(at - edge) < _NEAR for at, edge, outer in edges)
