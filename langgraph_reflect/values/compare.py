"""Whether two values are the same, and one written in the form of another."""

import re
import unicodedata
from collections.abc import Collection
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from langgraph_reflect.values.amounts import DIGITS, amounts, nearest, written_like
from langgraph_reflect.values.currencies import in_other_currencies
from langgraph_reflect.values.dates import ISO, dates, without_time
from langgraph_reflect.values.words import yes_or_no

# A mark between digits is kept: 2.50 is not 250. So is a sign after a letter, as in "A-".
_NO_DIFFERENCE = re.compile(r"[\s;:'\u2019\"!?()*_\u3002]|(?<!\d)[.,/]|[.,/](?!\d)|(?<=.)-(?=.)")
_AMOUNT = re.compile(
    r"[-\u2212]?(?:[^\w\s#+(]|[A-Z]{2,3} |[A-Z]{1,2}\$ ?|(?:RM|Rp|Rs)\.? ?)?-?(?!0\d)"
    rf"(?:{DIGITS.pattern}) ?(?:[^\w\s]|EUR|USD|GBP|CHF|kr|zł|Kč|円|元)?"
)
_TIME = re.compile(r"(\d\d?):(\d\d)(?:(?=(?::\d\d)? ?([ap])\.?m\b)|)", re.IGNORECASE)
_CODE = re.compile(r"0\d{3,}")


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
        times = _time_in(a), _time_in(b)
        return bool(first & second) and (not all(times) or times[0] == times[1])
    is_amount = kind in ("number", "count") and not (_is_code(a, b) or _is_code(b, a))
    if is_amount and (ours := amounts(a)) and (theirs := amounts(b)):
        return bool(ours & theirs) and not in_other_currencies(a, b)
    return _folded(a) == _folded(b) or _spells(a, b) or _spells(b, a)


def truth(value: Any) -> bool | None:
    return value if isinstance(value, bool) else yes_or_no(str(value))


def like(kind: str, example: Any, value: Any, meanings: Collection[Any] = ()) -> Any:
    """`value` in the example's type and form. None if it has none, or two that are as near.

    `meanings` are the amounts or dates that it can be, if its page rules some out.
    """
    if isinstance(example, bool):
        return truth(value)
    if isinstance(value, bool | list | dict) and example is not None:
        return None
    if kind in ("number", "count") and example is not None:
        if _is_code(value, example) or in_other_currencies(example, value):
            return value if _is_code(value, example) else None
        amount = nearest(meanings or amounts(value), min(amounts(example), default=Decimal(0)))
        if amount is None or isinstance(example, str):
            return None if amount is None else written_like(amount, example)
        return int(amount) if isinstance(example, int) and amount == int(amount) else float(amount)
    if kind == "date":
        return _date_like(example, value, meanings or dates(value))
    return str(value) if isinstance(example, str) else value


def _date_like(example: str, value: Any, options: Collection[date]) -> str | None:
    if not options:
        return None
    if not ISO.match(example):
        return str(value) if _time_in(example) else without_time(value)
    # Whoever wrote the example knew which comes first, the day or the month.
    parts = example[:10].split("-")
    shared = {
        day.isoformat(): sum(map(str.__eq__, day.isoformat().split("-"), parts)) for day in options
    }
    best = [day for day in shared if shared[day] == max(shared.values())]
    if len(best) > 1:
        return None
    time = _time_in(example) and _time_in(value)
    return best[0] + (_TIME.sub(time, example[10:], 1) if time else example[10:])


def _time_in(text: str) -> str | None:
    """Midnight is what a timestamp holds when only the day is known."""
    if not (found := _TIME.search(text)) or re.search(r"[T ]00:00:00", text):
        return None
    hour, half = int(found[1]), (found[3] or "").lower()
    return f"{hour % 12 + 12 * (half == 'p') if half else hour:02}:{found[2]}"


def _is_code(value: Any, other: Any) -> bool:
    """Leading zeros are part of a postcode, if it is kept as text."""
    return (
        isinstance(value, str) and isinstance(other, str) and bool(_CODE.fullmatch(value.strip()))
    )


def _folded(value: Any) -> str:
    return _NO_DIFFERENCE.sub("", unicodedata.normalize("NFKC", str(value)).casefold().strip())


def _spells(word: Any, number: Any) -> bool:
    is_word = isinstance(word, str) and not DIGITS.search(word)
    return is_word and str(number).isdecimal() and bool(amounts(word) & amounts(number))
