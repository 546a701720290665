"""Numbers in words, such as "two hundred fifty thousand" or "einundzwanzig", in many languages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from langgraph_reflect.values.characters import unaccented
from langgraph_reflect.values.locales import table

ORDINAL, LOOKALIKE = "ordinal", "lookalike"
"""Rows of the table beside its languages: days of a month, and words that are English ones too."""
_AND = {"en": "and", "de": "und", "fr": "et", "es": "y", "pt": "e", "it": "e", "nl": "en"}
_AND |= {"sv": "och", "da": "og", "zh": "\u3007"}
_WORD = re.compile(r"[^\W\d_]+")
_AROUND = " \n.,!*\"'\u3002"
_LONGEST = 200
_MOST_PIECES = 24
_START = 3  # letters, by which pieces are looked up

Pieces = Mapping[str, Sequence[tuple[str, int]]]
"""A language's words for numbers and parts of them, by their first letter."""


class NumberInWords(NamedTuple):
    start: int
    end: int
    number: int
    languages: frozenset[str]
    may_be_another_word: bool
    """Whether it is as often no number, as "due" is Italian for two and "un" an article."""


def spelled_number(text: str) -> int | None:
    """The number that all of a text spells, if it does."""
    words = text.strip(_AROUND)
    found = numbers_in_words(words) if len(words) <= _LONGEST else ()
    return found[0].number if found and found[0][:2] == (0, len(words)) else None


@lru_cache(4096)
def numbers_in_words(line: str, with_ordinals: bool = False) -> tuple[NumberInWords, ...]:
    """Those in a line, from left to right and each as long as it goes."""
    text, starts, found, floor = unaccented(line), _languages_by_start(), [], 0
    for word in _WORD.finditer(text):
        at = word.start()
        languages = starts.get(word[0][:_START]) or starts.get(word[0][0])
        if not languages or at < floor or text[at - 1 : at].isalnum():
            continue
        read = [
            (end, number, language)
            for language in languages
            if with_ordinals or language != ORDINAL
            for end, number in numbers_at(text, at, _pieces()[language], language)
        ]
        if read:
            floor, number, _ = max(read, key=lambda reading: reading[0])
            own = frozenset(language for *rest, language in read if rest == [floor, number])
            found.append(NumberInWords(at, floor, number, own, _is_unsure(text[at:floor], own)))
    return tuple(found)


def numbers_at(
    text: str, at: int, pieces: Pieces, language: str, before: tuple[int, ...] = ()
) -> Iterator[tuple[int, int]]:
    """The end and the number of each run of pieces that starts there and ends with a word.

    `before` has the terms of the sum so far, as 2000 and 20 for "two thousand twenty".
    """
    for piece, size in pieces.get(text[at : at + 1], ()) if len(before) < _MOST_PIECES else ():
        if text.startswith(piece, at) and (terms := _with(before, size)):
            end = at + len(piece)
            if not text[end : end + 1].isalnum():
                yield end, sum(terms)
            joints = ["", " ", *([", "] if terms[-1] >= 1000 else [])]
            if language in _AND:
                joints += [f" {_AND[language]} ", _AND[language]]
            for joint in (joint for joint in joints if text.startswith(joint, end)):
                yield from numbers_at(text, end + len(joint), pieces, language, terms)


def by_first_letter(words: Mapping[str, int]) -> Pieces:
    pieces = defaultdict(list)
    for word, number in words.items():
        pieces[word[0]].append((word, number))
    return pieces


def is_a_multiplier(number: int) -> bool:
    return number >= 100 and str(number).rstrip("0") == "1"


def _with(terms: tuple[int, ...], size: int) -> tuple[int, ...] | None:
    """The terms after one more piece. None if it cannot follow them, as in "two three"."""
    if is_a_multiplier(size):
        smaller = [term for term in terms if term < size]
        terms, size = terms[: len(terms) - len(smaller)], size * (sum(smaller) if smaller else 1)
    has_room = not terms or (terms[-1] and size and not terms[-1] % 10 ** len(str(size)))
    return (*terms, size) if has_room else None


def _is_unsure(words: str, languages: frozenset[str]) -> bool:
    return words in _words()[LOOKALIKE] and (words == "one" or "en" not in languages)


@cache
def _words() -> dict[str, dict[str, int]]:
    rows = {name: row.split(",") for name, row in table("number_words").items()}
    pairs = {name: (entry.split("=") for entry in row) for name, row in rows.items()}
    return {name: {word: int(number) for word, number in row} for name, row in pairs.items()}


@cache
def _pieces() -> dict[str, Pieces]:
    return {name: by_first_letter(words) for name, words in _words().items() if name != LOOKALIKE}


@cache
def _languages_by_start() -> dict[str, list[str]]:
    """By a word's first letters, or by its first alone in a script that has no spaces."""
    starts: dict[str, dict[str, None]] = defaultdict(dict)
    for language in _pieces():
        firsts = [_WORD.findall(word)[0] for word in _words()[language]]
        # A piece of two letters begins longer words, as "on" does the Turkish "onbir".
        longer = (a + b for a in firsts if len(a) < _START and a.isascii() for b in firsts)
        for word in (*firsts, *longer):
            starts[word[0] if word[0] > "\u2e80" else word[:_START]][language] = None
    return {start: list(languages) for start, languages in starts.items()}
