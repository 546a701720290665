"""Where a page seems to show print that its text layer lacks: in pictures, stamps or outlines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from langgraph_reflect.documents.lines import Line
from langgraph_reflect.images.regions import Box, Size, union

_STEP = 2  # pixels of the page for each one that is looked at
_EDGE = 48  # greys
_LOWEST, _TALLEST, _NARROWEST = 6, 80, 4  # of those pixels
_BUSY = 0.35
"""The share of a word's box that lies on an edge. A frame or a shaded cell has less."""
_APART, _MARGIN = 160, 32  # pixels of the page
_A_TABLES_LENGTH = 30  # heights of print, which are about 50 characters
_A_LOGO = 150_000  # pixels
_A_TABLES_WIDTH = 0.25  # of the page


class Unread(NamedTuple):
    window: Box
    may_hold_rows: bool
    """Whether it has as much print as a small table, and is as wide."""
    greys: Any = None
    """Its pixels if it is as small as a logo, so that the page need not be drawn again."""


class Patch(NamedTuple):
    """Ink outside a page's lines that is about as high as print."""

    box: Box
    is_like_a_word: bool
    """Whether it is as wide and as busy as one."""


def unread_print(greys: Any, patches: Sequence[Patch], size: Size) -> list[Unread]:
    """Strips of the page, from top to bottom. If they make up most of it, the whole page."""
    strips: list[list[Box]] = []
    bottom = -_APART
    words = (patch.box for patch in patches if patch.is_like_a_word)
    for mark in sorted(words, key=lambda box: box.y1):
        if mark.y1 - bottom >= _APART:
            strips.append([])
        strips[-1].append(mark)
        bottom = max(bottom, mark.y2)
    found = []
    for marks in strips:
        x1, y1, x2, y2 = union(marks)
        window = Box.within((x1 - _MARGIN, y1 - _MARGIN, x2 + _MARGIN, y2 + _MARGIN), size)
        is_long = sum(mark.width / mark.height for mark in marks) >= _A_TABLES_LENGTH
        crop = greys[window.y1 : window.y2, window.x1 : window.x2]
        is_wide = x2 - x1 >= _A_TABLES_WIDTH * size[0]
        found.append(
            Unread(window, is_long and is_wide, crop.copy() if crop.size < _A_LOGO else None)
        )
    if 2 * sum(strip.window.area for strip in found) > greys.size:
        return [Unread(Box(0, 0, *size), any(strip.may_hold_rows for strip in found))]
    return found


def patches_beside(lines: Sequence[Line], greys: Any) -> list[Patch]:
    if min(greys.shape) < _STEP * _LOWEST:
        return []
    even = greys[: greys.shape[0] // _STEP * _STEP, : greys.shape[1] // _STEP * _STEP]
    small = cv2.resize(even, None, fx=1 / _STEP, fy=1 / _STEP, interpolation=cv2.INTER_AREA)
    # Only changes along a row count, so that level rules and the edges of shaded rows do not.
    changes = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8))
    _, edges = cv2.threshold(changes, _EDGE, 255, cv2.THRESH_BINARY)
    edges = cv2.dilate(edges, np.ones((3, 1), np.uint8))
    for line in lines:
        x1, y1, x2, y2 = (max(round(at / _STEP), 2) for at in line.extent)
        edges[y1 - 2 : y2 + 2, x1 - 2 : x2 + 2] = 0
    outlines, _ = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [
        Patch(
            Box(*(_STEP * at for at in (x, y, x + width, y + height))),
            width >= max(_NARROWEST, height / 5)
            and cv2.countNonZero(edges[y : y + height, x : x + width]) > _BUSY * width * height,
        )
        for x, y, width, height in map(cv2.boundingRect, outlines)
        if _LOWEST <= height <= _TALLEST
    ]
