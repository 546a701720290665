"""How well a field's name answers to a form's question, and a value to an option."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.values.amounts import amount_spans
from langgraph_reflect.values.compare import same
from langgraph_reflect.values.words import yes_or_no

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")
_FILLERS = frozenset(
    "a an the is are was were be been has have had do does did i you your my me we our it this "
    "that of to in on at for by with and or any if whether please true false would will "
    "der die das ist sind hat haben sie ich ein eine le la les de du des est vous je un une el es"
    "".split()
)
_OPTIONAL = frozenset(
    "type kind status flag indicator option opt choice method level category box checkbox check "
    "checked tick ticked select selected mark marked circle one all apply want wants wish like "
    "needs need requested required given present currently".split()
)
"""Words that a key and its question need not share."""
_DENIALS = frozenset(
    "no not non never without dont doesnt cannot neither out free decline declined declines waive "
    "waived refuse refused nicht kein keine ohne pas sans sin nao senza niet geen 不 无 未".split()
)
_AGREES = re.compile("agree[sd]?|consent(?:s|ed)?|accept(?:s|ed)?")
_STEM, _ENDING = 4, 4  # letters
_INITIALS = {"y": True, "j": True, "n": False}


@lru_cache(2**12)
def words_of(text: str) -> frozenset[str]:
    """Folded, and without those that only fill."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("(?<=n)['\u2019](?=t)", "", text))
    words = {folded(word) for word in _WORD.findall(spaced)}
    return frozenset("agree" if _AGREES.fullmatch(w) else w for w in words - _FILLERS or words)


def are_alike(a: str, b: str) -> bool:
    """Whether two words differ at most in their endings, as "injury" and "injured" do."""
    if a[:3] != b[:3] or a == b:
        return a == b
    shared = sum(takewhile(bool, map(str.__eq__, a, b)))
    short, long = sorted((len(a), len(b)))
    if not (a.isalpha() and b.isalpha()):
        return False
    if shared < _STEM:
        return shared == short and max(a, b, key=len)[shared:] in ("s", "ed", "er")
    return short - shared <= 2 and long - shared <= _ENDING


def share_of(words: Collection[str], among: Collection[str]) -> float:
    """Of the words, those that are among the others."""
    found = sum(any(are_alike(word, other) for other in among) for word in words)
    missed = sum(word in _OPTIONAL and word not in among for word in words)
    return min(found / max(len(words) - missed, 1), 1)


class Fit(NamedTuple):
    """Of a field to some print. The better one is the greater."""

    is_sure: bool = False
    score: float = 0.0


@dataclass(frozen=True)
class Name:
    """All that says what a field is."""

    key: str
    parents: str = ""
    description: str = ""

    @cached_property
    def stems(self) -> frozenset[str]:
        """A page that names the field has one of these."""
        words = words_of(self.key) | words_of(self.description)
        words |= {"consent", "accept"} if "agree" in words else set()
        return frozenset(
            word.removesuffix("s")[:_STEM] or word for word in words - _OPTIONAL or words
        )

    def fit(self, label: str, context: str = "") -> Fit:
        """`context` is the question, if the label is one of its options."""
        if not any(map(_folded(label).__contains__, self.stems)):
            return Fit()
        printed, around = words_of(label), words_of(context)
        fits = (_fit(words_of(own), printed, around) for own in (self.key, self.description))
        is_sure, score = max(fits)
        return Fit(
            is_sure, score and score + share_of(words_of(self.parents), printed | around) / 2
        )

    def denies_as(self, label: str) -> bool:
        """Whether both or neither have a word such as "not", so that a tick means true."""
        return words_of(self.key).isdisjoint(_DENIALS) == words_of(label).isdisjoint(_DENIALS)


def _fit(own: frozenset[str], printed: frozenset[str], around: frozenset[str]) -> Fit:
    """Sure if one side says all that the other does. Where each says more, they may differ."""
    if not share_of(own - _OPTIONAL or own, printed):
        return Fit()
    ours, theirs = share_of(own, printed | around), share_of(printed, own)
    is_sure = ours == 1 or (theirs == 1 and ours >= 0.5) or min(ours, theirs) >= 0.75
    return Fit(is_sure, ours + theirs / 2) if is_sure or ours >= 0.5 else Fit()


def answer_in(option: str) -> bool | None:
    """What an option such as "Yes", "N" or "No, go to 7" says. "No pets" is no such answer."""
    first = re.split(r"\s*[,.:;(/\u2013\u2014]|\s+-|\s+(?i:if)\b", option)[0].strip()
    return _INITIALS.get(first.lower(), yes_or_no(first))


def likeness(value: Any, option: str) -> int:
    """3 if the value is the option, 2 if some of its words, and 1 if one abbreviates the other."""
    if not isinstance(value, str):
        return 2 * (len(figures := _figures_in(option)) == 1 and same("number", value, figures[0]))
    ours, theirs = _folded(value), _folded(option.partition(" (")[0])
    if not (ours and theirs):
        return 0
    if ours in (theirs, _folded(option)):
        return 3
    if ours[0] not in _folded(option):
        return 0
    own, printed = words_of(value), words_of(option)
    if share_of(own, printed) == 1 and own.isdisjoint(_DENIALS) == printed.isdisjoint(_DENIALS):
        return 2
    short, long = sorted((ours, theirs), key=len)
    return int(short.isalpha() and len(short) <= 3 and long.startswith(short))


@lru_cache(2**12)
def _figures_in(option: str) -> list[str]:
    return [option[start:end] for start, end in amount_spans(option)]


@lru_cache(2**12)
def _folded(text: str) -> str:
    return folded(text)


def likeliest(likenesses: Sequence[int]) -> list[int]:
    """The places of the greatest, if that is more than none."""
    most = max(likenesses, default=0)
    return [at for at, like in enumerate(likenesses) if like == most > 0]
