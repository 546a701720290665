"""Debits and credits in one column, which a mark such as "CR" tells apart."""

import re
from collections import defaultdict
from collections.abc import Collection

from langgraph_reflect.checking.records import leaves
from langgraph_reflect.documents.page import Pages, Print
from langgraph_reflect.lists.layout import Layout
from langgraph_reflect.lists.tables import Item

_CLEAR = {"cr": "credit", "dr": "debit"}
_MARKS = {
    **_CLEAR,
    **dict.fromkeys(("c", "h", "credit", "haben"), "credit"),
    **dict.fromkeys(("d", "s", "od", "debit", "soll"), "debit"),
}
"""Most may mean something else, such as a tax code, so they count only for a key with a minus."""
_A_SIDE = re.compile(r"(?i)[cd]r?|credit|debit|payment|refund|deposit|withdrawal|in|out|income")


class Sides:
    def __init__(self, layout: Layout, pages: Pages, signed: Collection[str]) -> None:
        """`signed` has the keys with a negative value."""
        self._pages, self._signed = pages, signed
        self._with_a_minus: set[str] = set()
        marks = defaultdict(set)
        for leaf, place in layout.places.items():
            if place.found and place.found.amount and any(leaf.value.amounts):
                marks[leaf.key].add(self._mark_of(leaf.key, place.found))
                self._with_a_minus |= {leaf.key} if -1 in place.found.amount.signs else set()
        self._negative = {
            key: "debit" if "debit" in own else "credit"
            for key, own in marks.items()
            if len(own) > 1 and key not in self._with_a_minus
        }

    def sign_of(self, key: str, printed: Print) -> int | None:
        """-1 for one side and 1 for the other. None if the key's prints have no such marks."""
        if key not in self._negative:
            return None
        return -1 if self._mark_of(key, printed) == self._negative[key] else 1

    def is_shown(self, key: str) -> bool:
        """Whether any of its prints has a minus or a mark."""
        return key in self._negative or key in self._with_a_minus

    def _mark_of(self, key: str, printed: Print) -> str | None:
        """In the print, or right after it with nothing else in its cell."""
        known, last = _MARKS if key in self._signed else _CLEAR, printed.words[-1]
        after = [word for word in self._pages.rows[last.row].words if word.number > last.number][:2]
        is_alone = len({word.line for word in after}) == len(after)
        keys = (last.key, *(word.key for word in after[:is_alone]))
        return next(filter(None, map(known.get, keys)), None)


def names_its_side(item: Item) -> bool:
    """Whether it has a value for that, as under `type` or `is_credit`."""
    return any(
        isinstance(value, bool) or (isinstance(value, str) and _A_SIDE.fullmatch(value))
        for _, value in leaves(item.given)
    )
