"""A method's stages as a whole graph, as a subgraph, or inside another method's stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph import END, START, StateGraph

from langgraph_reflect.graphs.meter import Node, Run, Setup, failing_open, handing_down_the_stream
from langgraph_reflect.graphs.state import Case, Progress, ReflectGraph, begin, new_graph
from langgraph_reflect.graphs.terminate import conclude_node, report_of, terminate_node
from langgraph_reflect.report import Report

Stage = Callable[[Run], None]


@dataclass(frozen=True)
class Method:
    """Stages that follow one another, or go round, until one of them ends the run."""

    setup: Setup
    stages: Sequence[Stage]
    loop: bool = False


def whole_graph(
    method: Method, draft: Node, *changeable: str, first: str = "draft"
) -> ReflectGraph:
    graph = new_graph(method.setup.settings, *changeable)
    graph.add_node(first, draft).add_edge(START, first)
    _add_stages(graph, method, first, "terminate")
    return graph.add_node("terminate", terminate_node(method.setup)).add_edge("terminate", END)


def subgraph_node(method: Method) -> Runnable[Any, Any]:
    """It is given no messages, whose pictures its checkpoints would store again."""
    graph = StateGraph(Progress)
    _add_stages(graph, method, START, "conclude")
    graph.add_node("conclude", conclude_node(method.setup)).add_edge("conclude", END)
    subgraph = graph.compile(name=method.setup.method)

    def invoke(state: Any) -> Any:
        with handing_down_the_stream():
            return subgraph.invoke(_progress_in(state))

    async def ainvoke(state: Any) -> Any:
        with handing_down_the_stream():
            return await subgraph.ainvoke(_progress_in(state))

    return RunnableLambda(invoke, ainvoke)


def run_inside(run: Run, method: Method, case: Case) -> Report:
    """Put another case through `method`. Its steps and costs, and any failure, become `run`'s."""
    run.clock()
    state: Any = {**begin({**case, "rounds_before": run.next_round - 1}), "usage": run.usage}
    for node in cycle([failing_open(method.setup, stage) for stage in method.stages]):
        state |= node(state)
        if state["stop"]:
            break
    run.steps += state["steps"]
    run.usage = state["usage"]
    if state["stop"]["kind"] == "error":
        run.stop = state["stop"]
    return report_of(Run(method.setup, state, "terminate"))


def _add_stages(
    graph: StateGraph[Any, Any, Any, Any], method: Method, after: str, end: str
) -> None:
    names = [stage.__name__ for stage in method.stages]
    for stage in method.stages:
        graph.add_node(stage.__name__, failing_open(method.setup, stage))
    for node, following in pairwise([after, *names, *names[: method.loop]]):
        graph.add_conditional_edges(node, _unless_stopped(following, end), [following, end])
    if not method.loop:
        graph.add_edge(names[-1], end)


def _unless_stopped(node: str, end: str) -> Callable[[Progress], str]:
    return lambda state: end if state["stop"] else node


def _progress_in(state: Any) -> Any:
    return {key: state[key] for key in Progress.__annotations__}
