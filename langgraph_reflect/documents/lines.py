"""A line of print: what it says, what else it could say, and where it is."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

Point = tuple[float, float]

BLANK = ""
"""What spaces and punctuation count as, and what the recogniser gives between two characters."""
_NOT_ALNUM = re.compile("[^A-Za-z0-9]+")


@cache
def fold(character: str) -> str:
    """A letter or digit without its case or accent. Anything else is blank."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", character.lower()))
    first = unicodedata.normalize("NFC", plain)[:1]
    return str(int(first)) if first.isdecimal() else first if first.isalnum() else BLANK


def folded(text: str) -> str:
    if text.isascii():
        return _NOT_ALNUM.sub("", text).lower()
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
    is_struck: bool = False
    """Whether a line runs through it."""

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

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The level box around it."""
        xs, ys = zip(*self.corners, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def point_of(self, index: int) -> Point:
        """The middle of a character."""
        start = (complex(*self.corners[0]) + complex(*self.corners[3])) / 2
        point = start + self.direction * self.places[self.frame_of[index]]
        return point.real, point.imag

    def part(self, start: int, end: int) -> "Line":
        """`text[start:end]` as a line of its own."""
        if (start, end) == (0, len(self.text)):
            return self
        a, b, d, c = self.outline(start, end)
        first, last = self.frame_of[start], self.frame_of[end - 1] + 1
        before, length = math.dist(self.corners[0], a), max(math.dist(a, b), 1)
        return replace(
            self,
            text=self.text[start:end],
            corners=[a, b, c, d],
            frames=self.frames[first:last],
            frame_of=[frame - first for frame in self.frame_of[start:end]],
            places=[(place * self.length - before) / length for place in self.places[first:last]],
        )

    def outline(self, start: int, end: int) -> list[Point]:
        """The corners of `text[start:end]`."""
        margin = 0.45 * self.height / max(self.length, 1)
        places = [self.places[frame] for frame in self.frame_of]
        own = places[start:end] or places[start - 1 : start]
        left = max(min(own) - margin, 0) if min(own) > min(places) else 0
        right = min(max(own) + margin, 1) if max(own) < max(places) else 1
        a, b, c, d = (complex(*corner) for corner in self.corners)
        points = (p + (q - p) * share for p, q in ((a, b), (d, c)) for share in (left, right))
        return [(point.real, point.imag) for point in points]


def certain_line(
    text: str,
    corners: Sequence[Point],
    places: Sequence[float],
    confidence: float = 1.0,
    order: int = 0,
) -> Line:
    """A line that has no other readings, from the place of each character."""
    frames = [_only(BLANK)] * (2 * len(text))
    frames[::2] = map(_only, text)
    twice = [0.0] * len(frames)
    twice[::2] = twice[1::2] = places
    return Line(text, corners, frames, range(0, len(frames), 2), twice, confidence, order)


@cache
def _only(character: str) -> Mapping[str, float]:
    """One frame for all prints of a character, since a long document has millions."""
    return {fold(character): 0.0}
