"""Comparing items with their blocks, place by place, and reading a block that has no item."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from langgraph_reflect.documents.page import Print, Word
from langgraph_reflect.documents.search import MISREAD
from langgraph_reflect.lists.blocks.flow import Flow
from langgraph_reflect.lists.blocks.pieces import SPLITS_OF_LISTS, pieces_of
from langgraph_reflect.lists.blocks.slots import Block
from langgraph_reflect.lists.blocks.spelling import prints_among, tokens_among
from langgraph_reflect.lists.blocks.template import Source
from langgraph_reflect.lists.layout import Layout, Place
from langgraph_reflect.lists.prints import Finder
from langgraph_reflect.lists.tables import Item, Leaf, Table, is_zero
from langgraph_reflect.values.spellings import stands_for_nothing

_SELDOM = 0.3
_A_JOINING_WORD = 3  # letters
_IN_BRACKETS = re.compile(r"[(\[]?([^()\[\]]*)[)\]]?")


class Comparer:
    def __init__(self, table: Table, template: Mapping[str, Source], flow: Flow) -> None:
        self._template, self._flow, self._finder = template, flow, Finder(flow.pages)
        self._kinds = {key: table.kind_of(key) for key in table.keys}
        self._objects = {
            key for key in template if any("properties" in node for node in table.nodes_of(key))
        }
        self._splits: dict[str, Counter[str]] = defaultdict(Counter)
        """For each list of plain values, how many of them each way of cutting gives."""
        self._spanning: set[str] = set()
        """The keys for which an item has the value of a cell above."""

    def layout(self, pairs: Mapping[Item, Block]) -> Layout:
        """A text or a list is cut short if its place holds more, and its key's others seldom do."""
        layout = Layout()
        rests: dict[Leaf, list[list[Word]]] = {}
        for item, block in pairs.items():
            places = self._places(item, block)
            layout.places |= places
            rests |= dict(self._rests(item, block, places))
        every = Counter(leaf.key for leaf in rests if leaf.value.kind != "blank")
        cut = Counter(leaf.key for leaf in rests if leaf.value.kind != "blank" and rests[leaf])
        for item in pairs:
            self._share_out(item, layout)
        for leaf, rest in rests.items():
            found = layout.places[leaf].found
            if not rest or (found and cut[leaf.key] > _SELDOM * every[leaf.key]):
                continue
            if leaf.key.endswith("/*"):
                layout.left_out[leaf] = [p for run in rest for p in self._values(leaf.key, run)]
            elif found:
                words = sorted([*found.words, *(word for run in rest for word in run)])
                layout.places[leaf] = Place(None, self._read(leaf.key, words), is_known=True)
        for item, block in pairs.items():
            # Not its whole block, in which a list of objects may have a row that is missing.
            own = (layout.places[leaf] for leaf in item.leaves)
            prints = (place.instead or (place.is_usual and place.found) for place in own)
            layout.rows[item] = sorted({w for p in prints if p for w in p.words} or block.words)
        return layout

    def reading(self, block: Block) -> dict[str, Sequence[Print]]:
        """By key, and by the conventions of the items that were compared."""
        cells = {
            key: words or (self._from_above(key, block) if key in self._spanning else [])
            for key, words in self._cells(block).items()
            if key not in self._objects
        }
        return {key: self._values(key, words) for key, words in cells.items() if words}

    def _cells(self, block: Block) -> dict[str, list[Word]]:
        return {key: source.words_in(block, self._flow) for key, source in self._template.items()}

    def _places(self, item: Item, block: Block) -> dict[Leaf, Place]:
        cells, places = self._cells(block), {}
        free = dict(cells)
        # A short value of a list may be a part of a longer one.
        for leaf in sorted(item.filled, key=lambda leaf: -len(leaf.value.keys)):
            prints = self._prints(leaf, free.get(leaf.key, []))
            if found := next((printed for printed in prints if printed.nats < MISREAD), None):
                places[leaf] = Place(found, is_known=True)
                free[leaf.key] = [word for word in free[leaf.key] if word not in found.words]
                for split in SPLITS_OF_LISTS if leaf.key.endswith("/*") else ():
                    pieces = map(tuple, pieces_of(cells[leaf.key], split, self._flow))
                    self._splits[leaf.key][split] += found.words in pieces
        owned = {word.number for words in cells.values() for word in words}
        for leaf in (leaf for leaf in item.leaves if leaf not in places):
            own = free.get(leaf.key, [])
            if leaf.value.kind == "blank" and not own:  # it may stand for a whole object
                inner = (cells[key] for key in cells if key.startswith(f"{leaf.key}/"))
                own = next((ws for ws in inner if any(w.key.strip("0") for w in ws)), [])
            places[leaf] = self._elsewhere(leaf, block, own, owned)
        return places

    def _elsewhere(self, leaf: Leaf, block: Block, own: Sequence[Word], owned: set[int]) -> Place:
        """For a value that is not in its place, which holds the words `own`."""
        source = self._template.get(leaf.key)
        is_known, instead = bool(source), self._read(leaf.key, own) if own else None
        if leaf.value.kind == "blank" or is_zero(leaf.value):
            return Place(None, instead, is_known)
        prints, numbers = (
            [*prints_among(leaf.value, block.words, self._flow)],
            {n.number for n in own},
        )
        # It may hold a word that is a label too, or run on past a gap.
        longer = (p for p in prints if own and numbers < p.numbers and p.numbers & owned <= numbers)
        if found := next(longer, None):
            return Place(found, is_known=True)
        if source and not own and leaf.value.kind != "number":
            above = self._from_above(leaf.key, block)
            # The mark between two values of one slot may be left out.
            whole = block.slots.get(source.slot, []) if source.split != "none" else []
            if found := next(prints_among(leaf.value, above or whole, self._flow), None):
                self._spanning.update([leaf.key] if above else [])
                return Place(found, is_known=True, is_usual=not above)
        astray = next((printed for printed in prints if printed.numbers <= owned), None)
        if prints and not instead and not (astray and is_known):
            return Place(prints[0], is_known=is_known, is_usual=False)
        return Place(None, next(self._prints(leaf, own), instead), is_known, astray=astray)

    def _rests(
        self, item: Item, block: Block, places: Mapping[Leaf, Place]
    ) -> Iterator[tuple[Leaf, list[list[Word]]]]:
        """What else stands in the place of a text that is there, or of a list whose values are."""
        cells = self._cells(block)
        used = {word for place in places.values() if place.found for word in place.found.words}
        for key, grouped in groupby(item.leaves, key=lambda leaf: leaf.key):
            leaves, words, is_a_list = [*grouped], cells.get(key, []), key.endswith("/*")
            is_there = all(places[n].found for n in leaves) or leaves[0].value.kind == "blank"
            if not (words and is_there and (is_a_list or leaves[0].value.kind == "text")):
                continue
            runs = [[*run] for is_used, run in groupby(words, used.__contains__) if not is_used]
            # Whatever follows a block, or begins the next page, may seem to go on with a value.
            is_open = words[-1] is block.words[-1] or words[-1].page != words[0].page
            if is_open and used.intersection(words):
                lines = {word.line for word in used.intersection(words)}
                runs = [run for run in runs if run[0].line in lines]
            if is_a_list:
                runs = [run for run in runs if self._is_a_value(run, len(run) == len(words))]
            yield leaves[0], runs

    def _share_out(self, item: Item, layout: Layout) -> None:
        """Gives each wrong value of a plain list one of the prints that are left in its place."""
        for key, grouped in groupby(item.filled, key=lambda leaf: leaf.key):
            leaves = [*grouped]
            wrong = [leaf for leaf in leaves if layout.places[leaf].instead]
            if key.endswith("/*") and wrong and (rest := layout.places[wrong[0]].instead):
                prints = self._values(key, rest.words)
                for leaf, printed in zip(wrong, prints, strict=False):
                    layout.places[leaf] = layout.places[leaf]._replace(instead=printed)
                layout.left_out[leaves[0]] = prints[len(wrong) :]

    def _is_a_value(self, words: Sequence[Word], is_alone: bool) -> bool:
        text = self._flow.pages.print_of(words).text
        joins = not is_alone and text.isalpha() and len(text) <= _A_JOINING_WORD
        return not joins and not stands_for_nothing(text)

    def _from_above(self, key: str, block: Block) -> list[Word]:
        """A cell may be printed once for several blocks."""
        return block.from_above.get(self._template[key].slot, [])

    def _prints(self, leaf: Leaf, words: Sequence[Word]) -> Iterator[Print]:
        """The exact ones, and then those that are harder to find."""
        yield from prints_among(leaf.value, words, self._flow)
        if words:
            numbers, rows = {word.number for word in words}, [word.row for word in words]
            loose = self._finder.loosely(leaf.value, range(min(rows), max(rows) + 1))
            yield from sorted((p for p in loose if p.numbers & numbers), key=lambda p: p.nats)

    def _values(self, key: str, words: Sequence[Word]) -> list[Print]:
        """A list of plain values is cut up as the items' lists are."""
        splits = self._splits[key]
        split = max(splits, key=splits.__getitem__, default="none")
        return [self._read(key, piece) for piece in pieces_of(words, split, self._flow)]

    def _read(self, key: str, words: Sequence[Word]) -> Print:
        """An amount or a date if the key has those, or else the words without marks around them."""
        tokens = {"number": self._flow.amounts, "date": self._flow.dates}.get(self._kinds[key], {})
        if token := next(iter(tokens_among(words, tokens)), None):
            return token
        printed = self._flow.pages.print_of(words)
        text = printed.text.strip(" ,;:|")
        inner = _IN_BRACKETS.fullmatch(text)
        is_a_figure = all(word.number in self._flow.amounts for word in words)
        return printed._replace(text=inner[1] if inner and not is_a_figure else text)
