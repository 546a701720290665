"""Which column each key takes: the one that most of its values stand in, or its heading's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from langgraph_reflect.documents.page import Print, Word
from langgraph_reflect.lists.headings import fit_of
from langgraph_reflect.lists.tables import Leaf, Table

_MOST_OPTIONS = 4
_SEEDS = 24
_LEAST_SHARE = 0.3
_LEAST_FIT = 0.5
_OUTWEIGHS = 1.2
"""A heading that fits a key wholly counts for this many times all of the key's values."""


class Spot(NamedTuple):
    """Where a print stands, seen from its item's row."""

    offset: int
    left: float
    right: float

    @classmethod
    def of(cls, printed: Print, anchor: int) -> "Spot":
        offset = max(printed.row - anchor, 0) + min(printed.last_row - anchor, 0)
        return cls(offset, printed.left, printed.right)


@dataclass(frozen=True)
class Column:
    offset: int
    """In rows from the item's own, for an item of several lines."""
    left: float
    right: float
    """Where its values usually begin and end."""
    widest: tuple[float, float]
    votes: float = 0
    heading: str = ""

    def overlap(self, other: "Spot | Column | Print | Word") -> float:
        """Negative for the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def reaches(self, other: Spot | Print | Word) -> bool:
        return other.left < self.widest[1] and self.widest[0] < other.right

    def is_at(self, other: "Column") -> bool:
        narrower = min(self.right - self.left, other.right - other.left)
        return self.offset == other.offset and self.overlap(other) > narrower / 2


@dataclass
class _Place:
    """A column of the page, as the keys with values in it see it."""

    column: Column
    options: dict[str, Column] = field(default_factory=dict)
    heading: list[str] = field(default_factory=list)


def columns_of(
    table: Table, spots: Mapping[Leaf, Sequence[Spot]], headings: Sequence[Print]
) -> dict[str, Column]:
    """By key, from where each value was seen near its item's row. No two keys share a column."""
    places: list[_Place] = []
    counts = {key: sum(leaf in spots for leaf in leaves) for key, leaves in table.keys.items()}
    options = [
        (key, column)
        for key, leaves in table.keys.items()
        for column in _options([spots[leaf] for leaf in leaves if spots.get(leaf)])
        # A few prints on another line are there by chance, and no heading makes them a column.
        if not column.offset or column.votes >= _LEAST_SHARE * counts[key]
    ]
    for key, column in sorted(options, key=lambda pair: -pair[1].votes):
        if (place := next((p for p in places if p.column.is_at(column)), None)) is None:
            places.append(place := _Place(column))
        place.options.setdefault(key, column)
    _name(places, headings)
    if not places or not table.keys:
        return {}
    places.sort(key=lambda place: (place.column.offset, place.column.left))
    keys = list(table.keys)
    fits = np.array([[fit_of(table, key, " ".join(p.heading)) for p in places] for key in keys])
    votes = np.array(
        [[p.options[key].votes if key in p.options else 0 for p in places] for key in keys]
    )
    sizes = np.array([counts[key] for key in keys])[:, None]
    votes = np.where(votes >= _LEAST_SHARE * sizes, votes, 0)
    gains = votes + np.where(
        (votes > 0) | (fits >= _LEAST_FIT), fits * (_OUTWEIGHS * sizes + 0.3), 0
    )
    # Where all else is equal, keys are in the order of their columns.
    in_order = np.outer(np.linspace(0, 0.1, len(keys)), np.linspace(0, 1, len(places)))
    pairs = zip(*linear_sum_assignment(gains + in_order * (gains > 0), maximize=True), strict=True)
    chosen = {k: p for k, p in pairs if gains[k, p]}
    for k, p in list(chosen.items()):
        # Its values' own column goes to no other key, and only a hint speaks against it.
        own = int(votes[k].argmax())
        if (
            votes[k, own] > votes[k, p]
            and own not in chosen.values()
            and fits[k, p] < 1
            and not votes[:, p].any()
        ):
            chosen[k] = own
    return {
        keys[k]: replace(
            places[p].options.get(keys[k]) or replace(places[p].column, votes=0),
            heading=" ".join(places[p].heading),
        )
        for k, p in chosen.items()
    }


def owner_of(word: Word | Print, offset: int, columns: Mapping[str, Column]) -> str | None:
    """The key in whose column it stands."""
    reaching = [key for key, c in columns.items() if c.offset == offset and c.reaches(word)]
    return max(reaching, key=lambda key: columns[key].overlap(word), default=None)


def _options(seen: Sequence[Sequence[Spot]]) -> Iterator[Column]:
    """The places that most of a key's values share, the fullest first."""
    left = [list(spots) for spots in seen]
    for _ in range(_MOST_OPTIONS):
        every = [spot for spots in left for spot in spots]
        if not every:
            return
        seeds = every[:: len(every) // _SEEDS + 1]
        voters = max(([*_voters(seed, left)] for seed in seeds), key=_votes)
        lefts, rights = ([spot[side] for spot in voters] for side in (1, 2))
        widest = min(lefts), max(rights)
        yield Column(voters[0].offset, median(lefts), median(rights), widest, _votes(voters))
        taken = set(map(id, voters))
        left = [[spot for spot in spots if id(spot) not in taken] for spots in left]


def _voters(seed: Spot, seen: Sequence[Sequence[Spot]]) -> Iterator[Spot]:
    for spots in seen:
        level = (
            s
            for s in spots
            if s.offset == seed.offset and s.left < seed.right and seed.left < s.right
        )
        if spot := min(level, key=lambda each: abs(each.left - seed.left), default=None):
            yield spot


def _votes(voters: Sequence[Spot]) -> float:
    return len(voters) * 0.95 ** abs(voters[0].offset)


def _name(places: list[_Place], headings: Sequence[Print]) -> None:
    """Gives each place the heading over it. A heading over none is a place of its own."""
    filled = list(places)
    astray = []
    for line in headings:
        under = defaultdict(list)
        for place in (place for place in filled if place.column.reaches(line)):
            under[place.column.offset].append(place)
        for level in under.values():
            for word in line.words if len(level) > 1 else ():
                max(level, key=lambda place: place.column.overlap(word)).heading.append(word.key)
            if len(level) == 1:
                level[0].heading.append(line.text)
        if not under:
            astray.append(line)
    unnamed = [place for place in filled if not place.heading]
    for line in astray:
        own = Column(0, line.left, line.right, (line.left, line.right))
        beside = [p for p in unnamed if -p.column.overlap(line) < line.right - line.left]
        below = [p for p in places[len(filled) :] if p.column.overlap(line) > 0]
        if not (near := below or beside):
            places += (near := [_Place(own)])
        max(near, key=lambda p: p.column.overlap(line)).heading.append(line.text)
    for place in places[len(filled) :]:
        place.column = _widened(place.column, [p.column for p in places if p is not place])


def _widened(column: Column, others: Sequence[Column]) -> Column:
    """A heading's column reaches halfway to its neighbours, since its values may stand aside."""
    left, right = column.left, column.right
    before = max((each.widest[1] for each in others if each.widest[1] < left), default=left)
    after = min((each.widest[0] for each in others if each.widest[0] > right), default=right)
    return replace(column, widest=((before + left) / 2, (right + after) / 2))
