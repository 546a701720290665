"""A record's lists as tables: items, and the values under each key."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, Literal

from langgraph_reflect.checking.forms import FieldForms
from langgraph_reflect.checking.records import pointer_to
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.documents.page import date_key, keys_of
from langgraph_reflect.documents.printed import amount_key
from langgraph_reflect.values.amounts import amounts, around, only_amount
from langgraph_reflect.values.dates import dates
from langgraph_reflect.values.forms import ANY_FIELD, FieldForm
from langgraph_reflect.values.spellings import stands_for_nothing

Kind = Literal["number", "date", "text", "blank"]

_IN_HUNDREDTHS = re.compile(r"(?i)cent|minor|pence|rate|%|pct|share|ratio|fraction")


@dataclass(frozen=True)
class Value:
    """A value as it can be looked for in print."""

    given: Any
    kind: Kind
    keys: tuple[str, ...] = ()
    """For the index. A text has all of them, and an amount or a date any one."""
    amounts: frozenset[Decimal] = frozenset()
    in_hundredths: bool = False
    """Whether its key is for cents or a share, so that its print may differ by a hundred."""
    form: FieldForm = field(default=ANY_FIELD, compare=False)
    """Its key's."""


@dataclass(frozen=True, eq=False)
class Leaf:
    pointer: str
    key: str
    """Its pointer within its item, such as `/pd/paid`. An index is `*`."""
    value: Value


@dataclass(eq=False)
class Item:
    pointer: str
    given: Any
    leaves: list[Leaf] = field(default_factory=list)
    """With those of its objects and of its lists of plain values. Booleans are left out."""
    parent: "Item | None" = None
    """The item that holds its list."""

    @property
    def list(self) -> str:
        return self.pointer.rpartition("/")[0]

    @property
    def filled(self) -> Sequence[Leaf]:
        return [leaf for leaf in self.leaves if leaf.value.kind != "blank"]


@dataclass(eq=False)
class Table:
    """The items of one list, or of the same list in each item of another."""

    pattern: str
    """Such as `/orders/*/lines`."""
    schema: Schema | None
    lists: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    keys: dict[str, list[Leaf]] = field(default_factory=lambda: defaultdict(list))
    """In the record's order. An empty list has those of its schema."""

    amounts_outside: set[Decimal] = field(default_factory=set)
    """The sizes of the record's amounts that are in no list."""

    def nodes_of(self, key: str) -> list[Mapping[str, Any]]:
        """What the schema says of a key."""
        pointer = f"{self.lists[0]}/0{key.replace('/*', '/0')}"
        return self.schema.nodes_at(pointer) if self.schema else []

    def form_of(self, key: str) -> FieldForm:
        forms = (leaf.value.form for leaf in self.keys[key] if leaf.value.form is not ANY_FIELD)
        return next(forms, ANY_FIELD)

    def description_of(self, key: str) -> str:
        return str(next(filter(None, (n.get("description") for n in self.nodes_of(key))), ""))

    def kind_of(self, key: str) -> Kind:
        """That of most of its values, or else the schema's. It is `blank` if neither tells."""
        kinds = Counter(leaf.value.kind for leaf in self.keys[key] if leaf.value.kind != "blank")
        if kinds:
            return kinds.most_common(1)[0][0]
        nodes = self.nodes_of(key)
        if any(node.get("format") in ("date", "date-time") for node in nodes):
            return "date"
        return (
            "number"
            if re.search("number|integer", str([n.get("type") for n in nodes]))
            else "blank"
        )


def tables_in(record: Any, schema: Schema | None, question: str = "") -> list[Table]:
    """Outer lists come before the lists within them."""
    tables: dict[str, Table] = {}
    outside: set[Decimal] = set()
    forms = FieldForms(record, schema, question)

    @cache
    def form_of(pattern: str) -> FieldForm:
        return forms.at(pattern.replace("/*", "/0"))

    def walk(value: Any, pointer: str, pattern: str, item: Item | None, key: str) -> None:
        if isinstance(value, dict):
            for name, inner in value.items():
                step = pointer_to(name)
                walk(inner, pointer + step, pattern + step, item, key + step)
        elif not isinstance(value, list):
            if item and not isinstance(value, bool):
                item.leaves.append(Leaf(pointer, key, value_of(value, form_of(pattern))))
            elif not isinstance(value, bool):
                outside.update(map(abs, value_of(value).amounts))
        elif item and not any(isinstance(inner, dict) for inner in value):
            is_a_row = not key  # of a list of lists, whose keys are its positions
            for index, inner in enumerate(value):
                step = f"/{index}" if is_a_row else "/*"
                walk(inner, f"{pointer}/{index}", pattern + step, item, key + step)
            if not value:
                item.leaves.append(Leaf(pointer, f"{key}/*", value_of(None)))
        else:
            table = tables.setdefault(pattern, Table(pattern, schema, amounts_outside=outside))
            table.lists.append(pointer)
            for index, inner in enumerate(value):
                table.items.append(child := Item(f"{pointer}/{index}", inner, parent=item))
                walk(inner, child.pointer, f"{pattern}/*", child, "")

    walk(record, "", "", None, "")
    for table in tables.values():
        for leaf in (leaf for item in table.items for leaf in item.leaves):
            table.keys[leaf.key].append(leaf)
        if not table.items:
            table.keys.update({key: [] for key in _keys_in_schema(table, "", 0)})
    return list(tables.values())


@lru_cache(2**16, typed=True)
def value_of(given: Any, form: FieldForm = ANY_FIELD) -> Value:
    """An amount that is kept as text, such as "Rp 138.000" or "2x", is an amount too."""
    in_hundredths = bool(_IN_HUNDREDTHS.search(f"{form.name} {form.description}"))
    if given is None or (
        isinstance(given, str) and (not given.strip() or stands_for_nothing(given))
    ):
        return Value(given, "blank")
    if not isinstance(given, str):
        key = amount_key(f"{Decimal(str(given)):f}")
        return Value(given, "number", (key,), frozenset(amounts(given)), in_hundredths, form)
    token = only_amount(given)
    rest = around(token, given).strip() if token else given
    if (
        token
        and token.readings()
        and re.fullmatch(r"\W?[xX]?\W?", rest)
        and not re.match(r"0\d", token.figure)
    ):
        key = amount_key(token.figure)
        return Value(given, "number", (key,), frozenset(token.readings()), in_hundredths, form)
    if days := dates(given):
        return Value(given, "date", tuple(map(date_key, days)))
    keys = tuple(keys_of(given))
    return Value(given, "text", keys, form=form) if keys else Value(given, "blank")


def letters_of(value: Value) -> str:
    return "".join(value.keys if value.kind == "text" else keys_of(str(value.given)))


def is_zero(value: Value) -> bool:
    return value.kind == "number" and not any(value.amounts)


def _keys_in_schema(table: Table, key: str, depth: int) -> Iterator[str]:
    names = {name: None for node in table.nodes_of(key) for name in node.get("properties", ())}
    for name in names if depth < 2 else ():
        yield from _keys_in_schema(table, key + pointer_to(name), depth + 1)
    if key and not names:
        yield f"{key}/*" if any("items" in node for node in table.nodes_of(key)) else key
