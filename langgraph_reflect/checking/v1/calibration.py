"""A version 1 calibration, as it is stored."""

from typing import Literal

from pydantic import Field

from langgraph_reflect.checking.stored import Certificate, Stored, StoredCalibration


class Situation(Stored):
    """One kind of question, looked into in one way."""

    rows: int
    weights: dict[str, float] = Field(default={})
    """An answer's log-odds are its features, weighted by these. With none, votes decide."""
    lead_of_votes: float = 2.0
    """The log-odds that a revision by votes fixes an answer rather than breaks one."""
    enough: float | None = None
    """The probability that the draft is right, from which another look is not worth its cost."""


class Calibration(StoredCalibration):
    version: Literal[1] = 1
    situations: dict[str, Situation]
    skipped_kinds: list[str] = Field(default=[])
    """The kinds of question for which no look is worth its cost."""
    margin: float | None = Field(ge=0)
    """The log-odds by which an answer must beat the draft. None never revises."""
    certificate: Certificate | None = None
