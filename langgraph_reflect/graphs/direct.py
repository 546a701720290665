"""The draft alone, with the same report and trace as the methods that check it."""

from collections.abc import Mapping

from langgraph.graph import START

from langgraph_reflect.graphs.runtime.draft import draft_node
from langgraph_reflect.graphs.runtime.drafters import drafter
from langgraph_reflect.graphs.runtime.meter import Traces, as_traces
from langgraph_reflect.graphs.runtime.settings import Settings
from langgraph_reflect.graphs.runtime.state import Progress, ReflectGraph, new_graph
from langgraph_reflect.graphs.runtime.terminate import Outcome, terminate_node, whole_answer_report
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report


def create_direct(
    model: ModelLike,
    *,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: Traces = None,
) -> ReflectGraph:
    chat, store = Chat(model), as_traces(traces)
    write = drafter(chat, Prompts.of(prompts), "direct")

    def report_of(state: Progress) -> Report:
        return whole_answer_report(state, "direct", Outcome("skipped"))

    graph = new_graph(Settings())
    graph.add_node("draft", draft_node("direct", chat, write, Settings(), store, "never"))
    graph.add_node("terminate", terminate_node("direct", store, report_of))
    return graph.add_edge(START, "draft").add_edge("draft", "terminate")
