"""Findings on values that are printed only with a line through them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.lines import Line, folded
from langgraph_reflect.documents.marks.groups import ASKS
from langgraph_reflect.documents.marks.questions import Field
from langgraph_reflect.documents.marks.wording import words_of
from langgraph_reflect.documents.reader import Part
from langgraph_reflect.images.regions import Box
from langgraph_reflect.values.amounts import amount_spans
from langgraph_reflect.values.compare import like, same
from langgraph_reflect.values.dates import date_spans

_AGAINST = 0.9
_BESIDE, _ABOVE = 4, 1.5  # heights of print
_FORMER = frozenset(
    "original old previous prior former before regular list struck strikethrough crossed deleted "
    "removed cancelled void voided compare rrp msrp".split()
)


def finding_on_struck(field: Field, parts: Sequence[Part], others: Sequence[Any]) -> Finding | None:
    """Against, with the print that replaces it. `others` are the values of its sibling fields.

    A field that asks for the old value, or has the new one beside it, is not doubted.
    """
    claim = field.claim
    for part in parts:
        line = next((line for line in part.sheet.struck if _holds(field, line.text)), None)
        if line is None or any(_holds(field, text) for text in part.sheet.texts):
            continue
        new = next(_replacements(field, line, part.sheet.lines), None)
        region = part.picture.region(claim.id, Box.within(line.extent, part.picture.size))
        note = f"{line.text!r} is struck through"
        is_former = _FORMER & (words_of(field.name.key) | words_of(field.name.parents))
        if is_former or (new and any(same(claim.kind, new.text, other) for other in others)):
            return Finding(claim.id, None, note=note)
        if new is None:
            return Finding(claim.id, False, None, _AGAINST, region, note)
        xs, ys = zip(*line.corners, *new.corners, strict=True)
        both = Box.within((min(xs), min(ys), max(xs), max(ys)), part.picture.size)
        value, note = like(claim.kind, claim.value, new.text), f"{note}, beside {new.text!r}"
        return Finding(claim.id, False, value, _AGAINST, part.picture.region(claim.id, both), note)
    return None


def _holds(field: Field, text: str) -> bool:
    kind, value = field.claim.kind, field.claim.value
    if kind != "text":
        return any(same(kind, value, text[start:end]) for start, end in _spans(kind, text))
    words = [" ".join(map(folded, re.findall(r"[^\W_]+", said))) for said in (value, text)]
    return bool(words[0]) and f" {words[0]} " in f" {words[1]} "


def _spans(kind: str, text: str) -> list[tuple[int, int]]:
    return [*(date_spans if kind == "date" else amount_spans)(text)]


def _replacements(field: Field, struck: Line, lines: Sequence[Line]) -> Iterator[Line]:
    """Print of the value's kind: right after the struck print, or else right before or over it."""
    way, start = struck.direction / abs(struck.direction), complex(*struck.corners[0])
    found = []
    for line in lines:
        offset = (complex(*line.corners[0]) - start) / way
        after, before = offset.real - struck.length, -offset.real - line.length
        rows, gap = offset.imag / struck.height, max(after, before) / struck.height
        if abs(rows) < 0.5 and gap < _BESIDE:
            found.append((after < before, gap, line))
        elif -_ABOVE < rows < 0 and gap < 0 and line.length < 1.5 * struck.length:
            found.append((True, _BESIDE, line))
    for is_before, _, line in sorted(found, key=lambda each: each[:2]):
        if field.claim.kind != "text":
            spans = _spans(field.claim.kind, line.text)
            yield from (line.part(*span) for span in (spans[-1:] if is_before else spans[:1]))
        elif not is_before and not line.text.endswith(ASKS):
            words = re.search(r"\w(?:.*\w)?", line.text)
            if words and len(words[0].split()) <= len(struck.text.split()) + 1:
                yield line.part(*words.span())
