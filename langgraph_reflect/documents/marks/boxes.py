"""Check boxes and radio buttons, and whether each is ticked.

A glyph, a drawing, a widget and a scan all end as ink, so one rule finds them: with its holes
filled, a box is a square or a disc about as high as the print, with some room on each side.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import cv2
import numpy as np

from langgraph_reflect.documents.marks.canvas import Canvas, Text, crop, middle_of
from langgraph_reflect.images.regions import Box

_SMALLEST, _LARGEST, _A_STROKE, _TALLER_THAN_LETTERS = 0.42, 2.2, 0.3, 0.9  # heights of print
_LOWER_CASE, _A_GLYPH = 0.58, 0.7  # likewise
_ROOM, _INSET = 0.2, 0.22  # of its size
_DARK, _FAINT, _PALE = 0.68, 0.85, 0.92  # of the paper's brightness
_WHOLE, _HOLLOW = 0.92, 0.6
"""The shares of an outline that are ink: at least this on a frame, at most that inside it."""
_AROUND = np.exp(2j * np.pi * ((np.arange(64) + 0.5) / 64 - 1 / 8))
_IDEOGRAPHS = "\u3040"
_ROUND_SIGNS = "@©®§&%"
_TYPED = re.compile(
    r"[\[(\uff08] {0,3}([xX\xd7✓✔✗✘√•●]?)[ _]{0,3}[\])\uff09]|[☐□❏❐❑❒◻○◯❍]|([☑☒⊠⌧🗹🗷◉⦿●■])"
)
_LIKE_A_FRAME = frozenset("0oOQDBM8口囗ロ区凶図冈回曰")
"""What OCR may read a box as."""


class CheckBox(NamedTuple):
    box: Box
    is_ticked: bool | None
    """None if that is unclear."""
    is_round: bool = False
    is_solid: bool = False
    """Mostly ink, as a bullet is too."""


def boxes_on(canvas: Canvas) -> list[CheckBox]:
    read = [(box, _is_a_letter(box, canvas)) for box in _drawn(canvas)]
    sure = [box for box, is_a_letter in read if is_a_letter is False]
    drawn = sure + [
        box for box, is_a_letter in read if is_a_letter is None and _has_a_twin(box, sure)
    ]
    typed = (box for text in canvas.texts for box in _typed(text, canvas))
    return drawn + [box for box in typed if not any(_overlap(box.box, b.box) for b in drawn)]


def _typed(text: Text, canvas: Canvas) -> Iterator[CheckBox]:
    """Brackets such as "[x]", and glyphs whose frame is not closed."""
    for found in _TYPED.finditer(text.text):
        is_round = found[0][0] in "(\uff08○◯❍◉⦿●"
        if text.text[: found.start()][-1:].isalnum() and found[0] == "(x)":  # as in "f(x)"
            continue
        glyph = text.part(*found.span())._replace(height=_A_GLYPH * text.height)
        box, is_ticked = glyph.box, bool(found[1] or found[2])
        # OCR often reads a box's glyph wrongly, and may drop what is between two brackets.
        is_unclear = canvas.is_scanned and len(found[0]) == 1
        if canvas.is_scanned and len(found[0]) > 1 and not is_ticked:
            x, y, reach = (box.x1 + box.x2) / 2, middle_of(box), text.height / 5
            is_unclear = crop(canvas.ink, (x - 1, y - reach, x + 1, y + reach)).mean() > 0.2
        is_solid = found[0] in "●■"
        if not (is_solid and is_unclear):
            yield CheckBox(box, None if is_unclear else is_ticked, is_round, is_solid)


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
            framed = (_framed(*shape, canvas) for shape in _shapes_of(blob, x, y))
            yield from islice(filter(None, framed), 1)


def _shapes_of(blob: Any, x: int, y: int) -> Iterator[tuple[Box, bool]]:
    """The disc or square that it may be, and whether that is round. A tick may leave a bump."""
    height, width = blob.shape
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, height))
    if 0.85 <= width / height <= 1.2 and blob.mean() < 0.89 and (disc != blob).mean() < 0.15:
        yield Box(x, y, x + width, y + height), True
    rows, columns = (np.flatnonzero(blob.mean(axis) > 0.55).tolist() for axis in (1, 0))
    if rows and columns:
        core = Box(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)
        is_full = crop(blob, core).mean() > 0.92 and core.area > 0.8 * blob.sum()
        if is_full and 0.85 <= core.width / core.height <= 1.5:
            yield Box(x + core.x1, y + core.y1, x + core.x2, y + core.y2), False


def _framed(box: Box, is_round: bool, canvas: Canvas) -> CheckBox | None:
    """If ink runs all round its edge, with paper outside. Blurred letters have neither."""
    paper = float(np.percentile(crop(canvas.greys, _grown(box, box.height / 2)), 85))
    insets = np.arange(0, max(_INSET * box.height, 3) + 1)
    inward = _outlines(box, is_round, insets, canvas)
    edge = inward[:4].min(0)
    is_ink = (paper + np.median(edge)) / 2
    if np.median(edge) > _PALE * paper or (edge < is_ink).mean() < _WHOLE:
        return None
    outward = -np.arange(3, max(_ROOM * box.height, 3) + 1)
    outside = (_outlines(box, is_round, outward, canvas) < is_ink).any(0).reshape(4, -1).mean(1)
    if max(outside[0], outside[2]) > 0.45 or outside.mean() > 0.35:
        return None
    if (inward[2:] < min(is_ink, _DARK * paper)).mean(1).min() > _HOLLOW:
        # A browser draws a white tick on a dark square.
        light = crop(canvas.greys, _grown(box, -_INSET * box.height)) > is_ink
        return CheckBox(box, True, is_round, is_solid=is_round or light.mean() < 0.12)
    return CheckBox(box, _is_ticked(box, paper, canvas), is_round)


def _outlines(box: Box, is_round: bool, insets: Any, canvas: Canvas) -> Any:
    """The greys along its outline, a row for each inset: right, bottom, left and top in turn."""
    way = _AROUND if is_round else _AROUND / np.maximum(abs(_AROUND.real), abs(_AROUND.imag))
    xs = (box.x1 + box.x2 - 1) / 2 + way.real * ((box.width - 1) / 2 - insets[:, None])
    ys = (box.y1 + box.y2 - 1) / 2 + way.imag * ((box.height - 1) / 2 - insets[:, None])
    height, width = canvas.greys.shape
    rows, columns = ys.round().clip(0, height - 1), xs.round().clip(0, width - 1)
    return canvas.greys[rows.astype(int), columns.astype(int)]


def _is_ticked(box: Box, paper: float, canvas: Canvas) -> bool | None:
    """A speck is short, and a tick is not."""
    inside = crop(canvas.greys, _grown(box, -_INSET * box.height))
    if (inside[-1] < _FAINT * paper).mean() > 0.7 < (inside[:, -1] < _FAINT * paper).mean():
        inside = inside[: -len(inside) // 4, : -len(inside) // 4]  # the frame has a shadow
    dark = (inside < _DARK * paper).astype(np.uint8)
    patches = cv2.connectedComponentsWithStats(dark)[2][1:]
    if dark.mean() > 0.07 and patches[:, 2:4].max() >= 0.5 * len(inside):
        edge = len(dark) // 5  # ink that keeps to the rim may be the frame's own
        return True if dark[edge : len(dark) - edge, edge : dark.shape[1] - edge].any() else None
    faint = inside < _FAINT * np.median(inside)
    is_clean = dark.mean() < 0.06 and faint.mean() < 0.1
    return False if is_clean and not _is_grazed(box, canvas) else None


def _is_grazed(box: Box, canvas: Canvas) -> bool:
    """Whether a short stroke hangs on its frame, as a tick does that has nearly missed it."""
    ink = crop(canvas.ink, _grown(box, box.height))
    left, top = min(box.x1, box.height), min(box.y1, box.height)
    frame, (_, patches) = (
        Box(left, top, left + box.width, top + box.height),
        cv2.connectedComponents(ink),
    )
    own = np.isin(patches, crop(patches, frame)) & (ink > 0)
    if own[[0, -1]].any() or own[:, [0, -1]].any():  # a rule
        return False
    return bool(own.sum() - crop(own, _grown(frame, 3)).sum() > 1.5 * box.height)


def _is_a_letter(found: CheckBox, canvas: Canvas) -> bool | None:
    """Whether a word is printed there. None if OCR may have taken a box for a letter."""
    box = found.box
    answer: bool | None = False
    for text in canvas.texts:
        if abs(text.middle - middle_of(box)) > text.height / 2:
            continue
        slack = 0 if text.is_exact else max(0.5 * text.height - box.width / 2, 2)  # OCR is rough
        inside = np.flatnonzero((box.x1 - slack <= text.xs) & (text.xs <= box.x2 + slack)).tolist()
        letters = [at for at in inside if text.text[at].isalnum() or text.text[at] in _ROUND_SIGNS]
        if len(letters) > (2 if canvas.is_scanned else 1):
            return True
        for at in letters:
            letter, before, after = text.text[at], text.text[:at][-1:], text.text[at + 1 : at + 2]
            if letter in "xXvV" and not (text.is_exact and (before + after).strip()):
                continue
            if text.is_exact:
                return True
            if letter >= _IDEOGRAPHS:  # one that stands alone is how OCR spells a box
                is_in_a_word = max(before, after) >= _IDEOGRAPHS
                if is_in_a_word and letter not in _LIKE_A_FRAME:
                    return True
                answer = None if is_in_a_word else answer
                continue
            if box.height < _LOWER_CASE * text.height:
                return True
            is_tall = box.height > _TALLER_THAN_LETTERS * text.height
            if not is_tall and (
                letter not in _LIKE_A_FRAME or (before.isalnum() and after.isalnum())
            ):
                return True
            answer = answer if is_tall else None
    return answer


def _has_a_twin(found: CheckBox, others: Sequence[CheckBox]) -> bool:
    size = found.box.height
    return any(
        other.is_round == found.is_round and abs(other.box.height - size) < 0.12 * size
        for other in others
        if not other.is_solid
    )


def _grown(box: Box, by: float) -> tuple[float, float, float, float]:
    return box.x1 - by, box.y1 - by, box.x2 + by, box.y2 + by


def _overlap(a: Box, b: Box) -> bool:
    return a.x1 < b.x2 and b.x1 < a.x2 and a.y1 < b.y2 and b.y1 < a.y2
