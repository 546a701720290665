"""One graph that composes the four methods, each as a subgraph."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

from langchain_core.tools import BaseTool
from langgraph.graph import END, START

from langgraph_reflect.checking.v1.rules import RuleName
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import divide
from langgraph_reflect.environments.protocol import Environment
from langgraph_reflect.graphs.ability import CriticName
from langgraph_reflect.graphs.calibrations import CalibrationLike
from langgraph_reflect.graphs.cimr.graph import FeedbackName, cimr_method
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter
from langgraph_reflect.graphs.meter import Setup
from langgraph_reflect.graphs.mira.context_claims import statements_of
from langgraph_reflect.graphs.mira.graph import mira_method
from langgraph_reflect.graphs.mirror.graph import mirror_method
from langgraph_reflect.graphs.mr2ag.graph import Knowledge, calls_for, mr2ag_method, shortlist_for
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import ReflectGraph, ReflectState, new_graph
from langgraph_reflect.graphs.terminate import terminate_node
from langgraph_reflect.graphs.wiring import subgraph_node
from langgraph_reflect.images.marks import MarkType
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.models.chat import Chat, ChatModel
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.models.text import Reranker
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report
from langgraph_reflect.traces import TraceStore


def create_reflect(
    model: ChatModel,
    *,
    preset: str | None = None,
    knowledge: Knowledge | None = None,
    environment: Environment | BaseTool | None = None,
    grounder: GrounderLike | None = None,
    segmenter: Any = None,
    reranker: Reranker | str | None = None,
    critic: CriticName = "auto",
    rule: RuleName = "weighed",
    calibration: CalibrationLike = "auto",
    feedback: FeedbackName = "auto",
    self_correction: bool = True,
    context_update: bool = True,
    top_k: int = 5,
    shortlist: int | Literal["auto"] | None = "auto",
    max_claims: int = 3,
    max_rounds: int = 3,
    max_calls: int | None = None,
    max_seconds: float | None = None,
    mark: MarkType | None = None,
    color: str | None = None,
    show_marks: bool = False,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: TraceStore | str | os.PathLike[str] | None = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph that picks the methods for each question.

    It checks a context that bears on the question. It retrieves if there is `knowledge` and the
    question needs it. Then it acts if there is an `environment`, and else looks again unless the
    question is already dealt with. `max_calls` and `max_seconds` cover the whole run. The arguments
    are those of `create_mirror`, `create_mr2ag`, `create_cimr` and `create_mira`.
    """
    chat, prompts = Chat(model), Prompts.of(prompts)
    size, reranker = (
        shortlist_for(preset, shortlist, reranker) if knowledge is not None else (1, None)
    )
    settings = Settings(
        rule=rule,
        top_k=top_k,
        shortlist=size,
        max_claims=max_claims,
        max_rounds=max_rounds,
        max_calls=calls_for(size) if max_calls is None else max_calls,
        max_seconds=max_seconds,
        mark=mark,
        color=color,
        show_marks=show_marks,
    )
    setup = Setup.build("auto", chat.name, settings, traces, fetch_urls)
    look = mirror_method(setup, model, prompts, critic, preset, grounder, segmenter, calibration)
    setup = replace(look.setup, method="auto")
    methods = {"mira": mira_method(look, chat, prompts, critic)}
    changeable = ["rule", "max_claims", "max_rounds", "mark", "color", "show_marks"]
    if knowledge is not None:
        methods["mr2ag"] = mr2ag_method(setup, chat, prompts, critic, knowledge, reranker)
        changeable += ["top_k", "shortlist"]
    if environment is not None:
        methods["cimr"] = cimr_method(
            setup, chat, prompts, critic, environment, feedback, self_correction, context_update
        )
    else:
        methods["mirror"] = look

    write = drafter(chat, prompts, "mirror" if environment is None else "cimr", critic)
    graph = new_graph(settings, *changeable)
    graph.add_node("draft", draft_node(setup, chat, write, needs_picture=knowledge is None))
    graph.add_edge(START, "draft")
    names = list(methods)
    for name, method in methods.items():
        graph.add_node(name, subgraph_node(method))
    for index, node in enumerate(["draft", *names]):
        graph.add_conditional_edges(node, _next_of(names[index:]), [*names[index:], "terminate"])
    return graph.add_node("terminate", terminate_node(setup)).add_edge("terminate", END)


def _next_of(names: list[str]) -> Callable[[ReflectState], str]:
    return lambda state: next(
        (name for name in names if not state["stop"] and _applies(name, state)), "terminate"
    )


def _applies(method: str, state: ReflectState) -> bool:
    case, earlier = state["case"], state["earlier"]
    if method == "mr2ag":
        return True
    if not case["images"]:
        return False
    if method == "mira":
        return statements_of(case)[2]
    if method == "cimr" or earlier is None:
        return True
    retrieved = "retrieval" in earlier and earlier["retrieval"]["needed"]
    return not retrieved and not _has_tested_the_answer(earlier, case["question"])


def _has_tested_the_answer(report: Report, question: str) -> bool:
    asked = divide(question)[0]
    stance = parse_question(asked).stance
    own = [each for each in report["claims"] if each["question"] == asked]
    tested = any(stance(each["answer"] or "") == stance(report["draft"]) for each in own)
    return tested or (bool(own) and report["status"] == "confirmed")
