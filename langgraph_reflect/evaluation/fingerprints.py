"""Knowing a row by its content, so that a stored result is only ever taken for the same row."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.files import digest_of
from langgraph_reflect.images.attached import load_attached

BY_NAME = "by name:"
"""Before a fingerprint that version 1 took, until its row is asked again."""


def fingerprints(rows: Sequence[Row], *, entry: bool, answers: bool) -> dict[str, str]:
    """By id, a hash of all that a run is given. Files may be moved or renamed, but not changed."""
    content = cache(_content)
    return {
        str(row.id): _hash(
            [
                *(row.problem, row.question, row.context, row.draft, row.drafted_by),
                [*map(content, row.images)],
                row.entry if entry else None,
                row.answers if answers else None,
                *([] if row.schema is None else [row.schema]),
            ]
        )
        for row in rows
    }


def was_asked_by_name(row: Row, stored: str, result: Mapping[str, Any]) -> bool:
    """Whether a result of version 1, which knew a file by its name, is for this row.

    The result's regions name the pictures that they lie in, and those must be the row's.
    """
    drafted = [] if row.draft is None else [{"draft": row.draft, "by": row.drafted_by}]
    by_name = _hash([row.question, *row.context, *(path.name for path in row.images), *drafted])
    if row.problem or stored not in (BY_NAME, BY_NAME + by_name):
        return False
    try:
        own = {load_attached(path).hash for path in row.images}
    except InputError:
        return False
    steps = result.get("steps", [])
    if any("acted" in step for step in steps):  # its regions lie in what it saw afterwards
        return True
    holders = [result, *steps, *result.get("claims", [])]
    regions = (region for holder in holders for region in holder.get("regions", []))
    return all(region["image"].partition("-")[0] in own for region in regions)


def _content(path: Path) -> str | None:
    try:
        return digest_of(path) if path.is_file() else None
    except (OSError, ValueError):  # its row will fail, and say why
        return None


def _hash(parts: Sequence[Any]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
