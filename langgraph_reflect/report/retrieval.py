"""The record of a search of a knowledge base, and of what became of each passage."""

from typing import Literal

from typing_extensions import TypedDict


class Match(TypedDict):
    entry: str
    title: str
    score: float
    by: Literal["picture", "text", "given"]
    has_picture: bool


class Passage(TypedDict):
    entry: str
    title: str
    text: str
    score: float | None


class Judged(TypedDict):
    """A passage, with mR²AG's three scores as they become known."""

    entry: str
    title: str
    text: str
    retrieval: float
    relevance: float | None
    relevant: bool
    answer: str | None
    answer_score: float | None


class Retrieval(TypedDict):
    needed: bool
    """Whether the question needs more than the picture."""
    critic: str
    entries: list[Match]
    """Best first."""
    passages: list[Judged]
