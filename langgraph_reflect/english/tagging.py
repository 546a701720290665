"""The things that a sentence names, found by a part-of-speech tagger."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from langgraph_reflect.english.phrases import COLOURS
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.limits import LONGEST_SENTENCE

_TOKEN = re.compile(r"n't|'s\b|[^\W_]{1,30}?(?=n't)|[^\W_]{1,30}(?:-[^\W_]{1,30})*|[^\w\s]")
_DETERMINERS = ("AT0", "DT0", "DPS", "CRD")
_PEOPLE = frozenset("he she him someone somebody anyone anybody".split())
# These name a part of the picture, a time or a property, and nothing that could be pointed at.
_NO_THINGS = frozenset(
    "image picture pic photo photograph scene shot frame view close-up closeup side left right top "
    "bottom middle centre center corner edge front back half background foreground distance "
    "colour color kind type sort shape size number name day night time way one ones thing "
    "group".split()
)
_SIDES = ("left", "right")
_lock = threading.Lock()


class Word(NamedTuple):
    text: str
    """In lower case."""
    tag: str
    """From the CLAWS5 tag set."""
    start: int
    end: int


class Phrase(NamedTuple):
    """A noun with the words that describe it."""

    words: tuple[str, ...]
    """Without an article or a number."""
    start: int
    """With them."""
    end: int
    is_definite: bool = False

    @property
    def text(self) -> str:
        return " ".join(self.words)


@lru_cache(1024)
def tagged(sentence: str) -> tuple[Word, ...]:
    found = list(_TOKEN.finditer(sentence[:LONGEST_SENTENCE].replace("\u2019", "'")))
    words = [each[0].lower() for each in found]
    with _lock:
        tags = _tagger().tag_sent(words, taglevel=0) if words else []
    return tuple(
        Word(words[at], _mended(words, tags, at), *each.span()) for at, each in enumerate(found)
    )


def things_in(sentence: str) -> list[Phrase]:
    """In order. "He" and "she" are a person, and "a group of people" is people."""
    return [each for each in _phrases(tagged(sentence)) if _is_a_thing(each, sentence)]


def is_common(word: str) -> bool:
    """Whether the tagger has met it often."""
    return word in _tagger().cache


@cache
def _tagger() -> Any:
    from HanTa.HanoverTagger import HanoverTagger

    # Given a bare name, it would unpickle a file of that name in the current folder.
    return HanoverTagger(str(files("HanTa") / "morphmodel_en.pgz"))


def _mended(words: Sequence[str], tags: Sequence[str], at: int) -> str:
    """The tagger learnt from books, in which "bear", "remote" and "can" are rarely things."""
    word, before, after = words[at], ("", *tags)[at], (*tags, "PUN")[at + 1]
    following = (*words, "")[at + 1]
    pairs = (" ".join(words[n : n + 2]) for n in (at - 1, at) if 0 <= n < len(words) - 1)
    if any(map(is_thing, pairs)):
        return tags[at] if tags[at].startswith("NN") else "NN1"
    if at and is_thing(words[at - 1]) and (word in _SIDES or word.endswith("ing")):
        return "AV0"
    if re.fullmatch(COLOURS, word) and (word != "orange" or before.startswith("NN")):
        return "AJ0"
    if tags[at].startswith("NN"):
        return tags[at]
    is_last = following in _SIDES or not after.startswith(("NN", "AJ0", "AT", "DPS", "CRD"))
    is_named = is_thing(word) and before.startswith((*_DETERMINERS, "AJ")) and is_last
    is_a_can = word == "can" and before.startswith(("AT", "NN")) and not after.startswith("V")
    return "NN1" if is_named or (is_a_can and after not in ("PNP", "XX0")) else tags[at]


def _phrases(words: Sequence[Word]) -> Iterator[Phrase]:
    run: list[Word] = []
    for word in [*words, Word("", "PUN", 0, 0)]:
        if run and not _goes_on(run[-1], word):
            while run and not run[-1].tag.startswith(("NN", "NP")):
                run.pop()
            if own := tuple(each.text for each in run if each.tag not in _DETERMINERS):
                is_definite = run[0].tag == "DPS" or run[0].text.startswith("th")
                yield Phrase(own, run[0].start, run[-1].end, is_definite)
            run = []
        if word.text in _PEOPLE:
            yield Phrase(("person",), word.start, word.end, not word.text.startswith(("so", "an")))
        elif run or word.tag.startswith((*_DETERMINERS, "AJ", "NN", "NP")):
            run.append(word)


def _goes_on(last: Word, word: Word) -> bool:
    if last.tag.startswith(("NN", "NP")):
        return word.tag.startswith(("NN", "NP")) and (last.tag != "NN2" or last.text == "sports")
    if last.tag in _DETERMINERS and word.tag in (*_DETERMINERS, "VVG", "VVN"):
        return last.text not in ("this", "that") or word.tag in _DETERMINERS
    return word.tag.startswith(("AJ", "NN", "NP", "ORD"))


def _is_a_thing(phrase: Phrase, sentence: str) -> bool:
    is_an_amount = sentence[phrase.end :].lower().startswith(" of ") and not phrase.is_definite
    return is_thing(phrase.words[-1]) or not (phrase.words[-1] in _NO_THINGS or is_an_amount)
