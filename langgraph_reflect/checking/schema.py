"""The user's schema for a record: a class, or a JSON Schema."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from langgraph_reflect.checking.grafting import as_input, grafted
from langgraph_reflect.checking.records import Record, leaves, plain, steps_of
from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.values.compare import kind_of, same


class Schema:
    def __init__(self, schema: Any, original: Any = None) -> None:
        """`original` is the draft as an instance of it, whose other fields are then left alone."""
        self._schema, self._original = schema, original

    def build(self, record: Any) -> Any:
        """The record as the user's own type. Raises whatever its validation does."""
        if isinstance(self._schema, Mapping):
            import jsonschema

            jsonschema.validate(record, self._schema)
            return record
        names: Any = {"by_alias": True, "by_name": True}
        if (old := self._original) is None:
            return self._adapter.validate_json(json.dumps(record), **names)
        built = self._adapter.validate_python(
            as_input(old, plain(old), record), strict=False, **names
        )
        return grafted(old, built, plain(old), record)

    def require(self, record: Any) -> None:
        """Against a draft that is invalid already, no correction could be judged."""
        try:
            self.build(record)
        except Exception as error:
            raise InputError(f"the draft does not meet its schema: {describe(error)}") from None

    def accepts(self, record: Any) -> bool:
        """A validator that would turn a value into another has not accepted it."""
        try:
            built = dict(leaves(plain(self.build(record))))
        except Exception:  # a user's validator may raise anything
            return False
        return all(
            pointer not in built or same(kind_of(leaf), leaf, built[pointer])
            for pointer, leaf in leaves(record)
        )

    def describe(self, pointer: str) -> str:
        """The field's description, if it has one."""
        nodes = [self._described]
        for step in steps_of(pointer):
            inner = (
                each.get("properties", {}).get(step) or each.get("items")
                for node in nodes
                for each in self._alternatives(node)
            )
            nodes = [node for node in inner if isinstance(node, Mapping)]
        return str(next((node["description"] for node in nodes if "description" in node), ""))

    def _alternatives(self, node: Any) -> list[Any]:
        options = [node, *(each for key in ("anyOf", "oneOf") for each in node.get(key, []))]
        named = self._described.get("$defs", {})
        return [
            named.get(each.get("$ref", "").rpartition("/")[2], each)
            for each in options
            if isinstance(each, Mapping)
        ]

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._schema)

    @cached_property
    def _described(self) -> Any:
        if isinstance(self._schema, Mapping):
            return self._schema
        with suppress(Exception):  # not every type that validates has a JSON Schema
            return self._adapter.json_schema()
        return {}


def patched(
    record: Record, values: Mapping[str, Any], schema: Schema | None
) -> tuple[Record, list[str]]:
    """With the values that the schema allows, and their pointers.

    They are tried together first, since a rule may tie two fields to each other.
    """
    whole = record.patched(values)
    if schema is None or schema.accepts(whole.value):
        return whole, list(values)
    taken = []
    for pointer, value in values.items():
        if schema.accepts((changed := record.patched({pointer: value})).value):
            record = changed
            taken.append(pointer)
    return record, taken
