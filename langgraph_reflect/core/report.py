"""The report that every graph gives as `reflection`. It is plain JSON."""

from collections.abc import Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from langgraph_reflect.core.evidence import Evidence, ScoreSource
from langgraph_reflect.core.grounding import GroundingStatus
from langgraph_reflect.core.marks import LookRequest
from langgraph_reflect.core.regions import Region
from langgraph_reflect.core.retrieval import Retrieval

REPORT_VERSION = 1

Status = Literal["confirmed", "revised", "unsure", "skipped", "error"]
ConfidenceSource = Literal[ScoreSource, "calibration"]


class Step(TypedDict):
    """A critique, and the look that it asked for."""

    round: int
    critic: str
    critique: str
    check: str
    """The question that this round's evidence answers: the user's, or one about a part of it."""
    expected: str | None
    """What the draft says to `check`, normalised."""
    partial: bool
    """Whether the draft says more than `check` tests."""
    request: LookRequest | None
    grounding: GroundingStatus | None
    """None if no look was taken."""
    grounder: str | None
    regions: list[Region]
    pictures: list[str]
    """The hashes of the question's pictures with this round's marks. Empty if none was drawn."""
    evidence: list[Evidence]
    answer: str | None
    """The model's answer after the look."""


class Claim(TypedDict):
    question: str
    answer: str | None
    verdict: Literal["supported", "rejected", "unsure"]


class Passage(TypedDict):
    entry: str
    title: str
    text: str
    score: float | None


class Usage(TypedDict):
    model_calls: int
    input_tokens: int
    output_tokens: int
    image_encodes: int
    seconds: float


class Report(TypedDict):
    version: int
    answer: str
    draft: str
    status: Status
    reason: str
    method: list[str]
    rounds: int
    confidence: float | None
    confidence_source: ConfidenceSource | None
    steps: list[Step]
    claims: list[Claim]
    regions: list[Region]
    passages: list[Passage]
    usage: Usage
    trace_id: str | None
    retrieval: NotRequired[Retrieval]
    shadow: NotRequired[bool]
    """True if the user was given `draft`, whatever `answer` is."""


def looks(steps: Sequence[Step]) -> list[Step]:
    """The steps in which a search was really made."""
    return [step for step in steps if step["grounding"] in ("found", "absent")]


def marked_pictures(report: Report) -> list[str]:
    """The pictures of the last round that drew a mark."""
    return next((step["pictures"] for step in report["steps"][::-1] if step["pictures"]), [])


def cost_in_words(usage: Usage) -> str:
    return "{model_calls} model calls, {image_encodes} image encodes, {seconds:.1f} s".format(
        **usage
    )


def no_usage() -> Usage:
    return Usage(model_calls=0, input_tokens=0, output_tokens=0, image_encodes=0, seconds=0.0)


def unchecked_report(draft: str, status: Status, reason: str) -> Report:
    return Report(
        version=REPORT_VERSION,
        answer=draft,
        draft=draft,
        status=status,
        reason=reason,
        method=[],
        rounds=0,
        confidence=None,
        confidence_source=None,
        steps=[],
        claims=[],
        regions=[],
        passages=[],
        usage=no_usage(),
        trace_id=None,
    )
