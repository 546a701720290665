"""A record's fields by the list items that hold them, with their amounts read in one way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from langgraph_reflect.checking.records import pointer_to
from langgraph_reflect.checking.sums.outcomes import Term
from langgraph_reflect.checking.sums.roles import account_role, head_role, line_role
from langgraph_reflect.values.amounts import amounts, decimal_mark_among

_SIDE = re.compile(r"(?<=[\d ])([CD])R\.?$", re.IGNORECASE)
_LARGEST = Decimal("1e15")
_NO_MONEY = (None, "count", "quantity", "tax rate", "discount rate")


class Field(NamedTuple):
    pointer: str
    names: tuple[str, ...]
    """The keys that lead to it from its item."""
    given: Any


@dataclass(eq=False)
class Item:
    """An item of a list, or the record itself."""

    pointer: str
    parent: "Item | None" = None
    list_names: tuple[str, ...] = ()
    """The keys that lead from the parent to its list."""
    fields: list[Field] = field(default_factory=list)
    lists: dict[str, list["Item"]] = field(default_factory=dict)
    """By their pointers."""


def items_in(record: Any) -> list[Item]:
    """The record itself, then the items of all its lists, each before those inside it."""
    items = [Item("")]

    def walk(part: Any, pointer: str, item: Item, names: tuple[str, ...]) -> None:
        if isinstance(part, dict):
            for key, inner in part.items():
                walk(inner, pointer_to(key, pointer), item, (*names, key))
        elif isinstance(part, list):
            listed = item.lists[pointer] = [
                Item(f"{pointer}/{n}", item, names) for n in range(len(part))
            ]
            for child, inner in zip(listed, part, strict=True):
                items.append(child)
                walk(inner, child.pointer, child, ())
        else:
            item.fields.append(Field(pointer, names, part))

    walk(record, "", items[0], ())
    return items


class Amounts:
    """Reads fields as amounts, with the decimal mark that the record's money shows."""

    def __init__(self, items: Iterable[Item], told: Mapping[str, str]) -> None:
        texts = (each for item in items for each in item.fields if isinstance(each.given, str))
        self._mark = decimal_mark_among(each.given for each in texts if _is_money(each, told))

    def term(self, field: Field) -> Term | None:
        """None if it holds no single amount. Without cents in the record, "9.500" is thousands."""
        given, sign, ungrouped = field.given, 1, None
        if not isinstance(given, str):
            usable = (each for each in amounts(given) if abs(each) < _LARGEST)
            return next((Term(field.pointer, amount) for amount in usable), None)
        given = given.replace("%", "")
        if side := _SIDE.search(given):
            given, sign = given[: side.start()], -1 if side[1] in "Dd" else 1
        read = amounts(given, self._mark) or amounts(given)
        if not read or abs(amount := max(read, key=lambda each: (abs(each), -each))) >= _LARGEST:
            return None
        if amount / 1000 in amounts(given, ".") | amounts(given, ","):
            ungrouped = amount / 1000
        return Term(field.pointer, sign * amount, ungrouped)


def is_blank(field: Field) -> bool:
    return field.given is None or field.given == ""


def _is_money(field: Field, told: Mapping[str, str]) -> bool:
    """A count or a rate, as "2.00" is beside "60.000", does not show how money is written."""
    names = field.names
    role = told.get(field.pointer) or line_role(None, names) or head_role(names)
    return "%" not in field.given and (role or account_role(names)) not in _NO_MONEY
