"""Where on a page a field may be: by its value, and by the words of its label."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import TypeVar

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.alignment import Frames, Match
from langgraph_reflect.documents.labelling import Labelling
from langgraph_reflect.documents.labels import FieldQuery
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.printed import Contents, Printed, amount_keys
from langgraph_reflect.documents.sheet import Span
from langgraph_reflect.documents.terms import Vocabulary
from langgraph_reflect.values.dates import dates

Key = TypeVar("Key")

_EXACT = 4.0  # nats, which only going on in another row can cost
_PIECE = 3  # characters
_HELD = 0.3
"""The share of a text's pieces that a page must hold, for any print on it to resemble the text."""
_MOST_ROWS, _MOST_PLACES = 4, 8
_ROWS_TO_WRAP = 3
_CHARACTERS_IN_A_ROW = 15


class Index:
    """On a scan every place is given, since OCR misspells labels and takes far longer anyway."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._sheet = contents, contents.sheet
        self.labelling = Labelling(contents)

    def amounts(self, keys: Collection[str], wanted: FieldQuery) -> Sequence[Printed]:
        """Those with one of these `amount_key`s, and those whose label may fit."""
        every = self._contents.amounts
        if not self._sheet.from_layer:
            return every
        rows = wanted.rows_in(self.vocabulary)
        found = {at for key in self._by_key.keys() & keys for at in self._by_key[key]}
        found.update(at for row in _with_next(rows) for at in self._by_row.get(row, ()))
        if rows and wanted.has_role:
            found.update(at for row in rows for at in self._by_heading.get(row, ()))
        return [every[at] for at in sorted(found)]

    def dates(self, days: Collection[date], wanted: FieldQuery) -> Sequence[Printed]:
        """Those that may be one of these days in any century, and those whose label may fit."""
        every, rows = self._contents.dates, _with_next(wanted.rows_in(self.vocabulary))
        found = {at for day in days for at in self._by_day.get((day.month, day.day), ())}
        return [each for at, each in enumerate(every) if at in found or each.span.row in rows]

    def codes(self, wanted: FieldQuery) -> Sequence[Printed]:
        """Those whose label may fit."""
        if not self._sheet.from_layer:
            return self._contents.codes
        rows = _with_next(wanted.rows_in(self.vocabulary))
        return [code for code in self._contents.codes if code.span.row in rows] if rows else []

    def matches(self, text: str) -> list[Match]:
        """As `Frames.matches`. In a text layer, only the rows that are most like it are aligned."""
        if not self._sheet.from_layer:
            return self._contents.frames.matches(text)
        if not (wanted := folded(text)):
            return []
        if wanted in self._letters and (exact := [*self._in_one_line(wanted)]):
            return exact[:_MOST_PLACES]
        found: list[Match] = []
        for rows in self._rows_like(wanted):
            found += Frames(self._sheet, rows).matches(text)
            if any(match.nats < _EXACT for match in found):
                break
        return sorted(found, key=lambda match: match.nats)

    def holds(self, text: str) -> bool:
        """Whether its letters and digits are on the page, one after another."""
        return folded(text) in self._letters

    def _in_one_line(self, wanted: str) -> Iterator[Match]:
        """Where it is printed as whole words."""
        for row in (row for row, letters in enumerate(self._rows) if wanted in letters):
            for cell in self._sheet.rows[row]:
                words = [*re.finditer(r"[^\W_]+", cell.line.text)]
                for first, word in enumerate(words):
                    rest, last = wanted, first
                    while words[last:] and rest and rest.startswith(key := folded(words[last][0])):
                        rest, last = rest[len(key) :], last + 1
                    if not rest:
                        span = Span(
                            row, cell.start + word.start(), cell.start + words[last - 1].end()
                        )
                        yield Match(0.0, [span])

    def _rows_like(self, wanted: str) -> Iterator[range]:
        """Those with most of its pieces, the best first, with those that it may wrap over."""
        pieces = {wanted[at : at + _PIECE] for at in range(max(len(wanted) - _PIECE, 0) + 1)}
        held = [piece for piece in pieces if piece in self._letters]
        if len(held) < _HELD * len(pieces):
            return
        counts = [sum(piece in letters for piece in held) for letters in self._rows]
        best = sorted(range(len(counts)), key=lambda row: -counts[row])[:_MOST_ROWS]
        reach = _ROWS_TO_WRAP + len(wanted) // _CHARACTERS_IN_A_ROW
        near: set[int] = set()
        for row in (row for row in best if 2 * counts[row] > counts[best[0]]):
            rows = range(max(row - reach, 0), min(row + reach + 1, len(counts)))
            sharing = [other for other in rows if other == row or counts[other] > 1]
            letters = "".join(self._rows[sharing[0] : sharing[-1] + 1])
            if sum(piece in letters for piece in held) >= _HELD * len(pieces):
                near.update(range(max(sharing[0] - 1, 0), min(sharing[-1] + 2, len(counts))))
        runs = groupby(enumerate(sorted(near)), key=lambda pair: pair[1] - pair[0])
        windows = ([row for _, row in run] for _, run in runs)
        for window in sorted(windows, key=lambda rows: -sum(counts[row] for row in rows)):
            yield range(window[0], window[-1] + 1)

    @cached_property
    def _rows(self) -> list[str]:
        return [*map(folded, self._sheet.texts)]

    @cached_property
    def _letters(self) -> str:
        return "".join(self._rows)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._sheet.texts)

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        amounts = enumerate(self._contents.amounts)
        return _grouped((key, at) for at, p in amounts if p.amount for key in amount_keys(p.amount))

    @cached_property
    def _by_row(self) -> dict[int, list[int]]:
        return _grouped((each.span.row, at) for at, each in enumerate(self._contents.amounts))

    @cached_property
    def _by_heading(self) -> dict[int, list[int]]:
        """The amounts in columns, by the rows of their headings."""
        headings = (self._contents.column_of(each.span) for each in self._contents.amounts)
        return _grouped((heading.row, at) for at, heading in enumerate(headings) if heading)

    @cached_property
    def _by_day(self) -> dict[tuple[int, int], list[int]]:
        printed = enumerate(self._contents.dates)
        return _grouped(((d.month, d.day), at) for at, each in printed for d in dates(each.text))


def _with_next(rows: set[int]) -> set[int]:
    """A label stands in its value's row, or in the one above."""
    return rows | {row + 1 for row in rows}


def _grouped(pairs: Iterable[tuple[Key, int]]) -> dict[Key, list[int]]:
    groups = defaultdict(list)
    for key, at in pairs:
        groups[key].append(at)
    return groups
