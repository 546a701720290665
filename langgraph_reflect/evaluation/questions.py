"""Question files: ours, POPE's, INFOSEEK's and Encyclopedic-VQA's."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from langgraph_reflect.checking.records import checked_pointers, draft_text, pointer_to
from langgraph_reflect.english.answers import read_yes_no
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.named import picture_named
from langgraph_reflect.tables import fields_of, listed, read_table

_OTHER_NAMES = {
    **{"text": "question", "question_id": "id", "label": "answers", "answer": "answers"},
    **{"data_id": "id", "image_id": "image", "answer_eval": "answers", "entity_id": "entry"},
    **{"dataset_image_ids": "image", "wikipedia_url": "entry", "question_type": "kind"},
    "data_split": "kind",
}
_BOOLEANS = {
    "TRUE": "yes",
    "True": "yes",
    "true": "yes",
    "FALSE": "no",
    "False": "no",
    "false": "no",
}
_TRUTHS = {"true": "yes", "1": "yes", "false": "no", "0": "no"}


@dataclass(frozen=True)
class Row:
    id: str | int
    question: str = ""
    images: tuple[Path, ...] = ()
    answers: tuple[str, ...] = ()
    kind: str | None = None
    entry: str | None = None
    problem: str | None = None
    """Why the row cannot be asked. It costs only this row."""
    benchmark: Literal["infoseek", "encyclopedic", "tabletop"] | None = None
    """Whose rules score it."""
    span: tuple[float, float] | None = None
    """The numbers that INFOSEEK counts as right."""
    context: tuple[str, ...] = ()
    context_true: bool | None = None
    draft: str | None = None
    """What to check in place of the model's own answer. A record is its JSON."""
    drafted_by: str | None = None
    draft_true: bool | None = None
    fields: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """By pointer, a field's right values."""
    mentions: Mapping[str, bool] = field(default_factory=dict)
    """Words of the draft, and whether the picture shows what they name."""
    gold: Any = None
    """The whole right record."""
    unprinted: tuple[str, ...] = ()
    """Pointers to the values of `gold` that the document does not show."""
    schema: Mapping[str, Any] | None = None
    """The record's JSON Schema."""

    @property
    def is_labelled(self) -> bool:
        has_parts = self.fields or self.mentions or self.gold is not None
        return bool(self.answers or has_parts or self.draft_true is not None)

    @property
    def subject(self) -> object:
        """Rows with the same subject do not err independently."""
        return self.images or self.entry or self.id

    def with_gold_as_draft(self) -> "Row":
        """The row, with its right record as what is to be checked, if it has one."""
        return self if self.gold is None else replace(self, draft=draft_text(self.gold))


def read_questions(
    path: str | os.PathLike[str], images: Path | None = None, *, need_images: bool = True
) -> list[Row]:
    """Rows without an `id` are numbered from 1, or named by their line if others have one.

    Pictures are looked for in `images`, or else beside the file.
    """
    path = Path(path)
    required = ("image", "question") if need_images else ("question",)

    def is_header(cells: list[str]) -> bool:
        return set(required) <= _fields(dict.fromkeys(cells, "?")).keys() | _implied(cells)

    rows: dict[str, Row] = {}
    records = list(read_table(path, is_header, " and ".join(required)))
    has_ids = any(isinstance(record, dict) and "id" in _fields(record) for _, record in records)
    for number, (place, record) in enumerate(records, 1):
        where = f"{path}, {place}"
        if not isinstance(record, dict):
            cause = record if isinstance(record, str) else "expected an object"
            rows[place] = Row(place, problem=f"{where}: {cause}")
            continue
        fields = {"id": place if has_ids else number, **_fields(record)}
        for row in _rows(fields, required, images or path.parent, where):
            if str(row.id) in rows:
                raise InputError(f"{where}: the id {row.id!r} is used twice")
            rows[str(row.id)] = row
    if not rows:
        raise InputError(f"{path}: there are no questions in it")
    if all(row.problem for row in rows.values()):
        raise InputError(str(next(iter(rows.values())).problem))
    return list(rows.values())


def _implied(cells: list[str]) -> set[str]:
    """A draft needs no question, and `gold` may serve as one."""
    return {"question" for cell in cells if cell.strip().lower() in ("draft", "gold")}


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return fields_of(record, _OTHER_NAMES)


