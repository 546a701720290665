"""Drafts that are records: reading them, finding their leaves, and patching them."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from langgraph_reflect.errors import InputError
from langgraph_reflect.limits import MAX_LEAVES, MAX_LEVELS

_FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n?(.*?)```", re.DOTALL | re.IGNORECASE)
_SCALAR = re.compile(r'"(?:[^"\\]|\\.)*"(?P<key>\s*:)?|[^\s"\[\]{},:]+')
_POINTER = re.compile(r"(?:/(?:[^~/]|~[01])*)+")


def draft_text(draft: Any) -> str:
    """A draft of any kind as text, which for a record is its JSON."""
    if isinstance(draft, str):
        return draft
    if is_object(draft):
        draft = plain(draft)
    for pointer, leaf in leaves(draft):
        is_finite = not isinstance(leaf, float) or math.isfinite(leaf)
        if not is_finite or not isinstance(leaf, str | int | float | None):
            what = type(leaf).__name__ if is_finite else leaf
            raise InputError(
                f"the draft{pointer and f' at {pointer}'} is no JSON value but {what}: "
                "give text, or a dict, list or Pydantic object"
            )
    return json.dumps(draft, ensure_ascii=False, default=dict)


def is_object(draft: Any) -> bool:
    return isinstance(draft, BaseModel) or (is_dataclass(draft) and not isinstance(draft, type))


def plain(value: Any) -> Any:
    """As JSON, without the fields that are computed from others."""
    try:
        return to_jsonable_python(value, round_trip=True, serialize_unknown=True)
    except ValueError as error:
        raise InputError(f"the draft is no JSON value: {error}") from None


def leaves(record: Any) -> Iterator[tuple[str, Any]]:
    """Each with its JSON Pointer, in the order in which they are written."""
    for count, leaf in enumerate(_leaves(record, "", 0), 1):
        if count > MAX_LEAVES:
            raise InputError(f"the record is over the limit of {MAX_LEAVES:,} values")
        yield leaf


def _leaves(value: Any, pointer: str, level: int) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, Mapping | list | tuple):
        yield pointer, value
        return
    if level >= MAX_LEVELS:
        raise InputError(f"the record is over the limit of {MAX_LEVELS} levels")
    if isinstance(value, Mapping) and (odd := [key for key in value if not isinstance(key, str)]):
        raise InputError(f"the draft is no JSON value: the key {odd[0]!r} is not text")
    for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
        yield from _leaves(inner, pointer_to(key, pointer), level + 1)


def pointer_to(key: str | int, within: str = "") -> str:
    return f"{within}/{str(key).replace('~', '~0').replace('/', '~1')}"


def steps_of(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def path_in(record: Any, pointer: str) -> list[str | int]:
    """The steps to one of a record's values: an index in a list, and a key anywhere else."""
    path: list[str | int] = []
    for step in steps_of(pointer):
        path.append(int(step) if isinstance(record, list | tuple) else step)
        record = record[path[-1]]
    return path


@dataclass(frozen=True)
class Record:
    """A JSON object or list, where it stands in a text."""

    text: str
    start: int
    end: int
    value: Any

    @classmethod
    def within(cls, text: str) -> "Record | None":
        """If it is all of the text, or the text's one code block."""
        blocks = [each.span(1) for each in _FENCED.finditer(text)]
        for start, end in [(0, len(text)), *(blocks if len(blocks) == 1 else [])]:
            if text[start:end].lstrip().startswith(("{", "[")):
                try:
                    value = json.loads(text[start:end], parse_float=_finite, parse_constant=_finite)
                except ValueError:
                    continue
                except RecursionError:
                    raise InputError(
                        f"the record is over the limit of {MAX_LEVELS} levels"
                    ) from None
                return cls(text, start, end, value)
        return None

    def patched(self, values: Mapping[str, Any]) -> "Record":
        """With these leaves replaced, and every other character as it was."""
        pointers = [pointer for pointer, _ in leaves(self.value)]
        body = self.text[self.start : self.end]
        if sum(not each["key"] for each in _SCALAR.finditer(body)) != len(pointers):
            body = json.dumps(self.value, ensure_ascii=False)  # a key was there twice
        ahead = iter(pointers)

        def written(token: re.Match[str]) -> str:
            if token["key"] or (pointer := next(ahead)) not in values:
                return token[0]
            return json.dumps(values[pointer], ensure_ascii=False)

        body = _SCALAR.sub(written, body)
        text = self.text[: self.start] + body + self.text[self.end :]
        return Record(text, self.start, self.start + len(body), json.loads(body))


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise InputError(f"{number} is no JSON value")
    return value


class IfThere(str):
    """A pointer that need not name anything, since it is given for several tools at once."""


def checked_pointers(
    pointers: Sequence[str] | str | None, option: str = "skip_fields"
) -> list[str]:
    given = [pointers] if isinstance(pointers, str) else list(pointers or [])
    for pointer in given:
        if not isinstance(pointer, str) or not _POINTER.fullmatch(pointer):
            raise InputError(f'{option} takes JSON Pointers, such as "/total", not {pointer!r}')
    return given


def fields_of(record: Any, skipped: Sequence[str]) -> list[tuple[str, Any]]:
    """The leaves that are not at or under one of `skipped`."""
    gone = {
        each for pattern in skipped for each in pointers_matching(record, pattern, "skip_fields")
    }
    return [(pointer, leaf) for pointer, leaf in leaves(record) if pointer not in gone]


def is_under(pointer: str, pattern: str) -> bool:
    """Or at it. In `pattern`, `*` is any key or item."""
    wanted, steps = steps_of(pattern), steps_of(pointer)
    pairs = zip(wanted, steps, strict=False)
    return len(wanted) <= len(steps) and all(name in ("*", step) for name, step in pairs)


def pointers_matching(record: Any, pattern: str, option: str) -> list[str]:
    """Of the leaves at or under `pattern`."""
    every = [pointer for pointer, _ in leaves(record)]
    if not (isinstance(pattern, IfThere) or _names(record, steps_of(pattern))):
        some = ", ".join(every[:8]) + (", …" if every[8:] else "")
        raise InputError(f"{option}: {pattern} names nothing in the draft, which has {some}")
    # A null object stands for the fields that it would have had, if the pattern names it.
    steps = pattern.split("/")
    holders = ["/".join(steps[:end]) for end in range(2, len(steps)) if steps[end - 1] != "*"]

    def is_a_holder(pointer: str) -> bool:
        return any(is_under(pointer, h) and pointer.count("/") == h.count("/") for h in holders)

    found = leaves(record)
    return [at for at, leaf in found if is_under(at, pattern) or (leaf is None and is_a_holder(at))]


def _names(value: Any, pattern: Sequence[str]) -> bool:
    """A part that is null or an empty list this time could have held it."""
    if not pattern or value is None or value == []:
        return True
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    return any(pattern[0] in ("*", str(key)) and _names(inner, pattern[1:]) for key, inner in items)
