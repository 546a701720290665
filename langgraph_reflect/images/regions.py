"""Boxes and regions. A box is x1, y1, x2, y2 in pixels of the upright original."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

Size = tuple[int, int]
"""Width, height."""


class Box(NamedTuple):
    """A point is a box with no extent."""

    x1: int
    y1: int
    x2: int
    y2: int

    @classmethod
    def within(cls, xyxy: Sequence[float], size: Size) -> "Box":
        """Round, put the corners in order, and clip to a picture of `size`."""
        x1, x2 = sorted(round(min(max(x, 0), size[0])) for x in xyxy[0::2])
        y1, y2 = sorted(round(min(max(y, 0), size[1])) for y in xyxy[1::2])
        return cls(x1, y1, x2, y2)

    @property
    def width(self) -> int:
        return self.x2 - self.x1

    @property
    def height(self) -> int:
        return self.y2 - self.y1

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def center(self) -> tuple[float, float]:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    @property
    def is_point(self) -> bool:
        return self.width == 0 and self.height == 0


class Region(TypedDict):
    label: str
    score: float | None
    image: str
    """The content hash of the picture that `box` refers to."""
    box: list[int]
    page: NotRequired[int]
    """From 1, for a page of a document."""


def rescale(xyxy: Sequence[float], source: Sequence[float], target: Size) -> Box:
    """Carry a box from a frame of size `source` to a picture of size `target`."""
    return Box.within([v * target[i % 2] / source[i % 2] for i, v in enumerate(xyxy)], target)


def union(boxes: Iterable[Box]) -> Box:
    x1s, y1s, x2s, y2s = zip(*boxes, strict=True)
    return Box(min(x1s), min(y1s), max(x2s), max(y2s))


def iou(a: Box, b: Box) -> float:
    width = max(0, min(a.x2, b.x2) - max(a.x1, b.x1))
    height = max(0, min(a.y2, b.y2) - max(a.y1, b.y1))
    either = a.area + b.area - width * height
    return width * height / either if either else float(a == b)


def distinct(scored: Iterable[tuple[Box, float]], overlap: float = 0.7) -> list[tuple[Box, float]]:
    """Best first, without the boxes that repeat a better one."""
    kept: list[tuple[Box, float]] = []
    for box, score in sorted(scored, key=lambda pair: -pair[1]):
        if all(iou(box, better) < overlap for better, _ in kept):
            kept.append((box, score))
    return kept


def surround(box: Box, size: Size, grow: float, least: float) -> Box:
    """A window on `box` that is `grow` times as large, moved inside the picture.

    Each side is at least `least` of the picture's shorter side and half the window's other side,
    because models stretch a crop to a square and cannot recognise a thing with no surroundings.
    """
    width = max(box.width * grow, least * min(size), 1)
    height = max(box.height * grow, least * min(size), 1)
    width, height = min(max(width, height / 2), size[0]), min(max(height, width / 2), size[1])
    x = round(min(max(box.center[0] - width / 2, 0), size[0] - width))
    y = round(min(max(box.center[1] - height / 2, 0), size[1] - height))
    return Box.within((x, y, x + width, y + height), size)


def tiles(area: Box, columns: int, rows: int, overlap: float) -> list[Box]:
    """Cover `area` in reading order. Neighbours share `overlap` of their side."""

    def spans(start: int, length: int, count: int) -> list[tuple[int, int]]:
        side = length / (count - (count - 1) * overlap)
        starts = (start + index * side * (1 - overlap) for index in range(count))
        return [(round(at), round(at + side)) for at in starts]

    boxes = (
        Box(x1, y1, x2, y2)
        for y1, y2 in spans(area.y1, area.height, rows)
        for x1, x2 in spans(area.x1, area.width, columns)
    )
    return list(dict.fromkeys(box for box in boxes if box.area))
