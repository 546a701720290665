"""The type of a record's field or item, and a model's reply brought into that type."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langgraph_reflect.cache import cached_property
from langgraph_reflect.checking.forms import FieldForms
from langgraph_reflect.checking.records import pointer_to
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.values.amounts import amounts, token_of
from langgraph_reflect.values.compare import kind_of, like, truth
from langgraph_reflect.values.forms import FieldForm

_TYPES = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_DEEPEST = 4  # a schema may refer to itself


@dataclass(frozen=True)
class Shape:
    """What belongs at a pointer, by the schema and by `examples` of it from the draft."""

    pointer: str
    schema: Schema | None
    examples: Sequence[Any]

    @cached_property
    def type(self) -> str | None:
        """Its name in JSON Schema. None if nothing tells."""
        if self._example is not None:
            return _TYPES.get(type(self._example), "string")
        given = (node.get("type") for node in self._nodes)
        names = (name for own in given for name in (own if isinstance(own, list) else [own]))
        name = next((name for name in names if name not in (None, "null")), None)
        return "number" if name == "integer" else name

    @cached_property
    def parts(self) -> dict[str, "Shape"]:
        """Of an object, by key."""
        objects = [example for example in self.examples if isinstance(example, dict)]
        keyed = objects or [node.get("properties") or {} for node in self._nodes]
        return {
            key: Shape(pointer_to(key, self.pointer), self.schema, [o.get(key) for o in objects])
            for key in dict.fromkeys(key for keys in keyed for key in keys)
        }

    @cached_property
    def item(self) -> "Shape":
        """Of a list."""
        lists = (example for example in self.examples if isinstance(example, list))
        return Shape(f"{self.pointer}/0", self.schema, [item for items in lists for item in items])

    def told(self, depth: int = 0) -> dict[str, Any]:
        """What a prompt says of it, which is never an example."""
        description = self.schema and self.schema.describe(self.pointer)
        told: dict[str, Any] = {
            "type": self.type,
            "description": description,
            "one_of": self._members,
        }
        if depth < _DEEPEST and self.parts:
            told["keys"] = {key: part.told(depth + 1) for key, part in self.parts.items()}
        elif depth < _DEEPEST and self.type == "array":
            told["items"] = self.item.told(depth + 1)
        return {key: value for key, value in told.items() if value}

    def columns(self, depth: int = 0) -> Iterator["Shape"]:
        """Its values side by side, with those of inner objects. A list is one column."""
        if depth >= _DEEPEST or not self.parts:
            yield self
            return
        for part in self.parts.values():
            yield from part.columns(depth + 1)

    def from_row(self, row: Any) -> Any:
        """The item for a reply that has a value for each column, or else is the item itself."""
        if not (self.parts and isinstance(row, list)):
            return self.of(row[0] if isinstance(row, list) and len(row) == 1 else row)
        pointers = [column.pointer for column in self.columns()]
        if len(row) != len(pointers):
            return None
        return self.of(self._nested(dict(zip(pointers, row, strict=True))))

    def of(self, value: Any) -> Any:
        """The value in this type, as far as it can be. Keys that it has no use for are dropped."""
        if isinstance(value, str) and value.strip().lower() in ("", "null"):
            value = None
        if self.type == "array" and not isinstance(value, list):
            if value is None and None in self.examples:
                return None
            value = [] if value is None else [value]
        if isinstance(value, list):
            return [*map(self.item.of, value)]
        if isinstance(value, dict) and self.parts:
            item = {key: part.of(value.get(key)) for key, part in self.parts.items()}
            is_empty = all(inner is None for inner in item.values())
            return None if is_empty and None in self.examples else item
        if value is None or isinstance(value, dict):
            return value
        spelt = str(value).strip().casefold()
        members = (member for member in self._members if str(member).casefold() == spelt)
        typed = next(members, self._typed(value))
        return value if typed is None else typed

    def _typed(self, value: str | float) -> Any:
        if self.type == "boolean":
            return truth(value)
        if self.type == "number" and isinstance(value, str):
            with suppress(ValueError):
                if isinstance(number := json.loads(value, parse_constant=str), int | float):
                    return number
            if self._form.unit and (token := token_of(value)) and token.unit:
                return like("number", self._example or 0, value, form=self._form)
            return (
                like("number", self._example or 0, value, [max(amounts(value), key=abs)])
                if amounts(value)
                else None
            )
        if self.type == "string" and not isinstance(value, str):
            return json.dumps(value)
        is_a_date = kind_of(self._example) == "date" == kind_of(value)
        if isinstance(value, str) and not is_a_date and (self._form.options or self._form.code):
            return like("text", str(self._example or ""), value, form=self._form)
        return like("date", self._example, value) if is_a_date else None

    def _nested(self, cells: Mapping[str, Any]) -> Any:
        if self.pointer in cells:
            return cells[self.pointer]
        return {key: part._nested(cells) for key, part in self.parts.items()}

    @cached_property
    def _form(self) -> FieldForm:
        return FieldForms(None, self.schema, "").at(self.pointer)

    @cached_property
    def _example(self) -> Any:
        return next((example for example in self.examples if example is not None), None)

    @cached_property
    def _nodes(self) -> list[Mapping[str, Any]]:
        return self.schema.nodes_at(self.pointer) if self.schema else []

    @cached_property
    def _members(self) -> list[Any]:
        """Of an enum."""
        listed = (node.get("enum", [node.get("const")]) for node in self._nodes)
        return [member for members in listed for member in members if member is not None]
