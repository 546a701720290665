"""A line of print: what it says, what else it could say, and where it is."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

Point = tuple[float, float]

BLANK = ""
"""What spaces and punctuation count as, and what the recogniser gives between two characters."""


@cache
def fold(character: str) -> str:
    """A letter or digit without its case or accent. Anything else is blank."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", character.lower()))
    first = unicodedata.normalize("NFC", plain)[:1]
    return str(int(first)) if first.isdecimal() else first if first.isalnum() else BLANK


def folded(text: str) -> str:
    return "".join(map(fold, unicodedata.normalize("NFKC", text)))


@dataclass(frozen=True)
class Line:
    """Print with no wide gap in it. The recogniser reads it in narrow slices, called frames."""

    text: str
    corners: Sequence[Point]
    """In the picture's pixels, clockwise from the top left as one reads it."""
    frames: Sequence[Mapping[str, float]]
    """For each, the folded characters that it could be, and their nats behind the best."""
    frame_of: Sequence[int]
    """For each character of `text`."""
    places: Sequence[float]
    """Each frame's middle, as a share of the line's length."""
    confidence: float = 1.0
    order: int = 0
    """Its place among a page's lines, as the file draws them or as OCR found them."""

    @property
    def length(self) -> float:
        return math.dist(*self.corners[:2])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])

    @property
    def direction(self) -> complex:
        """Along the line, and as long."""
        return complex(*self.corners[1]) - complex(*self.corners[0])

    def outline(self, start: int, end: int) -> list[Point]:
        """The corners of `text[start:end]`."""
        margin = 0.45 * self.height / max(self.length, 1)
        left = max(self.places[self.frame_of[start]] - margin, 0) if start else 0
        right = min(self.places[self.frame_of[end - 1]] + margin, 1) if self.text[end:] else 1
        a, b, c, d = (complex(*corner) for corner in self.corners)
        points = (p + (q - p) * share for p, q in ((a, b), (d, c)) for share in (left, right))
        return [(point.real, point.imag) for point in points]
