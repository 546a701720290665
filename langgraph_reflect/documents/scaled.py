"""Which of a sheet's amounts a caption such as "(in thousands)" is meant for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from langgraph_reflect.documents.sheet import Cell, Sheet, Span
from langgraph_reflect.values.amount_tokens import Amount
from langgraph_reflect.values.captions import scale_named_in
from langgraph_reflect.values.meanings import PER_SHARE, Setting

_A_YEAR = re.compile(r"(?:19|20)\d\d")
_A_WORD = re.compile(r"[^\W\d_]{4,}")
_A_SENTENCE = 12  # words
_SUBHEADING = 4  # rows, over which "Per share:" reaches


class _Caption(NamedTuple):
    power: int
    row: int
    column: tuple[float, float] | None
    """Its left and right, if it heads one column and not a whole table."""


class Captions:
    def __init__(self, sheet: Sheet, amounts: Mapping[Span, Amount]) -> None:
        self._sheet, self._amounts = sheet, amounts
        self._in_tables: dict[int, list[Span]] = defaultdict(list)
        """By row, the amounts that no words follow in their cell. Years are left out."""
        self._of_rows: dict[int, int] = {}
        self._captions: list[_Caption] = []
        named = [*self._named()]
        for span, amount in amounts.items() if named else ():
            if self._ends_its_cell(span) and not _A_YEAR.fullmatch(amount.figure):
                self._in_tables[span.row].append(span)
        for power, row, cell in named:
            self._add(power, row, cell)
        self._decimals = Counter(
            (self._over(span), _has_decimals(amounts[span]))
            for spans in self._in_tables.values()
            for span in spans
        )

    @property
    def last_power(self) -> int:
        """Of the table that may go on over the page. 0 if there is none."""
        return self._captions[-1].power if self._captions else 0

    def setting_of(self, span: Span, amount: Amount) -> Setting:
        if span.row in self._of_rows:
            return Setting(self._of_rows[span.row], self._ends_its_cell(span))
        if not (caption := self._over(span)):
            return Setting(self.last_power, is_scaled=False)
        # Among whole thousands, a figure with decimals is a price or a rate.
        is_odd = _has_decimals(amount) and (
            self._decimals[caption, False] > self._decimals[caption, True]
        )
        is_scaled = self._ends_its_cell(span) and not (is_odd or self._is_parted(caption, span.row))
        return Setting(caption.power, is_scaled, self._label(span, caption))

    def _named(self) -> Iterator[tuple[int, int, Cell]]:
        for row, cells in enumerate(self._sheet.rows):
            for cell in cells:
                if power := scale_named_in(cell.line.text):
                    yield power, row, cell

    def _add(self, power: int, row: int, cell: Cell) -> None:
        """Beside amounts it is their label's. Among headings it is its column's, unless first."""
        cells, own = self._sheet.rows[row], self._in_tables.get(row, ())
        figures = (self._amounts[span].figure for span in own if span.start >= cell.start)
        has_headings = any(_A_WORD.search(other.line.text) for other in cells[1:])
        if any(figure.strip("0,") for figure in figures) and not has_headings:
            self._of_rows[row] = power
            return
        below = (n for n in sorted(self._in_tables) if n > row)
        labels = self._sheet.rows[next(below, row)][0]
        is_over_labels = cell is cells[0] and cell.left < labels.right
        self._captions.append(
            _Caption(
                power, row, None if is_over_labels or not cells[1:] else (cell.left, cell.right)
            )
        )

    def _over(self, span: Span) -> _Caption | None:
        """The nearest that is over it. One with no amounts under it is a footnote to them."""
        [own, *_] = self._sheet.cells_at(span)
        for caption in reversed(self._captions):
            left, right = caption.column or (own.left, own.right)
            if caption.row < span.row and left < own.right and own.left < right:
                return caption
        last = max(self._in_tables, default=0)
        notes = (c for c in self._captions if c.row >= last and not c.column)
        return next(notes, None)

    def _is_parted(self, caption: _Caption, row: int) -> bool:
        """Whether a paragraph stands between the caption's table and this row."""
        rows = range(caption.row + 1, row)
        first = next((number for number in rows if number in self._in_tables), row)
        are_prose = [
            number not in self._in_tables and len(self._sheet.texts[number].split()) >= _A_SENTENCE
            for number in range(first, row)
        ]
        return sum(are_prose) > 1

    def _label(self, span: Span, caption: _Caption) -> str:
        """Its row's words, with a subheading for figures per share."""
        texts = self._sheet.texts
        above = range(max(span.row - _SUBHEADING, caption.row + 1), span.row)
        headings: Sequence[str] = [
            texts[row].lower() for row in above if row not in self._in_tables
        ]
        own = re.split(r"\s\s|[\s($€£]+\d", texts[span.row].lower())[0]
        return " ".join([*filter(PER_SHARE.search, headings[-1:]), own])

    def _ends_its_cell(self, span: Span) -> bool:
        [cell, *_] = self._sheet.cells_at(span)
        return not _A_WORD.search(self._sheet.texts[span.row], span.end, cell.end)


def _has_decimals(amount: Amount) -> bool:
    return bool(re.search(r"[.,]\d\d?$", amount.figure))