def _rows(
    fields: dict[str, Any], required: tuple[str, ...], folder: Path, where: str
) -> Iterator[Row]:
    id = fields["id"] if isinstance(fields["id"], int) else str(fields["id"]).strip()
    question, names = fields.get("question"), listed(fields.get("image"))
    for name, values in (
        ("question", [question or (_implied([*fields]) and "?")]),
        ("image", names),
    ):
        is_text = all(isinstance(value, str) and value.strip() for value in values)
        if not is_text or (name in required and not values):
            yield Row(id, problem=f'{where}: "{name}" is missing, or is not text')
            return

    def located(name: str) -> Path:
        name = name.strip().replace("\\", "/")
        return picture_named(folder, name) or folder / name

    try:
        draft = draft_text(fields["draft"]) if "draft" in fields else None
        labels = _field_labels(fields)
        gold = _json_in(fields, "gold", (dict, list), "a JSON object or list")
        draft_text(gold)  # refuses what no record may hold
        schema = _json_in(fields, "schema", (dict,), "a JSON Schema")
        pointers = _json_in(fields, "unprinted", (list,), "a list of JSON Pointers")
        unprinted = checked_pointers(pointers, '"unprinted"')
    except ValueError as error:
        yield Row(id, problem=f"{where}: {error}")
        return
    row = Row(
        id=id,
        question=str(question or "").strip(),
        answers=_answers(fields.get("answers")),
        kind=str(fields["kind"]) if "kind" in fields else None,
        entry=str(fields["entry"]) if "entry" in fields else None,
        context=tuple(map(str, listed(fields.get("context")))),
        context_true=_truth(fields.get("context_true")),
        draft=draft,
        drafted_by=str(fields["drafted_by"]) if "drafted_by" in fields else None,
        draft_true=_truth(fields.get("draft_true")),
        fields=labels,
        gold=gold,
        unprinted=tuple(unprinted),
        schema=schema,
        mentions={
            w.strip("."): is_true
            for is_true in (False, True)
            for w in _answers(fields.get(f"{is_true}_mentions".lower()))
        },
    )
    if "dataset_image_ids" in fields:  # the question is asked of each picture apart
        entry = row.entry and row.entry.partition("|")[0]
        for name in "|".join(names).split("|"):
            alone = replace(row, id=f"{id}/{name}", images=(located(name),), entry=entry)
            yield replace(alone, benchmark="encyclopedic")
        return
    row = replace(row, images=tuple(map(located, names)))
    yield _infoseek(row, fields, where) if "answer_eval" in fields else row


def _truth(value: Any) -> bool | None:
    text = str(value).lower()
    return read_yes_no(_TRUTHS.get(text, text))


def _json_in(fields: dict[str, Any], name: str, types: tuple[type, ...], what: str) -> Any:
    """The value of an optional field, which in CSV is JSON text."""
    given = fields.get(name)
    with suppress(ValueError, RecursionError):
        given = json.loads(given) if isinstance(given, str) else given
    if name in fields and not isinstance(given, types):
        raise InputError(f'"{name}" must be {what}')
    return given


def _field_labels(fields: dict[str, Any]) -> dict[str, tuple[Any, ...]]:
    """By a field's name or its pointer, one right value or several."""
    given = _json_in(fields, "fields", (dict,), "a JSON object of names and their right values")
    return {
        name if name.startswith("/") else pointer_to(name): tuple(
            right if isinstance(right, list) else [right]
        )
        for name, right in (given or {}).items()
        if right != []
    }


def _infoseek(row: Row, fields: dict[str, Any], where: str) -> Row:
    """A numerical question has an object with a `range` where the others have aliases."""
    first = next(iter(listed(fields["answer_eval"])), None)
    if not isinstance(first, dict):
        return replace(row, benchmark="infoseek")
    try:
        low, high = map(float, first["range"])
    except (KeyError, TypeError, ValueError):
        return Row(row.id, problem=f'{where}: "answer_eval" has no range of two numbers')
    return replace(row, benchmark="infoseek", span=(low, high), answers=(f"{low:g} to {high:g}",))


def _answers(value: Any) -> tuple[str, ...]:
    """A list, or one text with a bar between the alternatives."""
    answers = value.split("|") if isinstance(value, str) else listed(value)
    spelled = (("yes" if a else "no") if isinstance(a, bool) else str(a).strip() for a in answers)
    # A spreadsheet writes TRUE where JSON has true.
    return tuple(_BOOLEANS.get(answer, answer) for answer in spelled if answer)
