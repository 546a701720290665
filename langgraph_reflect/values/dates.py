"""The tokenizer for dates, and what a value means as a date."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache

from dateutil import parser

from langgraph_reflect.values.characters import PlainLine
from langgraph_reflect.values.locales import months, plain_word, weekdays
from langgraph_reflect.values.number_words import numbers_in_words

ISO = re.compile(r"\d{4}-\d\d-\d\d")
_EARLIEST, _LATEST = 1850, 2050
"""Two digits stand for a year within half a century of these."""
ORDERS = frozenset(("dmy", "mdy", "ymd"))

_ENGLISH = parser.parserinfo()
_THAI = "[\u0e01-\u0e4e][\u0e01-\u0e4e.]+"
# The vowel signs of Devanagari and Thai are no letters to `\w`.
_WORD = rf"(?:{_THAI}|[\u0900-\u0963\u0970]{{2,}}|[^\W\d_]{{3,}}[.\u05f3]?)"
_ERA = r"(?:[คพ]\.ศ\. ?)"
_IN_DIGITS = r"(\d{1,4})( ?[-/.] ?)(\d\d?) ?[-/.] ?(\d{4}|\d\d?)"
_EASTERN = r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]?"
_VIETNAMESE = r"(?:ngày )?(\d\d?) (?:thg|tháng) (\d\d?),? (?:năm )?(\d{4})"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.|º)?"
_OF_A_MONTH = r"(?:(?:day )?of|(?:d[ií]as? (?:del|do) m[eê]s |jour )?de)"
_OF_A_YEAR = r"(?:in the year(?: of)?|del(?: año)?|de)"
_TIME = r"(?:(?:,? +|T)?\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b)?)"
# Print is often read with no space before a time, which then must not become part of the year.
_PRINTED = re.compile(
    rf"(?<!\d)(?<!\d[.,/-])(?<!\b[A-Z]{{2}})(?:{_IN_DIGITS}|{_EASTERN}|{_VIETNAMESE}"
    rf"|{_DAY}[-/ ]*(?:{_OF_A_MONTH} )?{_WORD}[-/, ']*(?:{_OF_A_YEAR} +|{_ERA})?"
    r"(?:\d{4}|\d\d(?!, ?\d{4}))"
    rf"|(?:19|20)\d\d(?:\. ?|[-/ ]){_WORD}[-/ ]\d\d?"
    rf"|(?<![^\W\d]){_WORD}[-/ ]*(?:the )?{_DAY}[-/, ']+(?:\d{{4}}|\d\d))"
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
_SMALL_WORDS = re.compile(
    rf"(?<=\d)(?:er|º)\b| (?:{_OF_A_MONTH}|{_OF_A_YEAR}|den|the)(?= )|^(?:the|this) "
    rf"| [\u0433\u0440]\.?$|{_ERA}|ที่|\u060c",
    re.IGNORECASE,
)
_YEARS, _DAYS = range(1900, 2100), range(1, 32)
_BUDDHIST_YEARS, _BUDDHIST_ERA = range(2400, 2700), 543
_UNLIKE = datetime(2001, 1, 1), datetime(2002, 2, 2)
_LONGEST = 90


@dataclass(frozen=True)
class Date:
    """One date in a line, with its time."""

    start: int
    end: int
    days: Mapping[str, date]
    """What it can mean, by the order of its day, month and year, or by another name if it has
    its month in words."""
    has_century: bool
    """If not, the century of `days` is a guess, and nothing may rest on it."""

    def readings(self, orders: Collection[str] = ORDERS, near: int | None = None) -> set[date]:
        """The days that it can be, on a page whose dates have one of these orders.

        A year of two digits is put in the century that brings it nearest to the year `near`.
        """
        days = {self.days[order] for order in self.days if order in orders} or {*self.days.values()}
        if self.has_century or near is None:
            return days
        return set(filter(None, (_in_century_near(day, near) for day in days)))


def date_tokens(line: str) -> Iterator[Date]:
    """The dates in a line, from left to right."""
    plain, at = PlainLine.of(line), 0
    text = _in_figures(plain.text.replace("\u00a0", " "))
    while found := _PRINTED.search(text, at):
        if whole := only_date(plain.text[found.start() : found.end()]):
            yield Date(*plain.span(*found.span()), whole.days, whole.has_century)
        at = found.end() if whole else found.start() + 1


def date_spans(text: str) -> Iterator[tuple[int, int]]:
    """The dates in a line, each with its time."""
    return ((token.start, token.end) for token in date_tokens(text))


def only_date(value: object) -> Date | None:
    """The token of a text that is one date, with at most a weekday and a time."""
    return _only_date(value) if isinstance(value, str) and len(value) <= _LONGEST else None


def dates(value: object, orders: Collection[str] = ORDERS, beside: object = None) -> set[date]:
    """What it can mean, if it is a whole date: "07/02/17" is three, one for each order.

    If it has no century, it takes the one that brings it nearest to the date `beside`.
    """
    token, other = only_date(value), only_date(beside)
    near = min(other.days.values()).year if other and other.has_century else None
    return token.readings(orders, near) if token else set()


def are_the_same_day(a: object, b: object, orders: Collection[str] = ORDERS) -> bool:
    """Whether they can be, if `b` has one of these orders. Two digits are a year of any century."""
    return bool(dates(a, beside=b) & dates(b, orders, beside=a))


def orders_among(printed: Iterable[str]) -> frozenset[str]:
    """The orders of day, month and year that suit all of one page's dates."""
    tokens = (only_date(each) for each in printed if not re.match(r"\d{4}", each))
    told = (ORDERS.intersection(token.days) for token in tokens if token)
    return ORDERS.intersection(*filter(None, told)) or ORDERS


