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
        rows, missing = (above := next(outer, Layout())).rows, above.missing
        own = [*self._rows.values(), *(row.words for row in layouts[table].missing)]
        taken = {word for words in own for word in words} if missing else set()
        parents: dict[Word, Item | Missing] = {min(words): item for item, words in rows.items()}
        parents |= {min(row.words): row for row in missing if taken.isdisjoint(row.words)}
        self._starts = sorted(parents)
        self._parents = [*map(parents.__getitem__, self._starts)]
        placed = [item for item in self._rows if item.parent in rows]
        under_own = sum(self._over(self._rows[item]) is item.parent for item in placed)
        self._known = set(placed) if under_own >= _MOST * len(placed) else set()
        """The items that can be judged, if most rows follow their own parent's print."""

    def under_another(self, item: Item) -> Finding | None:
        words = self._rows[item]
        if item not in self._known or not (over := self._over(words)) or over is item.parent:
            return None
        region = self._pages.region(item.pointer, words)
        other = over.pointer if isinstance(over, Item) else "a row that has no item"
        return Finding(item.pointer, False, None, AGAINST, region, f"it is printed under {other}")

    def missing_parent_of(self, row: Missing) -> Missing | None:
        """The row that it stands under, if the outer list lacks that one too."""
        over = self._over(row.words) if self._known else None
        return over if isinstance(over, Missing) else None

    def list_of(self, row: Missing) -> str:
        """The pointer of the list that lacks it."""
        beside, over = row.beside, self._over(row.words)
        if beside and beside.parent and self._known and isinstance(over, Item):
            return over.pointer + beside.list.removeprefix(beside.parent.pointer)
        return beside.list if beside else self._table.lists[0]

    def _over(self, words: Sequence[Word]) -> Item | Missing | None:
        at = bisect_right(self._starts, max(words))
        return self._parents[at - 1] if at else None
