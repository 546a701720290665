"""The last node of every graph: write the report, and give the answer."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.graph.state import CompiledStateGraph

from langgraph_reflect.checking.confine import confined, with_answer
from langgraph_reflect.checking.v1.rules import Outcome
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.nodes import Node, Update
from langgraph_reflect.graphs.preview import with_preview
from langgraph_reflect.graphs.state import Progress, ReflectState, Stop, rounds_in, schema_of
from langgraph_reflect.report import (
    NO_IMAGE,
    Cause,
    ConfidenceSource,
    Report,
    carried_out,
    unchecked_report,
    with_claims,
)
from langgraph_reflect.report.claims import Checked
from langgraph_reflect.report.evidence import Evidence
from langgraph_reflect.traces import TraceStore

Reporter = Callable[[Any], Report]


def terminate_node(
    method: str, traces: TraceStore | None, report_of: Reporter, *, by_claim: bool = False
) -> Node:
    """Unless it is `by_claim`, the report holds a whole new answer, which is confined."""

    def terminate(state: ReflectState) -> Update:
        case = state["case"]
        meter = Meter(method, "terminate", traces, case, state["usage"])
        report = report_of(state) if by_claim else confined(report_of(state), schema_of(state))
        report = with_answer(report, report["answer"])
        report["usage"], report["trace_id"] = meter.usage, case["trace_id"]
        if "thought" in case:
            report["thought"] = case["thought"]
        meter.log("end", "end", report=report)
        meter.announce(report=report)
        metadata = {"reflection": report}
        message = AIMessage(report["answer"], id=case["message_id"], response_metadata=metadata)
        if meter.settings.show_marks:
            message = with_preview(message, report)
        return {"messages": [message], "reflection": report}

    def blocks(state: ReflectState) -> bool:
        writes = traces or state["case"]["settings"]["show_marks"]
        return bool(writes or state["earlier"] or not by_claim)

    node = Node(terminate, blocks)
    vars(node)["traces"] = traces
    return node


def traces_of(graph: CompiledStateGraph[Any, Any, Any, Any]) -> TraceStore | None:
    """Where one of the package's graphs logs its runs."""
    node = graph.builder.nodes.get("terminate")
    return getattr(node and node.runnable, "traces", None)


def loop_report(
    state: Progress, method: str, outcome: Outcome, claims: Sequence[Checked] = ()
) -> Report:
    """For one of the papers' own loops. After a failure its outcome does not count."""
    steps = state["steps"]
    stop = state["stop"] or Stop(kind="done", reason="no check was asked for")
    if stop["kind"] == "error":
        outcome = Outcome("error", "", carried_out(steps))
        claims = [{**claim, "correction": None} for claim in claims]
    reasons = [outcome.reason, "" if outcome.final else stop["reason"]]
    report = unchecked_report(
        state["case"]["draft"], outcome.status, "; ".join(filter(None, reasons))
    )
    report["answer"] = outcome.answer or report["draft"]
    report["cause"] = None if outcome.final else cause_of(stop)
    report["confidence"], report["confidence_source"] = mean_score(outcome.support)
    if outcome.probability is not None:
        report["confidence"] = round(outcome.probability, 4)
        report["confidence_source"] = "calibration"
    report["method"], report["rounds"], report["steps"] = [method], rounds_in(steps), steps
    report["regions"] = next((step["regions"] for step in steps[::-1] if step["regions"]), [])
    report["passages"] = list(outcome.passages)
    if state["retrieval"]:
        report["retrieval"] = state["retrieval"]
    return with_claims(report, claims)


def cause_of(stop: Stop | None) -> Cause | None:
    if stop and stop["kind"] != "done":
        return "time" if stop.get("late") else stop["kind"]
    return "no_image" if stop and stop["reason"] == NO_IMAGE else None


def mean_score(views: Sequence[Evidence]) -> tuple[float | None, ConfidenceSource | None]:
    """The confidence where there is no calibration. It is of one kind of score only."""
    for source in ("logprobs", "detector"):
        if scores := [each["score"] or 0 for each in views if each["score_source"] == source]:
            return round(sum(scores) / len(scores), 4), source
    return None, None
