"""Dates as they are printed."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from dateutil import parser

from langgraph_reflect.values.locales import months, plain_word

ISO = re.compile(r"\d{4}-\d\d-\d\d")
ORDERS = frozenset(("dmy", "mdy", "ymd"))

_ENGLISH = parser.parserinfo()
_WORD = r"[^\W\d_]{3,}\.?"
_IN_DIGITS = r"(\d{1,4})( ?[-/.] ?)(\d\d?) ?[-/.] ?(\d{4}|\d\d?)"
_EASTERN = r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.|º)?"
_TIME = r"(?:(?:,? +|T)?\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b)?)"
# Print is often read with no space before a time, which then must not become part of the year.
_PRINTED = re.compile(
    rf"(?<!\d)(?<!\d[.,/-])(?<!\b[A-Z]{{2}})(?:{_IN_DIGITS}|{_EASTERN}"
    rf"|{_DAY}[-/ ]*(?:de |of )?{_WORD}[-/, '\u2019]*(?:de )?(?:\d{{4}}|\d\d)"
    rf"|(?:19|20)\d\d[-/ ]{_WORD}[-/ ]\d\d?"
    rf"|(?<![^\W\d]){_WORD}[-/ ]*{_DAY}[-/, '\u2019]+(?:\d{{4}}|\d\d))"
    rf"(?:{_TIME}|(?![\d:]|[.,/-]\d))",
    re.IGNORECASE,
)
_RUN_TOGETHER = re.compile(
    r"((?:\d[-/.]\d\d?[-/.]|[^\W\d]{3}[-/ ]?)(?:(?:19|20)\d\d|\d\d))(?=\d\d?:\d\d)"
)
_YEARLESS = re.compile(
    rf"(?<![\w./-])(?:\d\d?/\d\d?|\d\d?\.\d\d?\.|{_DAY} ?{_WORD}|{_WORD} ?{_DAY})(?![\w/:]|[.,]\d)"
)
_SHAPE = re.compile(rf"\d.*{_WORD}.*\d|{_WORD}.*\d.+\d")
_UNLIKE = datetime(2001, 1, 1), datetime(2002, 2, 2)
_LONGEST = 48


def dates(value: object, orders: Collection[str] = ORDERS) -> set[date]:
    """What it can mean, if it is a whole date: "07/02/17" is three, one for each order."""
    if not isinstance(value, str) or len(value) > _LONGEST:
        return set()
    read = _readings(value.strip())
    return {day for order, day in read.items() if order in orders} or set(read.values())


def orders_among(printed: Iterable[str]) -> frozenset[str]:
    """The orders of day, month and year that suit all of one page's dates."""
    told = (set(_readings(each)) & ORDERS for each in printed if not re.match(r"\d{4}", each))
    return ORDERS.intersection(*filter(None, told)) or ORDERS


def without_time(text: str) -> str:
    return re.sub(rf"{_TIME}$", "", _RUN_TOGETHER.sub(r"\1 ", text), flags=re.IGNORECASE).strip()


def date_spans(text: str) -> Iterator[tuple[int, int]]:
    """The dates in a line, each with its time."""
    at = 0
    while found := _PRINTED.search(text, at):
        is_date = bool(dates(found[0]))
        yield from [found.span()] * is_date
        at = found.end() if is_date else found.start() + 1


def yearless_spans(text: str, days: Collection[date]) -> Iterator[tuple[int, int]]:
    """Where a line has the day and month of one of these, and no year."""
    at = 0
    while found := _YEARLESS.search(text, at):
        at = found.start() + 1
        mark = " " if re.search(_WORD, found[0]) else "/" * ("/" in found[0])
        # Month names take half a second to load, which "2 Lemon" need not wait for.
        numbers = {*map(int, re.findall(r"\d+", found[0]))}
        possible = (day for day in days if day.day in numbers)
        if any(day in dates(f"{found[0]}{mark}{day.year}") for day in possible) and not any(
            start < found.end() and found.start() < end for start, end in date_spans(text)
        ):
            yield found.span()


@lru_cache(4096)
def _readings(text: str) -> dict[str, date]:
    text = re.sub(_EASTERN, r"\1-\2-\3 ", text)
    text = _RUN_TOGETHER.sub(r"\1 ", text)
    if not (found := re.search(rf"(?<![\d.:]){_IN_DIGITS}(?![\d:])", text)):
        return _in_words(text)
    rest = f"2001-01-01{text[found.end() :]}"
    if not _parsed(text[: found.start()] + rest):  # more than a weekday and a time
        return {}
    read = {}
    for order in ORDERS:
        parts = dict(zip(order, found.group(1, 3, 4), strict=True))
        if len(parts["y"]) in (2, 4) and len(parts["d"]) < 3 and len(parts["m"]) < 3:
            with suppress(ValueError):
                year = _ENGLISH.convertyear(int(parts["y"]), len(parts["y"]) == 4)
                read[order] = date(year, int(parts["m"]), int(parts["d"]))
    return read


def _in_words(text: str) -> dict[str, date]:
    if not _SHAPE.search(text) or len(re.findall(r"\d+", text)) < 2:
        return {}

    def translated(word: re.Match[str]) -> str:
        name = plain_word(word[0])
        is_english = _ENGLISH.month(name) or _ENGLISH.weekday(name) is not None
        month = None if is_english else months().get(name)
        return f" {_ENGLISH.MONTHS[month - 1][0]} " if month else word[0]

    text = re.sub(r"(?<=\d)(?:er|º)\b| de(?= )", "", text.replace("\u2019", "'"))
    day = _parsed(text) or _parsed(re.sub(_WORD, translated, re.sub(r"(?<=\d)\. ", " ", text)))
    return {"in words": day} if day else {}


def _parsed(text: str) -> date | None:
    """A part that is missing is filled in from the default, and so differs between the two."""
    try:
        days = {parser.parse(text, default=each, ignoretz=True).date() for each in _UNLIKE}
    except (ValueError, ArithmeticError):
        return None
    return days.pop() if len(days) == 1 else None
