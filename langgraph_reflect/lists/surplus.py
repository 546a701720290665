"""Findings on the items that were given no row."""

from bisect import bisect_left
from collections import Counter

from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.page import Pages, Print
from langgraph_reflect.lists.layout import Layout
from langgraph_reflect.lists.prints import Finder
from langgraph_reflect.lists.tables import Item, Leaf, Table

AGAINST = 0.85
_PRINTED, _NOT_PRINTED = 0.88, 0.8
_MOST_ROWS = 50


def why_not_rows(table: Table, layout: Layout) -> str | None:
    """Whether a printed row gives several items, as with one for each year's column."""
    placed = {repr(item.given) for item in layout.rows}
    rowless = [i for i in table.items if i not in layout.rows and repr(i.given) not in placed]
    if len(rowless) < 3 or 3 * len(rowless) < len(table.items):
        return None
    found = (leaf for leaf, place in layout.places.items() if place.found)
    labels = Counter((leaf.key, leaf.value) for leaf in found if leaf.value.kind != "number")
    sharing = sum(any(labels[leaf.key, leaf.value] == 1 for leaf in i.filled) for i in rowless)
    return "several items share each printed row" if 2 * sharing > len(rowless) else None


class Rowless:
    def __init__(self, table: Table, layout: Layout, pages: Pages) -> None:
        self._table, self._layout, self._pages = table, layout, pages
        self._finder = Finder(pages)
        self._numbers = {item: number for number, item in enumerate(table.items)}
        self._placed = sorted(map(self._numbers.__getitem__, layout.rows))
        are_all_placed = len(layout.rows) == len(table.items)
        self._copies = {} if are_all_placed else {repr(item.given): item for item in layout.rows}

    def findings(self, item: Item) -> tuple[list[Finding], Finding | None]:
        """Those on its values, and one on the item if it is doubled or invented."""
        layout, copy = self._layout, self._copies.get(repr(item.given))
        if not item.filled:
            return [], None
        shares_rows = not layout.is_tabular or 2 * len(layout.rows) < len(self._table.items)
        shares_rows |= len(self._table.keys) == 1
        if shares_rows and not copy and (found := self._in_one_row(item)):
            return [self._supporting(leaf, printed) for leaf, printed in found.items()], None
        if not layout.rows:
            return [*map(self._alone, item.filled)], None
        at = max(bisect_left(self._placed, self._numbers[item]) - 1, 0)
        region = self._pages.region(
            item.pointer, layout.rows[copy or self._table.items[self._placed[at]]]
        )
        note = (
            f"it is {copy.pointer} again, which is printed once"
            if copy
            else "no printed row has it"
        )
        values = (leaf.pointer for leaf in item.leaves if leaf.pointer != item.pointer)
        unsure = [Finding(pointer, None, note="its item has no row") for pointer in values]
        return unsure, Finding(item.pointer, False, None, AGAINST, region, note)

    def _in_one_row(self, item: Item) -> dict[Leaf, Print] | None:
        """For items that share their rows, as in a sentence, a row that has all of its values."""
        holding = (self._pages.index.get(leaf.value.keys[0], []) for leaf in item.filled)
        for row in min(holding, key=len)[:_MOST_ROWS]:
            rows = range(row - 1, row + 2)
            prints = {leaf: self._finder.within(leaf.value, rows) for leaf in item.filled}
            if all(prints.values()):
                return {leaf: found[0] for leaf, found in prints.items()}
        return None

    def _supporting(self, leaf: Leaf, printed: Print) -> Finding:
        region = self._pages.region(leaf.pointer, printed.words)
        return Finding(leaf.pointer, True, None, _PRINTED, region, f"printed as {printed.text!r}")

    def _alone(self, leaf: Leaf) -> Finding:
        """Where no item has a row, all that can be said is whether a value is printed."""
        test = all if leaf.value.kind == "text" else any
        if test(key in self._pages.index for key in leaf.value.keys):
            return Finding(
                leaf.pointer, None, note="it is printed, but not with the rest of its item"
            )
        return Finding(leaf.pointer, False, score=_NOT_PRINTED, note="it is not printed")
