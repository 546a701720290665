"""Reading the JSON that a capable model was asked for."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.models.loose_json import read_json
from langgraph_reflect.models.replies import Reply


def _as_text(value: Any) -> Any:
    """Models write a short answer as JSON's own 3 or true as often as "3" or "yes"."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, int | float) else value


Text = Annotated[str | None, BeforeValidator(_as_text)]
Schema = TypeVar("Schema", bound=BaseModel)


def parse_reply(schema: type[Schema], reply: Reply) -> Schema:
    try:
        return schema.model_validate(read_json(reply.text))
    except ValidationError:
        raise UnreadableReply(f"not the JSON that was asked for: {reply.text[:80]!r}") from None
