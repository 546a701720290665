"""The one rule that turns a claim's evidence into a verdict. Doubting is cheap, replacing dear."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langgraph_reflect.checking.calibration import Calibration, Situation
from langgraph_reflect.checking.seen import has_seen_all
from langgraph_reflect.checking.weights import (
    candidates,
    log_odds,
    probabilities,
    rivals,
    situation_of,
    source_of,
)
from langgraph_reflect.claims import Claim
from langgraph_reflect.report.claims import CUT, MODEL, TEXT, StoredFinding, Verdict
from langgraph_reflect.values.compare import same
from langgraph_reflect.values.corrections import correction_of, is_in_another_unit

SUPPORTED_FROM = 0.8
_SURE, _SUSPECTED = 0.9, 0.3
_JUDGES = "judge", "votes"
_UNSEEN = Situation(claims=0)


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str
    value: Any = None
    """What is to replace a rejected claim's value, if the evidence agrees on one."""
    settled: bool = False
    """Whether more evidence is needless."""
    confidence: float | None = None
    """That `value`, or else the claim's own, is right."""
    calibrated: bool = False
    """Whether a calibration has measured such a decision."""
    enough: bool = False
    """Whether the calibration finds the draft likely enough to spare even one more look."""
    doubted: bool | None = None
    """Whether it is under the calibration's threshold for a doubt, if there is one."""


def decide(
    claim: Claim,
    evidence: Sequence[StoredFinding],
    calibration: Calibration | None = None,
    cut: bool = False,
) -> Decision:
    """With `cut`, one verifier's word is enough to reject a mention."""
    if claim.kind == "list":
        return _on_a_list(evidence)
    if repair := next((finding for finding in evidence if finding["view"] == "recheck"), None):
        reason = f"repaired by the model, and borne out by {repair['verifier']}"
        value = CUT if repair["value"] is None else repair["value"]
        return Decision("rejected", reason, value, settled=True, confidence=repair["score"])
    if decisive := [
        finding for finding in evidence if finding["decisive"] and finding["supports"] is not None
    ]:
        return _decisively(claim, decisive)
    decision = _by_weight(claim, _drop_weak_objections(evidence), calibration, cut)
    is_read = any(e["verifier"] in (MODEL, TEXT) and e["value"] is not None for e in evidence)
    if is_read and not has_seen_all(evidence) and decision.value is not None:
        return _as_far_as_shown(claim, decision, evidence)
    return decision


def _on_a_list(evidence: Sequence[StoredFinding]) -> Decision:
    """No calibration weighs it. Each finding against it is about another row, and all count."""
    told = [finding for finding in evidence if finding["supports"] is not None]
    standing = [finding for finding in told if finding["decisive"]] or told
    backing = [finding for finding in standing if finding["supports"]]
    against = [finding for finding in standing if not finding["supports"]]
    if not standing:
        return _untold(evidence)
    is_decisive, scores = (
        standing[0]["decisive"],
        [finding["score"] for finding in against or backing],
    )
    known = [score for score in scores if score is not None]
    if not against:
        reason, surest = f"supported by {_names(backing)}", max(known, default=None)
        return Decision("supported", reason, settled=True, confidence=surest)
    chance = math.prod(1 - score for score in known) if known else None
    if backing:
        reason = f"supported by {_names(backing)}, disputed by {_names(against)}"
        return Decision("unsure", reason, settled=is_decisive)
    if is_decisive or _carries(against, None):
        return Decision("rejected", f"rejected by {_names(against)}", None, True, chance)
    return Decision("unsure", f"disputed by {_names(against)} alone", confidence=chance)


def _as_far_as_shown(
    claim: Claim, decision: Decision, evidence: Sequence[StoredFinding]
) -> Decision:
    """A reading corrects an amount's digits, and leaves its sign, scale and unit as they are."""
    field = f"{claim.at} {claim.description}" if isinstance(claim.at, str) else claim.question
    said = (finding["note"] or "" for finding in evidence if finding["verifier"] == MODEL)
    is_converted = claim.kind == "number" and any(is_in_another_unit(field, text) for text in said)
    value = None if is_converted else correction_of(claim.kind, claim.value, decision.value)
    if value is not None:
        return replace(decision, value=value)
    reason = f"{decision.reason}, but the reading may have another sign, scale or unit"
    return Decision("unsure", reason, settled=decision.settled)


