"""Amounts and dates in a sheet's running text, where they are in words or wrap to the next row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from langgraph_reflect.documents.sheet import Sheet, Span
from langgraph_reflect.values.amount_tokens import Amount, amount_tokens
from langgraph_reflect.values.dates import date_tokens
from langgraph_reflect.values.durations import unit_at
from langgraph_reflect.values.spelled_amounts import spelled_tokens, stands_out

_PROSE = 6  # words, from which a line may go on in the next
_A_DATE = 60  # characters


class Worded(NamedTuple):
    """An amount in words."""

    text: str
    span: Span
    """Of the part that is in its first row."""
    amount: Amount
    stands_out: bool


def amounts_in_words(sheet: Sheet) -> Mapping[int, list[Worded]]:
    """By row. Words that a figure repeats, as in "thirty (30)", are left to the figure."""
    found, taken = defaultdict(list), 0
    for row, own in enumerate(sheet.texts):
        text, floor, taken = _with_next_row(sheet, row), taken, 0
        for token in (t for t in spelled_tokens(text) if floor <= t.start < len(own)):
            taken = token.end - len(own) - 1
            figures = (
                figure for figure in amount_tokens(text) if 0 <= figure.start - token.end < 3
            )
            if not any(figure.readings() & token.readings() for figure in figures):
                span = Span(row, token.start, min(token.end, len(own)))
                words = text[token.start : token.end]
                found[row].append(Worded(words, span, token, stands_out(token, text)))
    return found


def wrapped_unit(sheet: Sheet, row: int, amount: Amount) -> Amount:
    """An amount that ends its row, with the unit of time that begins the next."""
    is_last = amount.end == len(sheet.texts[row]) and not amount.currencies
    unit = unit_at(_with_next_row(sheet, row), amount.end) if is_last else None
    return replace(amount, unit=unit.name) if unit else amount


def wrapped_dates(sheet: Sheet) -> Iterator[tuple[str, Span]]:
    """Each date that a sentence breaks, with the place of its first part."""
    for row, own in enumerate(sheet.texts):
        if (text := _with_next_row(sheet, row)) != own:
            start = own.rfind(" ", 0, max(len(own) - _A_DATE, 0)) + 1
            around = text[start : len(own) + _A_DATE]
            whole = {token.start for token in date_tokens(own[start:])}
            for token in date_tokens(around):
                if token.start < len(own) - start < token.end and token.start not in whole:
                    yield around[token.start : token.end], Span(row, start + token.start, len(own))


def _with_next_row(sheet: Sheet, row: int) -> str:
    """A row's text, and the next one's if both are lines of a paragraph."""
    own, below = sheet.texts[row], sheet.rows[row + 1 : row + 2]
    is_prose = len(sheet.rows[row]) == 1 and own.count(" ") >= _PROSE and own[-1] not in ".:;"
    return f"{own} {sheet.texts[row + 1]}" if is_prose and below and not below[0][1:] else own
