"""Question files: ours, POPE's, INFOSEEK's and Encyclopedic-VQA's."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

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

    @property
    def subject(self) -> object:
        """Rows with the same subject do not err independently."""
        return self.images or self.entry or self.id


def read_questions(
    path: str | os.PathLike[str], images: Path | None = None, *, need_images: bool = True
) -> list[Row]:
    """Rows without an `id` are numbered from 1, or named by their line if others have one.

    Pictures are looked for in `images`, or else beside the file.
    """
    path = Path(path)
    required = ("image", "question") if need_images else ("question",)

    def is_header(cells: list[str]) -> bool:
        return set(required) <= _fields(dict.fromkeys(cells, "?")).keys()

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


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return fields_of(record, _OTHER_NAMES)


def _rows(
    fields: dict[str, Any], required: tuple[str, ...], folder: Path, where: str
) -> Iterator[Row]:
    id = fields["id"] if isinstance(fields["id"], int) else str(fields["id"]).strip()
    question, names = fields.get("question"), listed(fields.get("image"))
    for name, values in (("question", [question]), ("image", names)):
        is_text = all(isinstance(value, str) and value.strip() for value in values)
        if not is_text or (name in required and not values):
            yield Row(id, problem=f'{where}: "{name}" is missing, or is not text')
            return

    def located(name: str) -> Path:
        name = name.strip().replace("\\", "/")
        return picture_named(folder, name) or folder / name

    truth = str(fields.get("context_true")).lower()
    row = Row(
        id=id,
        question=str(question).strip(),
        answers=_answers(fields.get("answers")),
        kind=str(fields["kind"]) if "kind" in fields else None,
        entry=str(fields["entry"]) if "entry" in fields else None,
        context=tuple(map(str, listed(fields.get("context")))),
        context_true=read_yes_no(_TRUTHS.get(truth, truth)),
    )
    if "dataset_image_ids" in fields:  # the question is asked of each picture apart
        entry = row.entry and row.entry.partition("|")[0]
        for name in "|".join(names).split("|"):
            alone = replace(row, id=f"{id}/{name}", images=(located(name),), entry=entry)
            yield replace(alone, benchmark="encyclopedic")
        return
    row = replace(row, images=tuple(map(located, names)))
    yield _infoseek(row, fields, where) if "answer_eval" in fields else row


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
    return tuple(answer for answer in spelled if answer)
