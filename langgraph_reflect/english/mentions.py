"""The things that a sentence says are in the picture."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from langgraph_reflect.english.answers import NUMBER_WORDS
from langgraph_reflect.english.tagging import Word, tagged
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.english.words import DETERMINERS, WORD, is_small_word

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
_SAYS_NOTHING = frozenset(
    "image picture photo photograph scene show shows feature features depicts contains includes "
    "including see seen visible present here well addition additionally there's".split()
)
_PLACES = frozenset(
    "under underneath beneath above below behind inside outside not without".split()
)


class Mention(NamedTuple):
    span: tuple[int, int]
    number: int | None = None
    count_span: tuple[int, int] | None = None


def mentions_in(sentence: str) -> Iterator[Mention]:
    """Those that detectors know, unless denied or part of a longer name, as in "bus stop"."""
    words = tagged(sentence)
    for at, last in enumerate(words):
        goes_on = last.tag == "NN" and any(w.tag.startswith("NN") for w in words[at + 1 : at + 2])
        if goes_on or not last.tag.startswith("NN"):
            continue
        starts = (
            n for n in (at - 1, at) if n >= 0 and is_thing(sentence[words[n].start : last.end])
        )
        if (first := next(starts, None)) is None:
            continue
        span = words[first].start, last.end
        # "Made by Apple" is a name, and "a Frisbee" is a thing.
        is_a_name = first and words[first - 1].tag == "IN" and sentence[slice(*span)].istitle()
        if not is_a_name and not _NOT_ASSERTED.search(sentence[: span[0]]):
            yield Mention(span, *_counted(sentence, words[:first]))


def says_only(sentence: str, mentions: Sequence[Mention]) -> bool:
    """Whether it says no more than that these things are there."""
    spans = [span for mention in mentions for span in (mention.span, mention.count_span) if span]
    rest = [
        word[0].lower()
        for word in WORD.finditer(sentence)
        if not any(start <= word.start() < end for start, end in spans)
    ]
    return bool(mentions) and all(
        (is_small_word(word) or word in DETERMINERS or word in _SAYS_NOTHING)
        and word not in _PLACES
        and not NUMBER_WORDS.get(word, 0) > 1
        for word in rest
    )


def _counted(sentence: str, before: Sequence[Word]) -> tuple[int | None, tuple[int, int] | None]:
    """An exact number of two or more, with at most two words after it that describe the thing."""
    for text, tag, start, end in reversed(before[-3:]):
        number = int(text) if text.isdecimal() and len(text) < 3 else NUMBER_WORDS.get(text, 0)
        if number > 1 and not _BOUND.search(sentence[:start]):
            return number, (start, end)
        if tag not in ("JJ", "NN"):
            break
    return None, None
