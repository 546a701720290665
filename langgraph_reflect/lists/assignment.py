"""Giving each item one printed row, by the values that they share."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import median_low

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from langgraph_reflect.documents.page import Pages
from langgraph_reflect.lists.tables import Item, Leaf, Table, Value

Scores = Sequence[Mapping[int, float]]
"""For each item, its rows and how well it fits each."""

_RARE = 12  # rows
_MOST_CANDIDATES = 24
_TELLING = 4  # keys, if one row has them all
_IN_ORDER = 0.8
"""What its expected place adds to an item's fit, where a value of its own adds 1."""


def weights_of(table: Table) -> dict[Leaf, float]:
    """A value that many items have under one key says less about which row is whose."""
    weights: dict[Leaf, float] = {}
    for leaves in table.keys.values():
        counts = Counter(leaf.value.keys for leaf in leaves)
        weights |= {leaf: max(counts[leaf.value.keys] ** -0.5, 0.4) for leaf in leaves}
    return weights


def share_in(value: Value, keys: set[str]) -> float:
    """How much of a value a row with these keys holds."""
    if value.kind != "text":
        return float(not keys.isdisjoint(value.keys))
    return sum(len(key) for key in value.keys if key in keys) / sum(map(len, value.keys))


def candidate_rows(item: Item, pages: Pages, place: float) -> set[int]:
    """The rows that hold its rarest values. Of too many, those nearest to `place`, from 0 to 1."""
    keys = {key for leaf in item.filled for key in leaf.value.keys if key in pages.index}
    holding = sorted((pages.index[key] for key in keys), key=len)
    rows = {row for each in holding[:8] if len(each) <= _RARE for row in each}
    shared = {row: len(keys & pages.rows[row].keys) for row in rows}
    if max(shared.values(), default=0) >= len(keys) >= _TELLING:
        return {row for row in rows if 2 * shared[row] >= len(keys)}  # the rest share by chance
    # One rare value may be the wrong one, so the rest get their say too.
    common = [
        key
        for key in sorted(keys, key=lambda k: len(pages.index[k]))
        if len(pages.index[key]) > _RARE
    ]
    if common and len(holding) - len(common) < 3:
        every = pages.index[common[0]]
        middle = round(place * len(every))
        near = every[max(middle - 100, 0) : middle + 100]
        held = (-len(keys & pages.rows[row].keys) for row in near)
        ranked = sorted(
            zip(
                held,
                (abs(row - every[min(middle, len(every) - 1)]) for row in near),
                near,
                strict=True,
            )
        )
        rows |= {row for *_, row in ranked[:_MOST_CANDIDATES]}
    return rows


def assigned(scores: Scores, fit: Callable[[int, int], float]) -> dict[int, int]:
    """By item, its row. Order settles what the values leave open.

    `fit` scores an item against a row that only the order suggests.
    """
    rows = _best(scores)
    ordered = sorted(rows.values())
    pitch = median_low([after - before for before, after in pairwise(ordered)] or [1])
    ranked = list(zip(sorted(rows), ordered, strict=True))
    # Two items that took each other's rows leave the rest in place, and a stray one in order.
    in_place, in_order = [pair for pair in ranked if rows[pair[0]] == pair[1]], _in_order(rows)
    backbone = in_order if len(in_order) > len(in_place) + 2 else in_place
    backbone = backbone if len(backbone) > 1 else ranked
    expected = [_expected(item, backbone, pitch) for item in range(len(scores))]
    nudged = []
    for item, (own, near) in enumerate(zip(scores, expected, strict=True)):
        more = {row: fit(item, row) for row in map(round, near) if row not in own}
        options = {**own, **{row: score for row, score in more.items() if score}}
        nudged.append({row: score + _nudge(row, near, pitch) for row, score in options.items()})
    return _best(nudged)


def _nudge(row: int, expected: Iterable[float], pitch: float) -> float:
    return max((_IN_ORDER / (1 + 2 * abs(row - each) / pitch) for each in expected), default=0)


def _expected(item: int, backbone: Sequence[tuple[int, int]], pitch: float) -> list[float]:
    """Its row, counted from the items before and after it."""
    at = bisect_left(backbone, (item, -1))
    after = at + (at < len(backbone) and backbone[at][0] == item)
    neighbours = [*backbone[max(at - 1, 0) : at], *backbone[after : after + 1]]
    return [row + pitch * (item - other) for other, row in neighbours]


def _in_order(rows: Mapping[int, int]) -> list[tuple[int, int]]:
    """The most items whose rows ascend."""
    ends: list[int] = []
    last: list[int] = []
    before: dict[int, int | None] = {}
    for item in sorted(rows):
        length = bisect_left(ends, rows[item])
        ends[length : length + 1], last[length : length + 1] = [rows[item]], [item]
        before[item] = last[length - 1] if length else None
    chain, link = [], last[-1] if last else None
    while link is not None:
        chain.append((link, rows[link]))
        link = before[link]
    return chain[::-1]


def _best(scores: Scores) -> dict[int, int]:
    """Each item has a spare column of its own, which stands for having no row."""
    rows = sorted({row for own in scores for row in own})
    if not rows:
        return {}
    column = {row: number for number, row in enumerate(rows)}
    entries = [(item, column[row], 1 + own[row]) for item, own in enumerate(scores) for row in own]
    entries += [(item, len(rows) + item, 1.0) for item in range(len(scores))]
    items, columns, gains = (np.array(each) for each in zip(*entries, strict=True))
    # Whole numbers, since rounding errors can keep the solver from ending.
    matrix = csr_matrix((np.round(gains * 1000), (items, columns)))
    pairs = zip(*min_weight_full_bipartite_matching(matrix, maximize=True), strict=True)
    return {int(item): rows[number] for item, number in pairs if number < len(rows)}
