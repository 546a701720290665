"""Whether two values are the same, and one written in the form of another."""

import re
import unicodedata
from collections.abc import Collection
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from langgraph_reflect.values.amounts import (
    amounts,
    around,
    in_other_currencies,
    nearest,
    only_amount,
    token_of,
    written_like,
)
from langgraph_reflect.values.characters import PlainLine
from langgraph_reflect.values.currencies import are_different
from langgraph_reflect.values.dates import ISO, are_the_same_day, dates, only_date, without_time
from langgraph_reflect.values.durations import ends_with_a_unit, from_iso
from langgraph_reflect.values.figures import DIGITS, readings_of
from langgraph_reflect.values.forms import ANY_FIELD, FieldForm
from langgraph_reflect.values.iso_codes import in_form_of, is_a_code
from langgraph_reflect.values.meanings import Setting, lengths_of, meaning_of
from langgraph_reflect.values.spellings import without_number_sign
from langgraph_reflect.values.synonyms import is_another_name, member_for
from langgraph_reflect.values.units import units_of
from langgraph_reflect.values.words import yes_or_no

# A mark between digits is kept: 2.50 is not 250. So is a sign after a letter, as in "A-".
_NO_DIFFERENCE = re.compile(r"[\s;:'\u2019\"!?()*_\u3002]|(?<!\d)[.,/]|[.,/](?!\d)|(?<=.)-(?=.)")
_AROUND_AN_AMOUNT = re.compile(r"\s*[^\w\s#+(]? (?:\s*[^\w\s]|[.,/]-)?\s*")
_A_FLAG = re.compile(r"\s+[A-Z]{1,2}$")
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
    return "number" if isinstance(value, str) and _is_an_amount(value) else "text"


def _is_an_amount(value: str) -> bool:
    """Whether it is one and no more. "12B" and "SR 123" are codes, and so is "0123"."""
    text = PlainLine.of(value).text
    if not (token := only_amount(text)) or not token.readings() or re.match(r"0\d", token.figure):
        return False
    rest = around(token, text)
    if token.figure.isdecimal() and not token.is_money:
        is_lettered = re.search(r"\b[A-Za-z]{1,2}\b|\d[A-Za-z]\b", text)
        return not is_lettered and bool(_AROUND_AN_AMOUNT.fullmatch(rest))
    return bool(_AROUND_AN_AMOUNT.fullmatch(_A_FLAG.sub(" ", rest)))


def same(kind: str, a: Any, b: Any, form: FieldForm = ANY_FIELD) -> bool:
    """Where a spelling has two meanings, either will do. A part is never the same as the whole.

    `form` is that of the field, whose unit, code or enum decides what some spellings mean.
    """
    if a is None or b is None:
        return a is b
    if isinstance(a, bool) or isinstance(b, bool):
        return truth(a) == truth(b)
    if kind == "date" and dates(a) and dates(b):
        times = _time_in(a), _time_in(b)
        return are_the_same_day(a, b) and (not all(times) or times[0] == times[1])
    is_amount = kind in ("number", "count") and not (_is_code(a, b) or _is_code(b, a))
    a, b = (from_iso(value) if isinstance(value, str) else value for value in (a, b))
    one, other = token_of(a), token_of(b)
    are_lengths = one and other and one.unit and other.unit
    if one and other and are_lengths and (is_amount or all(map(ends_with_a_unit, (a, b)))):
        return lengths_of(one, one.unit) == lengths_of(other, one.unit)
    if one and other and one.is_side_sure and other.is_side_sure and one.side != other.side:
        return False
    if is_amount and (ours := _amounts(a, form)) and (theirs := _amounts(b, form)):
        return bool(ours & theirs) and not _in_other_units(a, b)
    if _folded(a) == _folded(b) or _spells(a, b) or _spells(b, a):
        return True
    return isinstance(a, str) and isinstance(b, str) and is_another_name(a, b, form)


def _in_other_units(a: Any, b: Any) -> bool:
    """Of money or of measure. Lengths of time are converted instead."""
    are_lengths = all((token := token_of(value)) and token.unit for value in (a, b))
    is_other = not are_lengths and are_different(units_of(a), units_of(b))
    return is_other or in_other_currencies(a, b)


