"""What stands in a cell of a grid that no value has taken."""

from bisect import bisect_left
from collections.abc import Sequence

from langgraph_reflect.documents.page import Print
from langgraph_reflect.lists.cells import Grid
from langgraph_reflect.lists.columns import owner_of
from langgraph_reflect.lists.headings import lines_in, meaning_of
from langgraph_reflect.lists.layout import Place
from langgraph_reflect.lists.prints import Finder
from langgraph_reflect.lists.tables import Item, Leaf, Table

NEIGHBOURS = 8  # items


class Rivals:
    """It follows `places` and `taken` as values are given their prints."""

    def __init__(self, table: Table, grid: Grid, finder: Finder) -> None:
        self._grid, self._finder = grid, finder
        self._kinds = {key: table.kind_of(key) for key in table.keys}
        self.anchors = sorted(grid.anchors.values())
        self.items = {row: item for item, row in grid.anchors.items()}
        self.places: dict[Leaf, Place] = {}
        self.taken: set[int] = set()

    def print_of(self, leaf: Leaf) -> Print | None:
        return self.places[leaf].found if leaf in self.places else None

    def in_cell_of(self, item: Item, leaf: Leaf) -> Print | None:
        """What its cell holds that no value has taken. A dash is nothing."""
        anchor, kind = self._grid.anchors[item], leaf.value.kind
        kind = self._kinds[leaf.key] if kind == "blank" else kind
        read = self._grid.reading(leaf.key, kind, anchor, self.taken)
        if not read or (read.row != anchor and self._is_a_row(read.row, anchor)):
            return None
        is_nothing = all(word.is_a_sign for word in read.words) or self._strays(read, item, leaf)
        return None if is_nothing else read

    def left_over(self, item: Item, leaf: Leaf) -> Print | None:
        """For an item's one value with no print, a part of its lines that is in no column."""
        anchor, pages = self._grid.anchors[item], self._grid.pages
        columns, is_blank = self._grid.columns_at(anchor), leaf.value.kind == "blank"
        unplaced = [
            o for o in item.leaves if not self.print_of(o) and (o.value.kind == "blank") == is_blank
        ]
        if unplaced != [leaf] or (self._grid.headings and leaf.key not in columns):
            return None
        rows = sorted(
            {anchor, *(found.row for other in item.leaves if (found := self.print_of(other)))}
        )
        rows = [row for row in rows if row in self._grid.windows[item]]
        if (column := columns.get(leaf.key)) and column.votes:
            rows = [row for row in rows if row == anchor + column.offset]
        kind = self._kinds[leaf.key] if is_blank else leaf.value.kind
        if kind == "blank":
            kind = (
                "text"
                if meaning_of(leaf.key) == "name"
                else "number"
                if meaning_of(leaf.key)
                else kind
            )
        free = [
            word for row in rows for word in pages.rows[row].words if word.number not in self.taken
        ]
        texts = [
            line
            for line in lines_in(free, pages)
            if any(len(w.key) > 2 and w.key.isalpha() for w in line.words)
        ]
        figures = [
            p
            for row in rows
            for p in pages.rows[row].amounts
            if not p.nats and p.numbers.isdisjoint(self.taken)
        ]
        options = {"number": figures, "text": texts, "blank": [*texts, *figures]}.get(kind, [])
        neighbours = self.neighbours(anchor)
        waiting = {
            other.key for other in item.leaves if other is not leaf and not self.print_of(other)
        }
        options = [p for p in options if owner_of(p, p.row - anchor, columns) not in waiting]
        return next((p for p in options if not self._is_a_column(p, anchor, neighbours)), None)

    def is_spare(self, printed: Print, anchor: int, leaf: Leaf) -> bool:
        """Whether its column may be the key's second, as credits' is: few rows fill both."""
        neighbours = [row for row in self.neighbours(anchor) if self._grid.words_in(leaf.key, row)]
        return not self._is_a_column(printed, anchor, neighbours)

    def _strays(self, printed: Print, item: Item, leaf: Leaf) -> bool:
        """On a scan, figures in the place of words, or the reverse, are from another column.

        They are not if the item has them under another key.
        """
        if leaf.value.kind == "blank" or not self._grid.pages.is_scanned(printed.words[0].page):
            return False
        keys = [word.key for word in printed.words if not word.is_a_sign]
        is_another_kind = _has_a_word(keys) != _has_a_word(leaf.value.keys)
        return is_another_kind and not any(
            printed.numbers & found.numbers
            for other in item.filled
            for found in self._finder.at(other.value, printed.row)
            if not self.print_of(other) and other is not leaf
        )

    def _is_a_row(self, row: int, anchor: int) -> bool:
        """Whether it is no further line of an item, but another item or a total."""
        if row in self.items:
            return True
        spare = {*self._grid.cells_in(row, row - anchor).get(None, ())}
        cells = self._grid.cells_in(row, 0).items()
        figures = (w for key, own in cells if key and self._kinds[key] == "number" for w in own)
        return any(word in spare and word.key.isdecimal() for word in figures)

    def _is_a_column(self, printed: Print, anchor: int, neighbours: Sequence[int]) -> bool:
        """Whether most of these rows have print in the same place that no value has taken."""

        def has_some(row: int) -> bool:
            words = (
                self._grid.pages.rows[row].words if 0 <= row < len(self._grid.pages.rows) else []
            )
            under = (word for word in words if word.is_in_line_with(printed))
            return any(word.number not in self.taken for word in under)

        filled = [has_some(row + printed.row - anchor) for row in neighbours]
        return len(filled) > 1 and 2 * sum(filled) > len(filled)

    def neighbours(self, anchor: int) -> list[int]:
        at = bisect_left(self.anchors, anchor)
        return [
            *self.anchors[max(at - NEIGHBOURS, 0) : at],
            *self.anchors[at + 1 : at + NEIGHBOURS],
        ]


def _has_a_word(keys: Sequence[str]) -> bool:
    return any(key.isalpha() and (len(key) > 2 or not key.isascii()) for key in keys)
