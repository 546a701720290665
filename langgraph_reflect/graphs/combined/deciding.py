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
from langgraph_reflect.checking.looks import OBJECTS, findings_in
from langgraph_reflect.checking.records import Record, outwards, parts_of
from langgraph_reflect.checking.seen import as_far_as_seen
from langgraph_reflect.checking.split import item_claim
from langgraph_reflect.claims import OF_ROWS, Claim
from langgraph_reflect.graphs.combined.small import steps_for
from langgraph_reflect.graphs.combined.state import ClaimState, needs_knowledge
from langgraph_reflect.graphs.mirror.visual_prompts import STRIPS
from langgraph_reflect.graphs.mr2ag.product import product
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.images.regions import Region
from langgraph_reflect.report import Step, Usage
from langgraph_reflect.report.claims import (
    MODEL,
    PASSAGES,
    TEXT,
    Checked,
    Found,
    claim_of,
    found,
    is_disputed,
    unchecked,
)
from langgraph_reflect.values.compare import same
from langgraph_reflect.verifiers.geometry import GEOMETRY

_WEIGHED = itemgetter("verifier", "view", "supports", "score", "decisive")


@dataclass(frozen=True)
class Decider:
    calibration: Calibration | None
    cut: bool
    for_fields: Calibration | None = None
    """Stands in for fields, where the other is not for this drafter or lacks their situation."""
    for_others: Sequence[Calibration] = ()
    """For prose that `calibration` is not for. The first that knows a claim's situation decides."""
    checker: str | None = None
    """The chat model's name."""

    def calibration_for(self, state: ClaimState, origin: str = "draft") -> Calibration | None:
        """A context is somebody else's word, whoever wrote the draft."""
        if origin == "context":
            return None
        return self._own(state) or next(iter(self.for_others), None)

    def is_by_checker(self, state: ClaimState) -> bool:
        return bool(self.checker and same_model(self.checker, state["case"]["drafted_by"]))

    def is_beyond_checker(self, state: ClaimState, claim: Checked) -> bool:
        """Another model's claim on a page, or one that the detector has judged.

        A small model's look at these costs encodes, and mostly raises false doubts.
        """
        told = (each for each in claim["evidence"] if each["supports"] is not None)
        is_judged = any(each["verifier"] in (OBJECTS, GEOMETRY) for each in told)
        is_beyond = state["on_a_page"] or is_judged
        return claim["origin"] == "draft" and is_beyond and self.is_outranked(state)

    def is_outranked(self, state: ClaimState) -> bool:
        """Whether a small model checks the draft of one that is taken to be stronger."""
        is_anothers = self.for_others and not (self._own(state) or self.is_by_checker(state))
        return bool(is_anothers) and state["looker"] == "small"

    def _own(self, state: ClaimState) -> Calibration | None:
        fitted = self.calibration
        return fitted if fitted and fitted.is_for(state["case"]["drafted_by"]) else None

    def decide(self, state: ClaimState) -> Update:
        filed, looks = defaultdict(list), dict[str, list[Step]]()
        for each in state["findings"]:
            filed[each["claim"]].append(each["finding"])
        listed = _with_items(state, filed)
        has_steps = state["looker"] == "small" and bool(state["steps"])
        for claim in listed if has_steps or state["retrieval"] else ():
            looks[claim["id"]] = steps = steps_for(claim, state) if has_steps else []
            filed[claim["id"]] += [*findings_in(steps), *_from_passages(claim, state)]
        counted = as_far_as_seen(listed, filed)
        claims, still_open, reasons = [], [], dict(state["reasons"])
        lists = {claim["id"] for claim in listed if claim["kind"] == "list"}
        known: dict[Hashable, Decision] = {}
        for claim in listed:
            steps, evidence = looks.get(claim["id"], []), counted[claim["id"]]
            # The cells of a table share a few cases, and weighing one costs more than all the rest.
            if not (decision := known.get(case := _case_of(claim, evidence))):
                decision = self._decision(state, claim_of(claim), evidence)
                if case:
                    known[case] = decision
            if decision.value is not None and not lists.isdisjoint(outwards(claim["id"])):
                decision = in_a_list(claim_of(claim), decision, evidence)
            is_cited = any(each["verifier"] == PASSAGES for each in evidence)
            confidence = None if is_cited else decision.confidence
            decided = claim.copy()
            decided.pop("doubted", None)
            if decision.doubted is not None:
                decided["doubted"] = decision.doubted
            decided["verdict"], decided["correction"] = decision.verdict, decision.value
            decided["confidence"] = confidence and round(confidence, 4)
            decided["regions"] = _regions(claim, state, steps, evidence, decision)
            decided["evidence"] = evidence
            claims.append(decided)
            if evidence:
                reasons[claim["id"]] = decision.reason
            if not decision.settled:
                still_open.append(claim["id"])
        update = {"claims": claims, "open": still_open, "reasons": reasons}
        return {**update, "usage": _with_spent(state["usage"], state["spent"]), "spent": None}

    def _decision(self, state: ClaimState, claim: Claim, evidence: list[Found]) -> Decision:
        if claim.kind in OF_ROWS:
            return decide(claim, evidence)
        fitted = None if claim.origin == "context" else self._own(state)
        if not fitted and claim.origin == "draft" and not isinstance(claim.at, str):
            return self._on_anothers(state, claim, evidence)
        is_known = fitted and fitted.covers(claim, evidence)
        if self.for_fields and isinstance(claim.at, str) and not is_known:
            decision = decide_on_print(claim, evidence, self.for_fields, fitted)
        else:
            decision = decide(claim, evidence, fitted, self.cut)
        return for_an_argument(decision, evidence) if claim.origin == "tool_call" else decision

    def _on_anothers(self, state: ClaimState, claim: Claim, evidence: list[Found]) -> Decision:
        """Unless a calibration has shown that it may, a small model doubts and never replaces."""
        fitted = next((each for each in self.for_others if each.covers(claim, evidence)), None)
        decision = decide(claim, evidence, fitted, self.cut)
        if decision.verdict != "rejected" or decision.calibrated or not self.is_outranked(state):
            return decision
        by_tools = decide(claim, [e for e in evidence if e["verifier"] != MODEL], None, self.cut)
        reason = f"{decision.reason}, but a small model does not overrule another's draft"
        return (
            by_tools if by_tools.verdict == "rejected" else Decision("unsure", reason, None, True)
        )


