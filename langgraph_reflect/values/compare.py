"""Whether two values are the same, and one written in the form of another."""

import re
import unicodedata
from typing import Any, Literal

from langgraph_reflect.values.amounts import DIGITS, amounts, written_like
from langgraph_reflect.values.dates import ISO, dates
from langgraph_reflect.values.words import yes_or_no

# A mark between digits is kept: 2.50 is not 250. So is a sign after a letter, as in "A-".
_NO_DIFFERENCE = re.compile(r"[\s;:'\u2019\"!?()*_/\u3002]|(?<!\d)[.,]|[.,](?!\d)|(?<=.)-(?=.)")
_AMOUNT = re.compile(rf"-?(?:[^\w\s#+(]|[A-Z]{{2,3}} )?-?(?!0\d)(?:{DIGITS.pattern}) ?[^\w\s]?")
_TIME = re.compile(r"\d\d?:\d\d")


def kind_of(value: Any) -> Literal["yes_no", "number", "date", "text"]:
    """Of a record's field."""
    if isinstance(value, bool):
        return "yes_no"
    if isinstance(value, int | float):
        return "number"
    if dates(value):
        return "date"
    is_amount = isinstance(value, str) and _AMOUNT.fullmatch(value.strip()) and amounts(value)
    return "number" if is_amount else "text"


def same(kind: str, a: Any, b: Any) -> bool:
    """Where a spelling has two meanings, either will do. A part is never the same as the whole."""
    if a is None or b is None:
        return a is b
    if isinstance(a, bool) or isinstance(b, bool):
        return truth(a) == truth(b)
    if kind == "date" and (first := dates(a)) and (second := dates(b)):
        times = [[time.zfill(5) for time in _TIME.findall(each)[:1]] for each in (a, b)]
        return bool(first & second) and (not all(times) or times[0] == times[1])
    if kind in ("number", "count") and (ours := amounts(a)) and (theirs := amounts(b)):
        return bool(ours & theirs)
    return _folded(a) == _folded(b) or _spells(a, b) or _spells(b, a)


def truth(value: Any) -> bool | None:
    return value if isinstance(value, bool) else yes_or_no(str(value))


def like(kind: str, example: Any, value: Any) -> Any:
    """`value` in the example's type and form. None if it has none, or two that are as near."""
    if isinstance(example, bool):
        return truth(value)
    if isinstance(value, bool | list | dict) and example is not None:
        return None
    if kind in ("number", "count") and example is not None:
        old = min(amounts(example), default=0)
        amount = min(amounts(value), key=lambda each: abs(each - old), default=None)
        if amount is None or isinstance(example, str):
            return None if amount is None else written_like(amount, example)
        return int(amount) if isinstance(example, int) and amount == int(amount) else float(amount)
    if kind == "date":
        return _date_like(example, value)
    return str(value) if isinstance(example, str) else value


def _date_like(example: str, value: Any) -> str | None:
    options = dates(value)
    if not options or not ISO.match(example):
        return value if options else None
    # Whoever wrote the example knew which comes first, the day or the month.
    parts = example[:10].split("-")
    shared = {
        day.isoformat(): sum(map(str.__eq__, day.isoformat().split("-"), parts)) for day in options
    }
    best = [day for day in shared if shared[day] == max(shared.values())]
    if len(best) > 1:
        return None
    time = _TIME.search(value)
    return best[0] + (_TIME.sub(time[0].zfill(5), example[10:], 1) if time else example[10:])


def _folded(value: Any) -> str:
    return _NO_DIFFERENCE.sub("", unicodedata.normalize("NFKC", str(value)).casefold().strip())


def _spells(word: Any, number: Any) -> bool:
    is_word = isinstance(word, str) and not DIGITS.search(word)
    return is_word and str(number).isdecimal() and bool(amounts(word) & amounts(number))
