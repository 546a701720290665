"""Answering a file of questions into a folder, in a way that can be stopped and resumed."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable

from langgraph_reflect.errors import InputError, check_version, describe
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.files import append_record, locked, read_records, write_whole
from langgraph_reflect.images.sources import stored_message
from langgraph_reflect.report import REPORT_VERSION, Report, has_failed, unchecked_report, upgraded

RUN_VERSION = 1
_UNSET = {"verifiers": [], "skip_fields": [], "cut": False, "max_pictures": None}


@dataclass
class Results:
    path: Path
    done: dict[str, Report]
    """By id."""

    def add(self, row: Row, report: Report) -> None:
        append_record(self.path, {"id": row.id, **report})
        self.done[str(row.id)] = report


def asking(graph: Runnable[Any, Any], *, known_entry: bool = False) -> Callable[[Row], Report]:
    """The graph sees the pictures, question, context and draft, and the entry only on request."""

    def ask(row: Row) -> Report:
        message = stored_message(row.images, row.question)
        entry = row.entry if known_entry else None
        inputs: dict[str, Any] = {
            "messages": [message],
            "context": list(row.context),
            "entry": entry,
        }
        inputs |= {"draft": row.draft, "drafted_by": row.drafted_by}
        report: Report = graph.invoke(inputs)["reflection"]
        return report

    return ask


def report_or_error(answer: Callable[[Row], Report], row: Row) -> Report:
    """One bad row costs only that row."""
    try:
        return unchecked_report("", "error", row.problem) if row.problem else answer(row)
    except Exception as error:
        return unchecked_report("", "error", describe(error))


@contextmanager
def open_results(
    folder: Path, rows: Sequence[Row], settings: Mapping[str, Any]
) -> Iterator[Results]:
    """Lock `folder`, and pick up what it already holds. Rows in which anything failed run again."""
    with locked(folder):
        path = folder / "results.jsonl"
        old: list[Any] = list(read_records(path)) if path.exists() else []
        if not all("id" in result and "status" in result for result in old):
            raise InputError(f"{path}: not a results file: choose another folder")
        for result in old:
            check_version(path, result.get("version"), REPORT_VERSION)
        done = {str(result["id"]): result for result in old if not has_failed(result)}
        _record_run(folder, rows, settings, done)
        write_whole(path, "".join(json.dumps(result) + "\n" for result in done.values()).encode())
        yield Results(path, {id: upgraded(result) for id, result in done.items()})


def stored_settings(folder: Path) -> dict[str, Any]:
    """Those of the run that left results there, if one did."""
    path = folder / "run.json"
    return dict(next(read_records(path), {}).get("settings", {})) if path.exists() else {}


def _record_run(
    folder: Path, rows: Sequence[Row], settings: Mapping[str, Any], done: Mapping[str, Any]
) -> None:
    """Results from other settings, or for other questions under the same ids, must not mix."""
    path = folder / "run.json"
    asked = {str(row.id): _fingerprint(row) for row in rows if not row.problem}
    before = next(read_records(path), {}) if done and path.exists() else {}
    check_version(path, before.get("version"), RUN_VERSION)
    # What was run before these settings existed was run without them.
    unset = {name: value for name, value in _UNSET.items() if before and name in settings}
    for name, value in (unset | before.get("settings", {})).items():
        if settings.get(name) != value:
            raise InputError(
                f"{folder} holds results for {name}={value}, not {settings.get(name)}: "
                "use the same settings, or another folder"
            )
    answered = {key: value for key, value in before.get("questions", {}).items() if key in done}
    if changed := [key for key, value in answered.items() if asked.get(key, value) != value]:
        raise InputError(
            f"{folder} holds the answer to another question with the id {changed[0]}: "
            "use another folder"
        )
    record = {"version": RUN_VERSION, "settings": dict(settings), "questions": answered | asked}
    write_whole(path, json.dumps(record).encode() + b"\n")


def _fingerprint(row: Row) -> str:
    """By file name alone, so that the data can be moved between two runs."""
    drafted = [] if row.draft is None else [{"draft": row.draft, "by": row.drafted_by}]
    asked = json.dumps(
        [row.question, *row.context, *(image.name for image in row.images), *drafted]
    )
    return hashlib.sha256(asked.encode()).hexdigest()[:16]
