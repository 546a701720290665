"""Giving each value of a grid its own print, or else noting what stands in its cell."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from langgraph_reflect.documents.page import Print, Word
from langgraph_reflect.documents.search import MISREAD
from langgraph_reflect.lists.cells import Grid
from langgraph_reflect.lists.columns import Spot, owner_of
from langgraph_reflect.lists.headings import lines_in, meaning_of
from langgraph_reflect.lists.layout import Layout, Place
from langgraph_reflect.lists.prints import Finder, relations
from langgraph_reflect.lists.tables import Item, Leaf, Table

_IN_COLUMNS = 0.6
_FILLS_DOWN = 60  # rows
_NEIGHBOURS = 8  # items
_ENDS = dict.fromkeys("<≤", ("high", "max", "upper")) | dict.fromkeys(">≥", ("low", "min"))


def placed(table: Table, grid: Grid, finder: Finder) -> Layout:
    """Values in their own cells come first. The others get only what those leave."""
    placer = _Placer(table, grid, finder)
    steps = placer.in_its_cell, placer.in_its_row, placer.not_found
    for step in steps:
        for item in sorted(grid.anchors, key=grid.anchors.__getitem__):
            # A short value is often a part of a longer one.
            for leaf in sorted(item.leaves, key=lambda leaf: -len(leaf.value.keys)):
                if leaf not in placer.places and (place := step(item, leaf)):
                    placer.places[leaf] = place
                    placer.taken |= place.found.numbers if place.found else set()
    rows = {item: placer.words_of(item) for item in grid.anchors}
    found = [place for place in placer.places.values() if place.found]
    if sum(place.is_known and place.is_usual for place in found) >= _IN_COLUMNS * len(found):
        return Layout(rows, placer.places)
    # As in running text, where what stands in a value's column says nothing of it.
    places = {leaf: Place(place.found, is_usual=False) for leaf, place in placer.places.items()}
    return Layout(rows, places, is_tabular=False)


class _Placer:
    def __init__(self, table: Table, grid: Grid, finder: Finder) -> None:
        self._grid, self._finder = grid, finder
        self._kinds = {key: table.kind_of(key) for key in table.keys}
        self._anchors = sorted(grid.anchors.values())
        self._items = {row: item for item, row in grid.anchors.items()}
        self.places: dict[Leaf, Place] = {}
        self.taken: set[int] = set()

    def in_its_cell(self, item: Item, leaf: Leaf) -> Place | None:
        anchor = self._grid.anchors[item]
        columns = self._grid.columns_at(anchor)
        if leaf.value.kind == "blank" or not (column := columns.get(leaf.key)):
            return None

        def fits(printed: Print) -> bool:
            is_level = Spot.of(printed, anchor).offset == column.offset
            is_its_own = (
                owner_of(printed, column.offset, columns) == leaf.key
                or (leaf.value.kind == "text" and column.overlap(printed) > 0)
                or {*printed.words} <= {*self._grid.words_in(leaf.key, anchor)}
            )
            return is_level and is_its_own and printed.numbers.isdisjoint(self.taken)

        for prints in self._prints(item, leaf):
            if fitting := [*filter(fits, prints)]:
                best = min(fitting, key=lambda each: (each.nats, -column.overlap(each)))
                return Place(best, is_known=True)
        return None

    def in_its_row(self, item: Item, leaf: Leaf) -> Place | None:
        """Where its cell has nothing else, and the print is no other key's."""
        anchor = self._grid.anchors[item]
        column = self._grid.columns_at(anchor).get(leaf.key)
        if leaf.value.kind == "blank" or self._rival(item, leaf):
            return None
        if inherited := self._from_its_group(anchor, leaf):
            return inherited
        prints = sorted(
            (each for prints in self._prints(item, leaf) for each in prints),
            key=lambda each: (abs(Spot.of(each, anchor).offset), each.nats),
        )
        own = {number for other in item.leaves if (f := self._found(other)) for number in f.numbers}
        for printed in prints:
            is_under = bool(column and column.reaches(printed))
            is_by_chance = len(printed.text) < 3 and abs(printed.row - anchor) > 1
            if not column and (is_by_chance or not self._is_as_printed(leaf, printed)):
                continue
            if not column and printed.numbers <= own and not self._left_over(item, leaf):
                return Place(printed, is_usual=False)  # two keys may name one print
            is_free = printed.numbers.isdisjoint(self.taken)
            if is_free and self._is_its_bound(printed, anchor, leaf):
                return Place(printed, is_usual=False)
            is_free = is_free and not self._is_anothers(printed, item, leaf)
            if is_free and (is_under or not column or self._is_spare(printed, anchor, leaf)):
                return Place(printed, is_known=bool(column), is_usual=is_under)
        return self._from_above(anchor, leaf) if column else None

    def not_found(self, item: Item, leaf: Leaf) -> Place:
        anchor = self._grid.anchors[item]
        prints = (each for prints in self._prints(item, leaf) for each in prints)
        free = (each for each in prints if each.numbers.isdisjoint(self.taken))
        astray = next((each for each in free if each.row <= anchor <= each.last_row), None)
        instead = self._rival(item, leaf)
        is_known = leaf.key in self._grid.columns_at(anchor)
        if leaf.value.kind == "text" and (instead or not is_known):
            alike = self._finder.loosely(leaf.value, self._grid.windows[item])
            alike = [
                p
                for p in alike
                if p.nats >= MISREAD and (not instead or p.numbers & instead.numbers)
            ]
            instead = next(iter(alike), instead)
        if not instead and (not is_known or leaf.value.kind == "blank"):
            instead = self._left_over(item, leaf)
        slipped = None if astray else self._in_the_next_row(anchor, leaf)
        return Place(None, instead, is_known, astray=astray, slipped=slipped)

    def words_of(self, item: Item) -> Sequence[Word]:
        anchor = self._grid.anchors[item]
        prints = (p for leaf in item.leaves for p in self.places[leaf][:2] if p)
        words = {word for p in prints for word in p.words if word.row in self._grid.windows[item]}
        return sorted(words) or self._grid.pages.rows[anchor].words

    def _prints(self, item: Item, leaf: Leaf) -> Iterator[Sequence[Print]]:
        """The exact ones, and only if those will not do the others."""
        if leaf.value.kind != "blank":
            rows = self._grid.windows[item]
            yield self._finder.within(leaf.value, rows)
            yield [each for each in self._finder.loosely(leaf.value, rows) if each.nats < MISREAD]

    def _is_as_printed(self, leaf: Leaf, printed: Print) -> bool:
        """Without a column, no convention can change an amount's scale."""
        if leaf.value.kind != "number":
            return True
        return any(not each.power for each in relations(leaf.value, printed, self._grid.pages))

    def _found(self, leaf: Leaf) -> Print | None:
        return self.places[leaf].found if leaf in self.places else None

    def _rival(self, item: Item, leaf: Leaf) -> Print | None:
        """What its cell holds that no value has taken. A dash is nothing."""
        anchor, kind = self._grid.anchors[item], leaf.value.kind
        kind = self._kinds[leaf.key] if kind == "blank" else kind
        read = self._grid.reading(leaf.key, kind, anchor, self.taken)
        if not read or (read.row != anchor and self._is_a_row(read.row, anchor)):
            return None
        is_nothing = all(word.is_a_sign for word in read.words) or self._strays(read, item, leaf)
        return None if is_nothing else read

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
            if not self._found(other) and other is not leaf
        )

    def _is_a_row(self, row: int, anchor: int) -> bool:
        """Whether it is no further line of an item, but another item or a total."""
        if row in self._items:
            return True
        spare = {*self._grid.cells_in(row, row - anchor).get(None, ())}
        cells = self._grid.cells_in(row, 0).items()
        figures = (w for key, own in cells if key and self._kinds[key] == "number" for w in own)
        return any(word in spare and word.key.isdecimal() for word in figures)

    def _is_anothers(self, printed: Print, item: Item, leaf: Leaf) -> bool:
        """Whether it stands in the cell of a key that has no print yet."""
        anchor = self._grid.anchors[item]
        owner = owner_of(printed, Spot.of(printed, anchor).offset, self._grid.columns_at(anchor))
        return any(
            other.key == owner != leaf.key and not self._found(other) for other in item.leaves
        )

    def _is_spare(self, printed: Print, anchor: int, leaf: Leaf) -> bool:
        """Whether its column may be the key's second, as credits' is: few rows fill both."""
        neighbours = [row for row in self._neighbours(anchor) if self._grid.words_in(leaf.key, row)]
        return not self._is_a_column(printed, anchor, neighbours)

    def _is_a_column(self, printed: Print, anchor: int, neighbours: Sequence[int]) -> bool:
        """Whether most of these rows have print in the same place that no value has taken."""

        def has_some(row: int) -> bool:
            words = (
                self._grid.pages.rows[row].words if 0 <= row < len(self._grid.pages.rows) else []
            )
            under = (
                word for word in words if word.left < printed.right and printed.left < word.right
            )
            return any(word.number not in self.taken for word in under)

        filled = [has_some(row + printed.row - anchor) for row in neighbours]
        return len(filled) > 1 and 2 * sum(filled) > len(filled)

    def _neighbours(self, anchor: int) -> list[int]:
        at = bisect_left(self._anchors, anchor)
        return [
            *self._anchors[max(at - _NEIGHBOURS, 0) : at],
            *self._anchors[at + 1 : at + _NEIGHBOURS],
        ]

    def _from_its_group(self, anchor: int, leaf: Leaf) -> Place | None:
        """The heading that an item before has for this value, if no other line stands between."""
        at, rows = bisect_left(self._anchors, anchor), self._grid.pages.rows
        before = reversed(self._anchors[max(at - _NEIGHBOURS, 0) : at])
        twins = (
            (row, found)
            for row in (before if leaf.value.kind != "number" else ())
            for other in self._items[row].leaves
            if (other.key, other.value) == (leaf.key, leaf.value) and (found := self._found(other))
        )
        row, heading = next(twins, (0, None))
        if not heading or heading.last_row in self._items or heading.row > row:
            return None
        between = (w for n in range(row, anchor) if n not in self._items for w in rows[n].words)
        is_parted = any(
            w.number not in self.taken and w.left < heading.right and heading.left < w.right
            for w in between
        )
        return None if is_parted else Place(heading, is_usual=False)

    def _in_the_next_row(self, anchor: int, leaf: Leaf) -> Print | None:
        """A text that is a whole cell of the item before or after, and that has not taken it."""
        if leaf.value.kind != "text":
            return None
        at, rows = bisect_left(self._anchors, anchor), self._grid.pages.rows
        for row in {*self._anchors[max(at - 1, 0) : at + 2]} - {anchor}:
            for printed in self._finder.at(leaf.value, row):
                line = (word for word in rows[row].words if word.line == printed.words[0].line)
                is_whole = all(word.is_a_sign or word in printed.words for word in line)
                if is_whole and printed.numbers.isdisjoint(self.taken):
                    return printed
        return None

    def _is_its_bound(self, printed: Print, anchor: int, leaf: Leaf) -> bool:
        """In a cell of ranges, "<200" is an upper end wherever it stands."""
        before = self._grid.pages.around(printed.words)[0].strip()[-1:]
        ends = _ENDS.get(before, ()) if printed.row == anchor else ()
        return any(end in leaf.key.lower() for end in ends)

    def _from_above(self, anchor: int, leaf: Leaf) -> Place | None:
        """A date or a name may be printed once for several rows. An amount is not."""
        if leaf.value.kind == "number" and not isinstance(leaf.value.given, str | int):
            return None
        for row in range(anchor - 1, max(anchor - _FILLS_DOWN, -1), -1):
            if words := self._grid.words_in(leaf.key, row):
                rows = range(words[0].row - 2, words[0].row + 1)
                prints = (p for p in self._finder.within(leaf.value, rows) if words[0] in p.words)
                return next((Place(each, is_known=True, is_usual=False) for each in prints), None)
        return None

    def _left_over(self, item: Item, leaf: Leaf) -> Print | None:
        """For an item's one value with no print, a part of its lines that is in no column."""
        anchor, pages = self._grid.anchors[item], self._grid.pages
        columns, is_blank = self._grid.columns_at(anchor), leaf.value.kind == "blank"
        unplaced = [
            o for o in item.leaves if not self._found(o) and (o.value.kind == "blank") == is_blank
        ]
        if unplaced != [leaf] or (self._grid.headings and leaf.key not in columns):
            return None
        rows = sorted(
            {anchor, *(found.row for other in item.leaves if (found := self._found(other)))}
        )
        rows = [row for row in rows if row in self._grid.windows[item]]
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
        neighbours = self._neighbours(anchor)
        waiting = {
            other.key for other in item.leaves if other is not leaf and not self._found(other)
        }
        options = [p for p in options if owner_of(p, p.row - anchor, columns) not in waiting]
        return next((p for p in options if not self._is_a_column(p, anchor, neighbours)), None)


def _has_a_word(keys: Sequence[str]) -> bool:
    return any(key.isalpha() and (len(key) > 2 or not key.isascii()) for key in keys)
