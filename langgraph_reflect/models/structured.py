"""Asking a capable model for JSON, and reading what it gives."""

import json
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ValidationError

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.models.loose_json import read_json, whole_objects
from langgraph_reflect.models.replies import Reply

CUT_OFF = "it was cut off: raise the model's cap on output tokens"


def _as_text(value: Any) -> Any:
    """Models write a short answer as JSON's own 3 or true as often as "3" or "yes".

    One that was asked for a record writes that as an object.
    """
    if isinstance(value, bool):
        return "yes" if value else "no"
    is_json = isinstance(value, int | float | dict | list)
    return json.dumps(value, ensure_ascii=False, default=str) if is_json else value


Text = Annotated[str | None, BeforeValidator(_as_text)]
Schema = TypeVar("Schema", bound=BaseModel)


class Entries(NamedTuple):
    """What could be read of a reply that is one list."""

    entries: list[Any]
    is_cut: bool
    faulty: int
    """How many entries do not fit the schema."""


def parse_reply(schema: type[Schema], reply: Reply) -> Schema:
    try:
        return schema.model_validate(read_json(reply.text))
    except (ValidationError, UnreadableReply):
        raise _unreadable(reply) from None


def parse_entries(schema: type[BaseModel], reply: Reply) -> list[Any]:
    """For a caller that cannot ask again, and so must not take a cut list for the whole."""
    read = read_entries(schema, reply)
    if read.is_cut:
        raise UnreadableReply(CUT_OFF)
    return read.entries


def read_entries(schema: type[BaseModel], reply: Reply) -> Entries:
    """For a schema that is one list. An entry that is faulty or cut off costs only itself."""
    [(key, field)] = schema.model_fields.items()
    try:
        parsed, is_cut = read_json(reply.text), reply.truncated
    except UnreadableReply:
        parsed, is_cut = list(whole_objects(reply.text)), True
    listed = parsed.get(key) if isinstance(parsed, dict) else parsed
    [entry], entries = get_args(field.annotation), []
    for each in listed if isinstance(listed, list) else []:
        with suppress(ValidationError):
            entries.append(entry.model_validate(each))
    if not entries and (is_cut or listed != []):
        raise _unreadable(reply)
    return Entries(entries, is_cut, len(listed or []) - len(entries))


def _unreadable(reply: Reply) -> UnreadableReply:
    if not reply.text:
        return UnreadableReply("it was empty, or a refusal")
    what = "it was cut off or refused" if reply.truncated else "not the JSON that was asked for"
    return UnreadableReply(f"{what}: {reply.text[:80]!r}")
