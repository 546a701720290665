"""`decide`: gather each claim's evidence, and apply the rule."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from operator import itemgetter

from langgraph_reflect.checking.calibration import Calibration, same_model
from langgraph_reflect.checking.decide import (
    Decision,
    decide,
    decide_on_print,
    for_an_argument,
    in_a_list,
)
from langgraph_reflect.checking.records import Record, outwards, parts_of
from langgraph_reflect.checking.seen import as_far_as_seen
from langgraph_reflect.checking.split import item_claim
from langgraph_reflect.claims import OF_ROWS, Claim
from langgraph_reflect.graphs.claims.calibrations import Calibrations
from langgraph_reflect.graphs.claims.state import ClaimState, Findings, needs_knowledge, steps_for
from langgraph_reflect.graphs.looks.visual_prompts import STRIPS
from langgraph_reflect.graphs.mr2ag.product import product
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.images.regions import Region
from langgraph_reflect.report import Usage
from langgraph_reflect.report.claims import (
    MODEL,
    PASSAGES,
    TEXT,
    Checked,
    StoredFinding,
    claim_of,
    found,
    is_disputed,
    unchecked,
)
from langgraph_reflect.values.compare import same

_WEIGHED = itemgetter("verifier", "view", "supports", "score", "decisive")


@dataclass(frozen=True)
class Decider:
    calibrations: Calibrations
    checker: str | None
    """The chat model's name."""
    cut: bool = False
    trusts_votes: bool = False
    """Whether a count of a small model's votes may replace what no calibration has measured."""

    def is_by_checker(self, state: ClaimState) -> bool:
        return bool(self.checker and same_model(self.checker, state["case"]["drafted_by"]))

    def own_calibrations(self, state: ClaimState) -> list[Calibration]:
        """Those of the user or the preset that are for whoever wrote this draft."""
        case = state["case"]
        is_weighed = case["settings"]["rule"] == "weighed"
        return [c for c in self.calibrations.own if is_weighed and c.is_for(case["drafted_by"])]

    def calibrations_for(self, state: ClaimState) -> Sequence[Calibration]:
        return self.own_calibrations(state) or self.calibrations.strong

    def decide(self, state: ClaimState) -> Update:
        """Each claim with its evidence and verdict, and which of them are still open."""
        findings: Findings = defaultdict(list)
        sources = *state["measured"], state["readings"], _from_passages(state)
        for by_claim in [state["rechecked"]] if state["rechecked"] else sources:
            for id in by_claim:
                findings[id] += by_claim[id]
        listed = _with_items(state, findings)
        counted = findings if state["rechecked"] else as_far_as_seen(listed, findings)
        claims, still_open, reasons = [], [], dict(state["reasons"])
        lists = {claim["id"] for claim in listed if claim["kind"] == "list"}
        known: dict[Hashable, Decision] = {}
        for claim in listed:
            evidence = counted[claim["id"]]
            # The cells of a table share a few cases, and weighing one costs more than all the rest.
            if not (decision := known.get(case := _case_of(claim, evidence))):
                decision = self._decision(state, claim_of(claim), evidence)
                if case:
                    known[case] = decision
            if decision.value is not None and not lists.isdisjoint(outwards(claim["id"])):
                decision = in_a_list(claim_of(claim), decision, evidence)
            is_cited = any(finding["verifier"] == PASSAGES for finding in evidence)
            confidence = None if is_cited else decision.confidence
            decided = claim.copy()
            decided.pop("doubted", None)
            if decision.doubted is not None:
                decided["doubted"] = decision.doubted
            decided["verdict"], decided["correction"] = decision.verdict, decision.value
            decided["confidence"] = confidence and round(confidence, 4)
            decided["regions"] = _regions(claim, state, evidence, decision)
            decided["evidence"] = evidence
            claims.append(decided)
            if evidence:
                reasons[claim["id"]] = decision.reason
            if not decision.settled:
                still_open.append(claim["id"])
        update = {"claims": claims, "open": still_open, "reasons": reasons}
        return {**update, "usage": _with_spent(state["usage"], state["spent"]), "spent": None}

    def weigh(self, state: ClaimState, claim: Claim, evidence: Sequence[StoredFinding]) -> Decision:
        """The rule, under the calibration for this claim. A context is nobody's draft."""
        if claim.kind in OF_ROWS or claim.origin == "context":
            return decide(claim, evidence, None, self.cut)
        own, is_a_field = self.own_calibrations(state), isinstance(claim.at, str)
        suitable = own if own or is_a_field else self.calibrations.strong
        if covering := next((c for c in suitable if c.covers(claim, evidence)), None):
            return decide(claim, evidence, covering, self.cut)
        first = next(iter(own), None)
        if is_a_field and self.calibrations.fields:
            return decide_on_print(claim, evidence, self.calibrations.fields, first)
        return decide(claim, evidence, first, self.cut)

    def _decision(self, state: ClaimState, claim: Claim, evidence: list[StoredFinding]) -> Decision:
        decision = self.weigh(state, claim, evidence)
        if claim.origin == "tool_call":
            return for_an_argument(decision, evidence)
        votes = [finding["supports"] for finding in evidence if finding["view"] == "votes"]
        is_outvoted = self.trusts_votes and votes[-1:] == [False]
        is_on_trust = state["critic"] == "small" and not (is_outvoted or decision.calibrated)
        if not (is_on_trust and claim.origin == "draft" and decision.verdict == "rejected"):
            return decision
        by_tools = self.weigh(state, claim, [f for f in evidence if f["verifier"] != MODEL])
        reason = f"{decision.reason}, but no calibration shows that a small model may replace it"
        doubt = Decision("unsure", reason, settled=decision.settled)
        return by_tools if by_tools.verdict == "rejected" else doubt


