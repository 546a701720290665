"""The things that a sentence says are in the picture."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from langgraph_reflect.english.answers import NUMBER_WORDS
from langgraph_reflect.english.phrases import COLOURS
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.english.words import (
    DETERMINERS,
    WORD,
    is_participle,
    is_plural,
    is_small_word,
    is_verb,
)

_LONGEST_NAME = 3
_NOT_ASSERTED = re.compile(
    r"(?:\b(?:no|not|without|neither|nor|if|whether|(?:waiting|looking) for"
    r"|(?<!objects )(?<!items )(?<!things )like|resembl\w+)|n't)"
    r"\b(?:(?! but | while | and (?:an?|the|there) )[^.;:!?])*$",
    re.IGNORECASE,
)
_BOUND = re.compile(
    r"\b(?:least|most|than|about|around|over|nearly|roughly|approximately|to|or|other) $",
    re.IGNORECASE,
)
# These are as often a colour, a verb or an adjective.
_NEEDS_A_DETERMINER = {
    "orange",
    "remote",
    "train",
    "sink",
    "bear",
    "tie",
    "monitor",
    "duck",
    "ship",
}
_AMONG_COLOURS = re.compile(
    rf"\b(?:{COLOURS}) (?:and |or )?orange|orange (?:and |or )?(?:{COLOURS})\b"
)
_SAYS_NOTHING = frozenset(
    "image picture photo photograph scene show shows feature features depicts contains includes "
    "including see seen visible present here well addition additionally there's".split()
)
_FOLLOW_A_NOUN = frozenset("close closer further just full open ready away each".split())
_PLACES = frozenset(
    "under underneath beneath above below behind inside outside not without".split()
)


class Mention(NamedTuple):
    span: tuple[int, int]
    number: int | None = None
    count_span: tuple[int, int] | None = None


def mentions_in(sentence: str) -> Iterator[Mention]:
    """Not what it denies, or names only as part of something else: a bus stop is no bus."""
    found = list(WORD.finditer(sentence))
    words, at = [re.sub(r"['\u2019]s$", "", each[0].lower()) for each in found], 0
    while at < len(words):
        sizes = range(min(_LONGEST_NAME, len(words) - at), 0, -1)
        size = next((n for n in sizes if is_thing(" ".join(words[at : at + n]))), 0)
        first, last, at = at, at + size - 1, at + max(size, 1)
        if not size or _NOT_ASSERTED.search(sentence[: found[first].start()][-200:]):
            continue
        span = found[first].start(), found[last].start() + len(words[last])
        joined = at < len(words) and sentence[span[1] : found[at].start()] == " "
        before = words[max(first - 3, 0) : first]
        is_ambiguous = words[first] in _NEEDS_A_DETERMINER or _is_a_name(
            sentence[: span[0]], sentence[slice(*span)]
        )
        if (joined and _is_noun(words, at)) or (
            is_ambiguous and size == 1 and not _is_determined(before)
        ):
            continue
        if words[first] == "orange" and _AMONG_COLOURS.search(
            " ".join(words[max(first - 2, 0) : at + 2])
        ):
            continue
        yield Mention(span, *_counted(sentence, found[:first]))


def says_only(sentence: str, mentions: Sequence[Mention]) -> bool:
    """Whether it says no more than that these things are there."""
    spans = [span for each in mentions for span in (each.span, each.count_span) if span]
    rest = [
        each[0].lower()
        for each in WORD.finditer(sentence)
        if not any(start <= each.start() < end for start, end in spans)
    ]
    return bool(mentions) and all(
        (is_small_word(word) or word in DETERMINERS or word in _SAYS_NOTHING)
        and word not in _PLACES
        and not NUMBER_WORDS.get(word, 0) > 1
        for word in rest
    )


def _is_noun(words: Sequence[str], at: int) -> bool:
    """Of a word that follows a thing's name."""
    after, word = words[at - 1 : at + 1]
    if is_small_word(word) or word in DETERMINERS or is_participle(word) or word.endswith("ly"):
        return False
    return not (is_plural(after) or is_verb(words, at) or word in _FOLLOW_A_NOUN)


def _is_a_name(before: str, word: str) -> bool:
    """As in "made by Apple". One with an article, such as "a Frisbee", is a thing."""
    return word.istitle() and bool(re.search(r"\b[a-z]+ $", before[-30:]))


def _is_determined(before: Sequence[str]) -> bool:
    for word in reversed(before):
        if word in DETERMINERS or is_small_word(word):
            return word in DETERMINERS
    return False


def _counted(
    sentence: str, before: Sequence[re.Match[str]]
) -> tuple[int | None, tuple[int, int] | None]:
    """An exact number of two or more, with at most two adjectives after it."""
    for each in reversed(before[-3:]):
        word = each[0].lower()
        number = int(word) if word.isdecimal() and len(word) < 3 else NUMBER_WORDS.get(word)
        if number and number > 1 and not _BOUND.search(sentence[: each.start()][-20:]):
            return number, each.span()
        if number or is_small_word(word) or word.endswith("s") or sentence[each.end()] != " ":
            break
    return None, None
