"""Asking a capable model for JSON, and reading what it gives."""

import json
from contextlib import suppress
from typing import Annotated, Any, TypeVar, get_args

from langchain_core.runnables import RunnableBinding, RunnableSequence, RunnableWithFallbacks
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel, BeforeValidator, ValidationError

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.models.loose_json import read_json
from langgraph_reflect.models.named import ChatModel
from langgraph_reflect.models.replies import Reply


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


def parse_reply(schema: type[Schema], reply: Reply) -> Schema:
    try:
        return schema.model_validate(read_json(reply.text))
    except ValidationError:
        raise UnreadableReply(f"not the JSON that was asked for: {reply.text[:80]!r}") from None


def parse_entries(schema: type[BaseModel], reply: Reply) -> list[Any]:
    """For a schema that is one list. An entry that is faulty or cut off costs only itself."""
    [(key, field)] = schema.model_fields.items()
    parsed = read_json(reply.text, cut_off=True)
    listed = parsed.get(key) if isinstance(parsed, dict) else parsed
    [entry], entries = get_args(field.annotation), []
    for each in listed if isinstance(listed, list) else []:
        with suppress(ValidationError):
            entries.append(entry.model_validate(each))
    if not entries and listed != []:
        raise UnreadableReply(f"not the JSON that was asked for: {reply.text[:80]!r}")
    return entries


def structured_options(model: ChatModel, base: Any, schema: type[BaseModel]) -> dict[str, Any]:
    """The arguments by which its provider holds a reply to `schema`, if its profile has that.

    They are taken from `with_structured_output`, whose parser would lose the reply's usage.
    """
    able = (getattr(base, "profile", None) or {}).get("structured_output")
    if not able or isinstance(model, RunnableWithFallbacks):  # another provider has other arguments
        return {}
    strict = convert_to_openai_function(schema, strict=True)
    try:
        chain = base.with_structured_output({"title": strict["name"], **strict["parameters"]})
    except NotImplementedError:
        return {}
    bound = chain.first if isinstance(chain, RunnableSequence) else None
    return dict(bound.kwargs) if isinstance(bound, RunnableBinding) else {}
