"""`check_again`: the verifiers check the repaired record. What they support becomes evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_reflect.checking.records import parent_of
from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.graphs.claims.measure import Measurer
from langgraph_reflect.graphs.claims.repair.trial import Trial
from langgraph_reflect.graphs.claims.state import Attempt, ClaimState, Findings, Proposal
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.report.claims import (
    MODEL,
    TEXT,
    Checked,
    StoredFinding,
    found,
    is_corrected,
    is_disputed,
)
from langgraph_reflect.report.rows import NO_ITEM, is_on_a_missing_row, missing_rows
from langgraph_reflect.values.compare import same

_MOST_TRIALS = 5
_PARTIAL = "an added item has null for a value that nothing could check"


@dataclass(frozen=True)
class Rechecker:
    measurer: Measurer
    skip_fields: Sequence[str]

    def check_again(self, state: ClaimState, meter: Meter) -> Update:
        """Proposals that fail are dropped and the rest tried again, so the result is as checked."""
        claims = {claim["id"]: claim for claim in state["claims"]}
        evidence = {id: [*claim["evidence"]] for id, claim in claims.items()}
        attempts, wave, changes = dict(state["attempts"]), _wave_after(state), []
        update = meter.salvage = {"rechecked": evidence, "attempts": attempts, "proposals": []}
        for proposal in state["proposals"]:
            if _keeps(claim := claims[proposal["claim"]], proposal):
                evidence[claim["id"]] = _with_draft_kept(claim, proposal["wording"], wave)
            else:
                changes.append(proposal)
        for _ in range(_MOST_TRIALS):
            if not changes:
                break
            trial = Trial(state, meter, changes, self.measurer, self.skip_fields)
            if trial.failures:
                return update | {"failures": trial.failures}
            outcomes = [trial.outcome(proposal) for proposal in changes]
            if all(outcome.passes for outcome in outcomes):
                rechecked = _evidence_after(trial, state["claims"], evidence, changes, wave)
                return update | {"rechecked": rechecked, "added": trial.on_added_items()}
            tried, changes = changes, []
            for proposal, (passes, why, reduced) in zip(tried, outcomes, strict=True):
                if passes or reduced:
                    changes.append(
                        proposal if passes else {**proposal, "value": reduced, "is_partial": True}
                    )
                elif (
                    proposal["value"] != attempts[proposal["key"]]["value"]
                ):  # else it would insist
                    attempts[proposal["key"]] = Attempt(value=proposal["value"], why=why)
        return update


def _wave_after(state: ClaimState) -> int:
    return max(f["wave"] for claim in state["claims"] for f in claim["evidence"]) + 1


def _keeps(claim: Checked, proposal: Proposal) -> bool:
    return claim["kind"] not in OF_ROWS and same(claim["kind"], claim["value"], proposal["value"])


def _with_draft_kept(field: Checked, is_wording: bool, wave: int) -> list[StoredFinding]:
    """A reading that was only other words for the draft no longer counts against it."""
    evidence = [*field["evidence"], found(MODEL, wave, True, view="repair", value=field["value"])]
    if is_wording and field["kind"] == "text" and field["value"] is not None:
        return [
            {**f, "supports": True} if f["view"] == "page" and f["value"] else f for f in evidence
        ]
    return evidence


def _evidence_after(
    trial: Trial, claims: Sequence[Checked], old: Findings, made: Sequence[Proposal], wave: int
) -> Findings:
    """By the draft's ids. What is unchanged is judged by the check of the repaired record."""
    evidence = dict(old)
    for id, checked in trial.on_the_draft.items():
        claim, new = trial.applied.get(id), checked["evidence"]
        if claim and is_corrected(claim):
            evidence[id] = _on_a_changed_list(claim, new, trial) if "added" in claim else old[id]
        elif claim and claim["verdict"] == "supported":  # it may be doubted, but never changed
            evidence[id] = old[id] + [finding for finding in new if finding["supports"] is False]
        else:
            evidence[id] = [f for f in old.get(id, []) if f["verifier"] == MODEL] + new
    for item in (claim["id"] for claim in claims if claim["kind"] == "item"):
        if item in trial.pointers and item not in trial.on_the_draft:  # it has a row after all
            evidence[item] = []
    for proposal in made:
        evidence[proposal["claim"]] = evidence[proposal["claim"]] + _for(proposal, trial, wave)
    return evidence


def _on_a_changed_list(
    claim: Checked, new: Sequence[StoredFinding], trial: Trial
) -> list[StoredFinding]:
    """The findings behind its earlier edits, and what is still wrong with it."""
    added = [row["value"] for row in claim["added"]]
    rows = (row for row in missing_rows(trial.before[claim["id"]]["evidence"]) if row.item in added)
    entered = [f for row in rows if row.is_decided for f in row.findings]
    items = (c for c in trial.applied.values() if c["kind"] == "item" and is_corrected(c))
    removed: list[StoredFinding] = [
        {**finding, "note": f"{item['id']}: {finding['note']}"}
        for item in items
        if parent_of(item["id"]) == claim["id"]
        for finding in item["evidence"]
        if finding["verifier"] != MODEL and finding["supports"] is False
    ]
    left: list[StoredFinding] = [
        finding if is_on_a_missing_row(finding) else {**finding, "view": "recheck"}
        for finding in new
        if is_disputed([finding])
    ]
    partial = [f for f in claim["evidence"] if f["view"] == "recheck" and f["note"] == _PARTIAL]
    return [*entered, *removed, *left, *partial]


def _for(proposal: Proposal, trial: Trial, wave: int) -> list[StoredFinding]:
    """The model's finding against the draft, and that of the verifier which bears it out."""
    claim, value, region = trial.applied[proposal["claim"]], proposal["value"], proposal["region"]
    own = found(MODEL, wave, False, view="repair", value=value, region=region)
    if claim["kind"] == "item":
        return [own]
    if claim["kind"] == "list":
        note = f"{NO_ITEM}, and the model's item for it is printed"
        partial = found(TEXT, wave, False, view="recheck", region=region, note=_PARTIAL)
        both: list[StoredFinding] = [
            own,
            {**own, "verifier": TEXT, "view": "recheck", "note": note},
        ]
        return [*both, partial] if proposal.get("is_partial") else both
    checked = trial.on_the_draft[claim["id"]]
    backing = next(f for f in checked["evidence"] if f["supports"] or "label" in f)
    note = f"the model gives {value!r}, and a check of that finds: {backing['note']}"
    borne_out = {"value": value, "score": checked["confidence"], "region": backing["region"]}
    return [own, found(backing["verifier"], wave, False, view="recheck", note=note, **borne_out)]
