"""Changing prose where its claims were rejected, and nowhere else."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from langgraph_reflect.checking.split import span_of
from langgraph_reflect.claims import POLAR, Claim, spoken
from langgraph_reflect.english.cutting import GONE, cut_out
from langgraph_reflect.english.editing import is_english, recounted, replaced
from langgraph_reflect.english.statements import sentence_spans
from langgraph_reflect.report.claims import CUT
from langgraph_reflect.values.amounts import DIGITS, amounts
from langgraph_reflect.values.compare import like, same

Span = tuple[int, int]

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_AGREEING_WORDS = 3
_TURNING_WORDS = 5


class Change(NamedTuple):
    claim: Claim
    value: Any
    """None cuts it."""

    @property
    def span(self) -> Span:
        assert isinstance(self.claim.at, list)
        return self.claim.at[0], self.claim.at[1]


def by_passage(draft: str, changes: Sequence[Change]) -> dict[Span, list[Change]]:
    """By the sentence, or run of sentences, that they touch."""
    sentences, passages = sentence_spans(draft), dict[Span, list[Change]]()
    for change in sorted(changes, key=lambda each: each.span):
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
            done = {each.claim.id: CUT if each.value is None else each.value for each in own}
        else:
            new, done = _edited(draft, passage, own)
        shorter = _spliced(text, passage, new.strip())
        if shorter.strip():  # with nothing left there would be no answer, so a person decides
            text, made = shorter, made | done
    return text, made


def is_faithful(
    draft: str, passage: Span, changes: Sequence[Change], kept: Sequence[Claim], new: str
) -> bool:
    """Whether `new` makes each change, and otherwise differs only in words that had to agree."""
    old = draft[slice(*passage)]
    before, after = _words(old), _words(new)
    allowed = _words(" ".join(str(each.value) for each in changes if each.value))
    lost = before - after - _words(" ".join(draft[slice(*each.span)] for each in changes))
    added = after - before - allowed
    turned = [each for each in changes if each.claim.kind in POLAR or each.value == 0]
    if not all(_is_made(draft, each, before, after) for each in changes if each not in turned):
        return False
    cuts = any(not each.value for each in changes)
    spare = [word for word in lost if not _inflects(word, added)]
    spans = [each.at for each in kept if isinstance(each.at, list)]
    inside = " ".join(draft[a:b] for a, b in spans if passage[0] <= a and b <= passage[1])
    if not cuts and any(word in _words(inside) for word in spare):
        return False
    numbers = {amount for each in changes for amount in amounts(each.value)}
    odd = [w for w in added if not _inflects(w, lost + allowed) and not amounts(w) & numbers]
    if any(word[0].isdecimal() for word in odd):
        return False
    if turned:
        return before != after and len(odd) <= _TURNING_WORDS and not _repeats(new, turned)
    # A short word may be a verb or an article that had to agree, if a number changed or words went.
    most = _AGREEING_WORDS * (cuts or any(each.claim.kind == "count" for each in changes))
    is_agreement = len(odd) <= most and all(len(word) <= 3 for word in odd)
    return is_agreement and (cuts or len(spare) <= len(odd))


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.lower()))


def _repeats(new: str, turned: Sequence[Change]) -> bool:
    """Whether it still begins with the old yes or no."""
    first = next(iter(_WORD.findall(new)), "")
    return any(same("yes_no", first, e.claim.value) for e in turned if e.claim.kind in POLAR)


def _is_made(draft: str, change: Change, before: Counter[str], after: Counter[str]) -> bool:
    old = _WORD.findall(draft[slice(*change.span)].lower())
    if change.value is None:
        return any(after[word] < before[word] for word in old if len(word) == max(map(len, old)))
    if change.claim.kind in ("count", "number"):
        return any(amounts(word) & amounts(change.value) for word in after - before)
    wanted = _WORD.findall(str(change.value).lower())
    return before != after and all(
        word in after or _inflects(word, after - before) for word in wanted
    )


def _inflects(word: str, others: Counter[str]) -> bool:
    return word.isalpha() and any(
        each[:3] == word[:3] or each in (word[:2], f"{word}n") for each in others
    )


def _edited(draft: str, passage: Span, changes: Sequence[Change]) -> tuple[str, dict[str, Any]]:
    text, made, free_to = draft[slice(*passage)], dict[str, Any](), passage[1]
    # From the end, so that spans stay true. One that holds others comes last, and overrules them.
    for change in sorted(changes, key=lambda each: (-each.span[0], each.span[1])):
        start, end = (each - passage[0] for each in change.span)
        if change.span == passage:
            whole = _as_whole(draft[slice(*passage)], change)
            done = dict.fromkeys((each.claim.id for each in changes), CUT)
            return whole, done | {change.claim.id: change.value if whole else CUT}
        if change.span[1] > free_to:
            continue
        if (edit := _in_place(text[:start], text[start:end], text[end:], change)) is not None:
            # An article before it may have changed too, and spans hold only up to there.
            text, made[change.claim.id] = edit
            free_to = passage[0] + min(start, _shared_start(text, draft[slice(*passage)]))
    if GONE in text:
        text = cut_out(text) if is_english(draft) else ""
        if not text:
            made = dict.fromkeys((each.claim.id for each in changes), CUT)
    return text, made


def _as_whole(old: str, change: Change) -> str:
    claim, value = change
    if value is None:
        return ""
    return str(like("number", old, value) or value) if claim.kind == "number" else spoken(value)


def _in_place(before: str, old: str, after: str, change: Change) -> tuple[str, Any] | None:
    claim, value = change
    if claim.kind in POLAR and value is not None and not before.strip():
        return spoken(value), value  # the rest of the sentence went with the old yes or no
    if value is None or claim.kind in POLAR or (claim.kind == "count" and value == 0):
        return before + GONE + after, CUT
    if not same(claim.kind, old, claim.value):  # the span has more words than the value
        inner = [m.span() for m in _WORD.finditer(old) if same(claim.kind, m[0], claim.value)]
        if not (at := inner[0] if len(inner) == 1 else span_of(str(claim.value), "", old)):
            return None
        before, old, after = before + old[: at[0]], old[at[0] : at[1]], old[at[1] :] + after
    if claim.kind == "count":
        if (number := DIGITS.search(old) or re.search(r"\w+", old)) is None:
            return None
        around = before + old[: number.start()], old[number.end() :] + after
        new = recounted(around[0], number[0], value, around[1], claim.subject)
        return None if new is None else (new, value)
    words = like(claim.kind, old, value) if claim.kind == "number" else str(value)
    return None if words is None else (replaced(before, old, words, after), value)


def _shared_start(a: str, b: str) -> int:
    return next((n for n, pair in enumerate(zip(a, b, strict=False)) if len({*pair}) > 1), len(a))


def _spliced(text: str, passage: Span, new: str) -> str:
    """A sentence that goes takes the smaller of the gaps beside it, and its mark in a list."""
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