def _case_of(claim: Checked, evidence: Sequence[Found]) -> Hashable:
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


def _from_passages(claim: Checked, state: ClaimState) -> list[Found]:
    """What the user's own knowledge base says is decisive."""
    retrieval, stop = state["retrieval"], state["stop"]
    if not (retrieval and needs_knowledge(state) and stop) or claim["origin"] != "draft":
        return []
    if state["by_fact"]:
        return []
    outcome = product(retrieval, claim["value"])
    if stop["kind"] == "error" or not outcome.passages:
        return []
    supports, note = outcome.status == "confirmed", outcome.reason
    cited = {"note": note, "passage": outcome.passages[0]}
    return [found(PASSAGES, 1, supports, value=outcome.answer, decisive=True, **cited)]


def _regions(
    claim: Checked, state: ClaimState, steps: list[Step], evidence: list[Found], decision: Decision
) -> list[Region]:
    """Where a tool found it, or else the model's own box, or else the crops that bear it out."""
    if claim["kind"] == "list" and (rows := [e for e in evidence if e["supports"] is False]):
        return [finding["region"] for finding in rows if finding["region"]]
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
    if boxes := [
        step["regions"] for step in steps if step["regions"] and step["grounder"] != STRIPS
    ]:
        return boxes[-1]
    return [
        each["region"]
        for each in evidence
        if each["region"] and each["view"]
        if (
            each["supports"]
            if decision.value is None
            else same(claim["kind"], each["value"], decision.value)
        )
    ]


def _with_spent(usage: Usage, spent: list[Usage]) -> Usage:
    """Each verifier began from `usage`. Their calls add up, and their seconds overlap."""
    total = usage.copy()
    for key in ("model_calls", "input_tokens", "output_tokens", "image_encodes"):
        total[key] += sum(each[key] - usage[key] for each in spent)
    total["seconds"] = max(each["seconds"] for each in [usage, *spent])
    return total
