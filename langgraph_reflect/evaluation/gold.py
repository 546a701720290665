"""Comparing a record with its `gold`, the whole right one: value by value, and list by list."""

import unicodedata
from collections.abc import Collection, Hashable, Iterator, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from langgraph_reflect.checking.pairing import paired_items
from langgraph_reflect.checking.records import leaves, pointer_to
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import kind_of, same

Outcome = Literal["right", "right_blank", "wrong", "wrong_blank", "convention", "unprinted"]
"""The last two are neither right nor wrong."""

RIGHT: tuple[Outcome, ...] = ("right", "right_blank")
WRONG: tuple[Outcome, ...] = ("wrong", "wrong_blank")

_HALF_A_CENT = Decimal("0.005")


class ComparedValue(NamedTuple):
    at: str
    """In the record. For a part of an object that is null, it is the pointer of that null."""
    gold_at: str
    outcome: Outcome


class ComparedList(NamedTuple):
    at: str
    items: Sequence[Any]
    missing: Sequence[Any]
    """Gold's items that it lacks: as many as it is shorter."""
    surplus: Sequence[int]
    """The indexes of the items that gold lacks: as many as it is longer."""


class Comparison(NamedTuple):
    values: list[ComparedValue]
    """Those of missing and surplus items are not among them."""
    lists: list[ComparedList]

    @property
    def is_right(self) -> bool:
        has_wrong_rows = any(each.missing or each.surplus for each in self.lists)
        return not has_wrong_rows and all(value.outcome not in WRONG for value in self.values)

    def count(self, *outcomes: Outcome) -> int:
        return sum(value.outcome in outcomes for value in self.values)

    def count_wrong(self) -> int:
        """The wrong values and blanks, and the values of missing and surplus items."""
        rows = [[*each.missing, *(each.items[n] for n in each.surplus)] for each in self.lists]
        return self.count(*WRONG) + sum(leaf is not None for r in rows for _, leaf in leaves(r))


def compare(record: Any, gold: Any, unprinted: Collection[str] = ()) -> Comparison:
    """Items are paired by likeness, and a key that is left out counts as null.

    `unprinted` points at values of `gold` that the document does not show.
    """
    comparison, apart = Comparison([], []), set(unprinted)
    for part in _parts(record, gold, "", ""):
        if isinstance(part, ComparedList):
            comparison.lists.append(part)
        else:
            comparison.values.append(
                part._replace(outcome="unprinted") if part.gold_at in apart else part
            )
    return comparison


def outcome_of(value: Any, right: Any) -> Outcome:
    """Text is compared by its letters and digits, numbers to the cent, and dates as dates.

    It is a convention to write null for "", "None", 0 or false, or one text that holds the other.
    """
    if value is None and right is None:
        return "right_blank"
    if value is None or right is None or not (_letters(value) and _letters(right)):
        if is_blank(value) and is_blank(right):
            return "convention" if None in (value, right) else "right"
        return "wrong_blank" if value is None or value == "" else "wrong"
    kinds = {kind_of(value), kind_of(right)}
    if "yes_no" in kinds or kinds == {"date"}:
        return "right" if same(kind_of(right), value, right) else "wrong"
    if kinds == {"number"} or not (isinstance(value, str) and isinstance(right, str)):
        gaps = (abs(ours - theirs) for ours in amounts(value) for theirs in amounts(right))
        return "right" if any(gap < _HALF_A_CENT for gap in gaps) else "wrong"
    shorter, longer = sorted((_letters(value), _letters(right)), key=len)
    return "right" if shorter == longer else "convention" if shorter in longer else "wrong"


def is_blank(value: Any) -> bool:
    """Whether it is null, or one of the ways to write that."""
    return not value or (isinstance(value, str) and _letters(value) in ("", "none"))


def paired(items: Sequence[Any], gold: Sequence[Any]) -> dict[int, int]:
    """By index, as many as the shorter list has. Those that are like none are paired in order."""
    pairs = paired_items(items, gold, _likeness)
    left = sorted(set(range(len(items))) - pairs.keys())
    free = sorted(set(range(len(gold))) - set(pairs.values()))
    return dict(sorted([*pairs.items(), *zip(left, free, strict=False)]))


def _parts(
    ours: Any, gold: Any, at: str, gold_at: str, *, is_written: bool = True
) -> Iterator[ComparedValue | ComparedList]:
    if _are(dict, ours, gold):
        own, right = ours or {}, gold or {}
        for key in {**own, **right}:
            inner_at = at if ours is None else pointer_to(key, at)
            places = inner_at, pointer_to(key, gold_at)
            yield from _parts(own.get(key), right.get(key), *places, is_written=key in own)
    elif _are(list, ours, gold):
        items, rows = ours or [], gold or []
        pairs = paired(items, rows)
        taken = set(pairs.values())
        missing = [row for index, row in enumerate(rows) if index not in taken]
        if ours is not None or missing:
            yield ComparedList(at, items, missing, [n for n in range(len(items)) if n not in pairs])
        for index, other in pairs.items():
            places = pointer_to(index, at), pointer_to(other, gold_at)
            yield from _parts(items[index], rows[other], *places)
    elif isinstance(ours, dict | list) or isinstance(gold, dict | list):
        yield ComparedValue(at, gold_at, "wrong")
    elif is_written or gold is not None:
        yield ComparedValue(at, gold_at, outcome_of(ours, gold))


def _are(container: type, *parts: Any) -> bool:
    """Whether one part is of that type, and the other is too or is null."""
    given = [part for part in parts if part is not None]
    return bool(given) and all(isinstance(part, container) for part in given)


def _likeness(value: Any) -> Hashable:
    if is_blank(value):
        return None
    return _letters(value) if isinstance(value, str) else round(value, 2)


def _letters(value: Any) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(value)).casefold()))
