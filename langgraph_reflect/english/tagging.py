"""The things that a sentence names, found by a part-of-speech tagger."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from langgraph_reflect.english.parts_of_speech import DETERMINER_TAGS, tags_of
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.limits import LONGEST_SENTENCE

_TOKEN = re.compile(r"n't|'s\b|[^\W_]{1,30}?(?=n't)|[^\W_]{1,30}(?:-[^\W_]{1,30})*|[^\w\s*]")
_PEOPLE = frozenset("he she him someone somebody anyone anybody".split())
# These name a part of the picture, a time or a property, and nothing that could be pointed at.
_NO_THINGS = frozenset(
    "image picture pic photo photograph scene shot frame view close-up closeup side left right top "
    "bottom middle centre center corner edge front back half background foreground distance "
    "colour color kind type sort shape size number name day night time way one ones thing "
    "group same first second third last".split()
)


class Word(NamedTuple):
    text: str
    """In lower case."""
    tag: str
    """One of the Penn Treebank's."""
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
    words = [match[0].lower() for match in found]
    return tuple(
        Word(word, tag, *match.span())
        for word, tag, match in zip(words, tags_of(words), found, strict=True)
    )


def things_in(sentence: str) -> list[Phrase]:
    """In order. "He" and "she" are a person, and "a group of people" is people."""
    return [each for each in _phrases(tagged(sentence)) if _is_a_thing(each, sentence)]


def _phrases(words: Sequence[Word]) -> Iterator[Phrase]:
    run: list[Word] = []
    for word in [*words, Word("", ".", 0, 0)]:
        if run and not _goes_on(run[-1], word):
            while run and not run[-1].tag.startswith("NN"):
                run.pop()
            if own := tuple(each.text for each in run if each.tag not in DETERMINER_TAGS):
                is_definite = run[0].tag == "PRP$" or run[0].text.startswith("th")
                yield Phrase(own, run[0].start, run[-1].end, is_definite)
            run = []
        if word.text in _PEOPLE:
            yield Phrase(("person",), word.start, word.end, not word.text.startswith(("so", "an")))
        elif run or word.tag.startswith((*DETERMINER_TAGS, "JJ", "NN")):
            run.append(word)


def _goes_on(last: Word, word: Word) -> bool:
    if last.tag.startswith("NN"):
        return word.tag.startswith("NN") and (last.tag != "NNS" or last.text == "sports")
    return word.tag.startswith(("JJ", "NN")) or {last.tag, word.tag} <= {*DETERMINER_TAGS}


def _is_a_thing(phrase: Phrase, sentence: str) -> bool:
    is_an_amount = sentence[phrase.end :].lower().startswith(" of ") and not phrase.is_definite
    return is_thing(phrase.words[-1]) or not (phrase.words[-1] in _NO_THINGS or is_an_amount)
