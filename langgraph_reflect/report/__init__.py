"""The report that every graph gives as `reflection`. It is plain JSON."""

from collections.abc import Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from langgraph_reflect.images.grounding import GroundingStatus
from langgraph_reflect.images.regions import Region
from langgraph_reflect.report.evidence import Evidence, ScoreSource
from langgraph_reflect.report.looks import LookRequest
from langgraph_reflect.report.retrieval import Retrieval

REPORT_VERSION = 1

Status = Literal["confirmed", "revised", "unsure", "skipped", "error"]
ConfidenceSource = Literal[ScoreSource, "calibration"]


FeedbackSource = Literal["observation", "consistency"]
Verdict = Literal["supported", "rejected", "unsure"]


class Feedback(TypedDict):
    source: FeedbackSource
    constraint: str
    met: bool | None
    """None where it could not be seen."""
    seen: str | None
    score: float | None


class Step(TypedDict):
    """A critique and the look that it asked for or, in CIMR, a response and what came of it."""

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
    """The model's answer after the look, or CIMR's response."""
    acted: NotRequired[bool]
    """Whether an environment carried out `answer`. What it showed is in `pictures`."""
    observation: NotRequired[str | None]
    """What the environment said."""
    feedback: NotRequired[list[Feedback]]
    context: NotRequired[str]
    """What the model was told of its attempts so far."""


class Claim(TypedDict):
    question: str
    answer: str | None
    verdict: Verdict
    text: NotRequired[str]
    """The context's sentence, if it and not the draft made the claim."""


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
    thought: NotRequired[str]
    """What a model that was fine-tuned for MIRA thought before its draft."""
    shadow: NotRequired[bool]
    """True if the user was given `draft`, whatever `answer` is."""


def new_step(round: int, critic: str, critique: str, check: str) -> Step:
    return Step(
        round=round,
        critic=critic,
        critique=critique,
        check=check,
        expected=None,
        partial=False,
        request=None,
        grounding=None,
        grounder=None,
        regions=[],
        pictures=[],
        evidence=[],
        answer=None,
    )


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


def feedback_in_words(feedback: Feedback) -> str:
    verdict = {True: "met", False: "not met", None: "unknown"}[feedback["met"]]
    return f"{feedback['constraint']} Seen: {feedback['seen'] or 'nothing'} ({verdict})"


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
