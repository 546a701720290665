"""Fitted weights for the decision on a claim, as they are stored."""

import os
import re
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from langgraph_reflect.checking.stored import Certificate, Stored, StoredCalibration, load
from langgraph_reflect.checking.v1.calibration import Calibration as FirstCalibration
from langgraph_reflect.checking.weights import situation_of
from langgraph_reflect.claims import Claim
from langgraph_reflect.report.claims import Found, is_disputed

_PROVIDER = re.compile(
    r"^(?:(?:openai|anthropic|azure|google|bedrock|ollama|huggingface|mistralai|groq|together"
    r"|fireworks|openrouter|litellm|xai|nvidia|vertex|gemini)\w*[:/]|(?:.*/)?models/"
    r"|arn:.*/|(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|qwen|openai|google)\.)+"
)
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_SNAPSHOT = re.compile(
    rf"(?:(?:-v\d+)?[-@](?:20\d\d-?{_MONTH}-?{_DAY}|{_MONTH}-?{_DAY}|2\d{_MONTH})(?:-v\d+(?::\d+)?)?"
    r"|[-@:]latest|[-@]00\d|(?<=\d)-0|-v1(?::\d+)?)+$"
)
"""A date in any provider's form, or an alias for the latest one."""


class Situation(Stored):
    """One kind of claim, with evidence from one set of verifiers."""

    claims: int
    weights: dict[str, float] = Field(default={})
    """A value's log-odds are its features, weighted by these. With none, the plain rule decides."""
    lead_of_rule: float = 2.0
    """The log-odds that a correction by the plain rule fixes a claim rather than breaks one."""
    enough: float | None = None
    """The probability that the draft is right, from which another look is not worth its cost."""
    least_margin: float | None = Field(default=0, ge=0)
    """Where it is wider than the calibration's margin. None doubts, but never corrects."""
    doubt_below: float | None = None
    """The probability under which the draft is doubted. With None, any dispute is a doubt."""


class Calibration(StoredCalibration):
    version: Literal[2] = 2
    drafted_by: list[str] = Field(default=[])
    """Whose drafts it was fitted on. Empty if the rows did not say, and then it is for anyone's."""
    situations: dict[str, Situation]
    skipped_kinds: list[str] = Field(default=[])
    """The kinds of claim for which no look is worth its cost."""
    doubt_only: list[str] = Field(default=[])
    """The kinds of claim that its weights may doubt, but never reject."""
    disputed_only: bool = False
    """Whether it was fitted on reviewed doubts, and so knows nothing of undisputed claims."""
    margin: float | None = Field(ge=0)
    """The log-odds by which a value must beat the draft's. None never corrects."""
    certificate: Certificate | None = None

    def covers(self, claim: Claim, evidence: Sequence[Found]) -> bool:
        is_like_its_own = is_disputed(evidence) or not self.disputed_only
        return is_like_its_own and situation_of(claim, evidence) in self.situations

    def margin_for(self, kind: str, situation: Situation) -> float | None:
        if self.margin is None or situation.least_margin is None or kind in self.doubt_only:
            return None
        return max(self.margin, situation.least_margin)

    def is_for(self, drafter: str | None) -> bool:
        return not self.drafted_by or any(same_model(each, drafter) for each in self.drafted_by)


AnyCalibration = Calibration | FirstCalibration


def load_calibration(path: str | os.PathLike[str]) -> AnyCalibration:
    versions: list[type[AnyCalibration]] = [FirstCalibration, Calibration]
    return load(path, versions)


def same_model(name: str, other: str | None) -> bool:
    """Whether two names differ only by a provider's prefix, an owner left out, or a snapshot."""
    short, long = sorted((_plain_name(name), _plain_name(other or "")), key=len)
    return bool(short) and f"/{long}".endswith(f"/{short}")


def _plain_name(name: str) -> str:
    bare = _SNAPSHOT.sub("", _PROVIDER.sub("", name.lower().rstrip("/")))
    return re.sub(r"(?<=\d)\.(?=\d)", "-", bare)  # routers write claude-sonnet-4.5
