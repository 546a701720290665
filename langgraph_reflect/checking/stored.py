"""What the calibration files of every version share."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from langgraph_reflect.errors import InputError, check_version
from langgraph_reflect.files import write_whole


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Models(Stored):
    """What produced the evidence. Weights fitted on it say nothing about any other."""

    model: str
    adapter: str | None = None
    grounder: str | None = None
    max_visual_tokens: int | None = None
    prompts: str | None = None
    """A digest of the prompts that were replaced."""


class Certificate(Stored):
    """What the margin did on the rows that were not fitted on."""

    max_break_rate: float
    bound: float
    pictures: int
    right_drafts: int
    broken: int


class StoredCalibration(Stored):
    version: int
    made_for: Models

    def save(self, path: Path) -> None:
        write_whole(path, self.model_dump_json(indent=2).encode() + b"\n", private=False)

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def mismatch(self, models: Models) -> str | None:
        """How `models` differ from those that this was made for."""
        for name, made_for in self.made_for:
            if (given := getattr(models, name)) != made_for:
                return f"it was made for {name}={made_for}, not {given}"
        return None


C = TypeVar("C", bound=StoredCalibration)


def load(path: str | os.PathLike[str], versions: Sequence[type[C]]) -> C:
    """`versions` has the class of each version, from the first."""
    try:
        stored = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: not a calibration: not valid JSON ({error})") from None
    version = stored.get("version") if isinstance(stored, dict) else None
    check_version(path, version, len(versions))
    try:
        return versions[max(version, 1) - 1 if isinstance(version, int) else 0].model_validate(
            stored
        )
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"{path}: not a calibration: {where}: {first['msg']}") from None
