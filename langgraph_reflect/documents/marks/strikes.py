"""Words with a line through them, found in pixels, however the line got there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from langgraph_reflect.documents.lines import Line

_WORD = re.compile(r"\S+")
_JOINED = re.compile("[\u0600-\u0dff]")
"""Arabic and the scripts of India, whose letters hang on one line."""
_FAINT = 60  # greys
_INK, _DARK = 0.35, 0.45  # of the way from the paper to the darkest print
_LOWEST, _LOWEST_IN_A_SCAN = 10, 18  # pixels, below which letters run together
# These are in heights of the line.
_MIDDLE, _SHORTEST, _THIN, _BEYOND = (0.3, 0.72), 0.9, 0.18, 2.5
_BARE = 0.2
"""The share of a stroke's length along which it touches no letter."""
_EACH_SIDE = 0.22
"""The share of the letters' ink that lies above a stroke, and below it."""


class _Stroke(NamedTuple):
    """The words of one line that are struck, and whether the stroke runs on far beyond it."""

    line: Line
    words: list[tuple[int, int]]
    runs_left: bool
    runs_right: bool


def with_strikes(lines: Sequence[Line], greys: Any, is_scanned: bool) -> list[Line]:
    """The lines, with each run of struck words as a line of its own that `is_struck`."""
    strokes = [stroke for line in lines if (stroke := _stroke_in(line, greys, is_scanned))]
    struck = {
        id(stroke.line): stroke.words for stroke in strokes if not _is_a_rule(stroke, strokes)
    }
    return [piece for line in lines for piece in _pieces(line, struck.get(id(line), []))]


def _pieces(line: Line, struck: Sequence[tuple[int, int]]) -> Iterator[Line]:
    if not struck:
        yield line
        return
    words = [word.span() for word in _WORD.finditer(line.text)]
    start = words[0][0]
    for word, following in zip(words, [*words[1:], None], strict=True):
        if following is None or (following in struck) != (word in struck):
            yield replace(line.part(start, word[1]), is_struck=word in struck)
            start = following[0] if following else 0


def _is_a_rule(stroke: _Stroke, strokes: Sequence[_Stroke]) -> bool:
    """Whether it runs on beyond the print, as a form's rule does under carelessly typed text.

    A stroke through a whole row runs on too, but only from one struck cell to the next.
    """
    if not (stroke.runs_left or stroke.runs_right):
        return False

    def place(other: _Stroke) -> complex:
        """Along the stroke and across it, in pixels."""
        way = stroke.line.direction / abs(stroke.line.direction)
        return (complex(*other.line.point_of(0)) - complex(*stroke.line.point_of(0))) / way

    row = [other for other in strokes if abs(place(other).imag) < stroke.line.height / 2]
    row.sort(key=lambda other: place(other).real)
    return row[0].runs_left or row[-1].runs_right


