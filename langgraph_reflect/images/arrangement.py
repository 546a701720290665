"""How one box lies to another."""

import math

from langgraph_reflect.english.relations import Name
from langgraph_reflect.images.regions import Box, Size

PLANAR: tuple[Name, ...] = (
    "left",
    "right",
    "above",
    "below",
    "on top",
    "under",
    "larger",
    "smaller",
)
"""Those that boxes can show to be false, whatever lies in front of what."""

_CONVERSES: dict[Name, Name] = {
    "right": "left",
    "below": "above",
    "under": "on top",
    "around": "inside",
    "smaller": "larger",
    "shorter": "taller",
}
_NEAR = 0.15  # of the picture's longer side


def holds(relation: Name, a: Box, b: Box, size: Size) -> float:
    """From -1, plainly not, to 1, plainly so. At 0 the boxes cannot tell."""
    if relation in _CONVERSES:
        return holds(_CONVERSES[relation], b, a, size)
    apart = (max(a.x1 - b.x2, b.x1 - a.x2), max(a.y1 - b.y2, b.y1 - a.y2))
    gap = math.hypot(*(max(each, 0) for each in apart)) / max(size)
    match relation:
        case "left":
            return _before(a.center[0], b.center[0], a.width + b.width)
        case "above":
            return _before(a.center[1], b.center[1], a.height + b.height)
        case "on top":
            # What stands behind a smaller thing is higher in the picture too, and is not on it.
            return min(holds("above", a, b, size), 0 if a.area > b.area else 1)
        case "larger":
            return math.tanh(1.5 * math.log((a.area + 1) / (b.area + 1)))
        case "taller":
            return math.tanh(3 * math.log((a.height + 1) / (b.height + 1)))
        case "inside":
            width = max(min(a.x2, b.x2) - max(a.x1, b.x1), 0)
            share = width * max(min(a.y2, b.y2) - max(a.y1, b.y1), 0) / max(a.area, 1)
            # It may as well be in front of the other.
            return min(2.5 * share - 1, 0.6)
        case "touching":
            return -0.7 * math.tanh(40 * gap)
        case "near" | "far":
            return math.tanh(2 * (gap / _NEAR - 1)) * (0.5 if relation == "far" else -0.5)
    return 0


def _before(a: float, b: float, lengths: int) -> float:
    return math.tanh(6 * (b - a) / max(lengths, 1))
