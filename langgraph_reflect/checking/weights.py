"""The values that a claim could end in, with the features that a calibration weighs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from langgraph_reflect.claims import POLAR, Claim
from langgraph_reflect.report.claims import StoredFinding
from langgraph_reflect.values.compare import same

Features = Mapping[str, float]

BIASES = ("draft", "yes", "offered")
"""The features that are no evidence, and so may weigh against a value."""
_SUREST = 0.999


class Candidate(NamedTuple):
    value: Any
    """For a rival, None says only that the claim is wrong."""
    findings: list[StoredFinding]
    features: Features


def situation_of(claim: Claim, evidence: Sequence[StoredFinding]) -> str:
    verifiers = {each["verifier"] for each in evidence if each["supports"] is not None}
    return f"{claim.kind}/{'+'.join(sorted(verifiers))}"


def source_of(finding: StoredFinding) -> str:
    """The name of its features. A count of votes stands in for a judge."""
    return "judge" if finding["view"] == "votes" else finding["view"] or finding["verifier"]


def rivals(
    claim: Claim, findings: Sequence[StoredFinding]
) -> list[tuple[Any, list[StoredFinding]]]:
    """The findings against a claim, by the value that they propose."""
    groups: list[tuple[Any, list[StoredFinding]]] = []
    for each in (each for each in findings if each["supports"] is False):
        alike = (group for value, group in groups if same(claim.kind, value, each["value"]))
        if (group := next(alike, None)) is None:
            groups.append((each["value"], [each]))
        else:
            group.append(each)
    return groups


def candidates(claim: Claim, findings: Sequence[StoredFinding]) -> list[Candidate]:
    """The draft's value comes first."""
    is_binary = claim.kind in (*POLAR, "mention", "statement")
    against = rivals(claim, findings)
    if is_binary:
        other = (not claim.value) if claim.kind in POLAR else None
        against = [(other, [each for _, group in against for each in group])]

    def candidate(value: Any, own: list[StoredFinding], is_draft: bool = False) -> Candidate:
        # One of yes and no is right. Of other values, perhaps none that was offered.
        flags = {"draft": is_draft, "yes": value is True, "offered": not is_binary}
        side = "yes" if (value if claim.kind in POLAR else is_draft) else "no"
        features = {name: 1.0 for name in flags if flags[name]}
        return Candidate(value, own, features | _strengths(own, side if is_binary else None))

    drafted = candidate(claim.value, [each for each in findings if each["supports"]], True)
    return [drafted, *(candidate(*each) for each in against)]


def log_odds(features: Features, weights: Features) -> float:
    return sum(value * weights.get(name, 0) for name, value in features.items())


def probabilities(options: Sequence[Features], weights: Features) -> list[float]:
    """How likely each is to be right. Any that is left over is the chance that none is."""
    scores = [log_odds(features, weights) for features in options]
    if "offered" in options[0]:
        scores.append(0)
    top = max(scores)
    odds = [math.exp(score - top) for score in scores]
    total = sum(odds)
    return [each / total for each in odds[: len(options)]]


def odds_of(scores: Sequence[float]) -> float:
    """The log-odds of the surest."""
    surest = min(max(*scores, 1 - _SUREST), _SUREST)
    return math.log(surest / (1 - surest))


def _strengths(findings: Sequence[StoredFinding], side: str | None) -> dict[str, float]:
    """For each source its votes and, if it has scores, the log-odds of its surest finding."""
    by_source = defaultdict(list)
    for each in findings:
        by_source[source_of(each)].append(each)
    strengths = {}
    for source, own in by_source.items():
        scores = [each["score"] for each in own if each["score"] is not None]
        if not (scores and side):  # between yes and no, the odds say all that a vote does
            strengths[f"{source}.votes"] = float(len(own))
        if scores:
            # A detector's "no" is less sure than its "yes" at the same score.
            sided = f".{side}" if side and not own[0]["view"] else ""
            strengths[f"{source}.odds{sided}"] = odds_of(scores)
    return strengths
