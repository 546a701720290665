"""The printed rows that look like a grid's own, and have no item."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise

from langgraph_reflect.documents.labels import roles_in, terms
from langgraph_reflect.documents.page import Print
from langgraph_reflect.lists.cells import Grid
from langgraph_reflect.lists.layout import Layout, Missing
from langgraph_reflect.lists.tables import Item, Leaf, Table

Cells = Mapping[str, Print]

_SUMS = frozenset(("total", "subtotal", "carried"))
_PAGE_HEAD = 25  # rows
_YEAR = re.compile(r"(?:19|20)\d\d")


def missing_rows(table: Table, grid: Grid, layout: Layout) -> list[Missing]:
    """Between the items, and onwards from them for as long as the table goes on."""
    if not layout.is_tabular:
        return []
    walker = _Walker(table, grid, layout)
    by_page = defaultdict(list)
    for row in sorted(grid.anchors.values()):
        by_page[grid.pages.rows[row].page].append(row)
    for rows in by_page.values():
        for before, after in pairwise(rows):
            walker.between(before, after)
        walker.onwards(rows[-1], 1)
    for rows in by_page.values():
        walker.onwards(rows[0], -1)
    return list(walker.found())


class _Walker:
    def __init__(self, table: Table, grid: Grid, layout: Layout) -> None:
        self._grid, self._pages, self._rows = grid, grid.pages, grid.pages.rows
        self._kinds = {key: table.kind_of(key) for key in table.keys}
        self._taken = {word.number for words in layout.rows.values() for word in words}
        self._taken |= {word.number for line in grid.headings for word in line.words}
        self._items = {row: item for item, row in grid.anchors.items()}
        self._known: dict[int, Cells] = {
            row: {
                leaf.key: p
                for leaf in item.leaves
                if (p := _print_of(layout, leaf)) and p.row in grid.windows[item]
            }
            for item, row in grid.anchors.items()
        }
        self._missing: dict[int, tuple[Cells, Item]] = {}
        self._patterns = {frozenset(cells) for cells in self._known.values()}
        sizes = sorted(len(cells) for cells in self._known.values())
        sizes = [size for size in sizes if size > 1] or sizes
        self._fewest = min(sizes[len(sizes) // 10], max(4, round(0.6 * sizes[-1])))
        counts = Counter(key for cells in self._known.values() for key in cells)
        self._usual = {key for key, count in counts.items() if 2 * count > len(sizes)}
        self._shapes = {
            (key, _shape(p.text)) for cells in self._known.values() for key, p in cells.items()
        }
        self._has_sums = sum(_is_labelled_a_sum(cells) for cells in self._known.values()) > 0
        self._wraps = {
            key for cells in self._known.values() for key, p in cells.items() if p.last_row > p.row
        }
        rows = sorted(self._items)
        steps = [(a, b) for a, b in pairwise(rows) if self._rows[a].page == self._rows[b].page]
        tallest = max(len({word.row for word in words}) for words in layout.rows.values())
        self._most_rows = (
            max([tallest, *sorted(b - a for a, b in steps)[: len(steps) * 9 // 10 + 1]]) + 2
        )
        self._furniture: dict[int, set[str]] = {}

    def between(self, before: int, after: int) -> None:
        for row in range(before + 1, after):
            if (cells := self._like_an_item(row, True)) and not self._is_a_sum(row, cells, True):
                self._add(row, cells, self._items[before])

    def onwards(self, anchor: int, step: int) -> None:
        last: int | None = anchor
        while last is not None:
            end = self._to_the_end(last, step, self._items[anchor])
            last = None if end is None else self._on_the_next_page(end, step)
            if last is not None:
                self._add(last, self._like_an_item(last, False) or {}, self._items[anchor])

    def found(self) -> Iterator[Missing]:
        for row, (cells, beside) in sorted(self._missing.items()):
            whole = {key: [self._unwrapped(key, printed)] for key, printed in cells.items()}
            yield Missing(
                sorted(w for [printed] in whole.values() for w in printed.words), whole, beside
            )

    def _to_the_end(self, last: int, step: int, beside: Item) -> int | None:
        """Gives the last row of the table on this page, or None if it meets another item."""
        row = last + step
        while 0 <= row < len(self._rows) and abs(row - last) <= self._most_rows:
            if self._rows[row].page != self._rows[last].page or self._is_far(row, last):
                break
            if row in self._items or row in self._missing:
                return None
            if self._is_a_sum(row, self._cells(row), False) and step > 0:
                break
            if cells := self._like_an_item(row, False):
                if self._is_a_sum(row, cells, False):
                    break
                self._add(last := row, cells, beside)
            row += step
        return last

    def _on_the_next_page(self, last: int, step: int) -> int | None:
        """The row with which the table goes on, if only what each page repeats stands between."""
        page, passed = self._rows[last].page, list[int]()
        for row in range(last + step, len(self._rows) if step > 0 else -1, step):
            if (
                row in self._items
                or row in self._missing
                or self._rows[row].page not in (page, page + step)
            ):
                return None
            is_there = self._rows[row].page != page
            cells = self._like_an_item(row, False) if is_there else None
            if cells and not self._is_a_sum(row, cells, False):
                return row if self._goes_on(passed, row, step, page) else None
            passed.append(row)
            if len(passed) > 2 * _PAGE_HEAD:
                return None
        return None

    def _goes_on(self, passed: Sequence[int], row: int, step: int, page: int) -> bool:
        other = {page: page + step, page + step: page}
        headings = {self._outline(line.row) for line in self._grid.headings}
        own = [
            n
            for n in passed
            if not any(word.number in self._taken for word in self._rows[n].words)
            if self._outline(n) not in self._outlines_on(other[self._rows[n].page])
        ]
        is_headed = any(self._outline(n) in headings for n in passed)
        words = sum(len(self._rows[n].words) for n in own if "carried" not in self._roles(n))
        return words <= (24 if is_headed else 10) and not self._starts_again(row, step)

    def _starts_again(self, row: int, step: int) -> bool:
        """Whether the rows from here have the labels of the table's own, as another table would."""
        first = min(self._known.values(), key=lambda cells: -len(cells))
        key = min(first, key=lambda key: first[key].left)
        labels = [cells[key].text for cells in self._known.values() if key in cells]
        ahead = [
            self._cells(row + n * step).get(key)
            for n in range(3)
            if 0 <= row + n * step < len(self._rows)
        ]
        return (
            len(set(labels)) > 0.8 * len(labels)
            and sum(bool(p and p.text in labels) for p in ahead) > 1
        )

    def _outline(self, row: int) -> str:
        """Its letters, which stay the same where a page's number or a carried sum changes."""
        return "".join(word.key for word in self._rows[row].words if word.key.isalpha())

    def _outlines_on(self, page: int) -> set[str]:
        if not self._furniture:
            for number, row in enumerate(self._rows):
                self._furniture.setdefault(row.page, set()).add(self._outline(number))
        return self._furniture.get(page, set())

    def _roles(self, row: int) -> frozenset[str]:
        return (
            roles_in(self._pages.print_of(self._rows[row].words).text)
            if self._rows[row].words
            else frozenset()
        )

    def _is_far(self, row: int, last: int) -> bool:
        """Whether more white space lies before it than within a table."""
        near = row - (1 if row > last else -1)
        gap = abs(self._rows[row].middle - self._rows[near].middle)
        return gap > 6 * self._rows[last].height

    def _cells(self, row: int) -> dict[str, Print]:
        columns = self._grid.columns_at(row)
        read = {key: self._grid.reading(key, self._kinds[key], row, self._taken) for key in columns}
        return {
            key: p for key, p in read.items() if p and (p.row == row or p.row not in self._items)
        }

    def _like_an_item(self, row: int, is_between: bool) -> Cells | None:
        """Its cells, if it fills the columns as the items do."""
        cells = self._cells(row)
        if not any(printed.row == row for printed in cells.values()):
            return None
        odd = [key for key, printed in cells.items() if not self._is_of_its_kind(key, printed)]
        fitting = {key: printed for key, printed in cells.items() if key not in odd}
        figures = [key for key in fitting if self._kinds[key] in ("number", "date")]
        if 2 * len(odd) > len(figures) or self._is_a_heading(row, fitting):
            return None
        if is_between and frozenset(cells) in self._patterns and not odd:
            return cells
        has_figures = figures or all(self._kinds[key] == "text" for key in self._usual)
        # OCR often loses a lone digit.
        fewest = self._fewest - (self._pages.is_scanned(self._rows[row].page) and self._fewest > 2)
        is_full = len(fitting) >= fewest and 3 * len(self._usual & fitting.keys()) >= 2 * len(
            self._usual
        )
        return cells if is_full and has_figures and (len(cells) > 1 or is_between) else None

    def _is_of_its_kind(self, key: str, printed: Print) -> bool:
        kind, row = self._kinds[key], self._rows[printed.row]
        if (
            all(word.is_a_sign for word in printed.words)
            or (key, _shape(printed.text)) in self._shapes
            and kind != "text"
            and not printed.amount
        ):
            return True
        if kind == "date":
            return printed in row.dates
        line = [word for word in row.words if word.line == printed.words[0].line]
        if kind == "number":  # and not a number within a sentence
            return (
                bool(printed.amount)
                and sum(
                    len(w.key) > 3 and w.key.isalpha()
                    for w in line
                    if self._grid.columns_at(printed.row)[key].reaches(w)
                )
                < 1
            )
        return True

    def _is_a_heading(self, row: int, cells: Cells) -> bool:
        figures = {key: p for key, p in cells.items() if p.amount}
        unseen = [key for key, p in figures.items() if (key, _shape(p.text)) not in self._shapes]
        are_years = figures and all(_YEAR.fullmatch(p.text) for p in figures.values())
        if unseen and (are_years or (len(self._known) > 3 and len(unseen) > 0.7 * len(figures))):
            return True
        outline = self._outline(row)
        return bool(outline) and any(
            outline == self._outline(line.row) for line in self._grid.headings
        )

    def _is_a_sum(self, row: int, cells: Cells, is_between: bool) -> bool:
        """Whether it is a total or a carried line, in a table whose items are not."""
        if not any(printed.amount for printed in cells.values()) or (
            self._has_sums and len(self._known) > 2
        ):
            return False
        words = (word for word in self._rows[row].words if word.number not in self._taken)
        label = " ".join(word.key for word in words if word.key.isalpha())
        roles = roles_in(label) - {"date", "number"}
        if roles & _SUMS or (roles and not is_between and terms(label) == roles):
            return True
        figures = {key: p for key, p in cells.items() if p.amount}
        return 2 * sum(self._adds_up(row, key, p) for key, p in figures.items()) > len(figures)

    def _adds_up(self, row: int, key: str, printed: Print) -> bool:
        """Whether it is the sum of all the rows above it, or of those since a break."""
        rows = (
            {**self._known, **{n: cells for n, (cells, _) in self._missing.items()}}
            if len(self._known) < 500
            else self._known
        )
        total, count, last = Decimal(0), 0, row
        wanted = self._pages.amounts_in(printed)
        for above in sorted((n for n in rows if n < row), reverse=True):
            if last - above > 1 and count > 1 and total in wanted:
                return True
            if (cell := rows[above].get(key)) and cell.amount:
                total, count = (
                    total + max(self._pages.amounts_in(cell), key=abs, default=0),
                    count + 1,
                )
            last = above
        return count > 1 and total in wanted

    def _add(self, row: int, cells: Cells, beside: Item) -> None:
        self._missing[row] = cells, beside
        self._taken |= {number for printed in cells.values() for number in printed.numbers}

    def _unwrapped(self, key: str, printed: Print) -> Print:
        """With the lines below that only go on with it, in a column where texts wrap."""
        words, row = list(printed.words), printed.row + 1
        while key in self._wraps and row < len(self._rows) and not printed.amount:
            offset = self._grid.columns_at(printed.row)[key].offset
            cells = self._grid.cells_in(row, offset)
            more = [word for word in cells.get(key, []) if word.number not in self._taken]
            if not more or not self._wraps.issuperset(cells) or self._is_far(row, row - 1):
                break
            words, row = words + more, row + 1
        return printed if len(words) == len(printed.words) else self._pages.print_of(words)


def _print_of(layout: Layout, leaf: Leaf) -> Print | None:
    place = layout.places[leaf]
    return place.found or place.instead if place.is_known else None


def _is_labelled_a_sum(cells: Cells) -> bool:
    return any(not p.amount and roles_in(p.text) & _SUMS for p in cells.values())


def _shape(text: str) -> str:
    """What a column's amounts have in common: their decimals, and whether they are years."""
    if _YEAR.fullmatch(text):
        return "year"
    if not re.search(r"\d", text):
        return text.lower()
    decimals = re.search(r"[.,](\d\d?|\d{4,})(?![\d.,])", text)
    return f"{len(decimals[1]) if decimals else 0}"