def _by_weight(
    claim: Claim, evidence: Sequence[StoredFinding], calibration: Calibration | None, cut: bool
) -> Decision:
    plainly = _plainly(claim, evidence, cut)
    if calibration is None or (cut and claim.kind == "mention" and plainly.verdict == "rejected"):
        return plainly
    is_covered = calibration.covers(claim, evidence)
    situation = calibration.situations[situation_of(claim, evidence)] if is_covered else _UNSEEN
    findings = weighable(evidence)
    known = {name.partition(".votes")[0].partition(".odds")[0] for name in situation.weights}
    if findings and known.issuperset(map(source_of, findings)):
        weighed = _weighed(
            claim, findings, situation, calibration.margin_for(claim.kind, situation)
        )
        # It takes no look that the plain rule would not, so that rule's record can be replayed.
        return replace(weighed, settled=weighed.enough or plainly.settled)
    margin = calibration.margin
    if plainly.verdict == "rejected" and (margin is None or margin >= situation.lead_of_rule):
        reason = f"{plainly.reason}, which is within the margin"
        return Decision("unsure", reason, settled=plainly.settled)
    return replace(plainly, calibrated=is_covered and not situation.weights)


def decide_on_print(
    claim: Claim, evidence: Sequence[StoredFinding], of_text: Calibration, other: Calibration | None
) -> Decision:
    """With a calibration that knows only `text`. It decides alone only where `text` is alone."""
    told = weighable(_drop_weak_objections(evidence))
    read = [finding for finding in told if finding["verifier"] == TEXT]
    if not read or situation_of(claim, read) not in of_text.situations:
        return decide(claim, evidence, other)
    if len(read) == len(told):
        return decide(claim, read, of_text)
    plainly = decide(claim, evidence, other)
    if plainly.confidence is not None or len({finding["supports"] for finding in told}) > 1:
        return plainly
    # The others agree with it, so what it alone makes likely is at least that likely.
    margin = None if plainly.value is None else 0
    alone = decide(claim, read, of_text.model_copy(update={"margin": margin, "doubt_only": []}))
    is_of_the_same = same(claim.kind, alone.value, plainly.value)
    return replace(plainly, confidence=alone.confidence if is_of_the_same else None)


def for_an_argument(decision: Decision, evidence: Sequence[StoredFinding]) -> Decision:
    """Of a tool's call. It may rightly differ from the picture, so only a rule can correct it."""
    if decision.value is None or any(finding["decisive"] for finding in evidence):
        return decision
    return replace(decision, value=None, confidence=None)


def in_a_list(claim: Claim, decision: Decision, evidence: Sequence[StoredFinding]) -> Decision:
    """A date in a list is one of many alike, so OCR alone may doubt it but not replace it."""
    others = (e for e in evidence if e["decisive"] or e["verifier"] != TEXT)
    if claim.kind != "date" or decision.value is None or any(e["value"] for e in others):
        return decision
    confidence = None if decision.confidence is None else 1 - decision.confidence
    return Decision("unsure", f"disputed by {TEXT} alone", confidence=confidence)


def weighable(evidence: Sequence[StoredFinding]) -> list[StoredFinding]:
    """What a calibration reads: the findings that tell something, and only the last judgement."""
    judge = _judge(evidence)
    told = (finding for finding in evidence if finding["supports"] is not None)
    return [finding for finding in told if finding["view"] not in _JUDGES or finding is judge]


def _drop_weak_objections(evidence: Sequence[StoredFinding]) -> Sequence[StoredFinding]:
    """The evidence without a tool's mere suspicion, where another tool is sure of the claim."""
    tools = [
        finding
        for finding in evidence
        if finding["verifier"] != MODEL and finding["score"] is not None
    ]
    if not any(finding["supports"] and (finding["score"] or 0) >= _SURE for finding in tools):
        return evidence
    weak = [e for e in tools if e["supports"] is False and (e["score"] or 0) <= _SUSPECTED]
    return [finding for finding in evidence if finding not in weak]


def _decisively(claim: Claim, findings: Sequence[StoredFinding]) -> Decision:
    names = _names(findings)
    if len({finding["supports"] for finding in findings}) > 1:
        return Decision("unsure", f"decisive findings from {names} disagree", settled=True)
    sure = min(
        (finding["score"] for finding in findings if finding["score"] is not None), default=1.0
    )
    if findings[0]["supports"]:
        return Decision("supported", f"settled by {names}", settled=True, confidence=sure)
    values = [value for value, _ in rivals(claim, findings) if value is not None]
    value = values[0] if len(values) == 1 else None
    confidence = 1 - sure if value is None else sure
    return Decision("rejected", f"rejected by {names}", value, True, confidence)


