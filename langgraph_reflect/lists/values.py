"""From where a list's values were found to a finding on each."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations

from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.page import Pages, Print, Word, keys_of
from langgraph_reflect.lists.conventions import Conventions
from langgraph_reflect.lists.headings import meaning_of
from langgraph_reflect.lists.layout import Layout, Place
from langgraph_reflect.lists.tables import Item, Leaf, Table, value_of

_SURE, _LIKELY, _AGAINST = 0.98, 0.88, 0.85
_A_COLUMN = 3  # items, from which a key's values show whether it is printed
_MOST_IN_AN_ITEM = 8
_MANY = 1000
_FIGURES = ("quantity", "unit_price", "amount")
_CLEAR = 0.85
"""The recogniser's confidence in a line, under which a difference may be its own."""


class Judge:
    def __init__(
        self, table: Table, layout: Layout, pages: Pages, readable: frozenset[str]
    ) -> None:
        """`readable` has the characters that can be read on a scanned page."""
        self._table, self._layout, self._pages, self._readable = table, layout, pages, readable
        self.conventions = Conventions(table, layout, pages)
        filled = [leaf for leaf in layout.places if leaf.value.kind != "blank"]
        self._filled = Counter(leaf.key for leaf in filled)
        self._found = Counter(leaf.key for leaf in filled if layout.places[leaf].found)
        self._sorts = Counter(key for key, _ in {(leaf.key, leaf.value) for leaf in filled})

    def finding(self, item: Item, leaf: Leaf) -> Finding:
        place = self._layout.places[leaf]
        if leaf.value.kind == "blank":
            return self._on_a_blank(item, leaf, place)
        if not place.found:
            return self._on_the_unfound(item, leaf, place)
        if self._is_exchanged(item, leaf):
            note = "it is printed in its row, but belongs under another key"
            return self._at(leaf, place.found, False, note, _AGAINST)
        if not self.conventions.holds(leaf, place.found, place.is_usual):
            return self._against(
                leaf, place.found, "with another sign or scale, its cell has", place.is_usual
            )
        score = (_SURE if place.is_known and place.is_usual else _LIKELY) - place.found.nats / 28
        return self._at(
            leaf, place.found, True, f"printed in its row, as {place.found.text!r}", score
        )

    def _on_a_blank(self, item: Item, leaf: Leaf, place: Place) -> Finding:
        read = place.instead and value_of(place.instead.text)
        if (
            place.instead
            and read
            and read.kind != "blank"
            and (read.kind != "number" or any(read.amounts))
        ):
            is_a_figure = self._table.kind_of(leaf.key) in ("number", "date")
            if not is_a_figure or any(map(str.isdecimal, place.instead.text)):
                return self._against(leaf, place.instead, "its cell is not empty, but has")
        return Finding(leaf.pointer, True, score=_LIKELY, note="its row shows nothing for it")

    def _on_the_unfound(self, item: Item, leaf: Leaf, place: Place) -> Finding:
        row, instead, value = (
            self._pages.print_of(self._layout.rows[item]),
            place.instead,
            leaf.value,
        )
        is_scanned = self._pages.is_scanned(row.words[0].page)
        if (
            instead
            and (meant := self.conventions.stands_for(leaf.key, instead)) == value.given
            and self._is_unprinted(leaf)
        ):
            return self._at(leaf, instead, True, f"its column has {instead.text!r} for it", _LIKELY)
        if is_scanned and not self._readable.issuperset(folded(str(value.given))):
            return self._at(leaf, row, None, "the recogniser does not know its script")
        if instead and (excuse := self._excuse(leaf, instead, item)) and not meant:
            return self._at(leaf, instead, None, f"{excuse} {instead.text!r}")
        if instead:
            return self._against(leaf, instead, "its cell has")
        if value.kind == "number" and not any(value.amounts):
            return self._at(leaf, row, True, "its row shows nothing for it", _LIKELY)
        if place.astray and place.is_known and not self._is_unprinted(leaf):
            return self._at(leaf, place.astray, False, "it is printed in another column", _AGAINST)
        if reason := self._why_it_may_be_right(item, leaf, is_scanned):
            return self._at(leaf, row, None, reason)
        return self._at(leaf, row, False, "it is not printed in its row", _AGAINST)

    def _excuse(self, leaf: Leaf, instead: Print, item: Item) -> str | None:
        """Why another print in its cell need not mean that it is wrong."""
        if self._pages.is_scanned(instead.words[0].page) and self._is_unclear(leaf, instead):
            return "the print is too unclear to tell:"
        if self._pages.is_scanned(instead.words[0].page) and self._is_run_together(
            leaf, instead.words
        ):
            return "OCR may have run it together with a neighbour, as"
        if leaf.value.kind == "text" and self._is_made_of(leaf, item):
            return "it is put together from its row, where its cell has"
        is_a_sort = self._sorts[leaf.key] <= self._filled[leaf.key] / 2 or self._is_an_enum(leaf)
        if leaf.value.kind == "text" and self._is_unprinted(leaf) and is_a_sort:
            return "its column is printed in other words, here as"
        return None

    def _why_it_may_be_right(self, item: Item, leaf: Leaf, is_scanned: bool) -> str | None:
        value = leaf.value
        if value.kind == "number" and value.amounts == {1} and meaning_of(leaf.key) == "quantity":
            return "a quantity of one is often left out"
        if value.kind == "number" and self._is_worked_out(item, leaf):
            return "it is not printed, but follows from its row"
        if is_scanned and len(str(value.given).removesuffix(".0")) < 3:
            return "OCR may have missed it"
        if is_scanned and self._is_run_together(leaf, self._layout.rows[item]):
            return "OCR may have run it together with a neighbour"
        if value.kind == "text" and self._is_made_of(leaf, item):
            return "it is put together from its row"
        is_repeated = self._sorts[leaf.key] <= self._filled[leaf.key] / 2
        is_elsewhere = all(
            key in self._pages.index for key in value.keys[: 1 if value.kind != "text" else None]
        )
        is_a_count = value.amounts == {int(item.pointer.rpartition("/")[2]) + 1}
        is_a_label = (
            value.kind != "number" and is_elsewhere and not self._layout.places[leaf].is_known
        )
        if self._is_an_enum(leaf) or (
            self._is_unprinted(leaf) and (is_repeated or is_a_count or is_a_label)
        ):
            return "its key is no printed column"
        return None

    def _is_exchanged(self, item: Item, leaf: Leaf) -> bool:
        """In a list too short to show it, whether two of an item's values suit each other's key.

        It has a number for its name and words for an amount, or a count for its price and a sum
        of money for its quantity.
        """
        if self._filled[leaf.key] >= _A_COLUMN:
            return False
        odd = {other: self._oddity(other) for other in item.filled}
        pairs = ({"number", "words"}, {"count", "money"})
        return any(odd[leaf] in pair and pair <= {*odd.values()} for pair in pairs)

    def _oddity(self, leaf: Leaf) -> str | None:
        meaning, value, found = meaning_of(leaf.key), leaf.value, self._layout.places[leaf].found
        if value.kind != "number":
            return "words" if meaning in _FIGURES and max(map(len, value.keys)) > 2 else None
        has_marks = bool(found and found.amount and not found.amount.figure.isdecimal())
        size = max(value.amounts, default=0)
        if meaning == "quantity":
            return "money" if has_marks and size >= _MANY else None
        if meaning in _FIGURES:
            return "count" if size < 100 and size % 1 == 0 and not has_marks else None
        return "number" if meaning == "name" else None

    def _is_unprinted(self, leaf: Leaf) -> bool:
        """Whether few of its key's values are printed as they are given."""
        count = self._filled[leaf.key]
        return (
            count >= 2
            and self._found[leaf.key] < count / 2
            and (count >= _A_COLUMN or self._sorts[leaf.key] == 1)
        )

    def _is_an_enum(self, leaf: Leaf) -> bool:
        is_seen = self._found[leaf.key] > self._filled[leaf.key] / 2
        return not is_seen and any("enum" in node for node in self._table.nodes_of(leaf.key))

    def _is_made_of(self, leaf: Leaf, item: Item) -> bool:
        """Whether it is several of its item's own lines, perhaps with their headings between."""
        words = self._layout.rows[item]
        near = self._pages.rows[max(words[0].row - 1, 0) : words[-1].row + 12]
        others = (
            (place.found for other, place in self._layout.places.items() if other.key == leaf.key)
            if len(self._layout.rows) < 200
            else ()
        )
        theirs = {number for found in others if found for number in found.numbers}
        printed = {word.key for row in near for word in row.words if word.number not in theirs}
        keys, instead = leaf.value.keys, self._layout.places[leaf].instead
        if instead and not set(keys_of(instead.text)) <= set(keys):
            return False
        known = [key in printed or (key.isalpha() and key in self._pages.index) for key in keys]
        return len(keys) > 2 and all(known) and 2 * sum(key in printed for key in keys) > len(keys)

    def _is_run_together(self, leaf: Leaf, words: Sequence[Word]) -> bool:
        """Whether its rows have it with one character more or fewer at an end, as "@" read as 8."""
        wanted = (
            "".join(keys_of(str(leaf.value.given))) if isinstance(leaf.value.given, str) else ""
        )
        rows = self._pages.rows[words[0].row : words[-1].row + 1]
        read = {
            "".join(word.key for word in words if not word.is_a_sign),
            *(word.key for row in rows for word in row.words),
        }
        is_longer = any(wanted == each[1:] for each in read) and len(wanted) > 3
        return is_longer or (len(wanted) > 8 and bool({wanted[1:], wanted[:-1]} & read))

    def _is_unclear(self, leaf: Leaf, printed: Print) -> bool:
        sheet = self._pages.parts[printed.words[0].page].sheet
        lines = {id(c.line): c.line for word in printed.words for c in sheet.cells_at(word.span)}
        errors = sum((1 - line.confidence) * len(line.text) for line in lines.values())
        is_blurred = min(line.confidence for line in lines.values()) < _CLEAR
        return is_blurred or (leaf.value.kind == "text" and 0 < printed.nats < 7 + 4 * errors)

    def _is_worked_out(self, item: Item, leaf: Leaf) -> bool:
        """Whether it is the product or quotient of two printed numbers of its item."""
        mates = [other for other in item.filled if self._layout.places[other].found]
        known = [
            amount for mate in mates[:_MOST_IN_AN_ITEM] for amount in mate.value.amounts if amount
        ]
        return any(
            abs(result - own) <= Decimal("0.005")
            for a, b in permutations(known, 2)
            for result in (a * b, a / b)
            for own in leaf.value.amounts
        )

    def _against(self, leaf: Leaf, printed: Print, note: str, is_usual: bool = True) -> Finding:
        old = None if leaf.value.kind == "blank" else leaf.value.given
        read = self.conventions.written(leaf.key, printed, old, is_usual)
        region = self._pages.region(leaf.pointer, printed.words)
        return Finding(leaf.pointer, False, read, _AGAINST, region, f"{note} {printed.text!r}")

    def _at(
        self,
        leaf: Leaf,
        printed: Print,
        supports: bool | None,
        note: str,
        score: float | None = None,
    ) -> Finding:
        region = self._pages.region(leaf.pointer, printed.words)
        return Finding(leaf.pointer, supports, None, score, region, note)
