"""A page turned level, at a size at which its print is always about as high."""

import cmath
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np

from langgraph_reflect.documents.lines import Line
from langgraph_reflect.documents.sheet import Sheet
from langgraph_reflect.images.regions import Box

_LOWEST, _HIGHEST = 26, 44  # pixels, for a line of print
_MOST_PIXELS = 16_000_000
_OCR_BOX = 1.2  # heights of the line that it holds
_INK = 14  # greys below those around


class Text(NamedTuple):
    """A line of print, or a piece of one."""

    text: str
    xs: Any
    """The middle of each character."""
    middle: float
    height: float
    is_exact: bool
    """Whether it is a PDF's own text."""

    @property
    def left(self) -> float:
        return float(self.xs.min()) - self.height / 4

    @property
    def right(self) -> float:
        return float(self.xs.max()) + self.height / 4

    @property
    def box(self) -> Box:
        half = self.height / 2
        return Box(*map(round, (self.left, self.middle - half, self.right, self.middle + half)))

    def part(self, start: int, end: int) -> "Text":
        """`text[start:end]`, without the spaces at its ends."""
        own = self.text[start:end]
        start += len(own) - len(own.lstrip())
        return self._replace(text=own.strip(), xs=self.xs[start : start + len(own.strip())])


class Canvas:
    """Marks are looked for on this, and all their boxes are in its pixels."""

    def __init__(self, greys: Any, sheet: Sheet) -> None:
        """The sheet must have some lines."""
        self.is_scanned = not sheet.from_layer
        slack = _OCR_BOX if self.is_scanned else 1
        height = max(median(line.height for line in sheet.lines) / slack, 1)
        scale = min(max(height, _LOWEST), _HIGHEST) / height
        scale = min(scale, (_MOST_PIXELS / greys.size) ** 0.5)
        self.height = max(height * scale, 8)
        """Of a usual line of print."""
        slant = cmath.phase(sum(line.direction * line.length for line in sheet.lines))
        self._turn, self._shift = cmath.rect(scale, -slant if abs(slant) > 0.004 else 0), 0j
        self._size = greys.shape[1], greys.shape[0]
        self.greys = greys if self._turn == 1 else self._warped(greys)
        if self.is_scanned:
            self.greys = cv2.GaussianBlur(self.greys, (3, 3), 0)
        around = 2 * round(1.5 * self.height) + 1
        self.ink = cv2.adaptiveThreshold(
            self.greys, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, around, _INK
        )
        self.texts = [
            self._text_of(line, slack)
            for line in sheet.lines
            if line.text.strip() and abs(cmath.phase(line.direction * self._turn)) < 0.5
        ]
        self.struck = [self._text_of(line, slack) for line in sheet.struck]

    def on_page(self, box: Box) -> Box:
        """In the picture's own pixels."""
        corners = [(complex(x, y) - self._shift) / self._turn for x in box[::2] for y in box[1::2]]
        return Box.within(_extent(corners), self._size)

    def _warped(self, greys: Any) -> Any:
        corners = [complex(x, y) for x in (0, self._size[0]) for y in (0, self._size[1])]
        left, top, right, bottom = _extent([corner * self._turn for corner in corners])
        turn, self._shift = self._turn, -complex(left, top)
        if abs(turn) < 0.7:  # or thin lines would fall between the pixels
            greys = cv2.blur(greys, (round(1 / abs(turn)) | 1,) * 2)
        warp = np.array([(turn.real, -turn.imag, -left), (turn.imag, turn.real, -top)])
        size = round(right - left) + 1, round(bottom - top) + 1
        return cv2.warpAffine(greys, warp, size, borderMode=cv2.BORDER_REPLICATE)

    def _text_of(self, line: Line, slack: float) -> Text:
        start = (complex(*line.corners[0]) + complex(*line.corners[3])) / 2
        places = np.array([line.places[frame] for frame in line.frame_of])
        points = (start + line.direction * places) * self._turn + self._shift
        height = line.height * abs(self._turn) / slack
        is_exact = not self.is_scanned and line.confidence == 1
        return Text(line.text, points.real, float(points.imag.mean()), height, is_exact)


def crop(pixels: Any, box: Sequence[float]) -> Any:
    """The part of an array that lies within a box, which may reach beyond it."""
    left, top, right, bottom = (max(round(at), 0) for at in box)
    return pixels[top:bottom, left:right]


def middle_of(box: Box) -> float:
    """Down the page."""
    return (box.y1 + box.y2) / 2


def _extent(points: Sequence[complex]) -> tuple[float, float, float, float]:
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return min(xs), min(ys), max(xs), max(ys)
