"""Comparing an item with its block, place by place, and reading a block that has no item."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from langgraph_reflect.documents.page import Print, Word
from langgraph_reflect.documents.search import MISREAD
from langgraph_reflect.lists.blocks.flow import Flow
from langgraph_reflect.lists.blocks.slots import Block
from langgraph_reflect.lists.blocks.spelling import is_zero, prints_among, tokens_among
from langgraph_reflect.lists.blocks.template import Source, pieces_of
from langgraph_reflect.lists.layout import Place
from langgraph_reflect.lists.prints import Finder
from langgraph_reflect.lists.tables import Item, Leaf, Table

_USUALLY = 0.75
_IN_BRACKETS = re.compile(r"^[(\[]?([^()\[\]]*[^\W\d][^()\[\]]*)[)\]]?$")
"""Words, and not an amount, whose brackets may be its sign."""


class Comparer:
    def __init__(self, table: Table, template: Mapping[str, Source], flow: Flow) -> None:
        self._template, self._flow, self._finder = template, flow, Finder(flow.pages)
        self._kinds = {key: table.kind_of(key) for key in table.keys}
        self._splits: dict[str, Counter[str]] = defaultdict(Counter)
        self._objects = {
            key for key in template if any("properties" in node for node in table.nodes_of(key))
        }
        self._spanning: set[str] = set()

    def places(self, pairs: Mapping[Item, Block]) -> dict[Leaf, Place]:
        """A text is cut short if its place holds more, where its key's other values fill theirs."""
        places, longer = {}, {}
        for item, block in pairs.items():
            cells = self._cells(block)
            places |= self._places(item, block, cells)
            for leaf in item.filled:
                words, found = cells.get(leaf.key), places[leaf].found
                if words and found and leaf.value.kind == "text" and not leaf.key.endswith("*"):
                    rest = [word for word in words if word not in found.words]
                    # Whatever follows a block may seem to go on with its last value.
                    is_last = words[-1] is block.words[-1] or words[-1].page != words[0].page
                    is_below = bool(rest) and rest[0].line != found.words[-1].line
                    longer[leaf] = words if rest and not (is_last and is_below) else None
        every, cut = Counter(n.key for n in longer), Counter(n.key for n in longer if longer[n])
        for leaf, words in longer.items():
            if words and cut[leaf.key] <= (1 - _USUALLY) * every[leaf.key]:
                places[leaf] = Place(None, self._flow.pages.print_of(words), is_known=True)
        return places

    def reading(self, block: Block) -> dict[str, Sequence[Print]]:
        """By key. A list of plain values is cut up as the items' lists are."""
        cells: dict[str, Sequence[Print]] = {}
        for key, words in self._cells(block).items():
            if key in self._objects:
                continue
            words = words or (self._from_above(key, block) if key in self._spanning else [])
            splits = self._splits[key]
            split = max(splits, key=splits.__getitem__, default="none")
            if pieces := pieces_of(words, split, self._flow):
                cells[key] = [self._read(key, piece) for piece in pieces]
        return cells

    def _cells(self, block: Block) -> dict[str, list[Word]]:
        return {key: source.words_in(block, self._flow) for key, source in self._template.items()}

    def _places(
        self, item: Item, block: Block, cells: Mapping[str, Sequence[Word]]
    ) -> dict[Leaf, Place]:
        places: dict[Leaf, Place] = {}
        taken: dict[str, set[int]] = defaultdict(set)
        for leaf in sorted(item.filled, key=lambda leaf: -len(leaf.value.keys)):
            free = [word for word in cells.get(leaf.key, ()) if word.number not in taken[leaf.key]]
            if found := next((p for p in self._prints(leaf, free) if p.nats < MISREAD), None):
                places[leaf] = Place(found, is_known=True)
                taken[leaf.key] |= found.numbers
                if leaf.key.endswith("*"):
                    self._note_split(leaf.key, cells[leaf.key], found)
        owned = {word.number for words in cells.values() for word in words}
        for leaf in (leaf for leaf in item.leaves if leaf not in places):
            free = [word for word in cells.get(leaf.key, ()) if word.number not in taken[leaf.key]]
            if leaf.value.kind == "blank" and not free:  # it may stand for a whole object
                inner = (cells[key] for key in cells if key.startswith(f"{leaf.key}/"))
                free = max(
                    inner, key=lambda own: len("".join(w.key.strip("0") for w in own)), default=[]
                )
            places[leaf] = self._elsewhere(leaf, block, free, owned)
        return places

    def _elsewhere(self, leaf: Leaf, block: Block, own: Sequence[Word], owned: set[int]) -> Place:
        """For a value that is not in its place, which holds the words `own`."""
        is_known = leaf.key in self._template
        instead = self._read(leaf.key, own) if own else None
        if leaf.value.kind == "blank" or is_zero(leaf.value):
            return Place(None, instead, is_known)
        if leaf.value.kind != "number" and (above := self._from_above(leaf.key, block)):
            if found := next(prints_among(leaf.value, above, self._flow), None):
                self._spanning.add(leaf.key)
                return Place(found, is_known=True, is_usual=False)
        numbers = {word.number for word in own}
        prints = [*prints_among(leaf.value, block.words, self._flow)]
        # It may hold a word that is a label too, or run on past a gap.
        if found := next((p for p in prints if numbers and numbers < p.numbers), None):
            if (found.numbers - numbers).isdisjoint(owned):
                return Place(found, is_known=True)
        astray = next((p for p in prints if p.numbers <= owned), None)
        if prints and not instead and not (astray and is_known):
            return Place(prints[0], is_known=is_known, is_usual=False)
        return Place(None, next(self._prints(leaf, own), instead), is_known, astray=astray)

    def _from_above(self, key: str, block: Block) -> list[Word]:
        """A cell may be printed once for several blocks."""
        return block.from_above.get(self._template[key].slot, []) if key in self._template else []

    def _prints(self, leaf: Leaf, words: Sequence[Word]) -> Iterator[Print]:
        """The exact ones, and then those that are harder to find."""
        yield from prints_among(leaf.value, words, self._flow)
        if words:
            numbers, rows = {word.number for word in words}, [word.row for word in words]
            loose = self._finder.loosely(leaf.value, range(min(rows), max(rows) + 1))
            yield from sorted((p for p in loose if p.numbers & numbers), key=lambda p: p.nats)

    def _read(self, key: str, words: Sequence[Word]) -> Print:
        tokens = {"number": self._flow.amounts, "date": self._flow.dates}.get(self._kinds[key], {})
        if token := next(iter(tokens_among(words, tokens)), None):
            return token
        printed = self._flow.pages.print_of(words)
        return printed._replace(text=_IN_BRACKETS.sub(r"\1", printed.text.strip(" ,;:|")))

    def _note_split(self, key: str, words: Sequence[Word], found: Print) -> None:
        for split in ("none", "break", "comma", "line"):
            pieces = map(tuple, pieces_of(words, split, self._flow))
            self._splits[key][split] += found.words in pieces
