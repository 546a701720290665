"""A paper's loop as a node of another graph."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph import StateGraph

from langgraph_reflect.graphs.meter import handing_down_the_stream
from langgraph_reflect.graphs.nodes import Node, Update
from langgraph_reflect.graphs.state import Progress, begin
from langgraph_reflect.graphs.terminate import Reporter
from langgraph_reflect.report import Report, carried_out, with_claims

Loop = StateGraph[Any, Any, Any, Any]


def conclude_node(report_of: Reporter) -> Node:
    """Ends one loop of several. Its answer is the next one's draft."""

    def conclude(state: Progress) -> Update:
        earlier, report = state["earlier"], report_of(state)
        report = report if earlier is None else merged(earlier, report)
        case = state["case"].copy()
        case["draft"] = report["answer"]
        case["rounds_before"] += len(state["steps"])
        return {
            **begin(case),
            "earlier": report,
            "usage": state["usage"],
            "stop": state["stop"] if report["status"] == "error" else None,
            "pending_turn": state["pending_turn"] if case == state["case"] else None,
        }

    return Node(conclude)


def _progress_in(state: Any) -> Any:
    """Not the messages, whose pictures a subgraph's checkpoints would store again."""
    return {key: state[key] for key in Progress.__annotations__}


def subgraph_node(
    name: str,
    loop: Loop,
    given: Callable[[Any], Any] = _progress_in,
    taken: Callable[[Any, Any], Update] = lambda _, output: dict(output),
) -> Runnable[Any, Any]:
    """`given` makes its input from the state, and `taken` an update from that and its output."""
    subgraph = loop.compile(name=name)

    def invoke(state: Any) -> Update:
        with handing_down_the_stream():
            return taken(state, subgraph.invoke(given(state)))

    async def ainvoke(state: Any) -> Update:
        with handing_down_the_stream():
            return taken(state, await subgraph.ainvoke(given(state)))

    return RunnableLambda(invoke, ainvoke)


def merged(first: Report, second: Report) -> Report:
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
    report["cause"] = second["cause"] or first["cause"]
    report["method"] = first["method"] + second["method"]
    report["rounds"] = first["rounds"] + second["rounds"]
    report["steps"] = first["steps"] + second["steps"]
    report["failures"] = first["failures"] + second["failures"]
    report["regions"] = second["regions"] or first["regions"]
    report["passages"] = first["passages"] + second["passages"]
    if retrieval := second.get("retrieval") or first.get("retrieval"):
        report["retrieval"] = retrieval
    claims = first["claims"].copy()
    for claim in second["claims"]:
        claims.append({**claim, "id": f"c{len(claims) + 1}"})
    return with_claims(report, claims)
