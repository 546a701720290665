"""Which part of one record is which part of another, when rows were added, removed or moved."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from langgraph_reflect.checking.records import leaves, pointer_to

Key = Callable[[Any], Hashable]
"""What two values must have in common to count as alike."""

_MOST_SHARING = 50  # items. A value that more of them have tells none from the others.


def paired_parts(old: Any, new: Any) -> dict[str, str]:
    """For each value, object and list of `old` that has a counterpart in `new`, its pointer."""
    return dict(_pairs(old, new, "", ""))


def paired_items(old: Sequence[Any], new: Sequence[Any], key: Key = repr) -> dict[int, int]:
    """Pair two lists' indexes, one to one. Items that share the most values go first.

    What is left is paired by position, where both lists have as many between the same neighbours.
    """
    ours, theirs = ([_values(item, key) for item in items] for items in (old, new))
    holders = defaultdict(list)
    for index, values in enumerate(theirs):
        for value in (*values, values):
            holders[value].append(index)
    ranked = []
    for index, values in enumerate(ours):
        telling = (holders[value] for value in values if len(holders[value]) <= _MOST_SHARING)
        for other in {*holders[values], *(other for sharing in telling for other in sharing)}:
            if 2 * (shared := len(values & theirs[other])) >= min(len(values), len(theirs[other])):
                ranked.append((-shared, abs(other - index), index, other))
    pairs: dict[int, int] = {}
    taken = set()
    for _, _, index, other in sorted(ranked):
        if index not in pairs and other not in taken:
            pairs[index] = other
            taken.add(other)
    old_gaps = _gaps(len(old), pairs)
    new_gaps = _gaps(len(new), {other: other for other in taken})
    for neighbour, indexes in old_gaps.items():
        if len(indexes) == len(new_gaps[neighbour]):
            pairs |= zip(indexes, new_gaps[neighbour], strict=True)
    return pairs


def _pairs(old: Any, new: Any, old_at: str, new_at: str) -> Iterator[tuple[str, str]]:
    steps: dict[Any, Any] = {}
    if isinstance(old, dict) and isinstance(new, dict):
        steps = {name: name for name in old if name in new}
    elif isinstance(old, list) and isinstance(new, list):
        steps = paired_items(old, new)
    elif isinstance(old, dict | list) or isinstance(new, dict | list):
        return
    yield old_at, new_at
    for ours, theirs in steps.items():
        inner_at = pointer_to(ours, old_at), pointer_to(theirs, new_at)
        yield from _pairs(old[ours], new[theirs], *inner_at)


def _values(item: Any, key: Key) -> frozenset[Hashable]:
    counted = Counter((at.rpartition("/")[2], key(leaf)) for at, leaf in leaves(item))
    return frozenset(counted.items())


def _gaps(length: int, partners: dict[int, int]) -> dict[int, list[int]]:
    """The runs of unpaired indexes, by the partner of the paired item before each."""
    gaps, before = defaultdict(list), -1
    for index in range(length):
        if index in partners:
            before = partners[index]
        else:
            gaps[before].append(index)
    return gaps
