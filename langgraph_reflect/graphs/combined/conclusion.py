"""From the claim graph's state to its report."""

from collections.abc import Sequence

from langgraph_reflect.checking.confidence import confidence_in_all
from langgraph_reflect.checking.confine import confined
from langgraph_reflect.checking.records import Record, leaves
from langgraph_reflect.claims import POLAR, spoken
from langgraph_reflect.english.answers import normalize
from langgraph_reflect.english.editing import is_english
from langgraph_reflect.graphs.combined.deciding import Decider
from langgraph_reflect.graphs.combined.gaps import has_unlisted_claims, reasons_for_gaps
from langgraph_reflect.graphs.combined.small import answers_a_question, doubt_about
from langgraph_reflect.graphs.combined.state import ClaimState, needs_knowledge, open_to_a_look
from langgraph_reflect.graphs.mirror.parts import NOT_WORTH_IT
from langgraph_reflect.graphs.mr2ag.product import product
from langgraph_reflect.graphs.state import schema_of
from langgraph_reflect.graphs.subgraphs import merged
from langgraph_reflect.graphs.terminate import cause_of, mean_score
from langgraph_reflect.report import Report, Status, carried_out, unchecked_report, with_claims
from langgraph_reflect.report.claims import PASSAGES, TEXT, Checked, all_are_met, is_doubted

_NAMED = 5
_ENGLISH_ONLY = (
    "without a capable model only English is split into claims, so just its print, its numbers "
    "and the answer as a whole could be checked"
)


def report_of(decider: Decider, state: ClaimState) -> Report:
    own = _by_claims(decider, state)
    if (papers := state["earlier"]) is None:
        return own
    papers = _without_undoing(own, confined(papers, schema_of(state)))
    if "retrieval" in papers and "mr2ag" not in papers["method"]:
        papers["method"] = ["mr2ag", *papers["method"]]
    measured = [claim for claim in own["claims"] if claim["evidence"]]
    if not (measured or own["failures"]):
        return papers
    report = merged(with_claims(own, measured), papers)
    if papers["status"] == "error" and own["status"] == "revised":
        return {**report, "status": "revised", "answer": papers["answer"]}
    is_doubted = report["doubts"] and report["status"] == "confirmed"
    return {**report, "status": "unsure"} if is_doubted else report


def _without_undoing(own: Report, papers: Report) -> Report:
    """A paper's loop knows nothing of what the verifiers have settled, and must not change that."""
    settled = [
        c for c in own["claims"] if c["correction"] is not None or c["verdict"] == "supported"
    ]
    if not settled or papers["answer"] == papers["draft"] or carried_out(papers["steps"]):
        return papers
    before, after = (Record.within(papers[key]) for key in ("draft", "answer"))
    if before and after:
        old, new = dict(leaves(before.value)), dict(leaves(after.value))
        if all(old.get(claim["id"]) == new.get(claim["id"]) for claim in settled):
            return papers
    kept = with_claims(papers, [{**claim, "correction": None} for claim in papers["claims"]])
    reason = f"{papers['reason']}, but a verifier has settled a part of the answer"
    return {**kept, "answer": papers["draft"], "status": "unsure", "reason": reason}


def _by_claims(decider: Decider, state: ClaimState) -> Report:
    claims, stop, steps = state["claims"], state["stop"], state["steps"]
    # A paper's loop has since put its own answer into the case.
    answer = state["earlier"]["draft"] if state["earlier"] else state["case"]["draft"]
    draft = answer if state["first_draft"] is None else state["first_draft"]
    ours = [claim for claim in claims if claim["origin"] != "context"]
    status = _status(state, ours, answer != draft)
    cited = any(each["verifier"] == PASSAGES for claim in ours for each in claim["evidence"])
    is_settled = claims and not open_to_a_look(state)
    if not stop or cited or state["earlier"] or (stop["kind"] == "budget" and is_settled):
        stop = None
    gaps = reasons_for_gaps(state)
    reasons = [
        *_reasons(decider, state, ours),
        *gaps,
        *(
            f'the picture contradicts "{c["statement"]}"'
            for c in claims
            if c["origin"] == "context" and c["verdict"] == "rejected"
        ),
        *(
            f"the verifier {each['verifier']} failed: {each['reason']}"
            for each in state["failures"]
        ),
        stop["reason"] if stop else "",
    ]
    report = unchecked_report(
        draft, status, "; ".join(filter(None, reasons)) or "the answer makes no claim to check"
    )
    report["answer"], report["cause"], report["failures"] = (
        answer,
        cause_of(stop) or ("unreadable" if gaps else None),
        state["failures"],
    )
    report["method"], report["rounds"], report["steps"] = _methods(state), state["rounds"], steps
    regions = {
        (r["image"], r["label"], r["score"], *r["box"]): r for c in claims for r in c["regions"]
    }
    report["regions"] = list(regions.values())
    if retrieval := state["retrieval"]:
        report["retrieval"] = retrieval
        by_fact = (e["passage"] for c in ours for e in c["evidence"] if "passage" in e)
        used = by_fact if state["by_fact"] or not cited else product(retrieval, draft).passages
        report["passages"] = list({(p["entry"], p["text"]): p for p in used}.values())
    decisive = any(each["decisive"] for claim in ours for each in claim["evidence"])
    # Beside a calibration's confidences, a mean of raw scores would pass for one.
    fitted = decider.calibration_for(state)
    is_fitted = not decisive and (fitted or decider.for_fields or not _has_a_list(ours))
    if is_fitted and (chance := confidence_in_all(ours)) is not None:
        report["confidence"], report["confidence_source"] = chance, "calibration"
    elif len(ours) == 1 and status in ("confirmed", "revised") and not fitted:
        says = normalize(spoken(ours[0]["value" if status == "confirmed" else "correction"]))
        views = [view for step in steps for view in step["evidence"] if view["says"] == says]
        report["confidence"], report["confidence_source"] = mean_score(views)
    return with_claims(report, claims)


