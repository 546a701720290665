"""The `FieldForm` of each field, from its record, its schema and the question."""

import re
from typing import Any

from langgraph_reflect.cache import cached_property
from langgraph_reflect.checking.records import leaves, steps_of
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.values.captions import scale_named_in
from langgraph_reflect.values.forms import FieldForm

_FOR_A_SCALE = re.compile(
    r"(?i)unit|scale|multipl|denomin|magnitude|currency|amounts|figures|basis"
)
_MULTIPLIERS = {1000: "in thousands", 10**6: "in millions", 10**9: "in billions"}


class FieldForms:
    def __init__(self, record: Any, schema: Schema | None, question: str) -> None:
        self._record, self._schema, self._question = record, schema, question

    def at(self, pointer: str) -> FieldForm:
        """For the field at a pointer. An item of a plain list has its list's name."""
        names = [step for step in steps_of(pointer) if not step.isdecimal()]
        said = [self._question, self._units]
        if not self._schema:
            return FieldForm("".join(names[-1:]), context=". ".join(said))
        parents = (pointer[:at] for at, character in enumerate(pointer) if character == "/")
        said += map(self._schema.describe, parents)
        members = (
            member
            for node in self._schema.nodes_at(pointer)
            for member in node.get("enum", [node.get("const")])
        )
        options = tuple(dict.fromkeys(member for member in members if isinstance(member, str)))
        description = self._schema.describe(pointer)
        return FieldForm("".join(names[-1:]), description, options, ". ".join(said))

    @cached_property
    def _units(self) -> str:
        """What a field such as `"unit": "thousands"` says of the others."""
        for pointer, value in leaves(self._record):
            if _FOR_A_SCALE.search(pointer.rpartition("/")[2]) and "price" not in pointer.lower():
                is_a_factor = re.search("(?i)scale|multipl", pointer) and value in [*_MULTIPLIERS]
                said = _MULTIPLIERS[value] if is_a_factor else f"({value})".replace("_", " ")
                if not isinstance(value, float) and scale_named_in(said, loosely=True):
                    return said
        return ""
