"""The last node of every graph: apply the rule, and write the report."""

from typing import Any

from langchain_core.messages import AIMessage
from langgraph.graph.state import CompiledStateGraph

from langgraph_reflect.checking.v1.candidates import kind_of
from langgraph_reflect.checking.v1.rules import Decision, claims, count_votes
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.cimr.attempts import carried_out
from langgraph_reflect.graphs.meter import Node, Run, Setup
from langgraph_reflect.graphs.preview import with_preview
from langgraph_reflect.graphs.state import Progress, ReflectState, Stop, begin
from langgraph_reflect.report import ConfidenceSource, Report, unchecked_report
from langgraph_reflect.traces import TraceStore


def end_if_decided(run: Run) -> None:
    """Stop the loop once the rule needs no more looks, or the rounds are used up."""
    kind = kind_of(parse_question(run.case["question"]))
    if run.calibrated and kind in run.calibrated.calibration.skipped_kinds:
        run.end("by the calibration, a look at this kind of question is not worth its cost")
    elif run.decide().final:
        run.end("the evidence settled it")
    else:
        end_if_out_of_rounds(run)


def end_if_out_of_rounds(run: Run) -> None:
    if run.rounds >= run.settings.max_rounds:
        run.stop = Stop(
            kind="budget", reason=f"the budget of {run.settings.max_rounds} rounds is spent"
        )


def terminate_node(setup: Setup) -> Node:
    def terminate(state: ReflectState) -> dict[str, Any]:
        run = Run(setup, state, "terminate")
        # The combined graph only reports for itself if none of its methods ran.
        report = run.earlier or report_of(run)
        report = {**report, "usage": run.usage}
        if "thought" in run.case:
            report["thought"] = run.case["thought"]
        run.log("end", "end", report=report)
        run.announce(report=report)
        metadata = {"reflection": report}
        message = AIMessage(report["answer"], id=run.case["message_id"], response_metadata=metadata)
        if run.settings.show_marks:
            message = with_preview(message, report)
        return {"messages": [message], "reflection": report}

    vars(terminate)["traces"] = setup.traces
    return terminate


def traces_of(graph: CompiledStateGraph[Any, Any, Any, Any]) -> TraceStore | None:
    """Where one of the package's graphs logs its runs."""
    node = graph.builder.nodes.get("terminate")
    return getattr(getattr(node and node.runnable, "func", None), "traces", None)


def conclude_node(setup: Setup) -> Node:
    """Ends one method of several. Its answer is the next one's draft."""

    def conclude(state: Progress) -> dict[str, Any]:
        run = Run(setup, state, "conclude")
        report = report_of(run) if run.earlier is None else _merged(run.earlier, report_of(run))
        case = run.case.copy()
        case["draft"], case["rounds_before"] = report["answer"], run.next_round - 1
        stop = run.stop if report["status"] == "error" else None
        pending = run.pending_turn if case == state["case"] else None
        return {
            **begin(case),
            "earlier": report,
            "usage": run.usage,
            "stop": stop,
            "pending_turn": pending,
        }

    return conclude


def _merged(first: Report, second: Report) -> Report:
    """The later method has the last word, unless it made nothing of the earlier one's answer."""
    acted = carried_out(second["steps"]) is not None
    stands = first["status"] == "revised" and second["status"] in ("confirmed", "unsure")
    defers = second["status"] == "skipped" or (stands and not acted)
    report = (first if defers and first["status"] != "skipped" else second).copy()
    report["draft"] = first["draft"]
    if report["status"] == "error" and not acted:
        report["answer"] = first["draft"]
    elif report["status"] in ("confirmed", "revised"):
        report["status"] = "confirmed" if report["answer"] == first["draft"] else "revised"
    report["reason"] = "; ".join(filter(None, (first["reason"], second["reason"])))
    report["method"] = first["method"] + second["method"]
    report["rounds"] = first["rounds"] + second["rounds"]
    report["steps"] = first["steps"] + second["steps"]
    report["claims"] = first["claims"] + second["claims"]
    report["regions"] = second["regions"] or first["regions"]
    report["passages"] = first["passages"] + second["passages"]
    if retrieval := second.get("retrieval") or first.get("retrieval"):
        report["retrieval"] = retrieval
    return report


def report_of(run: Run) -> Report:
    stop = run.stop or Stop(kind="done", reason="no check was asked for")
    failed = stop["kind"] == "error"
    decision = Decision("error", "", carried_out(run.steps)) if failed else run.decide()
    reasons = [decision.reason, "" if decision.final else stop["reason"]]
    report = unchecked_report(run.case["draft"], decision.status, "; ".join(filter(None, reasons)))
    report["answer"] = decision.answer or report["draft"]
    report["confidence"], report["confidence_source"] = _confidence(decision)
    report["method"] = [] if run.setup.method == "auto" else [run.setup.method]
    report["rounds"] = run.rounds
    report["steps"] = run.steps
    weigh = run.calibrated.weigh if run.calibrated else count_votes
    report["claims"] = claims(run.steps, weigh) if decision.claims is None else [*decision.claims]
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