def _has_a_list(claims: Sequence[Checked]) -> bool:
    return any(claim["kind"] == "list" for claim in claims)


def _status(state: ClaimState, ours: Sequence[Checked], changed: bool) -> Status:
    if changed:
        return "revised"
    if all_are_met(ours):
        return "unsure" if has_unlisted_claims(state) else "confirmed"
    if state["stop"] and state["stop"]["kind"] == "error" and not state["earlier"]:
        return "error"
    looked = needs_knowledge(state) or any(
        step["grounding"] in ("found", "absent") for step in state["steps"]
    )
    return "unsure" if looked or any(claim["evidence"] for claim in state["claims"]) else "skipped"


def _reasons(decider: Decider, state: ClaimState, ours: Sequence[Checked]) -> list[str]:
    reasons = []
    if len(ours) == 1 and (reason := _reason_for(decider, state, ours[0])):
        unmade = ours[0]["verdict"] == "rejected" and ours[0]["correction"] is None
        reasons.append(f"{reason}, and not corrected" if unmade else reason)
    elif ours and not any(claim["evidence"] for claim in ours):
        reasons.append(
            ""
            if state["stop"]
            else f"nothing could check its {len(ours)} claim{'s' * (len(ours) > 1)}"
        )
    elif ours:
        supported = sum(claim["verdict"] == "supported" for claim in ours)
        reasons.append(f"{supported} of {len(ours)} claims are supported")
        corrected = [claim for claim in ours if claim["correction"] is not None]
        lists = (c for c in ours if c["kind"] == "list" and c["origin"] == "draft")
        untold = [c for c in lists if c["verdict"] == "unsure" and not is_doubted(c)]
        for verb, listed in (
            ("changed", corrected),
            ("doubted", [*filter(is_doubted, ours)]),
            ("nothing showed that no row is missing from", untold),
        ):
            reasons += [f"{verb} {_names(listed)}"] if listed else []
    is_prose = state["looker"] != "capable" and any(isinstance(c["at"], list) for c in ours)
    if is_prose and not is_english(f"{state['asked']} {state['case']['draft']}"):
        reasons.append(_ENGLISH_ONLY)
    fitted = decider.calibration
    if fitted and state["rounds"] + state["waves"] and not decider.calibration_for(state):
        reasons.append(
            f"the calibration was not used: it is for drafts by {', '.join(fitted.drafted_by)}"
        )
    return reasons


def _reason_for(decider: Decider, state: ClaimState, claim: Checked) -> str | None:
    notes = (each["note"] for each in claim["evidence"] if each["verifier"] == PASSAGES)
    if reason := next(notes, None) or state["reasons"].get(claim["id"]):
        printed = (each["note"] for each in claim["evidence"] if each["verifier"] == TEXT)
        return ": ".join(filter(None, (reason, next(printed, None))))
    if (fitted := decider.calibration_for(state)) and claim["kind"] in fitted.skipped_kinds:
        return NOT_WORTH_IT
    if decider.is_beyond_checker(state, claim):
        what = "read a page again" if state["on_a_page"] else "look again where a detector has"
        return f"a small model does not {what} for another model"
    if (
        state["looker"] == "small"
        and answers_a_question(claim, state["asked"])
        and not state["stop"]
    ):
        return "no view gave an answer" if state["rounds"] else doubt_about(claim, []).text
    return None


def _names(claims: Sequence[Checked]) -> str:
    def name(claim: Checked) -> str:
        words = claim["statement"] if claim["kind"] in POLAR else str(claim["answer"])
        return (claim["at"] or "the list") if isinstance(claim["at"], str) else repr(words[:40])

    names = list(dict.fromkeys(map(name, claims)))
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _methods(state: ClaimState) -> list[str]:
    origins = {claim["id"]: claim["origin"] for claim in state["claims"]}
    looked = {origins.get(step.get("claim", "")) for step in state["steps"]}
    ran = {
        "verifiers": state["waves"]
        or any(
            c["evidence"] for c in state["claims"] if state["print_read"] and not state["steps"]
        ),
        "mira": "context" in looked,
        "mr2ag": state["retrieval"],
        "mirror": looked & {"draft", "tool_call"} or state["views"],
    }
    return [name for name in ran if ran[name]]
