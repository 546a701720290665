"""The last node of every graph: apply the rule, and write the report."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage

from langgraph_reflect.core.evidence import Evidence, ScoreSource
from langgraph_reflect.core.report import Report, unchecked_report
from langgraph_reflect.graphs.rules import RULES, Decision, claims
from langgraph_reflect.graphs.run import Node, Run, Setup
from langgraph_reflect.graphs.state import ReflectState, Stop
from langgraph_reflect.images.preview import with_preview


def end_if_decided(run: Run) -> None:
    """Stop the loop once the rule needs no more looks, or the rounds are used up."""
    if RULES[run.settings.rule](run.steps).final:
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
    decision = Decision("error", "") if failed else RULES[run.settings.rule](run.steps)
    reasons = [decision.reason, "" if decision.final else stop["reason"]]
    report = unchecked_report(run.case["draft"], decision.status, "; ".join(filter(None, reasons)))
    report["answer"] = decision.answer or report["draft"]
    report["confidence"], report["confidence_source"] = _confidence(decision.support)
    report["method"] = [run.setup.method]
    report["rounds"] = run.rounds
    report["steps"] = run.steps
    report["claims"] = claims(run.steps)
    report["regions"] = next((step["regions"] for step in run.steps[::-1] if step["regions"]), [])
    report["usage"] = run.usage
    report["trace_id"] = run.case["trace_id"]
    return report


def _confidence(support: Sequence[Evidence]) -> tuple[float | None, ScoreSource | None]:
    """The mean score of the views behind the answer. Scores of different kinds are not mixed."""
    for source in ("logprobs", "detector"):
        if scores := [each["score"] or 0 for each in support if each["score_source"] == source]:
            return round(sum(scores) / len(scores), 4), source
    return None, None
