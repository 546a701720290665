"""Debits and credits under one key, which a mark such as "CR" or a second column tells apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from langgraph_reflect.checking.records import leaves
from langgraph_reflect.documents.page import Pages, Print
from langgraph_reflect.lists.headings import meaning_of
from langgraph_reflect.lists.layout import Layout
from langgraph_reflect.lists.tables import Item, Leaf

_CLEAR = {"cr": "credit", "dr": "debit"}
_MARKS = {
    **_CLEAR,
    **dict.fromkeys(("c", "h", "credit", "haben"), "credit"),
    **dict.fromkeys(("d", "s", "od", "debit", "soll"), "debit"),
}
"""Most may mean something else, such as a tax code, so they count only for a key with a minus."""
_A_SIDE = re.compile(r"(?i)[cd]r?|credit|debit|payment|refund|deposit|withdrawal|in|out|income")
_FOR_A_SIDE = re.compile(r"(?i)type|kind|direction|side|sign|indicator|credit|debit|cr\b|dr\b")


class Sides:
    def __init__(self, layout: Layout, pages: Pages, signed: Collection[str]) -> None:
        """`signed` has the keys with a negative value."""
        self._layout, self._pages, self._signed = layout, pages, signed
        self._usual: dict[str, tuple[str, Any, Any] | None] = {}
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

    def is_named_by(self, item: Item, leaf: Leaf) -> tuple[bool, Print] | None:
        """Whether a value such as "debit" goes with the side of its item's amount, and that print.

        None if its key names no side, or the print shows none.
        """
        if leaf.key not in self._usual:
            self._usual[leaf.key] = self._usual_for(leaf.key)
        if not (usual := self._usual[leaf.key]):
            return None
        key, side, name = usual
        own, printed = self._sides_in(item).get(key, (None, None))
        return ((own == side) == (leaf.value.given == name), printed) if printed else None

    def _usual_for(self, key: str) -> tuple[str, Any, Any] | None:
        """The key whose amounts have two sides, its commoner side, and this key's word for it."""
        rows = self._layout.rows
        names = {item: own.value.given for item in rows for own in item.filled if own.key == key}
        words = {*names.values()}
        if len(words) > 2 or not all(_A_SIDE.fullmatch(str(word)) for word in words):
            return None
        counts = Counter(
            (other, side, name)
            for item, name in names.items()
            for other, (side, _) in self._sides_in(item).items()
        )
        sides = Counter(other for other, _ in {each[:2] for each in counts})
        return next(
            (each for each, n in counts.most_common() if n > 1 and sides[each[0]] == 2), None
        )

    def _sides_in(self, item: Item) -> dict[str, tuple[Any, Print]]:
        """A balance has a side of its own, which is not its row's."""
        amounts = (leaf for leaf in item.filled if meaning_of(leaf.key) != "balance")
        places = ((leaf.key, self._layout.places[leaf]) for leaf in amounts)
        return {
            key: ((place.is_usual, self.sign_of(key, found), found.amount.signs), found)
            for key, place in places
            if (found := place.found) and found.amount and place.is_known
        }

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
        _A_SIDE.fullmatch(at.rpartition("/")[2].lower().removeprefix("is").lstrip("_"))
        if isinstance(value, bool)
        else _FOR_A_SIDE.search(at) and _A_SIDE.fullmatch(str(value))
        for at, value in leaves(item.given)
    )
