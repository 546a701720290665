"""What a capable model is shown of a claim's place."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from langgraph_reflect.images.picture import Picture, enlarged
from langgraph_reflect.images.regions import Box, Region, surround, tiles
from langgraph_reflect.limits import MAX_IMAGES
from langgraph_reflect.report.claims import View

T = TypeVar("T")

_NEARLY_ALL = 0.85
_SHAPES = (1.3, 0.12), (2.0, 0.3), (1.1, 0.05)
"""How much a window grows around its box, and its least share of the picture's shorter side."""


class Sight(NamedTuple):
    """One view of a claim's place. It may take several pictures to show."""

    region: Region
    parts: list[tuple[str, Box]]
    """Each by the hash of the picture that it is cut from."""
    view: View


def sight_of(picture: Picture, region: Region, is_search: bool, attempt: int) -> Sight:
    """The first or the second view, from 0. `is_search` is for a thing that may be anywhere."""
    box, area = Box(*region["box"]), picture.bounds.area
    windows = [*(surround(box, picture.size, *shape) for shape in _SHAPES), box]
    close = [window for window in dict.fromkeys(windows) if 0 < window.area < _NEARLY_ALL * area]
    if attempt < len(close):
        window = close[attempt]
        return Sight(picture.region(region["label"], window), [(picture.hash, window)], "crop")
    grid = tiles(picture.bounds, 2 + attempt, 2, overlap=0.25)
    boxes = grid if is_search else [picture.bounds, *grid[: len(grid) * attempt]]
    # The label tells one grid from the other, since both cover the whole picture.
    covered = picture.region(f"{region['label']} ({len(boxes)} parts)", picture.bounds)
    parts = [(picture.hash, part) for part in boxes]
    return Sight(covered, parts, "crop" if is_search else "uncropped")


def in_calls(
    items: Sequence[tuple[T, Sequence[tuple[str, Box]]]], picture_of: Any
) -> Iterator[tuple[list[str | Picture], list[tuple[T, list[int]]]]]:
    """For each call its numbered pictures, and each item with the numbers of its own."""
    waiting = list(items)
    while waiting:
        numbers: dict[tuple[str, Box], int] = {}
        taken: list[tuple[T, list[int]]] = []
        while waiting and (not taken or len({*numbers, *waiting[0][1]}) <= MAX_IMAGES):
            item, parts = waiting.pop(0)
            taken.append((item, [numbers.setdefault(part, len(numbers) + 1) for part in parts]))
        shown: list[str | Picture] = []
        for (sha256, box), number in numbers.items():
            picture = picture_of(sha256)
            is_all = box == picture.bounds
            shown += [f"Part {number} is the whole picture:" if is_all else f"Part {number}:"]
            shown += [picture if is_all else enlarged(picture, box)]
        yield shown, taken
