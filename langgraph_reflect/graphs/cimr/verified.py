"""CIMR's feedback from verifiers: whether the values that were asked for are now in view."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langgraph_reflect.checking.decide import decide
from langgraph_reflect.checking.records import Record
from langgraph_reflect.checking.split import record_claims
from langgraph_reflect.claims import Claim
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.report import Feedback, Step
from langgraph_reflect.report.claims import StoredFinding
from langgraph_reflect.verifiers.findings import findings_of
from langgraph_reflect.verifiers.named import Named
from langgraph_reflect.verifiers.protocol import Scene

_OPENS_AN_OBJECT = re.compile(r'\{\s*"')
_LISTED = re.compile(r"^[ \t]*(?:[-*\u2022] +)?([^:\n]{1,40}):[ \t]+(\S.*?)\s*$", re.MULTILINE)


def verified(
    verifiers: Mapping[str, Named], chat: Chat, meter: Meter, step: Step
) -> list[Feedback]:
    """One for each field. It is empty if no verifier could tell anything."""
    instruction, response = meter.case["question"], Record.within(step["answer"] or "")
    wanted = goal_in(instruction, response and response.value)
    if not (wanted and step["pictures"]):
        return []
    scene = Scene([*map(meter.picture, step["pictures"])], instruction, wanted, None, chat)
    claims = [claim for claim in record_claims(wanted, (), None) if claim.kind != "list"]
    evidence: dict[str, list[StoredFinding]] = {claim.id: [] for claim in claims}
    for verifier in verifiers.values():
        for id, finding in findings_of(verifier, [*filter(verifier.wants, claims)], scene):
            evidence[id].append(finding)
    feedback = [_feedback(claim, evidence[claim.id]) for claim in claims]
    return feedback if any(check["met"] is not None for check in feedback) else []


def goal_in(instruction: str, response: Any) -> Any:
    """The instruction's JSON object or `Label: value` lines, over the response's own fields."""
    listed = dict(_LISTED.findall(instruction))
    own = response if isinstance(response, dict) else {}
    if stated := next(_objects_in(instruction), None):
        return own | stated
    # "Note: be careful" is no field, so the lines count only if the response takes them as fields.
    return own | listed if own.keys() & listed.keys() else response


def _objects_in(text: str) -> Iterator[dict[str, Any]]:
    for opening in _OPENS_AN_OBJECT.finditer(text):
        try:
            yield json.JSONDecoder().raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            return


def _feedback(claim: Claim, evidence: Sequence[StoredFinding]) -> Feedback:
    """Another try costs little, so one verifier's word against a field is enough."""
    against = [finding for finding in evidence if finding["supports"] is False]
    is_supported = decide(claim, evidence).verdict == "supported"
    told = next(iter(evidence if is_supported else against or evidence), None)
    return Feedback(
        source="observation",
        constraint=f"{claim.statement}.",
        met=True if is_supported else False if against else None,
        seen=told and (told["note"] or (None if told["value"] is None else str(told["value"]))),
        score=told and told["score"],
    )
