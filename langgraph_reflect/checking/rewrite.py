"""Changing prose where its claims were rejected, and nowhere else."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from langgraph_reflect.checking.changes import (
    WORD,
    Change,
    Span,
    is_faithful,
    shared_start,
    spans_of,
)
from langgraph_reflect.checking.split import span_of
from langgraph_reflect.claims import POLAR, Claim, spoken
from langgraph_reflect.english.cutting import cut_out
from langgraph_reflect.english.editing import is_english, recounted, replaced
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.english.words import GONE
from langgraph_reflect.report.claims import CUT
from langgraph_reflect.values.compare import like, same
from langgraph_reflect.values.figures import DIGITS


def by_passage(draft: str, changes: Sequence[Change]) -> dict[Span, list[Change]]:
    """The changes, by the sentence or run of sentences that they touch."""
    sentences, passages = sentence_spans(draft), dict[Span, list[Change]]()
    for change in sorted(changes, key=lambda c: c.span):
        first, last = change.span
        touched = [change.span, *(s for s in sentences if s[0] < last and first < s[1])]
        start, end = min(s[0] for s in touched), max(s[1] for s in touched)
        earlier = []
        if passages and (previous := next(reversed(passages)))[1] > start:
            start, end, earlier = previous[0], max(end, previous[1]), passages.pop(previous)
        passages[start, end] = [*earlier, change]
    return passages


def needs_rewording(draft: str, passage: Span, changes: Sequence[Change]) -> bool:
    """Whether code alone would lose words or grammar that a capable model could keep."""

    def is_swap(change: Change) -> bool:
        claim, old = change.claim, draft[slice(*change.span)]
        if claim.kind in POLAR:
            return same(claim.kind, old, claim.value) and change.span == passage and is_english(old)
        if (
            claim.kind == "count"
            and change.span != passage
            and {0, 1} & {claim.value, change.value}
        ):
            return False
        is_plain = is_english(draft) or old.strip(".").isdecimal() or claim.kind != "count"
        is_plain = is_plain and not _is_a_sentence(str(change.value), old)
        return change.value is not None and is_plain and same(claim.kind, old, claim.value)

    return not all(map(is_swap, changes))


def rewritten(
    draft: str,
    changes: Sequence[Change],
    kept: Sequence[Claim] = (),
    reworded: Mapping[Span, str] | None = None,
) -> tuple[str, dict[str, Any]]:
    """The text, and by claim the correction that went into it.

    A model's rewording of a passage is used only if it makes those changes and no other.
    """
    text, made = draft, dict[str, Any]()
    for passage, own in reversed(by_passage(draft, changes).items()):
        new = (reworded or {}).get(passage)
        if new is not None and is_faithful(draft, passage, own, kept, new):
            done = {c.claim.id: CUT if c.value is None else c.value for c in own}
        else:
            new, done = _edited(draft, passage, own, kept)
        shorter = _spliced(text, passage, new.strip())
        if shorter.strip():  # with nothing left there would be no answer, so a person decides
            text, made = shorter, made | done
    return text, made


def _edited(
    draft: str, passage: Span, changes: Sequence[Change], kept: Sequence[Claim]
) -> tuple[str, dict[str, Any]]:
    text, made, free_to = draft[slice(*passage)], dict[str, Any](), passage[1]
    holding = [(a, b) for a, b in spans_of(kept) if passage[0] <= a and b <= passage[1]]
    # From the end, so that spans stay true. One that holds others comes last, and overrules them.
    for change in sorted(changes, key=lambda c: (-c.span[0], c.span[1])):
        start, end = (offset - passage[0] for offset in change.span)
        if change.span == passage:
            whole = _as_whole(draft[slice(*passage)], change)
            done = dict.fromkeys((c.claim.id for c in changes), CUT)
            return whole, done | {change.claim.id: change.value if whole else CUT}
        # A yes or no that is turned round takes the rest of its sentence with it.
        takes_others = (
            change.claim.kind in POLAR
            and not start
            and any(a >= change.span[1] for a, _ in holding)
        )
        if change.span[1] > free_to or takes_others:
            continue
        if (edit := _in_place(text[:start], text[start:end], text[end:], change)) is not None:
            # An article before it may have changed too, and spans hold only up to there.
            text, made[change.claim.id] = edit
            free_to = passage[0] + min(start, shared_start(text, draft[slice(*passage)]))
    if GONE in text:
        if holding and not is_english(draft):  # all of the sentence would go
            return draft[slice(*passage)], {}
        text = cut_out(text) if is_english(draft) else ""
        if not text:
            made = dict.fromkeys((c.claim.id for c in changes), CUT)
    return text, made


def _as_whole(old: str, change: Change) -> str:
    claim, value, _ = change
    if value is None:
        return ""
    return str(like("number", old, value) or value) if claim.kind == "number" else spoken(value)


def _in_place(before: str, old: str, after: str, change: Change) -> tuple[str, Any] | None:
    """The passage with the change made, and the correction. None if code cannot make it."""
    claim, value, is_verbatim = change
    if is_verbatim:
        return before + value + after, value
    if claim.kind in POLAR and value is not None and not before.strip():
        return spoken(value), value  # the rest of the sentence went with the old yes or no
    if value is None or claim.kind in POLAR or (claim.kind == "count" and value == 0):
        return before + GONE + after, CUT
    if not same(claim.kind, old, claim.value):  # the span has more words than the value
        inner = [m.span() for m in WORD.finditer(old) if same(claim.kind, m[0], claim.value)]
        if not (at := inner[0] if len(inner) == 1 else span_of(str(claim.value), "", old)):
            return None
        before, old, after = before + old[: at[0]], old[at[0] : at[1]], old[at[1] :] + after
    if claim.kind == "count":
        if (number := DIGITS.search(old) or re.search(r"\w[\w -]*\w", old)) is None:
            return None
        around = before + old[: number.start()], old[number.end() :] + after
        new = recounted(around[0], number[0], value, around[1], claim.subject)
        return None if new is None else (new, value)
    words = like(claim.kind, old, value) if claim.kind == "number" else str(value)
    if words is None or _is_a_sentence(words, old):
        return None
    return (replaced(before, old, words, after), value)


def _is_a_sentence(reading: str, old: str) -> bool:
    """Whether it is too long for the old words' place, as "The van is blue" is for "red"."""
    return len(reading.split()) > len(old.split()) + 2


def _spliced(text: str, passage: Span, new: str) -> str:
    """The text with a new passage. One that goes takes its smaller gap, and its mark in a list."""
    before, after = text[: passage[0]], text[passage[1] :]
    if new:
        return before + new + after
    if not after.partition("\n")[0].strip():
        before = re.sub(r"(?m)^[ \t]*(?:[-*\u2022]|\d\d?[.)]) +\Z", "", before)
    head, tail = before.rstrip(), after.lstrip()
    gaps = before[len(head) :], after[: len(after) - len(tail)]
    if not (head and tail):
        return (head + gaps[1]) if head else gaps[0] + tail
    return head + max(gaps, key=lambda gap: gap.count("\n")) + tail