def _amounts(value: Any, form: FieldForm) -> set[Decimal]:
    """As `amounts`, with the sign of its side and in the field's unit of time."""
    token = token_of(value)
    if not token or not (token.unit or token.is_side_sure):
        return amounts(value)
    if token.unit and not form.unit:
        smaller = {"year": "month", "week": "day"}.get(token.unit, token.unit)
        return lengths_of(token, token.unit) | lengths_of(token, smaller)
    meaning = meaning_of(token, token.readings(), form, Setting())
    return {*meaning.sure, *(() if token.unit else meaning.possible)}


def truth(value: Any) -> bool | None:
    return value if isinstance(value, bool) else yes_or_no(str(value))


def like(
    kind: str, example: Any, value: Any, meanings: Collection[Any] = (), form: FieldForm = ANY_FIELD
) -> Any:
    """`value` in the example's type and form. None if it has none, or two that are as near.

    `meanings` are the amounts or dates that it can be, if its page rules some out.
    """
    if isinstance(example, bool):
        return truth(value)
    if isinstance(value, bool | list | dict) and example is not None:
        return None
    if kind in ("number", "count") and example is not None:
        if _is_code(value, example) or _in_other_units(example, value):
            return value if _is_code(value, example) else None
        is_in_words = isinstance(example, str) and (token := token_of(example)) and token.unit
        options = meanings or (amounts(value) if is_in_words else _amounts(value, form))
        return _amount_like(example, value, options)
    if kind == "date":
        return _date_like(example, value, meanings or dates(value, beside=example))
    if isinstance(example, str) and isinstance(value, str):
        return _text_like(example, value, form)
    return str(value) if isinstance(example, str) else value


def _text_like(example: str, value: str, form: FieldForm) -> str:
    """A name becomes its code or its enum's member, if the field holds those."""
    if is_another_name(example, value, form):
        return example
    code = in_form_of(form.code, example, value) if form.code and is_a_code(example) else None
    return code or member_for(value, form.options) or value


def _amount_like(example: Any, value: Any, options: Collection[Decimal]) -> Any:
    size = max(amounts(example), key=abs, default=Decimal(0))
    if (old := only_amount(example)) and (scale := max(old.scales, key=abs)):
        # For "$1.2 million", 1.3 and 1,300,000 both become "$1.3 million".
        read = only_amount(value)
        figures = {each.scaleb(-scale) for each in options}
        is_in_full = read and 0 not in read.scales
        options = figures if is_in_full else {*options, *figures}
        size = old.signs[0] * min(readings_of(old.figure), default=Decimal(0))
    amount = nearest(options, size)
    if amount is None or isinstance(example, str):
        return None if amount is None else written_like(amount, example)
    return int(amount) if isinstance(example, int) and amount == int(amount) else float(amount)


def _date_like(example: str, value: Any, options: Collection[date]) -> str | None:
    old, new = only_date(example), only_date(value)
    lacks_century = old and new and old.has_century and not new.has_century
    if lacks_century:  # it keeps the example's, unless that would be far from the example
        options = {day for day in options if day.year // 100 == min(dates(example)).year // 100}
    if not options:
        return None
    if not ISO.match(example):
        written = str(value) if _time_in(example) else without_time(value)
        return _with_century(written, options, example) if lacks_century else written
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


def _with_century(written: str, days: Collection[date], example: str) -> str | None:
    """With its year in four digits. The year stands last, unless the example's is first."""
    pairs = list(re.finditer(r"(?<![\d:])'?(\d\d)(?![\d:])", written))
    for pair in pairs if re.match(r"\d{4}", example) else reversed(pairs):
        for day in (day for day in days if day.year % 100 == int(pair[1])):
            if day in dates(full := f"{written[: pair.start()]}{day.year}{written[pair.end() :]}"):
                return full
    return None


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
    text = unicodedata.normalize("NFKC", without_number_sign(str(value).strip()))
    return _NO_DIFFERENCE.sub("", text.casefold())


def _spells(word: Any, number: Any) -> bool:
    is_word = isinstance(word, str) and not DIGITS.search(word)
    return is_word and str(number).isdecimal() and bool(amounts(word) & amounts(number))
