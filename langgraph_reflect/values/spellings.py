"""Other ways in which a record's text may be printed."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

_WITHOUT_MARKS = str.maketrans({"ß": "ss", "œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d"})
_SPELT_OUT = _WITHOUT_MARKS | str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_WORD = re.compile(r"[^\W\d_]+")
_TIME = re.compile(r"(\d\d?):(\d\d)(:\d\d)?(?: ?([ap])\.?m\.?)?")
_MONTH = re.compile(r"([12]\d{3})-(0[1-9]|1[0-2])")
_PHONE = re.compile(r"\+\d[\d ()./-]{7,}")
NUMBER_SIGN = r"(?:#|№|\b(?i:n[or]\b\.?|n[°º])|\bN[or](?=\d))"
"""What says that an identifier follows, and is no part of it."""
_LEADING_SIGN = re.compile(rf"^{NUMBER_SIGN}[:# ]*(?=\S*\d)")
_NOTHING = re.compile(r"n/a|n\.a\.?|none|null|nil|unknown|not (?:available|applicable|specified)")


def stands_for_nothing(text: str) -> bool:
    """What a model writes where the schema allows no null."""
    return bool(_NOTHING.fullmatch(text.strip().lower()))


def without_number_sign(text: str) -> str:
    """An identifier without a leading "#" or "No."."""
    return _LEADING_SIGN.sub("", text)


def other_spellings(text: str, page: Iterable[str]) -> list[str]:
    """Such as "Straße" for "Strasse", or "2:30 pm" for "14:30". `page` is the printed rows."""
    text = text.strip().lower()
    others = [*_of_words(text, page), *_of_a_time(text), *_of_a_month(text), *_of_a_phone(text)]
    others.append(without_number_sign(text))
    return [each for each in dict.fromkeys(others) if each != text]


def _of_words(text: str, page: Iterable[str]) -> Iterator[str]:
    tables = _WITHOUT_MARKS, _SPELT_OUT
    words = (word for row in page if not row.isascii() for word in _WORD.findall(row.lower()))
    printed = {word.translate(table): word for word in words for table in tables}
    respelt = _WORD.sub(lambda word: printed.get(word[0], word[0]), text)
    for each in (respelt, *map(text.translate, tables)):
        yield from (each, re.sub(" (?:and|und|et) ", " & ", each), each.replace(" & ", " and "))


def _of_a_time(text: str) -> Iterator[str]:
    if not (found := _TIME.fullmatch(text)):
        return
    hour, minute, seconds, half = int(found[1]), found[2], found[3] or "", found[4]
    hour = hour % 12 + 12 * (half == "p") if half else hour
    for end in (seconds, "") if seconds == ":00" else (seconds,):
        yield from (f"{hour:02}:{minute}{end}", f"{hour}h{minute}{end}")
        for width in (1, 2):
            yield f"{hour % 12 or 12:0{width}}:{minute}{end} {'pm' if hour > 11 else 'am'}"


def _of_a_month(text: str) -> Iterator[str]:
    if found := _MONTH.fullmatch(text):
        day = date(int(found[1]), int(found[2]), 1)
        yield from map(day.strftime, ("%m/%Y", "%m/%y", "%b %Y", "%B %Y"))


def _of_a_phone(text: str) -> Iterator[str]:
    """As it is dialled at home. A country's code has up to three digits, and only 1 takes no 0."""
    if not _PHONE.fullmatch(text):
        return
    digits = re.sub(r"\D", "", text.replace("(0)", ""))
    yield f"00{digits}"
    if digits.startswith("1"):
        yield digits[1:]
    else:
        yield from (f"{code}0{digits[n:]}" for n in (1, 2, 3) for code in ("", digits[:n]))
