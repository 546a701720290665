"""A fitted terminate decision, as it is stored."""

import hashlib
import json
import os
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from langgraph_reflect.errors import InputError, check_version
from langgraph_reflect.files import write_whole

CALIBRATION_VERSION = 1


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Models(_Stored):
    """What produced the evidence. Weights fitted on it say nothing about any other."""

    model: str
    adapter: str | None = None
    grounder: str | None = None
    max_visual_tokens: int | None = None
    prompts: str | None = None
    """A digest of the prompts that were replaced."""


class Situation(_Stored):
    """One kind of question, looked into in one way."""

    rows: int
    weights: dict[str, float] = {}
    """An answer's log-odds are its features, weighted by these. With none, votes decide."""
    lead_of_votes: float = 2.0
    """The log-odds that a revision by votes fixes an answer rather than breaks one."""
    enough: float | None = None
    """The probability that the draft is right, from which another look is not worth its cost."""


class Certificate(_Stored):
    """What the margin did on the rows that were not fitted on."""

    max_break_rate: float
    bound: float
    pictures: int
    right_drafts: int
    broken: int


class Calibration(_Stored):
    version: Literal[1] = 1
    made_for: Models
    situations: dict[str, Situation]
    skipped_kinds: list[str] = []
    """The kinds of question for which no look is worth its cost."""
    margin: float | None = Field(ge=0)
    """The log-odds by which an answer must beat the draft. None never revises."""
    certificate: Certificate | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            stored = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"{path}: not a calibration: not valid JSON ({error})") from None
        version = stored.get("version") if isinstance(stored, dict) else None
        check_version(path, version, CALIBRATION_VERSION)
        try:
            return cls.model_validate(stored)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise InputError(f"{path}: not a calibration: {where}: {first['msg']}") from None

    def save(self, path: Path) -> None:
        write_whole(path, self.model_dump_json(indent=2).encode() + b"\n")

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def mismatch(self, models: Models) -> str | None:
        """How `models` differ from those that this was made for."""
        for name, made_for in self.made_for:
            if (given := getattr(models, name)) != made_for:
                return f"it was made for {name}={made_for}, not {given}"
        return None
