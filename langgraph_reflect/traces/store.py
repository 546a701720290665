"""A folder of traces: `runs/<id>.jsonl`, and `images/<sha256>.<type>` for their pictures."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from langgraph_reflect.core.errors import InputError
from langgraph_reflect.core.files import append_record, read_records
from langgraph_reflect.core.report import Report
from langgraph_reflect.images.store import ImageStore

TRACE_VERSION = 1


def new_trace_id() -> str:
    """Ids sort by the time that their runs began."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{secrets.token_hex(4)}"


@dataclass(frozen=True)
class Trace:
    id: str
    events: list[dict[str, Any]]

    def of_type(self, event_type: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["type"] == event_type]

    @property
    def report(self) -> Report | None:
        """None if the run has not ended, or never did."""
        ends = self.of_type("end")
        return ends[-1]["report"] if ends else None


class TraceStore:
    """Files are only ever appended to. Any number of threads and processes may write at once."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self.images = ImageStore(self.folder / "images")

    def append(self, trace_id: str, key: str, event_type: str, fields: Mapping[str, Any]) -> None:
        """A later event with the same `key` supersedes this one, as when a node runs again."""
        path = self._path(trace_id)
        path.parent.mkdir(parents=True, exist_ok=True)
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        header = {"version": TRACE_VERSION, "key": key, "type": event_type, "time": time}
        append_record(path, {**header, **fields})

    def ids(self) -> list[str]:
        """Oldest first."""
        return sorted(path.stem for path in self.folder.glob("runs/[!.]*.jsonl"))

    def read(self, trace_id: str) -> Trace:
        """Every event that was written whole."""
        path = self._path(trace_id)
        if not path.exists():
            raise InputError(f"no trace {trace_id} in {self.folder}")
        events = {}
        for event in read_records(path):
            if event.get("version") != TRACE_VERSION:
                raise InputError(
                    f"{path}: trace version {event.get('version')} cannot be read by this "
                    f"release, which knows version {TRACE_VERSION}: upgrade langgraph-reflect"
                )
            events[event["key"]] = event
        return Trace(trace_id, list(events.values()))

    def __iter__(self) -> Iterator[Trace]:
        return map(self.read, self.ids())

    def _path(self, trace_id: str) -> Path:
        if not re.fullmatch(r"[\w-]+", trace_id):
            raise InputError(f"{trace_id!r} is not a trace id")
        return self.folder / "runs" / f"{trace_id}.jsonl"
