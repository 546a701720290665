"""The draft alone, with the same report and trace as the methods that check it."""

import os
from collections.abc import Mapping

from langgraph.graph import START

from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter
from langgraph_reflect.graphs.meter import Setup
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import ReflectGraph, new_graph
from langgraph_reflect.graphs.terminate import terminate_node
from langgraph_reflect.models.chat import Chat, ChatModel
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.traces import TraceStore


def create_direct(
    model: ChatModel,
    *,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: TraceStore | str | os.PathLike[str] | None = None,
) -> ReflectGraph:
    chat = Chat(model)
    setup = Setup.build("direct", chat.name, Settings(), traces, "never")

    graph = new_graph(setup.settings)
    graph.add_node("draft", draft_node(setup, chat, drafter(chat, Prompts.of(prompts), "direct")))
    graph.add_node("terminate", terminate_node(setup))
    return graph.add_edge(START, "draft").add_edge("draft", "terminate")
