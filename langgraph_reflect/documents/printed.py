"""The amounts, dates and codes on a sheet, each with its label and the other ways to read it."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.alignment import Frames
from langgraph_reflect.documents.labels import roles_in, terms
from langgraph_reflect.documents.lines import fold
from langgraph_reflect.documents.sheet import Sheet, Span
from langgraph_reflect.values.amounts import amount_spans, amounts, decimal_mark_among
from langgraph_reflect.values.dates import date_spans, dates, orders_among

UNCLEAR = 4.0
"""Nats within which another digit is a fair reading too."""
_CODE = re.compile(r"(?<![\w/-])(?=[\w/-]*\d)\w[\w/-]{2,}")
_BLOTTED_POINT = re.compile(r"(?<=\d)[-:· ](?=\d\d(?![\w:/.-]))")
_A_VALUE = re.compile(r"\d[.,/-]\d\d(?![\d.,]* ?%)|\d{3}")


class Printed(NamedTuple):
    text: str
    span: Span
    nats: float = 0.0
    """By how much this reading is behind the recogniser's own."""


class Contents:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet

    @cached_property
    def frames(self) -> Frames:
        return Frames(self.sheet)

    @cached_property
    def amounts(self) -> list[Printed]:
        taken = [each.span for each in self.dates if not each.nats]
        return [
            each
            for each in self._found_by(amount_spans)
            if not any(
                row == each.span.row and a < each.span.end - 1 and each.span.start < b - 1
                for row, a, b in taken
            )
        ]

    @cached_property
    def dates(self) -> list[Printed]:
        return list(self._found_by(date_spans))

    @cached_property
    def codes(self) -> list[Printed]:
        """Words with a digit in them, such as an invoice's number."""
        rows = enumerate(self.sheet.texts)
        return [Printed(c[0], Span(n, *c.span())) for n, row in rows for c in _CODE.finditer(row)]

    def amounts_in(self, text: str) -> set[Decimal]:
        """Where a spelling has two readings, the rest of the page decides if it can."""
        return self._meanings.get(text) or amounts(text, self._decimal_mark)

    def is_like_the_rest(self, amount: str) -> bool:
        """Among amounts with cents, a bare number is a count or a code."""
        return not (self._decimal_mark and amount.isdecimal())

    def dates_in(self, text: str) -> set[date]:
        return dates(text, self._orders)

    def label_of(self, span: Span) -> Span:
        """The words before it in its row, back to the last value. With none, those above it."""
        row = self.sheet.texts[span.row]
        starts = [0, *(each.end() for each in _A_VALUE.finditer(row, 0, span.start))]
        before = (Span(span.row, start, span.start) for start in reversed(starts))
        options = [*before, *filter(None, [self.heading_of(span)])]
        return next(
            (each for each in options if _has_words(self.sheet.text_at([each]))), options[0]
        )

    def heading_of(self, span: Span) -> Span | None:
        """The line right over it, unless that holds a value."""
        above = self.sheet.above(span)
        return None if above and _A_VALUE.search(self.sheet.text_at([above])) else above

    def own_label_of(self, span: Span) -> Span | None:
        """On a page of several columns, what stands to the left is another column's."""
        [cell, *_] = self.sheet.cells_at(span)
        if _has_words(self.sheet.texts[span.row][cell.start : span.start]):
            return Span(span.row, cell.start, span.start)
        return self.heading_of(span)

    def column_of(self, span: Span) -> Span | None:
        """Its heading, if it is one of several amounts that stand alone under one."""
        top = span
        while (above := self.sheet.above(top)) and above in self._lone_amounts:
            top = above
        return self.heading_of(top) if top != span or span in self._over_another else None

    @cached_property
    def _lone_amounts(self) -> set[Span]:
        spans = (each.span for each in self.amounts if not each.nats)
        return {s for s in spans if any(s[1:] == (c.start, c.end) for c in self.sheet.cells_at(s))}

    @cached_property
    def _over_another(self) -> set[Span | None]:
        return set(map(self.sheet.above, self._lone_amounts))

    @cached_property
    def _meanings(self) -> dict[str, set[Decimal]]:
        return {each.text: amounts(each.text, self._decimal_mark) for each in self.amounts}

    @cached_property
    def _decimal_mark(self) -> str | None:
        return decimal_mark_among(each.text for each in self.amounts if not each.nats)

    @cached_property
    def _orders(self) -> frozenset[str]:
        return orders_among(each.text for each in self.dates if not each.nats)

    def _found_by(self, find: Callable[[str], Iterator[tuple[int, int]]]) -> Iterator[Printed]:
        for number, row in enumerate(self.sheet.texts):
            yield from (Printed(row[a:b], Span(number, a, b)) for a, b in find(row))
            for at, digit, nats in self._other_digits[number]:
                other = row[:at] + digit + row[at + 1 :]
                spans = (Span(number, a, b) for a, b in find(other) if a <= at < b)
                yield from (Printed(other[each.start : each.end], each, nats) for each in spans)

    @cached_property
    def _other_digits(self) -> Sequence[list[tuple[int, str, float]]]:
        """For each row, the characters that could as well be a digit, another one, or a point."""
        return [
            [
                (cell.start + at, digit, max(nats, 1e-3))
                for cell in row
                for at, frame in enumerate(cell.line.frame_of)
                for digit, nats in cell.line.frames[frame].items()
                if nats < UNCLEAR and digit.isdecimal() and digit != fold(cell.line.text[at])
            ]
            + [(each.start(), ".", UNCLEAR / 2) for each in _BLOTTED_POINT.finditer(text)]
            for row, text in zip(self.sheet.rows, self.sheet.texts, strict=True)
        ]


def _has_words(label: str) -> bool:
    """More than a currency."""
    return bool(roles_in(label)) or any(len(word) > 3 for word in terms(label))
