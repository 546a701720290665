"""The last node of every graph: apply the rule, and write the report."""

from typing import Any

from langchain_core.messages import AIMessage

from langgraph_reflect.core.questions import parse_question
from langgraph_reflect.core.report import ConfidenceSource, Report, unchecked_report
from langgraph_reflect.graphs.candidates import kind_of
from langgraph_reflect.graphs.rules import Decision, claims, count_votes
from langgraph_reflect.graphs.run import Node, Run, Setup
from langgraph_reflect.graphs.state import ReflectState, Stop
from langgraph_reflect.images.preview import with_preview


def end_if_decided(run: Run) -> None:
    """Stop the loop once the rule needs no more looks, or the rounds are used up."""
    kind = kind_of(parse_question(run.case["question"]))
    if run.calibrated and kind in run.calibrated.calibration.skipped_kinds:
        run.end("by the calibration, a look at this kind of question is not worth its cost")
    elif run.decide().final:
        run.end("the evidence settled it")
    elif run.rounds >= run.settings.max_rounds:
        run.stop = Stop(
            kind="budget", reason=f"the budget of {run.settings.max_rounds} rounds is spent"
        )


def terminate_node(setup: Setup) -> Node:
    def terminate(state: ReflectState) -> dict[str, Any]:
        run = Run(setup, state, "terminate")
        report = _report(run)
        run.log("end", "end", report=report)
        run.announce(report=report)
        metadata = {"reflection": report}
        message = AIMessage(report["answer"], id=run.case["message_id"], response_metadata=metadata)
        if run.settings.show_marks:
            message = with_preview(message, report)
        return {"messages": [message], "reflection": report}

    return terminate


def _report(run: Run) -> Report:
    stop = run.stop or Stop(kind="done", reason="no check was asked for")
    failed = stop["kind"] == "error"
    decision = Decision("error", "") if failed else run.decide()
    reasons = [decision.reason, "" if decision.final else stop["reason"]]
    report = unchecked_report(run.case["draft"], decision.status, "; ".join(filter(None, reasons)))
    report["answer"] = decision.answer or report["draft"]
    report["confidence"], report["confidence_source"] = _confidence(decision)
    report["method"] = [run.setup.method]
    report["rounds"] = run.rounds
    report["steps"] = run.steps
    report["claims"] = claims(run.steps, run.calibrated.weigh if run.calibrated else count_votes)
    report["regions"] = next((step["regions"] for step in run.steps[::-1] if step["regions"]), [])
    report["passages"] = list(decision.passages)
    if run.retrieval:
        report["retrieval"] = run.retrieval
    report["usage"] = run.usage
    report["trace_id"] = run.case["trace_id"]
    return report


def _confidence(decision: Decision) -> tuple[float | None, ConfidenceSource | None]:
    """Uncalibrated, it is the mean score of the views behind the answer, of one kind only."""
    if decision.probability is not None:
        return round(decision.probability, 4), "calibration"
    support = decision.support
    for source in ("logprobs", "detector"):
        if scores := [each["score"] or 0 for each in support if each["score_source"] == source]:
            return round(sum(scores) / len(scores), 4), source
    return None, None
