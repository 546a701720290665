"""Options with no boxes: one has a ring round it, or the other is struck out."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from langgraph_reflect.documents.marks.canvas import Canvas, Text, middle_of
from langgraph_reflect.documents.marks.groups import ASKS, Group, Option
from langgraph_reflect.images.regions import Box
from langgraph_reflect.values.words import yes_or_no

_LOWEST, _HIGHEST, _WIDEST, _APART = 0.95, 3.5, 16, 8  # heights of print
_CLOSED = 0.8
"""The share of the way round on which there is ink. A pen often leaves a gap."""
_THIN = 0.7
_OVAL = 0.9  # of the box around it, which a frame fills
_SEPARATED = re.compile(r"[^/|,;·•]+")
_WORD = re.compile(r"[^\s()]+")
_AMOUNT = re.compile(r"\d[.,]\d")
_LONGEST = 4  # words of an option


def ringed_groups(canvas: Canvas, phrases: Sequence[Text]) -> Iterator[Group]:
    """One for each question that has a ring round some of its options."""
    rings, done = [*_rings(canvas)], set[int]()
    for ring in rings:
        row = [p for p in phrases if abs(p.middle - middle_of(ring)) < 0.6 * canvas.height]
        row.sort(key=lambda phrase: phrase.left)
        own = next((at for at, phrase in enumerate(row) if _share_in(phrase, ring)), None)
        if own is None or id(row[own]) in done or row[own].text.endswith(ASKS):
            continue
        first = last = own
        while first and _is_an_option(row[first - 1], row[first], canvas):
            first -= 1
        while last + 1 < len(row) and _is_an_option(row[last + 1], row[last], canvas):
            last += 1
        done |= {*map(id, row[first : last + 1])}
        words = [*_options_in(row[first : last + 1])]
        options = [Option(text.text, _is_ringed(text, rings), text.box) for text in words]
        label = row[first - 1] if first else _question_above(row[0], phrases)
        if not label and options[2:] and options[0].is_chosen is False:
            label, options = words[0], options[1:]
        # A ring round a total is no choice between it and its label, or the figures beside it.
        are_alike = len({option.text[0].isalpha() for option in options}) == 1
        if options[1:] and are_alike and not any(_AMOUNT.search(o.text) for o in options):
            yield Group(label.text if label else "", label.box if label else None, options)


def struck_out_groups(canvas: Canvas, phrases: Sequence[Text]) -> Iterator[Group]:
    """One for each "Yes / No" of which one word is struck out, as "delete as applicable" asks."""
    for struck in canvas.struck:
        if (answer := yes_or_no(struck.text.strip("/"))) is None:
            continue
        row = [p for p in phrases if abs(p.middle - struck.middle) < 0.6 * canvas.height]
        words = (p.part(*found.span()) for p in row for found in re.finditer(r"\w+", p.text))
        others = (word for word in words if yes_or_no(word.text) == (not answer))
        kept = min(others, key=lambda word: abs(word.left - struck.left), default=None)
        if kept is None or abs(kept.left - struck.left) > _APART * canvas.height:
            continue
        start = min(kept.left, struck.left)
        before = (p.part(0, int((p.xs < start).sum())) for p in row)
        if label := max((p for p in before if p.text), key=lambda p: p.left, default=None):
            deleted = Option(struck.text.strip("/"), False, struck.box)
            yield Group(label.text, label.box, [Option(kept.text, True, kept.box), deleted])


def _is_an_option(phrase: Text, neighbour: Text, canvas: Canvas) -> bool:
    gap = max(phrase.left - neighbour.right, neighbour.left - phrase.right)
    is_short = all(len(part.split()) <= _LONGEST for part in _SEPARATED.findall(phrase.text))
    return gap < _APART * canvas.height and is_short and not phrase.text.endswith(ASKS)


def _options_in(phrases: Sequence[Text]) -> Iterator[Text]:
    """They are kept apart by gaps or strokes, or else each word is one."""
    is_one_run = len(phrases) == 1 and len(_SEPARATED.findall(phrases[0].text)) == 1
    for phrase in phrases:
        for found in (_WORD if is_one_run else _SEPARATED).finditer(phrase.text):
            inner = re.search(r"\w(?:.*\w)?", found[0])  # OCR reads a ring's sides as brackets
            if inner:
                yield phrase.part(found.start() + inner.start(), found.start() + inner.end())


def _question_above(first: Text, phrases: Sequence[Text]) -> Text | None:
    above = (p for p in phrases if 0.8 < (first.middle - p.middle) / first.height < 3)
    return next((p for p in above if p.text.endswith(ASKS) and p.left < first.right), None)


def _is_ringed(text: Text, rings: Sequence[Box]) -> bool | None:
    share = max(_share_in(text, ring) for ring in rings)
    return True if share > 0.7 else False if share < 0.35 else None


def _share_in(text: Text, ring: Box) -> float:
    is_level = abs(text.middle - middle_of(ring)) < min(ring.height / 3, 0.6 * text.height)
    return float(((ring.x1 < text.xs) & (text.xs < ring.x2)).mean()) if is_level else 0


def _rings(canvas: Canvas) -> Iterator[Box]:
    """Thin ovals that are taller than letters. They may be open, and may touch the print."""
    for outline in cv2.findContours(canvas.ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        is_tall = _LOWEST < height / canvas.height < _HIGHEST
        if is_tall and 0.85 * height < width < _WIDEST * canvas.height:
            hull = cv2.convexHull(outline) - (x, y)
            if _is_a_ring(hull, canvas.ink[y : y + height, x : x + width]):
                box = Box(x, y, x + width, y + height)
                if any(
                    _share_in(text, box) and text.height < 1.05 * height for text in canvas.texts
                ):
                    yield box


def _is_a_ring(hull: Any, ink: Any) -> bool:
    if not 0.68 < cv2.contourArea(hull) / ink.size < _OVAL or ink.mean() > 0.45:
        return False
    path = cv2.polylines(np.zeros_like(ink), [hull], True, 1)
    is_inked = cv2.dilate(ink, np.ones((3, 3), np.uint8))[path > 0]
    # White print on a dark ground is outlined in ink too, but that ink is no thin stroke.
    inner = cv2.polylines(np.zeros_like(ink), [hull], True, 1, max(len(ink) // 3, 3))
    return bool(is_inked.mean() > _CLOSED and ink[inner > 0].mean() < _THIN)
