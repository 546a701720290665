"""A change to prose, and whether a model's rewording makes that change and no other."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from langgraph_reflect.claims import POLAR, Claim
from langgraph_reflect.english.editing import is_english
from langgraph_reflect.english.words import DETERMINERS, is_small_word
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import same

Span = tuple[int, int]

WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_AGREEING_WORDS = 3
_TURNING_WORDS = 5


class Change(NamedTuple):
    claim: Claim
    value: Any
    """None cuts it."""
    is_verbatim: bool = False
    """Whether a person gave these very words."""

    @property
    def span(self) -> Span:
        assert isinstance(self.claim.at, list)
        return self.claim.at[0], self.claim.at[1]


def spans_of(claims: Sequence[Claim]) -> list[Span]:
    """The spans of the claims that are less than a sentence."""
    return [(c.at[0], c.at[1]) for c in claims if isinstance(c.at, list) and c.kind != "statement"]


def is_faithful(
    draft: str, passage: Span, changes: Sequence[Change], kept: Sequence[Claim], new: str
) -> bool:
    """Whether `new` makes each change, and otherwise differs only in words that had to agree."""
    found = list(WORD.finditer(draft, *passage))
    before, after = [word[0].lower() for word in found], _words(new)
    turned = [c for c in changes if c.claim.kind in POLAR or c.value == 0]
    if not all(_is_made(draft, c, before, after) for c in changes if c not in turned):
        return False
    allowed = _words(" ".join(str(c.value) for c in changes if c.value))
    numbers = {amount for c in changes for amount in amounts(c.value)}
    cuts, odd, spare = any(not c.value for c in changes), list[str](), 0
    for step, start, end, first, last in SequenceMatcher(None, before, after, False).get_opcodes():
        if step == "equal":
            continue
        added, known = after[first:last], [*before[start:end], *allowed]
        strange = [w for w in added if not _inflects(w, known) and not amounts(w) & numbers]
        lost = [
            word
            for word in found[start:end]
            if not _is_in(word, [c.span for c in changes]) and not _inflects(word[0].lower(), added)
        ]
        # A cut may take a claim that holds with it, but nothing may put other words in its place.
        if any(_is_in(word, spans_of(kept)) for word in lost) and (strange or not cuts):
            return False
        odd, spare = odd + strange, spare + len(lost)
    if any(word[0].isdecimal() for word in odd):
        return False
    if turned:
        return before != after and len(odd) <= _TURNING_WORDS and not _repeats(after, turned)
    # A verb or an article may have to agree, if a number changed or words went.
    agrees = cuts or any(c.claim.kind == "count" for c in changes)
    is_small = (
        is_small_word(word) or word in DETERMINERS if is_english(draft) else len(word) <= 3
        for word in odd
    )
    return len(odd) <= _AGREEING_WORDS * agrees and all(is_small) and (cuts or spare <= len(odd))


def shared_start(a: str, b: str) -> int:
    return next(
        (n for n, pair in enumerate(zip(a, b, strict=False)) if len({*pair}) > 1),
        min(len(a), len(b)),
    )


def _words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def _is_in(word: re.Match[str], spans: Sequence[Span]) -> bool:
    return any(start < word.end() and word.start() < end for start, end in spans)


def _repeats(words: Sequence[str], turned: Sequence[Change]) -> bool:
    """Whether they still begin with the old yes or no."""
    polar = [c.claim.value for c in turned if c.claim.kind in POLAR]
    return any(same("yes_no", word, value) for word in words[:1] for value in polar)


def _is_made(draft: str, change: Change, before: Sequence[str], after: Sequence[str]) -> bool:
    old, new = _words(draft[slice(*change.span)]), Counter(after) - Counter(before)
    if change.value is None:
        longest = max(old, key=len, default="")
        return after.count(longest) < before.count(longest)
    if change.claim.kind in ("count", "number"):
        return any(amounts(word) & amounts(change.value) for word in new)
    wanted = _words(str(change.value))
    return before != after and all(word in after or _inflects(word, new) for word in wanted)


def _inflects(word: str, others: Collection[str]) -> bool:
    """Whether it is one of them, perhaps with another ending: "lies" for "lie", but no "grey"."""

    def is_form_of(other: str) -> bool:
        shared, lengths = shared_start(word, other), sorted(map(len, (word, other)))
        return word.isalpha() and shared >= max(min(lengths[0], 4), 3, lengths[1] - 3)

    return (
        word in others or {word, *others} >= {"a", "an"} >= {word} or any(map(is_form_of, others))
    )
