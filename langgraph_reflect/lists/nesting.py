"""For a list within another's items: which of those items a printed row stands under."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.page import Pages, Word
from langgraph_reflect.lists.layout import Layout, Missing
from langgraph_reflect.lists.surplus import AGAINST
from langgraph_reflect.lists.tables import Item, Table

_MOST = 0.7


class Nesting:
    def __init__(self, table: Table, layouts: Mapping[Table, Layout], pages: Pages) -> None:
        self._table, self._rows, self._pages = table, layouts[table].rows, pages
        parent = table.items[0].parent if table.items else None
        outer = (layout for other, layout in layouts.items() if parent and parent in other.items)
        rows = next(outer, Layout()).rows
        self._parents = sorted(rows, key=lambda item: min(rows[item]))
        self._starts = [min(rows[item]) for item in self._parents]
        placed = [item for item in self._rows if item.parent in rows]
        under_own = sum(self._over(self._rows[item]) is item.parent for item in placed)
        self._known = set(placed) if under_own >= _MOST * len(placed) else set()
        """The items that can be judged, if most rows follow their own parent's print."""

    def under_another(self, item: Item) -> Finding | None:
        words = self._rows[item]
        if item not in self._known or not (over := self._over(words)) or over is item.parent:
            return None
        region = self._pages.region(item.pointer, words)
        return Finding(
            item.pointer, False, None, AGAINST, region, f"it is printed under {over.pointer}"
        )

    def list_of(self, row: Missing) -> str:
        """The pointer of the list that lacks it."""
        beside = row.beside
        if beside and beside.parent and self._known and (over := self._over(row.words)):
            return over.pointer + beside.list.removeprefix(beside.parent.pointer)
        return beside.list if beside else self._table.lists[0]

    def _over(self, words: Sequence[Word]) -> Item | None:
        at = bisect_right(self._starts, max(words))
        return self._parents[at - 1] if at else None
