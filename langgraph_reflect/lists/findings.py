"""Findings on a record's lists: on each value, on each surplus item, and on the list as a whole."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any

from langgraph_reflect.checking.records import leaves
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.labels import Fit, Wanted
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.page import Pages
from langgraph_reflect.lists.choosing import layout_of
from langgraph_reflect.lists.empty import as_empty
from langgraph_reflect.lists.filters import counts_copies_once, rule_for, selects_rows
from langgraph_reflect.lists.layout import Layout, Missing
from langgraph_reflect.lists.prints import Finder
from langgraph_reflect.lists.tables import Item, Table, Value, tables_in, value_of
from langgraph_reflect.lists.values import Judge

_A_DOCUMENT = 4  # rows
_AGAINST, _SUPPORTED = 0.85, 0.9
_POOR, _ENOUGH_TO_TELL = 0.3, 8
"""The share of a table's texts that OCR reads otherwise, from which it is not trusted, of so many."""


def findings_on_lists(
    record: Any, pages: Pages, question: str, schema: Schema | None, readable: frozenset[str]
) -> Iterator[Finding]:
    """Each is for the pointer of a value, an item or a list."""
    tables = tables_in(record, schema)
    if sum(len({word.line for word in row.words}) for row in pages.rows) < _A_DOCUMENT:
        return
    is_the_only = sum("*" not in table.pattern for table in tables) == 1
    layouts = {
        table: layout_of(table, pages) if table.items else as_empty(table, pages, is_the_only)
        for table in tables
        if table.items or "*" not in table.pattern
    }
    inside = tuple(
        f"{pointer}/" for table in tables if "*" not in table.pattern for pointer in table.lists
    )
    fields = {
        at: value_of(value)
        for at, value in leaves(record)
        if not at.startswith(inside) and not isinstance(value, bool)
    }
    rows = {item: words for layout in layouts.values() for item, words in layout.rows.items()}
    for table, layout in layouts.items():
        others = {
            w.number
            for other in layouts.values()
            if other is not layout
            for words in other.rows.values()
            for w in words
        }
        yield from _List(table, layout, pages, question, readable).findings(others, fields, rows)


