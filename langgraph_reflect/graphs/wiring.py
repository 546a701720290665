"""Joining a method's stages, any of which can end the run."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from langgraph_reflect.graphs.run import Run, Setup, failing_open
from langgraph_reflect.graphs.state import ReflectGraph, ReflectState

Stage = Callable[[Run], None]


def add_stages(
    graph: ReflectGraph, setup: Setup, after: str, stages: Sequence[Stage], *, loop: bool = False
) -> None:
    """Each follows the one before unless the run has stopped, which leads to `terminate`."""
    names = [stage.__name__ for stage in stages]
    for stage in stages:
        graph.add_node(stage.__name__, failing_open(setup, stage))
    for node, following in pairwise([after, *names, *names[:loop]]):
        graph.add_conditional_edges(node, _unless_stopped(following), [following, "terminate"])
    if not loop:
        graph.add_edge(names[-1], "terminate")


def _unless_stopped(node: str) -> Callable[[ReflectState], str]:
    return lambda state: "terminate" if state["stop"] else node
