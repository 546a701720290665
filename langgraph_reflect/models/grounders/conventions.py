"""How each family of models writes coordinates. It cannot be guessed from the numbers."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.images.regions import Box, Size, rescale
from langgraph_reflect.models.loose_json import read_json

ConventionName = Literal["molmo", "molmo2", "qwen2.5-vl", "qwen3-vl", "gemini"]
Coordinates = list[list[float]]
"""Each is x1, y1, x2, y2. A point repeats its x and y."""

_NUMBER = r"-?\d+(?:\.\d+)?"
_SAYS_NONE = re.compile(
    r"^\W*(?:none|there (?:is|are) (?:none|no|not any)|there (?:isn't|aren't)"
    r"|(?:this|that|it) isn't in|i (?:do not|don't|cannot|can't|could not) (?:see|find)"
    r"|no (?:[\w-]+ ){1,5}?(?:visible|present|found|detected|seen|shown|in th\w+)"
    r"|the (?:image|picture) (?:does not|doesn't) (?:contain|show))\b",
    re.IGNORECASE,
)


def _molmo(reply: str) -> Coordinates:
    points = []
    for tag in re.findall(r"<points?\b[^>]*>", reply):
        values = dict(re.findall(rf"""\b([xy]\d*)=["']\s*({_NUMBER})\s*["']""", tag))
        for key in (key for key in values if key[0] == "x"):
            points.append(_numbers([values[key], values.get("y" + key[1:])], 2) * 2)
    if not points:
        raise UnreadableReply("no point tag")
    return points


def _molmo2(reply: str) -> Coordinates:
    points = []
    for coords in re.findall(r"""<points\b[^>]*?\bcoords=["']([^"']*)["']""", reply):
        for group in re.split(r"[;\t]", coords):
            numbers = re.findall(_NUMBER, group)[1:]  # after the picture's index come ID X Y
            for at in range(0, len(numbers), 3):
                points.append(_numbers(numbers[at + 1 : at + 3], 2) * 2)
    if not points:
        raise UnreadableReply("no points tag")
    return points


def is_cut_off(reply: str) -> bool:
    return reply.count("[") > reply.count("]")


def _json(box_key: str, point_key: str, y_first: bool, reply: str) -> Coordinates:
    cut_off = is_cut_off(reply)
    if cut_off:  # the last entry may lack half of a number
        reply = reply[: reply.rfind("}") + 1]
    parsed = read_json(reply, cut_off=cut_off)
    if isinstance(parsed, dict) and not {box_key, point_key} & parsed.keys():
        parsed = next((each for each in parsed.values() if isinstance(each, list)), parsed)
    found, is_flat = [], False
    for item in parsed if isinstance(parsed, list) else [parsed]:
        if not isinstance(item, dict):
            raise UnreadableReply(f"expected objects with {box_key}")
        if box_key in item:
            a, b, c, d = _numbers(item[box_key], 4)
            if a == c or b == d:
                is_flat = True
                continue
        else:
            a, b, c, d = _numbers(item.get(point_key), 2) * 2
        found.append([b, a, d, c] if y_first else [a, b, c, d])
    if is_flat and not found:
        raise UnreadableReply("every box lacks a height or a width")
    return found


def _numbers(values: Any, count: int) -> list[float]:
    try:
        numbers = [float(value) for value in values] if isinstance(values, list) else []
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise UnreadableReply(f"expected {count} coordinates")
    return numbers


class Convention(NamedTuple):
    names: str
    """A pattern that finds the family in a model's name."""
    scale: int | None
    """The coordinate of the far edge. None means pixels of the picture that the model saw."""
    parse: Callable[[str], Coordinates]


_qwen = partial(_json, "bbox_2d", "point_2d", False)
CONVENTIONS: dict[ConventionName, Convention] = {
    "molmo2": Convention(r"molmo[-_]?2(?!\d)", 1000, _molmo2),
    "molmo": Convention(r"molmo(?![-_]?point)", 100, _molmo),
    "qwen2.5-vl": Convention(r"qwen-?2[._]5[-_]?vl", None, _qwen),
    "qwen3-vl": Convention(r"qwen-?3(?:[-_]?(?:vl|omni)|[._][5-9])", 1000, _qwen),
    "gemini": Convention(r"gemini", 1000, partial(_json, "box_2d", "point", True)),
}


def convention_of(model_name: str) -> ConventionName | None:
    """By the last part of a path or a name, or by the configuration in a folder."""
    name = re.split(r"[/\\]", model_name.rstrip("/\\"))[-1]
    with suppress(OSError, ValueError, KeyError, TypeError):
        name = json.loads(Path(model_name, "config.json").read_bytes())["model_type"]
    found = (key for key, each in CONVENTIONS.items() if re.search(each.names, name.lower()))
    return next(found, None)


def read_boxes(reply: str, convention: ConventionName, seen: Size, original: Size) -> list[Box]:
    """Boxes on the original, or none if the model says so. Raises `UnreadableReply`."""
    _, scale, parse = CONVENTIONS[convention]
    try:
        found = parse(reply)
    except UnreadableReply:
        if _SAYS_NONE.search(reply):
            return []
        raise
    frame = (scale, scale) if scale else seen
    inside = [
        xyxy
        for xyxy in found
        if all(min(xyxy[i::2]) <= frame[i] and max(xyxy[i::2]) >= 0 for i in (0, 1))
    ]
    rescaled = ((rescale(xyxy, frame, original), xyxy[:2] == xyxy[2:]) for xyxy in inside)
    boxes = [box for box, is_point in rescaled if is_point or box.area]
    if found and not boxes:
        raise UnreadableReply("every coordinate is outside the picture")
    return list(dict.fromkeys(boxes))
