"""The units of a length of time, and one length in another unit."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from langgraph_reflect.values.characters import unaccented
from langgraph_reflect.values.locales import table

_IN_MONTHS = {"year": 12, "month": 1}
_IN_MINUTES = {"week": 7 * 24 * 60, "day": 24 * 60, "hour": 60, "minute": 1}
UNITS = (*_IN_MONTHS, *_IN_MINUTES)
_ROUGHLY = {("year", "day"): (365, 360), ("year", "week"): (52,), ("month", "day"): (30, 31)}
_ROUGHLY |= {("month", "week"): (4,), ("day", "hour"): (8,), ("week", "day"): (5,)}
_ISO_UNITS = {"Y": "year", "M": "month", "W": "week", "D": "day"}
_SHORT = {"yr": "year", "mo": "month", "mth": "month", "wk": "week", "hr": "hour", "min": "minute"}
_NEXT_WORD = re.compile(
    r"[ -]?(?:(?:calendar|business|working|consecutive|full|additional) )?"
    r"(?:kalender|werk|arbeits)?([^\W\d_]+)",
    re.IGNORECASE,
)


class Unit(NamedTuple):
    """A word for one of `UNITS`."""

    name: str
    languages: frozenset[str]
    end: int = 0


def unit_named(word: str) -> Unit | None:
    """The unit that a word names, in the plural or a German case too."""
    plain, words = unaccented(word), _words()
    return words.get(plain) or (words.get(plain[:-1]) if plain[-1:] in ("n", "s") else None)


def unit_at(line: str, at: int) -> Unit | None:
    """The unit that follows a number which ends there."""
    word = _NEXT_WORD.match(line, at)
    unit = unit_named(word[1]) if word else None
    return unit._replace(end=word.end()) if word and unit else None


def ends_with_a_unit(text: str) -> bool:
    """As "30 days" does, and "30 days net" does not."""
    return bool(unit_named(re.split(r"[\d -]", text.strip(" ."))[-1]))


def from_iso(text: str) -> str:
    """A length of ISO 8601 in words, as "3 years" for "P3Y". Other text is left as it is."""
    if not re.fullmatch(r"P(?:\d+[YMWD])+", text):
        return text
    parts = re.findall(r"(\d+)(\D)", text)
    return " ".join(f"{count} {_ISO_UNITS[letter]}s" for count, letter in parts)


def ratio(unit: str, other: str) -> Fraction | None:
    """How many of `other` one `unit` is. None if that varies, as a month's days do."""
    sizes = next((s for s in (_IN_MONTHS, _IN_MINUTES) if unit in s and other in s), None)
    return Fraction(sizes[unit], sizes[other]) if sizes else None


def rough_ratios(unit: str, other: str) -> list[Fraction]:
    """How many of `other` one `unit` is often taken for."""
    return [
        *map(Fraction, _ROUGHLY.get((unit, other), ())),
        *(Fraction(1, count) for count in _ROUGHLY.get((other, unit), ())),
    ]


def as_decimal(length: Fraction) -> Decimal:
    """To two places, which is as far as a record keeps a third."""
    return round(Decimal(length.numerator) / length.denominator, 2).normalize() + 0


@cache
def _words() -> dict[str, Unit]:
    rows = ((word, row.split()) for word, row in table("duration_words").items())
    listed = {word: Unit(name, frozenset(languages)) for word, (name, *languages) in rows}
    return listed | {word: Unit(name, frozenset(["en"])) for word, name in _SHORT.items()}