def _case_of(claim: Checked, evidence: Sequence[StoredFinding]) -> Hashable:
    """All that the decision on an undisputed field depends on. None for any other claim."""
    if not isinstance(claim["at"], str) or is_disputed(evidence):
        return None
    return claim["kind"], claim["origin"], claim["value"] is True, *map(_WEIGHED, evidence)


def _with_items(state: ClaimState, with_findings: Collection[str]) -> list[Checked]:
    """The claims, and before its values one for each item that a finding has newly named."""
    by_id = {claim["id"]: claim for claim in state["claims"]}
    new = {id for id in with_findings if id not in by_id}
    if not (record := Record.within(state["case"]["draft"]) if new else None):
        return state["claims"]
    order = {}
    for number, (pointer, part) in enumerate(parts_of(record.value)):
        order[pointer] = number
        if pointer in new:
            of_list = claim_of(by_id[pointer.rpartition("/")[0]])
            by_id[pointer] = unchecked(item_claim(of_list, pointer, part))
    return sorted(by_id.values(), key=lambda claim: order.get(claim["id"], len(order)))


def _from_passages(state: ClaimState) -> Findings:
    """What the user's own knowledge base says of the whole answer, which is decisive."""
    retrieval, stop = state["retrieval"], state["stop"]
    if not (retrieval and needs_knowledge(state) and stop) or state["by_fact"]:
        return {}
    outcome = product(retrieval, state["case"]["draft"])
    if stop["kind"] == "error" or not outcome.passages:
        return {}
    cited = {"note": outcome.reason, "passage": outcome.passages[0], "decisive": True}
    finding = found(PASSAGES, 1, outcome.status == "confirmed", value=outcome.answer, **cited)
    return {claim["id"]: [finding] for claim in state["claims"] if claim["origin"] == "draft"}


def _regions(
    claim: Checked, state: ClaimState, evidence: list[StoredFinding], decision: Decision
) -> list[Region]:
    """Where a tool found it, or else the model's own box, or else the crops that bear it out."""
    if claim["kind"] == "list" and (rows := [e for e in evidence if e["supports"] is False]):
        return [e["region"] for e in rows if e["region"] and e["view"] != "repair"]
    if repaired := [e["region"] for e in evidence if e["view"] == "recheck" and e["region"]]:
        return repaired
    place = state["places"].get(claim["id"])
    by_tools = (e for e in evidence if not e["view"] and not e["wave"])
    # Print that only happens to spell an answer is not where that answer was seen.
    placed = (
        e for e in by_tools if not (place and e["verifier"] == TEXT and e["supports"] is None)
    )
    if measured := [e["region"] for e in placed if e["region"]]:
        return measured
    if place:
        return [place["region"]]
    steps = steps_for(claim, state) if claim["id"] in state["readings"] else []
    if boxes := [s["regions"] for s in steps if s["regions"] and s["grounder"] != STRIPS]:
        return boxes[-1]

    def bears_out(finding: StoredFinding) -> bool:
        if claim["kind"] == "presence" and not finding["value"]:  # what is absent has no place
            return False
        if decision.value is None:
            return bool(finding["supports"])
        return same(claim["kind"], finding["value"], decision.value)

    return [e["region"] for e in evidence if e["region"] and e["view"] and bears_out(e)]


def _with_spent(usage: Usage, spent: list[Usage]) -> Usage:
    """Each verifier began from `usage`. Their calls add up, and their seconds overlap."""
    total = usage.copy()
    for key in ("model_calls", "input_tokens", "output_tokens", "image_encodes"):
        total[key] += sum(own[key] - usage[key] for own in spent)
    total["seconds"] = max(own["seconds"] for own in [usage, *spent])
    return total
