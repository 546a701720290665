"""A line in the characters that the tokenizers know, with the way back to its own positions."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_UNSEEN = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_ALIKE = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\ufe63", "-"),
    **dict.fromkeys("\u00a0\u2007\u2009\u202f", "\u00a0"),
    **dict.fromkeys("\u2018\u2019", "'"),
    "\u066a": "%",
}


class PlainLine(NamedTuple):
    """Has ASCII digits, one dash, one apostrophe, one no-break space, and no direction marks."""

    text: str
    places: Sequence[int]
    """For each character, where it stands in the line as it was given."""

    @classmethod
    def of(cls, line: str) -> "PlainLine":
        if line.isascii():
            return cls(line, range(len(line)))
        places = [at for at, character in enumerate(line) if not _UNSEEN.match(character)]
        return cls("".join(_plain(line[at]) for at in places), places)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the line as it was given."""
        return self.places[start], self.places[end - 1] + 1


@cache
def _plain(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if "\uff01" <= character <= "\uff5e" or "\uffe0" <= character <= "\uffe6":  # full width
        return unicodedata.normalize("NFKC", character)[0]
    return _ALIKE.get(character, character)


def unaccented(text: str) -> str:
    """In small letters, with spaces for hyphens, and with each character in its place."""
    return text.lower().replace("-", " ") if text.isascii() else "".join(map(_unaccented, text))


@cache
def _unaccented(character: str) -> str:
    if character in "-\u2010\u2011\u00a0":
        return " "
    parts = unicodedata.normalize("NFD", character.lower())
    return parts[0] if all("\u0300" <= mark <= "\u036f" for mark in parts[1:]) else character
