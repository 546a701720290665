"""CIMR: respond, act, observe, update the context, and refine."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from itertools import pairwise
from typing import Literal, get_args

from langchain_core.tools import BaseTool
from langgraph.graph import END, START

from langgraph_reflect.environments.adapters import as_environment
from langgraph_reflect.environments.protocol import Environment, observed
from langgraph_reflect.errors import InputError, check_choice
from langgraph_reflect.graphs.cimr.attempts import (
    constraints_in,
    context_of,
    faults_of,
    last_attempt,
    retry_turns,
    verdict_of,
)
from langgraph_reflect.graphs.cimr.feedback import FeedbackParser
from langgraph_reflect.graphs.cimr.verified import verified
from langgraph_reflect.graphs.runtime.ability import CRITICS, CriticName
from langgraph_reflect.graphs.runtime.draft import draft_node
from langgraph_reflect.graphs.runtime.drafters import drafter
from langgraph_reflect.graphs.runtime.meter import Meter, Traces, as_traces, stage
from langgraph_reflect.graphs.runtime.nodes import Update, unless_stopped
from langgraph_reflect.graphs.runtime.settings import Settings
from langgraph_reflect.graphs.runtime.state import (
    Progress,
    ReflectGraph,
    done,
    new_graph,
    next_round,
    out_of_rounds,
)
from langgraph_reflect.graphs.runtime.terminate import terminate_node, whole_answer_report
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import FeedbackSource, Report, new_step
from langgraph_reflect.verifiers.named import as_verifiers, listed_verifiers
from langgraph_reflect.verifiers.protocol import VerifierLike

FeedbackName = Literal["auto", "observation", "consistency", "both", "none"]
_OBSERVATION_CHARACTERS = 2000
_NO_FAULT = "the feedback shows no fault, and no success either"


def create_cimr(
    model: ModelLike,
    *,
    environment: Environment | BaseTool | None = None,
    verifiers: Iterable[VerifierLike] = (),
    feedback: FeedbackName = "auto",
    self_correction: bool = True,
    context_update: bool = True,
    critic: CriticName = "auto",
    max_rounds: int = 3,
    max_calls: int = 24,
    max_seconds: float | None = None,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: Traces = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph from `messages` (and `draft`, `context`) to `messages` and `reflection`.

    Args:
        model: Any LangChain chat model that takes pictures, or its name.
        environment: What carries out each response: an `Environment` or a LangChain tool.
        verifiers: They check the task's values against each observation, before the model is asked.
        feedback: `auto` is `observation` with an environment, and `consistency` without.
            `none` retries without any until the rounds are used up.
        self_correction: Without it, the first response is carried out and stands.
        context_update: Without it, the model gets only the first context and the latest feedback.
        max_rounds: The most responses to try.

    The other arguments are those of `create_mirror`.
    """
    chat, prompts = Chat(model), Prompts.of(prompts)
    settings, store = Settings.among(locals()), as_traces(traces)
    named = as_verifiers(listed_verifiers(verifiers))
    if named and environment is None:
        raise InputError("verifiers need an environment, whose observations they check")
    check_choice("critic", critic, CRITICS)
    write = drafter(chat, prompts, "cimr", critic)
    draft = draft_node("cimr", chat, write, settings, store, fetch_urls)
    world = None if environment is None else as_environment(environment)
    chat, sources = chat.speaking("cimr"), _sources(feedback, world is not None)
    # An adapter has learnt to answer the small critic's short questions.
    critic = "small" if critic == "auto" and chat.formats else critic
    parser = FeedbackParser(chat.speaking(None) if critic == "capable" else chat, prompts, critic)

    @stage("cimr", store)
    def act(state: Progress, meter: Meter) -> Update:
        """A node of its own, so that a checkpoint records the action before anything can fail."""
        case, earlier = state["case"], state["steps"]
        if stop := out_of_rounds(len(earlier), meter.settings.max_rounds):
            return {"stop": stop}
        response = (state["pending_turn"] or "") if earlier else case["draft"]
        result = world.act(response) if world else None
        step = new_step(next_round(state), "", "", case["question"])
        step = {**step, "answer": response, "acted": bool(world), "feedback": []}
        meter.salvage = {"steps": [*earlier, step]}
        if world:
            picture, text = observed(result, fetch_urls)
            step["pictures"] = [meter.keep(picture)] if picture else []
            step["observation"] = text[:_OBSERVATION_CHARACTERS] or None
        stop = None if self_correction else done("self-correction is off")
        return {"steps": [*earlier, step], "stop": stop}

    @stage("cimr", store)
    def parse_feedback(state: Progress, meter: Meter) -> Update:
        steps = meter.salvage["steps"] = deepcopy(state["steps"])
        step = steps[-1]
        for source in sources:
            measures = named and source == "observation"
            found = verified(named, chat.speaking(None), meter, step) if measures else []
            step["feedback"] += found or parser.parse(meter, steps, source)
        step["critique"] = faults_of(step) if sources else ""
        if sources and verdict_of(step) is not False:
            return {"steps": steps, "stop": done(_NO_FAULT)}
        return {"steps": steps, "stop": out_of_rounds(len(steps), meter.settings.max_rounds)}

    @stage("cimr", store)
    def update_context(state: Progress, meter: Meter) -> Update:
        *earlier, step = steps = state["steps"]
        context = context_of(steps if context_update else [step])
        return {"steps": [*earlier, {**step, "context": context}]}

    @stage("cimr", store)
    def refine(state: Progress, meter: Meter) -> Update:
        step = state["steps"][-1]
        seen = [*map(meter.picture, step["pictures"] if sources else [])]
        turns = retry_turns(step, seen, state["case"]["question"], prompts)
        return {"pending_turn": chat.converse("refine", [*meter.conversation(), *turns]).text}

    graph = new_graph(settings, "max_rounds")
    graph.add_node("respond", draft).add_edge(START, "respond")
    for node in (act, parse_feedback, update_context, refine):
        graph.add_node(node)
    graph.add_node("terminate", terminate_node("cimr", store, _report))
    loop = "respond", "act", "parse_feedback", "update_context", "refine", "act"
    for before, after in pairwise(loop):
        graph.add_conditional_edges(before, *unless_stopped(after, "terminate"))
    return graph.add_edge("terminate", END)


def _report(state: Progress) -> Report:
    outcome = last_attempt(state["steps"], state["case"]["draft"])
    return whole_answer_report(state, "cimr", outcome, constraints_in(state["steps"]))


def _sources(feedback: FeedbackName, has_environment: bool) -> list[FeedbackSource]:
    check_choice("feedback", feedback, get_args(FeedbackName))
    if feedback == "auto":
        return ["observation" if has_environment else "consistency"]
    sources = [source for source in get_args(FeedbackSource) if feedback in (source, "both")]
    if "observation" in sources and not has_environment:
        raise InputError(f"feedback={feedback!r} needs an environment to observe")
    return sources
