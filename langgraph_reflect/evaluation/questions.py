"""Question files: JSON Lines, a JSON list, or CSV from a spreadsheet."""

import csv
import io
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from langgraph_reflect.core.errors import InputError

_REQUIRED = ("image", "question")
_POPE_NAMES = {"text": "question", "question_id": "id", "label": "answers", "answer": "answers"}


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


def read_questions(path: str | os.PathLike[str]) -> list[Row]:
    """Rows without an `id` are numbered from 1, or named by their line if others have one."""
    path = Path(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(
            f'{path}: not UTF-8 text: save it as UTF-8 ("CSV UTF-8" in Excel)'
        ) from None
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or text.lstrip()[:1] in "[{"
    rows: dict[str, Row] = {}
    records = list(_json_records(text, path) if is_json else _csv_records(text, path))
    has_ids = any(isinstance(record, dict) and "id" in _fields(record) for _, record in records)
    for number, (place, record) in enumerate(records, 1):
        row = _row(record, place if has_ids else number, path, place)
        if str(row.id) in rows:
            raise InputError(f"{path}, {place}: the id {row.id!r} is used twice")
        rows[str(row.id)] = row
    if not rows:
        raise InputError(f"{path}: there are no questions in it")
    if all(row.problem for row in rows.values()):
        raise InputError(str(next(iter(rows.values())).problem))
    return list(rows.values())


def _json_records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith("["):
            raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
    else:
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield f"item {number}", record
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield f"line {number}", json.loads(line)
            except json.JSONDecodeError as error:
                yield f"line {number}", f"not valid JSON ({error.msg})"


def _csv_records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # The delimiter is the one under which some line is a header. Lines above it are a title.
    for delimiter in ",;\t|":
        split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
        if not any(_is_header(cells) for cells in split(io.StringIO(text))):
            continue
        # Strict, because a quote left open would swallow the rows below it.
        reader = split(io.StringIO(text), strict=True)
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}: check its quotes") from None
        start, header = next(line for line in lines if _is_header(line[1]))
        names = [name.lower() for name in header]
        if twice := [name for name in (*_REQUIRED, "id", "answers") if names.count(name) > 1]:
            raise InputError(f"{path}: there are two columns named {twice[0]}")
        for number, cells in (line for line in lines if line[0] > start):
            place = f"line {number}"
            if any(cells[len(header) :]):
                yield place, f"more cells than the header has: quote text that holds {delimiter!r}"
            elif any(cells) and cells != header:
                yield place, dict(zip(header, cells, strict=False))
        return
    raise InputError(f"{path}: no header with the columns {' and '.join(_REQUIRED)}")


def _is_header(cells: list[str]) -> bool:
    return set(_REQUIRED) <= _fields(dict.fromkeys(cells, "?")).keys()


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    fields = {
        key.strip().lower(): value for key, value in record.items() if value not in (None, "")
    }
    return {
        ours: fields[theirs] for theirs, ours in _POPE_NAMES.items() if theirs in fields
    } | fields


def _row(record: Any, default_id: str | int, path: Path, place: str) -> Row:
    if not isinstance(record, dict):
        cause = record if isinstance(record, str) else "expected an object"
        return Row(place, problem=f"{path}, {place}: {cause}")
    fields = _fields(record)
    row_id = fields.get("id", default_id)
    row_id = row_id if isinstance(row_id, int) else str(row_id).strip()
    question, images = fields.get("question"), _listed(fields.get("image"))
    for name, values in (("question", [question]), ("image", images)):
        if not values or not all(isinstance(value, str) and value.strip() for value in values):
            return Row(row_id, problem=f'{path}, {place}: "{name}" is missing, or is not text')
    return Row(
        id=row_id,
        question=str(question).strip(),
        images=tuple(path.parent / image.strip().replace("\\", "/") for image in images),
        answers=_answers(fields.get("answers")),
        kind=str(fields["kind"]) if "kind" in fields else None,
        entry=str(fields["entry"]) if "entry" in fields else None,
    )


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _answers(value: Any) -> tuple[str, ...]:
    """A list, or one text with a bar between the alternatives."""
    answers = value.split("|") if isinstance(value, str) else _listed(value)
    spelled = (("yes" if a else "no") if isinstance(a, bool) else str(a).strip() for a in answers)
    return tuple(answer for answer in spelled if answer)