def _stroke_in(line: Line, greys: Any, is_scanned: bool) -> _Stroke | None:
    lowest = _LOWEST_IN_A_SCAN if is_scanned else _LOWEST
    if line.height < lowest or len(line.text) < 2 or line.length < _SHORTEST * line.height:
        return None
    margin = round(_BEYOND * line.height)
    strip = _strip(line, greys, margin)
    darkest, paper, *_ = cv2.minMaxLoc(strip[:, margin:-margin])
    if paper - darkest < _FAINT:
        return None
    _, ink = cv2.threshold(strip, paper - _INK * (paper - darkest), 1, cv2.THRESH_BINARY_INV)
    top, bottom = (round(share * len(ink)) for share in _MIDDLE)
    # A pen's stroke wanders, so in a scan it need only stay near one row of pixels.
    middle = cv2.dilate(ink[top:bottom], np.ones((3 if is_scanned else 1, 1), np.uint8))
    along = np.ones((1, round(_SHORTEST * len(ink)) | 1), np.uint8)
    if not cv2.countNonZero(cores := cv2.erode(middle, along)):
        return None
    stroke = np.zeros_like(ink)
    stroke[top:bottom] = cv2.dilate(cores, along) & ink[top:bottom]
    is_crossed = cv2.dilate(cores, along).any(0)
    xs = margin + np.array([line.places[frame] for frame in line.frame_of]) * line.length
    if (np.diff(xs) < 0).any():  # from right to left
        xs = _by_word(xs, line.text)
    words = [
        word.span()
        for word in _WORD.finditer(line.text)
        if is_crossed[int(xs[word.start()]) : int(xs[word.end() - 1]) + 1].mean() > 0.92
    ]
    struck, is_dark = [], strip < paper - (_DARK if is_scanned else _INK) * (paper - darkest)
    for run in _runs(words, line.text):
        text = line.text[run[0][0] : run[-1][1]]
        own = xs[run[0][0] : run[-1][1]]
        columns = slice(int(own.min()) - len(ink) // 6, int(own.max()) + len(ink) // 6)
        is_long = sum(map(str.isalnum, text)) > (2 if is_scanned else 1)
        is_plain = is_long and not _JOINED.search(text) and is_crossed[columns].mean() > 0.92
        if is_plain and _cuts_letters(ink[:, columns], stroke[:, columns], is_dark[:, columns]):
            struck += run
    runs_on = (side.mean() > 0.9 for side in (is_crossed[:margin], is_crossed[-margin:]))
    return _Stroke(line, struck, *runs_on) if struck else None


def _by_word(xs: Any, text: str) -> Any:
    """The places of each word's characters, from left to right."""
    return np.concatenate(
        [np.sort(xs[slice(*part.span())]) for part in re.finditer(r"\S+|\s+", text)]
    )


def _runs(words: Sequence[tuple[int, int]], text: str) -> list[list[tuple[int, int]]]:
    """Those that follow each other, together."""
    runs: list[list[tuple[int, int]]] = []
    for word in words:
        if not runs or text[runs[-1][-1][1] : word[0]].strip():
            runs.append([])
        runs[-1].append(word)
    return runs


def _cuts_letters(ink: Any, stroke: Any, is_dark: Any) -> bool:
    """Whether it is thin between the letters, and they stand out both above and below it.

    Heavy print that has run together is never thin, and a dash or an underline has no two sides.
    """
    rows, columns = np.arange(len(ink))[:, None], np.flatnonzero(stroke.any(0))
    if len(columns) < 2:
        return False
    ink, stroke, is_dark = ink[:, columns], stroke[:, columns], is_dark[:, columns]
    middles = (rows * stroke).sum(0) / stroke.sum(0)
    offsets = (rows - np.polyval(np.polyfit(columns, middles, 1), columns)) / len(ink)
    is_bare = (ink * (abs(offsets) < 0.25)).sum(0) <= _THIN * len(ink)
    is_bare &= (is_dark & (stroke > 0)).any(0)  # and no blur between two letters
    above, below = (int((ink * (side > 0.1) * (side < 0.4)).sum()) for side in (-offsets, offsets))
    has_two_sides = min(above, below) > _EACH_SIDE * max(above + below, len(columns))
    return bool(is_bare.mean() >= _BARE and has_two_sides)


def _strip(line: Line, greys: Any, margin: int) -> Any:
    """The line turned level, with some more of the page at each end."""
    way, (x, y) = line.direction / abs(line.direction), line.corners[0]
    width, height = round(line.length) + 2 * margin, round(line.height)
    left, top = round(x) - margin, round(y)
    if abs(way - 1) < 1e-4 and min(left, top) >= 0:
        strip = greys[top : top + height, left : left + width]
        if strip.shape == (height, width):
            return strip
    reach = margin + 2  # OpenCV can sample only a picture of some 32,000 pixels a side
    left, top, right, bottom = (max(round(at), 0) for at in line.extent)
    left, top = max(left - reach, 0), max(top - reach, 0)
    greys = greys[top : bottom + reach, left : right + reach]
    if not greys.size:
        return np.zeros((height, width), np.uint8)
    start = complex(x - left, y - top) - margin * way
    warp = np.array([(way.real, -way.imag, start.real), (way.imag, way.real, start.imag)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(greys, warp, (width, height), flags=flags, borderValue=255)