@dataclass
class _List:
    table: Table
    layout: Layout
    pages: Pages
    question: str
    readable: frozenset[str]

    def findings(
        self, others: set[int], fields: Mapping[str, Value], rows: Mapping[Item, Sequence[Any]]
    ) -> Iterator[Finding]:
        """`others` are the words that other tables have taken, and `fields` the values outside lists."""
        if reason := self._why_unreadable():
            pointers = [leaf.pointer for item in self.table.items for leaf in item.leaves]
            yield from (Finding(at, None, note=reason) for at in (*self.table.lists, *pointers))
            return
        judge = Judge(self.table, self.layout, self.pages, self.readable)
        against: dict[str, list[Finding]] = defaultdict(list)
        is_whole = self.layout.is_tabular and bool(self.layout.rows or not self.table.items)
        copies = {repr(item.given): item for item in self.layout.rows}
        for item in self.table.items:
            if item in self.layout.rows:
                yield from (judge.finding(item, leaf) for leaf in item.leaves)
                surplus = self._under_another(item, rows)
            else:
                values, surplus = self._without_a_row(item, copies.get(repr(item.given)))
                is_whole &= bool(surplus) or not item.filled
                yield from values
            if surplus:
                yield surplus
                against[item.list].append(
                    Finding(
                        item.list,
                        False,
                        None,
                        _AGAINST,
                        surplus.region,
                        f"{item.pointer}: {surplus.note}",
                    )
                )
        missing = [row for row in self.layout.missing if not self._is_anothers(row, others, fields)]
        belongs = rule_for(self.table, self.question)
        proposed = [
            (row, item) for row in missing if belongs(item := judge.conventions.item_from(row))
        ]
        proposed = self._without_copies(proposed)
        is_filtered = bool(proposed) and selects_rows(self.table, self.question)
        for row, item in () if is_filtered else proposed:
            pointer = row.beside.list if row.beside else self.table.lists[0]
            note = f"a printed row has no item: {self.pages.print_of(row.words).text[:120]!r}"
            region = self.pages.region(pointer, row.words)
            against[pointer].append(Finding(pointer, False, item or None, _AGAINST, region, note))
        for pointer in self.table.lists:
            if against[pointer]:
                yield from against[pointer]
            elif is_filtered:
                yield Finding(
                    pointer, None, note="it leaves out printed rows, as it may have been asked to"
                )
            elif is_whole:
                yield Finding(pointer, True, score=_SUPPORTED, note="each printed row has its item")
            else:
                yield Finding(pointer, None, note="its items are not printed as a table")

    def _why_unreadable(self) -> str | None:
        pages, places = self.pages, self.layout.places
        on = {words[0].page for words in self.layout.rows.values()} or set(range(len(pages.parts)))
        if not any(map(pages.is_scanned, on)):
            return None
        texts = [
            leaf for item in self.table.items for leaf in item.leaves if leaf.value.kind == "text"
        ]
        if 2 * sum(not self.readable.issuperset(folded(leaf.value.given)) for leaf in texts) > len(
            texts
        ):
            return "the recogniser does not know its script"
        lines = [line for page in on for line in pages.parts[page].sheet.lines]
        exact = sum(
            bool(leaf in places and (found := places[leaf].found) and not found.nats)
            for leaf in texts
        )
        is_blurred = mean(line.confidence for line in lines) < 0.93 if lines else True
        if len(texts) >= _ENOUGH_TO_TELL and exact < (1 - _POOR) * len(texts) and is_blurred:
            return "the print is too poorly read to tell"
        return None

    def _without_a_row(self, item: Item, copy: Item | None) -> tuple[list[Finding], Finding | None]:
        """Findings on its values, and one on the item if it is one too many."""
        if not item.filled:
            return [], None
        if (
            not copy
            and (values := self._anywhere(item))
            and (not self.layout.is_tabular or len(self.layout.rows) < len(self.table.items) / 2)
        ):
            return values, None
        unsure = [Finding(leaf.pointer, None, note="its item has no row") for leaf in item.leaves]
        if not (copy or self.layout.rows):
            return [
                Finding(leaf.pointer, False, score=0.8, note="it is not printed")
                for leaf in item.filled
            ], None
        note = (
            f"it is {copy.pointer} again, which is printed once"
            if copy
            else "no printed row is left for it"
        )
        at = self.table.items.index(item) if len(self.table.items) < 2000 else 0
        near = copy or min(
            self.layout.rows, key=lambda other: abs(int(other.pointer.rpartition("/")[2]) - at)
        )
        region = self.pages.region(item.pointer, self.layout.rows[near])
        return unsure, Finding(item.pointer, False, None, _AGAINST, region, note)

    def _anywhere(self, item: Item) -> list[Finding]:
        """For items that share their rows, as in a sentence. Empty unless one row has all of it."""
        finder, index = Finder(self.pages), self.pages.index
        rarest = min(
            (index.get(key, []) for leaf in item.filled for key in leaf.value.keys[:1]), key=len
        )
        for row in rarest[:50]:
            prints = [finder.within(leaf.value, range(row - 1, row + 2)) for leaf in item.filled]
            if all(prints):
                return [
                    Finding(
                        leaf.pointer,
                        True,
                        None,
                        0.88,
                        self.pages.region(leaf.pointer, each.words),
                        f"printed as {each.text!r}",
                    )
                    for leaf, (each, *_) in zip(item.filled, prints, strict=True)
                ]
        return []

    def _under_another(self, item: Item, rows: Mapping[Item, Sequence[Any]]) -> Finding | None:
        return None

    def _is_anothers(self, row: Missing, others: set[int], fields: Mapping[str, Value]) -> bool:
        """Whether another list has it, or a field outside the lists, as `shipping` may."""
        if 2 * sum(word.number in others for word in row.words) > len(row.words):
            return True
        amounts = {
            abs(a)
            for cell in row.cells.values()
            for p in cell
            if p.amount
            for a in self.pages.amounts_in(p)
        }
        label = (
            " ".join(
                word.key for word in self.pages.rows[row.words[0].row].words if word.key.isalpha()
            )
            if row.words[0].row < len(self.pages.rows)
            else ""
        )
        return any(
            amounts & set(map(abs, value.amounts))
            and Wanted(pointer.rpartition("/")[2]).fit(label) > Fit.NONE
            for pointer, value in fields.items()
        )

    def _without_copies(self, proposed: list[tuple[Missing, Any]]) -> list[tuple[Missing, Any]]:
        """A row that is printed again counts once, if the question says so."""
        if not counts_copies_once(self.table, self.question):
            return proposed

        def telling(item: Any) -> frozenset[Any]:
            return frozenset((at, value_of(value).keys) for at, value in leaves(item) if value)

        seen, new = [telling(item.given) for item in self.table.items], []
        for row, item in proposed:
            if not any(len(telling(item) & each) >= 0.8 * len(telling(item)) for each in seen):
                seen.append(telling(item))
                new.append((row, item))
        return new
