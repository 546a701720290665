"""Check boxes and radio buttons, and whether each is ticked.

A glyph, a drawing, a widget and a scan all end as ink, so one rule finds them: with its holes
filled, a box is a square or a disc about as high as the print, with some room on each side.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from langgraph_reflect.documents.marks.canvas import Canvas, Text, crop, middle_of
from langgraph_reflect.images.regions import Box

_SMALLEST, _LARGEST, _A_STROKE = 0.42, 2.2, 0.3  # heights of print
_ROOM, _INSET = 0.2, 0.22  # of its size
_DARK, _FAINT = 0.68, 0.85  # of the paper's brightness
_TYPED = re.compile(r"[\[(] {0,3}([xX✓✔✗✘√•●*]?)[ _]{0,3}[\])]|[☐□❏❐❑❒◻○◯]|([☑☒⊠⌧🗹🗷◉⦿])")
_LIKE_A_MARK = frozenset("xXvV口囗ロ区凶図冈回")
"""What is typed as a tick, and the ideographs that OCR takes a box for."""


class CheckBox(NamedTuple):
    box: Box
    is_ticked: bool | None
    """None if that is unclear."""
    is_round: bool = False
    is_solid: bool = False
    """All ink, as a bullet is too."""


def boxes_on(canvas: Canvas) -> list[CheckBox]:
    drawn = [box for box in _drawn(canvas) if not _is_a_letter(box, canvas)]
    typed = (box for text in canvas.texts for box in _typed(text, canvas))
    return drawn + [box for box in typed if not any(_overlap(box.box, b.box) for b in drawn)]


def _typed(text: Text, canvas: Canvas) -> Iterator[CheckBox]:
    """Brackets such as "[x]", and glyphs whose frame is not closed."""
    for found in _TYPED.finditer(text.text):
        is_round = found[0][0] in "(○◯◉⦿"
        if found[0][0] == "(" and text.text[: found.start()][-1:].isalnum():  # as in "f(x)"
            continue
        box, is_ticked = text.part(*found.span()).box, bool(found[1] or found[2])
        # OCR often reads a box's glyph wrongly, and may drop what is between two brackets.
        is_unclear = canvas.is_scanned and len(found[0]) == 1
        if canvas.is_scanned and len(found[0]) > 1 and not is_ticked:
            x, y, reach = (box.x1 + box.x2) / 2, middle_of(box), text.height / 5
            is_unclear = crop(canvas.ink, (x - 1, y - reach, x + 1, y + reach)).mean() > 0.2
        yield CheckBox(box, None if is_unclear else is_ticked, is_round)


def _drawn(canvas: Canvas) -> Iterator[CheckBox]:
    smallest, largest = _SMALLEST * canvas.height, _LARGEST * canvas.height
    filled = canvas.ink.copy()
    if canvas.is_scanned:  # a frame may have small breaks
        filled = cv2.morphologyEx(filled, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    outlines, family = cv2.findContours(filled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for hole in np.flatnonzero(family[0, :, 3] >= 0).tolist() if outlines else ():
        if max(cv2.boundingRect(outlines[hole])[2:]) <= largest:
            cv2.fillPoly(filled, [outlines[hole]], 1)
    # This takes off all strokes: letters, rules, and the ends of a tick that leaves its box.
    stroke = np.ones((round(_A_STROKE * canvas.height) | 1,) * 2, np.uint8)
    blobs = cv2.morphologyEx(filled, cv2.MORPH_OPEN, stroke)
    for outline in cv2.findContours(blobs, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if smallest <= min(width, height) and max(width, height) <= largest:
            blob = blobs[y : y + height, x : x + width]
            if (box := _as_a_box(blob, x, y, canvas)) and _has_room(box.box, canvas):
                yield box


def _as_a_box(blob: Any, x: int, y: int, canvas: Canvas) -> CheckBox | None:
    """If it is a square or a disc, but for a bump where a tick crosses its frame."""
    rows, columns = (np.flatnonzero(blob.mean(axis) > 0.55) for axis in (1, 0))
    if not (len(rows) and len(columns)):
        return None
    core = blob[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if core.mean() > 0.965 and core.size > 0.83 * blob.sum():
        x, y, blob, is_round = x + int(columns[0]), y + int(rows[0]), core, False
    else:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, blob.shape[::-1])
        is_round = blob.mean() < 0.88
        if (disc != blob).mean() > 0.12 if is_round else (disc > blob).mean() > 0.02:
            return None
    height, width = blob.shape
    if not 0.85 <= width / height <= (1.15 if is_round else 1.5):
        return None
    box = Box(x, y, x + width, y + height)
    is_ticked, is_solid = _state(box, canvas)
    return CheckBox(box, is_ticked, is_round, is_solid)


def _state(box: Box, canvas: Canvas) -> tuple[bool | None, bool]:
    """Whether it is ticked, and whether it is all ink. A speck is short, and a tick is not."""
    paper = np.percentile(crop(canvas.greys, _grown(box, box.height / 2)), 85)
    inside = crop(canvas.greys, _grown(box, -_INSET * box.height))
    dark = (inside < _DARK * paper).astype(np.uint8)
    if dark.mean() > 0.95 and (crop(canvas.greys, _grown(box, -2)) < _DARK * paper).mean() > 0.78:
        ring = crop(canvas.greys, _grown(box, -2))[box.height // 2 - 2]
        is_solid = bool((ring < _DARK * paper).all())
        return True, is_solid
    patches = cv2.connectedComponentsWithStats(dark)[2][1:]
    if dark.mean() > 0.07 and patches[:, 2:4].max() >= 0.5 * len(inside):
        return True, False
    faint = inside < _FAINT * np.median(inside)
    is_clean = dark.mean() < 0.06 and faint.mean() < 0.1
    return (False if is_clean and not _is_grazed(box, canvas) else None), False


def _is_grazed(box: Box, canvas: Canvas) -> bool:
    """Whether a short stroke hangs on its frame, as a tick does that has nearly missed it."""
    own, _, frame = _around(box, canvas, box.height)
    if own[[0, -1]].any() or own[:, [0, -1]].any():  # a rule
        return False
    return bool(own.sum() - crop(own, _grown(frame, 3)).sum() > 1.5 * box.height)


def _has_room(box: Box, canvas: Canvas) -> bool:
    """Whether no other ink is right beside it, as the next letter is beside an O."""
    room = max(round(_ROOM * box.height), 3)
    _, others, frame = _around(box, canvas, room)
    return bool(others[frame.y1 : frame.y2].sum() < 0.4 * box.height)


def _around(box: Box, canvas: Canvas, reach: int) -> tuple[Any, Any, Box]:
    """Near a box: the ink that hangs together with it, all other ink, and its own place there."""
    ink = crop(canvas.ink, _grown(box, reach))
    left, top = min(box.x1, reach), min(box.y1, reach)
    frame = Box(left, top, left + box.width, top + box.height)
    count, patches = cv2.connectedComponents(ink)
    is_own = np.bincount(crop(patches, frame).ravel(), minlength=count) > 0
    own = is_own[patches] & (ink > 0)
    return own, (ink > 0) & ~own, frame


def _is_a_letter(found: CheckBox, canvas: Canvas) -> bool:
    """Whether a word is printed there. OCR may take a box for a letter, and join it to a word."""
    box = found.box
    for text in canvas.texts:
        if abs(text.middle - middle_of(box)) > text.height / 2:
            continue
        inside = np.flatnonzero((box.x1 <= text.xs) & (text.xs <= box.x2)).tolist()
        letters = [at for at in inside if text.text[at].isalnum()]
        if len(letters) > (2 if canvas.is_scanned else 1):
            return True
        for at in letters:
            letter, before, after = text.text[at], text.text[:at][-1:], text.text[at + 1 : at + 2]
            if letter in _LIKE_A_MARK and (canvas.is_scanned or letter.isascii()):
                continue
            is_in_a_word = before.isalnum() or after.isalnum()
            if not canvas.is_scanned and (is_in_a_word or found.is_round or letter.isdecimal()):
                return True
            if ord(letter) >= 0x3040 or (found.is_round and before.isalnum()):
                return True
    return False


def _grown(box: Box, by: float) -> tuple[float, float, float, float]:
    return box.x1 - by, box.y1 - by, box.x2 + by, box.y2 + by


def _overlap(a: Box, b: Box) -> bool:
    return a.x1 < b.x2 and b.x1 < a.x2 and a.y1 < b.y2 and b.y1 < a.y2
