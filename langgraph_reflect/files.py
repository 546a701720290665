"""Writing files so that a crash costs at most the record being written."""

import json
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from langgraph_reflect.errors import InputError


def write_whole(path: Path, data: bytes) -> None:
    """Readers find the old file or all of the new one, whenever the writer dies."""
    partial = path.with_name(f".partial-{secrets.token_hex(8)}")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def append_record(path: Path, record: Mapping[str, Any]) -> None:
    """Add a line of JSON in one write, so that several writers do not interleave."""
    line = json.dumps(record).encode() + b"\n"
    with path.open("a+b", buffering=0) as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # a writer died in mid-line
                line = b"\n" + line
        if file.write(line) != len(line):
            raise OSError(f"{path}: the disk is full")


def read_records(path: Path) -> Iterator[dict[str, Any]]:
    """The lines that were written whole."""
    with path.open("rb") as file:
        for line in file:
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if isinstance(record, dict):
                yield record


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """For a job whose output two processes must not write at once."""
    require_writable(folder)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder}: another run is writing there") from None
    with lock:
        yield


def require_apart(output: Path, inputs: Iterable[Path]) -> None:
    """And writable."""
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"{output}: that would overwrite the original")
    require_writable(output.parent)


def require_writable(folder: Path) -> None:
    """Find out before the models load, rather than after the answer."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot write there ({error.strerror})") from None
