"""A table's rows and columns on the pages, and what is printed in each cell."""

import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from langgraph_reflect.documents.page import Pages, Print, Word
from langgraph_reflect.lists.columns import Column, owner_of
from langgraph_reflect.lists.tables import Item, Kind

_MOST_LINES = 8  # of an item, on either side of its row


@dataclass
class Grid:
    pages: Pages
    anchors: dict[Item, int]
    """Each item's row."""
    windows: Mapping[Item, range]
    """The rows in which its other lines may be."""
    columns: Mapping[int, Mapping[str, Column]]
    """By page and key."""
    headings: Sequence[Print]
    _cells: dict[tuple[int, int], dict[str | None, list[Word]]] = field(default_factory=dict)

    def columns_at(self, row: int) -> Mapping[str, Column]:
        """On a page with no item, those of the nearest page."""
        page = self.pages.rows[row].page
        known = page if page in self.columns else min(self.columns, key=lambda n: abs(n - page))
        return self.columns[known]

    def words_in(self, key: str, anchor: int) -> list[Word]:
        """Those of a key's cell, for an item in this row."""
        column = self.columns_at(anchor).get(key)
        return self.cells_in(anchor + column.offset, column.offset).get(key, []) if column else []

    def cells_in(self, row: int, offset: int) -> dict[str | None, list[Word]]:
        """A row's words by key, as that line of an item. Those in no column are under None."""
        if not 0 <= row < len(self.pages.rows):
            return {}
        if (row, offset) not in self._cells:
            columns, cells = self.columns_at(row), defaultdict(list)
            words = self.pages.rows[row].words
            owners = [owner_of(word, offset, columns) for word in words]
            for order in (range(1, len(words)), range(len(words) - 2, -1, -1)):
                for at in order:  # a text may run on past the others in its column
                    last = at - order.step
                    if owners[at] is None and words[last].line == words[at].line:
                        owners[at] = owners[last]
            for word, owner in zip(words, owners, strict=True):
                cells[owner].append(word)
            self._cells[row, offset] = dict(cells)
        return self._cells[row, offset]

    def reading(self, key: str, kind: Kind, anchor: int, taken: Collection[int]) -> Print | None:
        """What a cell holds besides the words that are `taken`: an amount or a date, if it can."""
        words = [word for word in self.words_in(key, anchor) if word.number not in taken]
        if not words:
            return None
        row, numbers = self.pages.rows[words[0].row], {word.number for word in words}
        column = self.columns_at(anchor)[key]
        tokens = row.amounts if kind == "number" else row.dates if kind == "date" else []
        own = [each for each in tokens if not each.nats and each.numbers & numbers]
        own = [each for each in own if each.numbers.isdisjoint(taken)]
        return max(own, key=column.overlap) if own else self.pages.print_of(words)


def windows_of(anchors: Mapping[Item, int], offsets: Collection[int] = ()) -> dict[Item, range]:
    """Up to the rows of the items before and after, and at least to the lines at `offsets`."""
    ordered = sorted(anchors, key=anchors.__getitem__)
    rows = [-1, *map(anchors.__getitem__, ordered), sys.maxsize]
    first, last = min([0, *offsets]), max([0, *offsets])
    return {
        item: range(
            max(min(max(before + 1, row - _MOST_LINES), row + first), 0),
            max(min(after, row + _MOST_LINES + 1), row + last + 1),
        )
        for item, before, row, after in zip(ordered, rows, rows[1:], rows[2:], strict=False)
    }
