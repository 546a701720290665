"""The lines on which a form is to be signed, and whether anything is written on them."""

import re
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from langgraph_reflect.documents.marks.canvas import Canvas, Text, crop
from langgraph_reflect.documents.marks.groups import Group, Option
from langgraph_reflect.images.regions import Box, union

SIGNATURE = re.compile(
    r"(?i)signature|(?<![a-z])(?:signed|sign here|firma(?:do|to)?|assina\w+)(?![a-z])"
    r"|unterschri\w+|unterzeichnet|handtekening|ondertekend|underskrift|podpis|подпись|签[名字]|署名"
)
_NO_BLANK = re.compile(r"(?i)^\W*(?:date|fecha|data)\W+(?:of |de |di )?(?:signed|signature|firma)")
_LONGEST = 5  # words of a label
# These are in heights of print.
_SHORTEST_RULE, _REACH, _WRITING = 4, 10, 1.3


def signature_lines(canvas: Canvas, phrases: Sequence[Text]) -> Iterator[Group]:
    """Each as a group of one option, which is chosen if there is handwriting on the line."""
    for label in phrases:
        is_short = len(label.text.split()) <= _LONGEST and not _NO_BLANK.search(label.text)
        if is_short and SIGNATURE.search(label.text) and (rule := _rule_for(label, canvas)):
            height = round(_WRITING * canvas.height)
            blank = Box(rule.x1, rule.y1 - height, rule.x2, rule.y1 - 2)
            option = Option(label.text, _is_signed(blank, canvas, phrases), union([rule, blank]))
            yield Group(label.text, label.box, [option])


def _rule_for(label: Text, canvas: Canvas) -> Box | None:
    """The line that follows a label, or else the one right over it."""
    height, words = canvas.height, label.part(0, len(label.text.rstrip("_ ")))
    top = max(round(label.middle - 1.5 * height), 0)
    band = cv2.dilate(canvas.ink[top : round(label.middle + height)], np.ones((3, 1), np.uint8))
    long = np.ones((1, round(_SHORTEST_RULE * height) | 1), np.uint8)
    outlines, _ = cv2.findContours(
        cv2.morphologyEx(band, cv2.MORPH_OPEN, long), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    rules = sorted(
        Box(x, top + y, x + w, top + y + h) for x, y, w, h in map(cv2.boundingRect, outlines)
    )
    following = (
        r for r in rules if r.y2 > label.middle and -1 < (r.x1 - words.right) / height < _REACH
    )
    over = (r for r in rules if r.y2 < label.middle and r.x1 < words.right and words.left < r.x2)
    # A rule under the label too makes it a table's cell, whose upper edge is no place to sign.
    is_in_a_cell = any(r.y2 > label.middle and r.x1 < words.left < r.x2 for r in rules)
    is_a_caption = not (is_in_a_cell or label.text.endswith(":"))
    return next(following, None) or (next(over, None) if is_a_caption else None)


def _is_signed(blank: Box, canvas: Canvas, phrases: Sequence[Text]) -> bool | None:
    """None if there is only a little ink, or print, which may be a name or a prompt."""
    ink = crop(canvas.ink, blank)
    patches = cv2.connectedComponentsWithStats(ink)[2][1:] if ink.size else np.zeros((0, 5))
    strokes = patches[patches[:, 3] > 0.3 * canvas.height]
    if not len(strokes):
        return False
    is_typed = any(
        blank.y1 < p.middle < blank.y2 and ((blank.x1 < p.xs) & (p.xs < blank.x2)).mean() > 0.5
        for p in phrases
        if p.is_exact
    )
    is_flowing = (strokes[:, 2] > 1.5 * canvas.height) & (strokes[:, 3] > 0.9 * canvas.height)
    return True if is_flowing.any() and not is_typed else None
