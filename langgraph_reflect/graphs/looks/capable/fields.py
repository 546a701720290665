"""A capable model reads a record's open fields from their pages, without the draft's values."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from langgraph_reflect.checking.pairing import paired_items
from langgraph_reflect.checking.records import parent_of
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
) -> list[Gap]:
    """`take` gets each field with its reading."""
    outline, questions = Outline(state), []
    shapes = {field["id"]: outline.shape_of(field) for field in fields}
    for field in fields:
        place = None if field["regions"] else state["places"].get(field["id"])
        question = outline.about({**field, "regions": [place["region"]]} if place else field)
        question.told.update(shapes[field["id"]].told())
        if place and outline.lost_item(field):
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
        if entry:
            sees_all = bool(question.region) or len(question.pages) == len(outline.pages)
            supports, value = _compared(field, shapes[field["id"]], entry.value, sees_all)
            said = entry.value if isinstance(entry.value, str | None) else json.dumps(entry.value)
            if supports:
                remember_label(chat.name, field, entry.label)
        region = question.region
        take(field, found(MODEL, 1, supports, view="page", value=value, region=region, note=said))

    entries: dict[str, _Value | None] = {}

    def keep(question: PageQuestion, entry: _Value | None) -> None:
        is_told = entry and not entry.unsure and "value" in entry.model_fields_set
        entries[question.claim["id"]] = entry if is_told else None

    try:
        return [*ask_with_pages(meter, questions, ask, keep)]
    finally:  # what was read before a failure counts
        asked = [question for question in questions if question.claim["id"] in entries]
        lost = [question.claim for question in asked if not question.region]
        entries |= dict(_by_likeness(lost, entries, outline))
        for question in asked:
            read(question, entries[question.claim["id"]])


def _by_likeness(
    fields: Sequence[Checked], entries: dict[str, _Value | None], outline: Outline
) -> Iterator[tuple[str, _Value | None]]:
    """The entry for each cell that was asked for by its row's index.

    A draft that has dropped a row counts differently, so each item gets the row most like it.
    """
    lists: dict[str | None, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for field in fields:
        if item := outline.lost_item(field):
            lists[parent_of(item)][item][field["id"].removeprefix(item)] = field["value"]
    for items in lists.values():
        pointers = list(items)
        rows = [
            {key: entry.value for key in items[item] if (entry := entries[item + key])}
            for item in pointers
        ]
        pairs = paired_items(list(items.values()), rows, _spelling)
        for index, item in enumerate(pointers):
            for key in items[item]:
                yield (
                    item + key,
                    entries.get(pointers[pairs[index]] + key) if index in pairs else None,
                )


def _spelling(value: Any) -> str:
    return folded(str(value)).rstrip("0")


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
