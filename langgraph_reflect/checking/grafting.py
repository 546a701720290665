"""Changing leaves of a user's object without rebuilding the rest of it from JSON.

That would lose the fields that are excluded or secret, and run the others' validators twice.
In both functions `was` and `now` are the object's JSON, before and after the change.
"""

import copy
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel, RootModel


def as_input(old: Any, was: Any, now: Any) -> Any:
    """What to validate: the object's own values by their names, and the new ones in JSON."""
    if isinstance(old, RootModel):
        return as_input(old.root, was, now)
    if was == now or not _is_alike(old, was, now):
        return old if was == now else now
    values = {
        name: as_input(value, was[key], now[key]) if _has(was, key) else value
        for name, key, value in _parts(old)
    }
    return list(values.values()) if isinstance(was, list) else values


def grafted(old: Any, built: Any, was: Any, now: Any) -> Any:
    """A copy of `old`, with only the changed leaves taken from `built`."""
    if isinstance(old, RootModel) and isinstance(built, RootModel):
        return old.model_copy(update={"root": grafted(old.root, built.root, was, now)})
    if was == now or type(old) is not type(built) or not _is_alike(old, was, now):
        return old if was == now else built
    new = {name: value for name, _, value in _parts(built)}
    changed = {
        name: grafted(value, new[name], was[key], now[key])
        for name, key, value in _parts(old)
        if _has(was, key) and was[key] != now[key]
    }
    if isinstance(old, BaseModel):
        return old.model_copy(update=changed)
    if isinstance(old, dict):
        return {**old, **changed}
    if isinstance(old, list | tuple):
        return type(old)(changed.get(index, value) for index, value in enumerate(old))
    result = copy.copy(old)
    for name, value in changed.items():
        object.__setattr__(result, name, value)  # it may be frozen
    return result


def _parts(value: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each part's name in Python, its key in JSON, and its value."""
    if isinstance(value, BaseModel):
        declared = type(value).model_fields
        for name, part in value:
            yield name, (name in declared and declared[name].serialization_alias) or name, part
    elif is_dataclass(value):
        yield from ((field.name, field.name, getattr(value, field.name)) for field in fields(value))
    else:
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        yield from ((name, name, part) for name, part in pairs)


def _has(json: Any, key: Any) -> bool:
    return isinstance(json, list) or key in json


def _is_alike(old: Any, was: Any, now: Any) -> bool:
    """Whether its parts can be paired with those of its JSON, which a serialiser may prevent."""
    if isinstance(was, list) and isinstance(now, list):
        return type(old) in (list, tuple) and len(old) == len(was) == len(now)
    if not (isinstance(was, dict) and isinstance(now, dict) and was.keys() == now.keys()):
        return False
    has_fields = isinstance(old, BaseModel | dict) or is_dataclass(old)
    return has_fields and was.keys() <= {key for _, key, _ in _parts(old)}
