"""Which part of which slot each key is read from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, groupby
from typing import NamedTuple

from langgraph_reflect.documents.page import Word
from langgraph_reflect.lists.blocks.flow import Flow
from langgraph_reflect.lists.blocks.labels import NAMES_A_KEY
from langgraph_reflect.lists.blocks.pieces import SPLITS, pieces_of
from langgraph_reflect.lists.blocks.slots import Block, Slot
from langgraph_reflect.lists.blocks.spelling import prints_among
from langgraph_reflect.lists.headings import SAME_THING, fit_of
from langgraph_reflect.lists.prints import Relation, relations
from langgraph_reflect.lists.tables import Item, Leaf, Table, is_zero, value_of

_SAMPLE, _FOR_A_KEY = 60, 12  # items
_MOST_PIECES, _TRIED = 8, 12
_WAYS = ("under", "after", "column", "row")


class Source(NamedTuple):
    """Some pieces of a slot."""

    slot: Slot
    split: str = "none"
    start: int = 0
    stop: int | None = None

    def words_in(self, block: Block, flow: Flow) -> list[Word]:
        pieces = pieces_of(block.slots.get(self.slot, []), self.split, flow)
        return [word for piece in pieces[self.start : self.stop] for word in piece]

    @property
    def oddness(self) -> float:
        """Small, so that it only decides between sources that fit alike."""
        steps = SPLITS.index(self.split) + 2 * _WAYS.index(self.slot.way)
        return (
            steps + bool(self.slot.section) + (self.start < 0) / 2 + (self.stop is not None) / 4
        ) / 1000


def template_of(
    table: Table, pairs: Mapping[Item, Block], blocks: Sequence[Block], flow: Flow
) -> dict[str, Source]:
    """By where most of a key's values are. One that has none there goes by its name."""
    given: dict[str, list[tuple[Block, list[Leaf]]]] = defaultdict(list)
    for item, block in pairs.items():
        own = {key: [*leaves] for key, leaves in groupby(item.leaves, key=lambda leaf: leaf.key)}
        for key in table.keys:
            given[key].append((block, own.get(key) or [Leaf("", key, value_of(None))]))
    options = [
        (score, key, source)
        for key in given
        for score, source in _by_values(given[key], partial(_prior, table, key), flow)
    ]
    options.sort(key=lambda option: -option[0])
    sample = [*pairs.values()][:: len(pairs) // _SAMPLE + 1] or blocks[:_SAMPLE]
    template: dict[str, Source] = {}
    taken: set[int] = set()
    best = {key: score for score, key, _ in options[::-1]}

    def take(key: str, source: Source, may_share: bool = False) -> None:
        if key not in template:
            words = {word.number for block in sample for word in source.words_in(block, flow)}
            if may_share or 2 * len(words & taken) <= len(words):
                template[key] = source
                taken.update(words)

    for may_share in (False, True):
        for score, key, source in options:
            if score > 0.6 * best[key]:
                take(key, source, may_share)
    for _, key, source in sorted(
        _by_names(table, blocks, template, flow), key=lambda each: -each[0]
    ):
        take(key, source)
    return _with_exchanges_undone(table, template)


def _with_exchanges_undone(table: Table, template: dict[str, Source]) -> dict[str, Source]:
    """A draft may have two keys' values the wrong way round in all of its items."""
    for pair in combinations(template, 2):
        names = [template[key].slot.name for key in pair]
        own = [fit_of(table, key, name) for key, name in zip(pair, names, strict=True)]
        crossed = [fit_of(table, key, name) for key, name in zip(pair, names[::-1], strict=True)]
        if min(crossed) >= NAMES_A_KEY and min(crossed) > max(own):
            template[pair[0]], template[pair[1]] = template[pair[1]], template[pair[0]]
    return template


def _prior(table: Table, key: str, source: Source) -> float:
    """What a source has for it before any value is compared. A value that agrees adds 1."""
    return fit_of(table, key, source.slot.name) / 2 - source.oddness


def _by_values(
    given: Sequence[tuple[Block, Sequence[Leaf]]], prior: Callable[[Source], float], flow: Flow
) -> Iterator[tuple[float, Source]]:
    """The sources that agree with a key's values more often than not."""
    telling = [pair for pair in given if _tells(pair[1][0])]
    silent = [pair for pair in given if not _tells(pair[1][0])]
    votes: Counter[Source] = Counter()
    for block, leaves in telling[:: len(telling) // _FOR_A_KEY + 1]:
        votes.update({*_holding(block, leaves[0], flow)})
    tried = sorted(votes, key=lambda source: (-prior(source) - votes[source], repr(source)))
    sample = [pair for own in (telling, silent) for pair in own[:: len(own) // _SAMPLE + 1]]
    for source in tried[:_TRIED]:
        fits = [_agreement(leaves, source.words_in(block, flow), flow) for block, leaves in sample]
        found = sum(fit >= 0.5 for fit in fits)
        if sum(fits) > 0 and found >= 0.3 * min(len(telling), _SAMPLE / 2):
            yield sum(fits) + prior(source), source


def _tells(leaf: Leaf) -> bool:
    return leaf.value.kind != "blank" and not is_zero(leaf.value)


def _holding(block: Block, leaf: Leaf, flow: Flow) -> Iterator[Source]:
    """The sources that are this value in this block, and the whole slots that hold it."""
    for slot, words in block.slots.items():
        for printed in prints_among(leaf.value, words, flow):
            yield Source(slot)
            for split in () if leaf.key.endswith("*") else SPLITS[1:]:
                if split in ("amount", "date") and leaf.value.kind == "text":
                    continue
                pieces, numbers = pieces_of(words, split, flow), printed.numbers
                own = [
                    n for n, piece in enumerate(pieces) if any(w.number in numbers for w in piece)
                ]
                if own and 1 < len(pieces) <= 2 * _MOST_PIECES and len(own) < len(pieces):
                    start, stop, back = own[0], own[-1] + 1, own[-1] + 1 - len(pieces) or None
                    ends = (start, stop), (start - len(pieces), back), (start, back)
                    yield from (Source(slot, split, *each) for each in ends)


def _agreement(leaves: Sequence[Leaf], words: Sequence[Word], flow: Flow) -> float:
    """1 if the words are those values, less if they hold more, and below 0 if they are others."""
    if not words:
        return -0.2 * _tells(leaves[0])
    if not _tells(leaves[0]):
        read = value_of(flow.pages.print_of(words).text)
        return 0.05 if read.kind == "blank" or is_zero(read) else -0.5
    prints = [next(prints_among(leaf.value, words, flow), None) for leaf in leaves]
    numbers = {number for printed in prints if printed for number in printed.numbers}
    if not numbers:
        return -0.5
    if not all(word.number in numbers for word in words):
        return 0.5
    is_converted = (
        (first := prints[0])
        and first.amount
        and Relation() not in relations(leaves[0].value, first, flow.pages)
    )
    return 0.9 if is_converted else 1


def _by_names(
    table: Table, blocks: Sequence[Block], known: Mapping[str, Source], flow: Flow
) -> Iterator[tuple[float, str, Source]]:
    """A label must fit a key better than it fits the same key of another object."""
    filled: dict[Slot, list[list[Word]]] = defaultdict(list)
    for slot, words in (pair for block in blocks for pair in block.slots.items()):
        if words and slot.way != "row":
            filled[slot].append(words)
    objects = {key.rpartition("/")[0] for key in table.keys}
    for key in (key for key in table.keys if key not in known and key not in objects):
        last = key.removesuffix("/*").rpartition("/")[2]
        rivals = [other for other in table.keys if other != key and other.endswith(f"/{last}")]
        has_values = any(map(_tells, table.keys[key]))
        for slot, cells in filled.items():
            fit, share = fit_of(table, key, slot.name), len(cells) / len(blocks)
            is_loose = fit == SAME_THING and share < 0.5
            least = 1 if is_loose or share < 0.1 else SAME_THING if has_values else NAMES_A_KEY
            if fit >= least and all(fit_of(table, other, slot.name) < fit for other in rivals):
                # What always follows in brackets, or after a bar, is something else.
                is_more = all(len(pieces_of(own, "break", flow)) > 1 for own in cells[:_SAMPLE])
                is_more &= len(cells) > 1 and not key.endswith("*")
                source = Source(slot, "break", 0, 1) if is_more else Source(slot)
                yield fit + share / 10 - source.oddness, key, source
