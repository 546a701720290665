"""A capable model reads a record's open fields from their pages, without the draft's values."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from langgraph_reflect.checking.shapes import Shape
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.graphs.claims.state import ClaimState, Gap
from langgraph_reflect.graphs.looks.capable.gaps import answers_in
from langgraph_reflect.graphs.looks.capable.labels import remember_label
from langgraph_reflect.graphs.looks.capable.pages import Outline, PageQuestion, ask_with_pages
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import Entries, Text
from langgraph_reflect.prompts import Prompts, numbered_lines, quoted
from langgraph_reflect.report.claims import MODEL, Checked, StoredFinding, found, is_disputed
from langgraph_reflect.values.compare import like, same
from langgraph_reflect.values.spellings import stands_for_nothing

_LONGEST_TASK = 2000


def _as_a_leaf(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str) if value else None
    return value if isinstance(value, str | int | float | None) else str(value)


class _Value(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    number: int
    label: Text = None
    value: Annotated[bool | int | float | str | None, BeforeValidator(_as_a_leaf)] = None
    unsure: bool | None = None


class Values(BaseModel):
    values: list[_Value]


def read_fields(
    chat: Chat,
    prompts: Prompts,
    state: ClaimState,
    meter: Meter,
    fields: Sequence[Checked],
    take: Callable[[Checked, StoredFinding], None],
) -> Iterator[Gap]:
    """`take` gets each field with its reading."""
    outline, questions = Outline(state), []
    shapes = {field["id"]: outline.shape_of(field) for field in fields}
    for field in fields:
        place = None if field["regions"] else state["places"].get(field["id"])
        question = outline.about({**field, "regions": [place["region"]]} if place else field)
        question.told.update(shapes[field["id"]].told())
        if place and outline.is_lost(field):
            question.told["question"] = place["question"]
        questions.append(question)

    def ask(shown: list[str | Picture], batch: Sequence[PageQuestion]) -> Entries:
        listed = numbered_lines(question.told for question in batch)
        prompt = prompts.read_fields.format(fields=listed, **quoted(task=task_of(state)))
        room = 2 * sum(question.tokens for question in batch)
        reply = chat.converse(
            "read_fields", [Turn("user", [*shown, prompt])], schema=Values, room=room
        )
        return answers_in(Values, reply)

    def read(question: PageQuestion, entry: _Value | None) -> None:
        field, supports, value, said = question.claim, None, None, None
        if entry and not entry.unsure and "value" in entry.model_fields_set:
            sees_all = bool(question.region) or len(question.pages) == len(outline.pages)
            supports, value = _compared(field, shapes[field["id"]], entry.value, sees_all)
            said = entry.value if isinstance(entry.value, str) else json.dumps(entry.value)
            if supports:
                remember_label(chat.name, field, entry.label)
        region = question.region
        take(field, found(MODEL, 1, supports, view="page", value=value, region=region, note=said))

    return ask_with_pages(meter, questions, ask, read)


def task_of(state: ClaimState) -> str:
    """What the record answers, which may say what its keys mean. A call's names its tool."""
    tool, asked = state["case"].get("tool"), state["asked"][:_LONGEST_TASK]
    return f"The arguments of the tool {tool}, for this request: {asked}" if tool else asked


def _compared(field: Checked, shape: Shape, said: Any, sees_all: bool) -> tuple[bool | None, Any]:
    """Whether a reading supports the field, and the value that it gives in the field's type."""
    kind, claimed, value = field["kind"], field["value"], shape.of(said)
    if _is_blank(value):
        if _is_blank(claimed):
            return sees_all or None, None
        # Zero and false are ways to write that nothing is printed. A call has words of its own.
        return (False if claimed and sees_all and field["origin"] == "draft" else None), None
    if _is_blank(claimed):
        is_a_leaf = shape.type not in ("array", "object")
        return (False, value if is_a_leaf else None) if value else (None, None)
    if same(kind, claimed, said) or same(kind, claimed, value):
        return True, claimed
    shorter, longer = sorted((folded(str(claimed)), folded(str(value))), key=len)
    is_printed = any("label" in finding for finding in field["evidence"])
    if kind == "text" and is_printed and shorter in longer and not is_disputed(field["evidence"]):
        return None, None  # it has only read more or less of the same print
    return False, like(kind, claimed, said if kind == "number" else value)


def _is_blank(value: Any) -> bool:
    return value in (None, "", []) or (isinstance(value, str) and stands_for_nothing(value))