def _plainly(claim: Claim, evidence: Sequence[StoredFinding], cut: bool) -> Decision:
    standing = _standing(evidence)
    backing = [finding for finding in standing if finding["supports"]]
    against = [finding for finding in standing if finding["supports"] is False]
    if not against:
        if backing:
            return Decision("supported", f"supported by {_names(backing)}", settled=True)
        return _untold(evidence)
    if backing:
        return Decision("unsure", f"supported by {_names(backing)}, disputed by {_names(against)}")
    proposed = [(value, group) for value, group in rivals(claim, against) if value is not None]
    reason = f"rejected by {_names(against)}"
    judge = _judge(evidence)
    if len(proposed) == 1 and _carries(proposed[0][1], judge):
        return Decision("rejected", reason, proposed[0][0], settled=True)
    is_a_mention = claim.kind == "mention"  # the one kind that a model can reject with no value
    if _carries(against, judge if is_a_mention else None) or (cut and is_a_mention):
        # One more crop may yet bear out a value that a single one has read.
        return Decision("rejected", reason, settled=not proposed or judge is not None)
    return Decision("unsure", f"disputed by {_names(against)} alone")


def _untold(evidence: Sequence[StoredFinding]) -> Decision:
    return Decision("unsure", "the evidence does not tell" if evidence else "nothing checked it")


def _standing(evidence: Sequence[StoredFinding]) -> list[StoredFinding]:
    """The findings that count. A count of votes stands for the readings that it has counted."""
    judge, others = _judge(evidence), [f for f in evidence if f["verifier"] != MODEL]
    # The draft came from the whole picture, so that view can only count against it.
    read = [
        finding
        for finding in evidence
        if finding["verifier"] == MODEL and finding["view"] not in _JUDGES
        if not (finding["view"] == "whole" and finding["supports"])
    ]
    if judge is None:
        return others + read
    if judge["view"] == "judge":
        return [*others, *read, judge]
    if judge["supports"] is None:
        return others + [finding for finding in read if not finding["supports"]]
    return [*others, judge]


def _carries(against: Sequence[StoredFinding], judge: StoredFinding | None) -> bool:
    """Whether findings that agree are enough to reject a claim that nothing supports.

    It takes two verifiers, or two of the model's views once its judge has been heard. A judge who
    is unsure vetoes nothing, but a count of votes must have come out against the claim.
    """
    if len({finding["verifier"] for finding in against}) > 1:
        return True
    if judge is None or judge["view"] == "votes":
        return judge in against
    return len({(f["view"], str(f["region"])) for f in against if f is not judge}) > 1


def _weighed(
    claim: Claim, findings: Sequence[StoredFinding], situation: Situation, margin: float | None
) -> Decision:
    draft, *others = options = candidates(claim, findings)
    chances = probabilities([option.features for option in options], situation.weights)
    odds = [log_odds(option.features, situation.weights) for option in options]
    best = max(
        (n for n, option in enumerate(others, 1) if option.findings),
        key=odds.__getitem__,
        default=0,
    )
    if best and margin is not None and odds[best] - odds[0] > margin:
        value = options[best].value
        reason = f"{'its opposite' if value is None else repr(value)} has {chances[best]:.2f}"
        reason += f" to the draft's {chances[0]:.2f}"
        confidence = chances[0 if value is None else best]
        return Decision("rejected", reason, value, confidence=confidence, calibrated=True)
    chance = chances[0]
    kept = Decision("unsure", f"the draft has {chance:.2f}, and no clearly better rival")
    if draft.findings and chance >= SUPPORTED_FROM:
        kept = Decision("supported", f"the draft is right with a probability of {chance:.2f}")
    # Only keeping the draft can be decided early: a correction waits for every look.
    enough = situation.enough is not None and chance >= situation.enough
    doubted = None if situation.doubt_below is None else chance < situation.doubt_below
    return replace(kept, confidence=chance, calibrated=True, enough=enough, doubted=doubted)


def _judge(evidence: Sequence[StoredFinding]) -> StoredFinding | None:
    return next((finding for finding in reversed(evidence) if finding["view"] in _JUDGES), None)


def _names(findings: Sequence[StoredFinding]) -> str:
    names = (finding["verifier"] for finding in findings)
    return " and ".join(dict.fromkeys("the model" if name == MODEL else name for name in names))
