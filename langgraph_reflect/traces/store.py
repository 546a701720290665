"""A folder of traces: `runs/<id>.jsonl`, and `images/<sha256>.<type>` for their pictures."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

from langgraph_reflect.errors import InputError, check_choice, check_version
from langgraph_reflect.files import append_record, make_folder, read_records
from langgraph_reflect.images.attached import Attached
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.report import Report, upgraded
from langgraph_reflect.traces.redaction import Redact, checked_redact, redacted

TRACE_VERSION = 2

Labeller = Literal["person", "simulator", "model"]
LABELLERS: tuple[Labeller, ...] = get_args(Labeller)
"""The most trusted first."""


def new_trace_id() -> str:
    """Ids sort by the time that their runs began."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{secrets.token_hex(4)}"


@dataclass(frozen=True)
class Trace:
    """One logged run."""

    id: str
    events: list[dict[str, Any]]

    def of_type(self, event_type: str) -> list[dict[str, Any]]:
        """Its events of that type, in order."""
        return [event for event in self.events if event["type"] == event_type]

    @property
    def report(self) -> Report | None:
        """None if the run has not ended, or never did."""
        ends = self.of_type("end")
        return upgraded(ends[-1]["report"]) if ends else None


class _Unkept(ImageStore):
    def put(self, picture: Attached) -> str:
        return picture.hash


class TraceStore:
    """Files are only ever appended to. Any number of threads and processes may write at once.

    `redact` cleans each text before it is written, or if True keeps none. No picture is then kept.
    """

    def __init__(self, folder: str | os.PathLike[str], *, redact: Redact = False) -> None:
        self.folder, self.redact = Path(folder).expanduser(), checked_redact(redact)
        self.images = (_Unkept if redact else ImageStore)(self.folder / "images")

    def append(self, trace_id: str, key: str, event_type: str, fields: Mapping[str, Any]) -> None:
        """A later event with the same `key` supersedes this one, as when a node runs again."""
        path = self._path(trace_id)
        make_folder(path.parent)
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        header = {"version": TRACE_VERSION, "key": key, "type": event_type, "time": time}
        append_record(
            path,
            {
                **header,
                **redacted(fields, self.redact),
                **({"redacted": True} if self.redact else {}),
            },
        )

    def ids(self) -> list[str]:
        """Oldest first."""
        return sorted(path.stem for path in self.folder.glob("runs/[!.]*.jsonl"))

    def read(self, trace_id: str) -> Trace:
        """Every event that was written whole."""
        path = self._existing(trace_id)
        events = {}
        for event in read_records(path):
            check_version(path, event.get("version"), TRACE_VERSION)
            if not event.keys() >= {"version", "key", "type"}:
                raise InputError(f"{path}: not a trace")
            events[event["key"]] = event
        return Trace(trace_id, list(events.values()))

    def label(
        self,
        trace_id: str,
        answer: str | Sequence[str] | None = None,
        *,
        thumb: Literal["up", "down"] | None = None,
        entry: str | None = None,
        by: Labeller = "person",
        task: str | None = None,
    ) -> None:
        """Say what the right answer was, or whether the one given was right.

        Args:
            trace_id: The report's `trace_id`.
            answer: The right answer, or several of which any one is right.
            thumb: On the answer that the user was given.
            entry: The knowledge base's entry that holds the answer.
            by: Who says so. A person's label always outranks a model's.
            task: For a tabletop run, its `family/seed`.
        """
        check_choice("labeller", by, LABELLERS)
        if thumb is not None:
            check_choice("thumb", thumb, ("up", "down"))
        given = [] if answer is None else answer if isinstance(answer, list | tuple) else [answer]
        answers = [str(each).strip() for each in given]
        if not all(answers) or not (answers or thumb or entry):
            raise InputError("a label needs an answer that is not empty, a thumb or an entry")
        self.read(trace_id)
        fields = {"by": by, "answers": answers, "thumb": thumb, "entry": entry, "task": task}
        self.append(trace_id, f"label/{secrets.token_hex(4)}", "label", fields)

    def label_claims(self, trace_id: str, values: Mapping[str, Any]) -> None:
        """Give a person's right value for some of a run's claims, by their ids."""
        self._existing(trace_id)
        for claim, value in values.items():
            fields = {"by": "person", "claim": claim, "value": value}
            self.append(trace_id, f"claim/{claim}", "claim_label", fields)

    def delete(self, *trace_ids: str) -> None:
        """Remove these runs, and the pictures that only they refer to, from the image store too.

        If one of the runs is missing, nothing is removed.
        """
        doomed = {self._existing(trace_id) for trace_id in trace_ids}
        unused = {sha256 for path in doomed for sha256 in _hashes_in(path)}
        for path in set(map(self._path, self.ids())) - doomed:
            unused -= _hashes_in(path)
        # Pictures go first, so that a deletion that was cut short can be run again.
        for sha256 in unused:
            self.images.delete(sha256)
            ImageStore.default().delete(sha256)
        for path in doomed:
            path.unlink(missing_ok=True)

    def __iter__(self) -> Iterator[Trace]:
        return map(self.read, self.ids())

    def _existing(self, trace_id: str) -> Path:
        path = self._path(trace_id)
        if not path.exists():
            raise InputError(f"no trace {trace_id} in {self.folder}")
        return path

    def _path(self, trace_id: str) -> Path:
        if not isinstance(trace_id, str) or not re.fullmatch(r"[\w-]+", trace_id):
            raise InputError(f"{trace_id!r} is not a trace id")
        return self.folder / "runs" / f"{trace_id}.jsonl"


def _hashes_in(path: Path) -> set[str]:
    return {found.decode() for found in re.findall(rb'"([0-9a-f]{64})["-]', path.read_bytes())}
