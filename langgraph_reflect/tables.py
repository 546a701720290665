"""Rows from JSON Lines, a JSON list or a spreadsheet's CSV, as people save them."""

import csv
import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from langgraph_reflect.errors import InputError

_HEADER_WITHIN = 100
_LONGEST_CELL = 2**31 - 1


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    try:
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except (OSError, EOFError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    except UnicodeDecodeError:
        raise InputError(
            f'{path}: not UTF-8 text: save it as UTF-8 ("CSV UTF-8" in Excel)'
        ) from None


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], columns: str
) -> Iterator[tuple[str, Any]]:
    """Each row's place in the file, and the row or, as text, why it cannot be read.

    JSON Lines and CSV are streamed. `columns` says in words what `is_header` looks for.
    """
    with open_text(path) as file:
        opening = file.read(4096).lstrip()[:1]
        file.seek(0)
        if opening in "[{" or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
            yield from _json_rows(file, path, opening)
        else:
            yield from _csv_rows(file, path, is_header, columns)


def _json_rows(file: IO[str], path: Path, opening: str) -> Iterator[tuple[str, Any]]:
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    if opening == "[" or file.read(4096).lstrip().partition("\n")[0].strip() == "{":
        file.seek(0)
        try:
            whole = json.load(file)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield f"item {number}", record
        return
    file.seek(0)
    for number, line in lines:
        try:
            yield f"line {number}", json.loads(line)
        except json.JSONDecodeError as error:
            yield f"line {number}", f"not valid JSON ({error.msg})"


def _csv_rows(
    file: IO[str], path: Path, is_header: Callable[[list[str]], bool], columns: str
) -> Iterator[tuple[str, Any]]:
    csv.field_size_limit(_LONGEST_CELL)
    top = list(islice(file, _HEADER_WITHIN))
    split = partial(csv.reader, skipinitialspace=True)
    # The delimiter is the one under which some line is a header. Lines above it are a title.
    delimiter = next((d for d in ",;\t|" if any(map(is_header, split(top, delimiter=d)))), None)
    if delimiter is None:
        raise InputError(f"{path}: no header with the columns {columns}")
    file.seek(0)
    # Strict, because a quote left open would swallow the rows below it.
    reader = split(file, delimiter=delimiter, strict=True)
    rows = ([cell.strip() for cell in cells] for cells in reader)
    try:
        header = next(filter(is_header, rows))
        names = [name.lower() for name in header if name]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{path}: there are two columns named {twice[0]}")
        for cells in rows:
            place = f"line {reader.line_num}"
            if any(cells[len(header) :]):
                yield place, f"more cells than the header has: quote text that holds {delimiter!r}"
            elif any(cells) and cells != header:
                yield place, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}: check its quotes") from None


def fields_of(record: dict[str, Any], other_names: dict[str, str]) -> dict[str, Any]:
    """The cells that hold something, by name as in snake_case, and by ours for another's."""
    fields = {
        "_".join(key.lower().replace("-", " ").split()): value
        for key, value in record.items()
        if value not in (None, "")
    }
    return {
        ours: fields[theirs] for theirs, ours in other_names.items() if theirs in fields
    } | fields


def listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
