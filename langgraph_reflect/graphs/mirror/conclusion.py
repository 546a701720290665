"""From MIRROR's looks to its report."""

from collections.abc import Sequence
from functools import partial

from langgraph_reflect.checking.changes import Change, Span
from langgraph_reflect.checking.records import Record
from langgraph_reflect.checking.rewrite import by_passage
from langgraph_reflect.checking.short_answers import kind_asked, typed
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.claims.conclusion import report_of
from langgraph_reflect.graphs.claims.deciding import Decider
from langgraph_reflect.graphs.claims.revise import revised
from langgraph_reflect.graphs.claims.state import ClaimState, updated
from langgraph_reflect.graphs.looks.inquiry import agrees
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.report import Report, Step
from langgraph_reflect.report.claims import Checked, is_corrected


def mirror_report(decider: Decider, chat: Chat, state: ClaimState) -> Report:
    """Decide each claim that was tested, and correct the draft, in the model's words if it can."""
    case, steps = state["case"], state["steps"]
    answered = {step["claim"]: step for step in steps if step["answer"]}
    reply = next((step["answer"] for step in reversed(steps) if step["answer"]), None) or ""
    state, by_last = updated(state, decider.decide(state)), case["settings"]["rule"] == "last"
    if by_last:
        state["claims"] = [_as_last_answered(c, answered.get(c["id"])) for c in state["claims"]]
        state["reasons"] = dict.fromkeys(answered, "the model's last answer decides")
    is_changed = any(claim["verdict"] == "rejected" for claim in state["claims"])
    if by_last and not Record.within(case["draft"]):
        state["answer"] = reply if is_changed else None
    else:
        state = updated(state, revised(state, chat, partial(_passages_of, reply)))
    report = report_of(decider, state)
    report["method"] = ["mirror"]
    if is_changed and reply and Record.within(case["draft"]):
        if not any(map(is_corrected, state["claims"])):
            report["proposal"] = reply
    elif report["status"] == "confirmed" and steps[0]["partial"] and steps[-1]["request"]:
        report["status"] = "unsure"
        report["reason"] += "; what was checked holds, but the answer says more"
    return report


def _as_last_answered(claim: Checked, step: Step | None) -> Checked:
    """The paper's rule: whatever the model said after its last look at the claim is right."""
    if step is None:
        return {**claim, "verdict": "unsure", "correction": None}
    question = parse_question(step["check"])
    read = (reading["says"] for reading in step["evidence"] if reading["answer"] == step["answer"])
    says = next(read, None) or question.stance(step["answer"] or "")
    if agrees(step["expected"], says):
        return {**claim, "verdict": "supported", "correction": None}
    value = typed(kind_asked(question), says)
    return {**claim, "verdict": "rejected", "correction": says if value is None else value}


def _passages_of(reply: str, draft: str, changes: Sequence[Change]) -> dict[Span, str]:
    """What the model's whole new answer has in place of each passage that is to change."""
    return {
        (start, end): reply.removeprefix(draft[:start]).removesuffix(draft[end:].rstrip())
        for start, end in by_passage(draft, changes)
    }
