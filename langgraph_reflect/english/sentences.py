"""Splitting a text into sentences."""

import re

GAP = re.compile(r"(?<=[.?!])\s+|(?<=[.?!][\"'\u201d)\]])\s+|\n+|(?<=[\u3002\uff01\uff1f])")
"""Where a sentence may end."""
_GOES_ON = re.compile(
    r"(?<=\b(?:Mr|Ms|Dr|St)\.)|(?<=\bMrs\.)|(?<=\bNo\.)\s+\d|(?<=[ .][A-Z]\.)|(?<=\.[a-z]\.)"
    r"|(?<=^\d\.)|(?<=^\d\d\.)",
    re.MULTILINE,
)
# As after "approx.". People often begin a question, and what follows one, without a capital.
_IN_LOWER_CASE = re.compile(r"(?<!\?)\s+[a-z](?![^.!\n]{0,200}\?)")
_BODY = re.compile(r"(?:(?:[-*\u2022]|\d\d?[.)]) +)?(\S(?:.*\S)?)")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence is, without its mark in a list. An abbreviation ends none."""
    spans, start, has_capitals = [], 0, not text.islower()
    for gap in [*GAP.finditer(text), None]:
        end = gap.start() if gap else len(text)
        goes_on = _GOES_ON.match(text, end) or (has_capitals and _IN_LOWER_CASE.match(text, end))
        if gap and "\n" not in gap[0] and goes_on:
            continue
        if body := _BODY.search(text, start, end):
            spans.append(body.span(1))
        start = gap.end() if gap else end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