def without_time(text: str) -> str:
    return re.sub(rf"{_TIME}$", "", _RUN_TOGETHER.sub(r"\1 ", text), flags=re.IGNORECASE).strip()


def yearless_spans(text: str, days: Collection[date]) -> Iterator[tuple[int, int]]:
    """Where a line has the day and month of one of these, and no year."""
    if not any(str(day.day) in text for day in days) and text.isascii():
        return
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
def _only_date(given: str) -> Date | None:
    text = PlainLine.of(given).text.replace("\u00a0", " ").strip()
    if (figures := _in_figures(text)) != text:
        text = " ".join(figures.split())
    text = re.sub(_EASTERN, r"\1-\2-\3 ", text)
    text = re.sub(_VIETNAMESE, r"\3-\2-\1", text, flags=re.IGNORECASE)
    text = _RUN_TOGETHER.sub(r"\1 ", text)
    if found := re.search(rf"(?<![\d.:]){_IN_DIGITS}(?![\d:])", text):
        rest = f"{text[: found.start()]}2001-01-01{text[found.end() :]}"
        is_a_date = _parsed(rest) or _parsed(_in_english(rest))  # at most a weekday and a time
        days = _in_digits(*found.group(1, 3, 4)) if is_a_date else {}
        has_century = 4 in (len(found[1]), len(found[4]))
    else:
        has_century = bool(re.search(r"(?<![\d+])\d{4}(?!\d)", re.sub(rf"{_TIME} ?-\d+", "", text)))
        days = _in_words(text, has_century)
    return Date(0, len(given), days, has_century) if days else None


def _in_figures(text: str) -> str:
    """With figures for the words that may be a day or a year. All else keeps its place."""
    numbers = numbers_in_words(text, with_ordinals=True)
    has_a_year = re.search(r"\b(?:19|20)\d\d\b", text) or any(n.number in _YEARS for n in numbers)
    for start, end, number, _, may_be_another_word in numbers if has_a_year else ():
        is_a_day = number in _DAYS and (not may_be_another_word or text.startswith(" de ", end))
        if (is_a_day or number in _YEARS) and len(str(number)) < end - start:
            figure = str(number).ljust(end - start) if is_a_day else str(number).rjust(end - start)
            text = text[:start] + figure + text[end:]
    return text


def _in_digits(*numbers: str) -> dict[str, date]:
    days = {}
    for order in ORDERS:
        parts = dict(zip(order, numbers, strict=True))
        if len(parts["y"]) in (2, 4) and len(parts["d"]) < 3 and len(parts["m"]) < 3:
            with suppress(ValueError):
                year = _ENGLISH.convertyear(int(parts["y"]), len(parts["y"]) == 4)
                year -= _BUDDHIST_ERA * (year in _BUDDHIST_YEARS)  # before 29 February is tried
                days[order] = date(year, int(parts["m"]), int(parts["d"]))
    return days


def _in_words(text: str, has_century: bool) -> dict[str, date]:
    if not _SHAPE.search(text) or len(re.findall(r"\d+", text)) < 2:
        return {}
    spellings = {"in words": text}
    if not has_century and re.search(_THAI, text):  # 67 is as likely the Buddhist year 2567
        spellings["buddhist"] = re.sub(r"(?<=[ .])(?=\d\d(?![\d:]))", "25", text, count=1)
    common = {way: re.sub(r"(?<!\d)\d{4}(?!\d)", _common_year, spellings[way]) for way in spellings}
    days = {way: _parsed(common[way]) or _parsed(_in_english(common[way])) for way in common}
    return {way: day for way, day in days.items() if day}


def _common_year(year: re.Match[str]) -> str:
    return str(int(year[0]) - _BUDDHIST_ERA) if int(year[0]) in _BUDDHIST_YEARS else year[0]


def _in_english(text: str) -> str:
    """With its month's English name, and without its weekday and small words."""

    def translated(word: re.Match[str]) -> str:
        name = plain_word(word[0])
        if _ENGLISH.month(name) or _ENGLISH.weekday(name) is not None:
            return word[0]
        # Hebrew joins its "in" to the month's name.
        month = months().get(name) or months().get(re.sub("^[בל]", "", name))
        return f" {_ENGLISH.MONTHS[month - 1][0]} " if month else word[0]

    text = weekdays().sub(" ", _SMALL_WORDS.sub(" ", text))
    return re.sub(_WORD, translated, re.sub(r"(?<=\d)\.(?=[ ,]|$)", " ", text))


def _parsed(text: str) -> date | None:
    """A part that is missing is filled in from the default, and so differs between the two."""
    try:
        days = {parser.parse(text, default=each, ignoretz=True).date() for each in _UNLIKE}
    except (ValueError, ArithmeticError):
        return None
    return days.pop() if len(days) == 1 else None


def _in_century_near(day: date, year: int) -> date | None:
    year = min(max(year, _EARLIEST), _LATEST)
    try:
        return day.replace(year=year + (day.year - year + 50) % 100 - 50)
    except ValueError:  # 29 February 1900
        return None
