"""CIMR: respond, act, observe, update the context, and refine."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, get_args

from langchain_core.tools import BaseTool

from langgraph_reflect.environments.adapters import as_environment
from langgraph_reflect.environments.protocol import Environment, observed
from langgraph_reflect.errors import InputError, check_choice
from langgraph_reflect.graphs.ability import CRITICS, CriticName
from langgraph_reflect.graphs.cimr.attempts import (
    context_of,
    faults_of,
    last_attempt,
    retry_turns,
    verdict_of,
)
from langgraph_reflect.graphs.cimr.feedback import FeedbackParser
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter
from langgraph_reflect.graphs.meter import Run, Setup
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import ReflectGraph
from langgraph_reflect.graphs.terminate import end_if_out_of_rounds
from langgraph_reflect.graphs.wiring import Method, whole_graph
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.models.chat import Chat, ChatModel
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import FeedbackSource, new_step
from langgraph_reflect.traces import TraceStore

FeedbackName = Literal["auto", "observation", "consistency", "both", "none"]
_OBSERVATION_CHARACTERS = 2000


def create_cimr(
    model: ChatModel,
    *,
    environment: Environment | BaseTool | None = None,
    feedback: FeedbackName = "auto",
    self_correction: bool = True,
    context_update: bool = True,
    critic: CriticName = "auto",
    max_rounds: int = 3,
    max_calls: int = 24,
    max_seconds: float | None = None,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: TraceStore | str | os.PathLike[str] | None = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph from `messages` (and `draft`, `context`) to `messages` and `reflection`.

    Args:
        model: Any LangChain chat model that takes pictures.
        environment: What carries out each response: an `Environment` or a LangChain tool.
        feedback: `auto` is `observation` with an environment, and `consistency` without.
            `none` retries without any until the rounds are used up.
        self_correction: Without it, the first response is carried out and stands.
        context_update: Without it, the model gets only the first context and the latest feedback.
        max_rounds: The most responses to try.

    The other arguments are those of `create_mirror`.
    """
    chat, prompts = Chat(model), Prompts.of(prompts)
    settings = Settings(max_rounds=max_rounds, max_calls=max_calls, max_seconds=max_seconds)
    setup = Setup.build("cimr", chat.name, settings, traces, fetch_urls)
    method = cimr_method(
        setup, chat, prompts, critic, environment, feedback, self_correction, context_update
    )
    respond = draft_node(setup, chat, drafter(chat, prompts, "cimr", critic))
    return whole_graph(method, respond, "max_rounds", first="respond")


def cimr_method(
    setup: Setup,
    chat: Chat,
    prompts: Prompts,
    critic: CriticName,
    environment: Environment | BaseTool | None,
    feedback: FeedbackName = "auto",
    self_correction: bool = True,
    context_update: bool = True,
) -> Method:
    check_choice("critic", critic, CRITICS)
    chat = chat.speaking("cimr")
    world = None if environment is None else as_environment(environment)
    sources = _sources(feedback, world is not None)
    # An adapter has learnt to answer the small critic's short questions.
    critic = "small" if critic == "auto" and chat.formats else critic
    parser = FeedbackParser(chat.speaking(None) if critic == "capable" else chat, prompts, critic)

    def act(run: Run) -> None:
        """A node of its own, so that a checkpoint records the action before anything can fail."""
        end_if_out_of_rounds(run)
        if run.stop:
            return
        response = (run.pending_turn or "") if run.steps else run.case["draft"]
        result = world.act(response) if world else None
        step = new_step(run.next_round, "", "", run.case["question"])
        run.steps.append({**step, "answer": response, "acted": bool(world), "feedback": []})
        if world:
            picture, text = observed(result, setup.fetch_urls)
            run.step["pictures"] = [run.keep(picture)] if picture else []
            run.step["observation"] = text[:_OBSERVATION_CHARACTERS] or None
        if not self_correction:
            run.end("self-correction is off")

    def parse_feedback(run: Run) -> None:
        for source in sources:
            run.step["feedback"] += parser.parse(run, source)
        run.step["critique"] = faults_of(run.step) if sources else ""
        if sources and verdict_of(run.step) is not False:
            run.end("the feedback shows no fault, and no success either")
        else:
            end_if_out_of_rounds(run)

    def update_context(run: Run) -> None:
        run.step["context"] = context_of(run.steps if context_update else run.steps[-1:])

    def refine(run: Run) -> None:
        seen = [*map(run.picture, run.step["pictures"] if sources else [])]
        turns = retry_turns(run.step, seen, run.case["question"], prompts)
        run.pending_turn = chat.converse("refine", [*run.conversation(), *turns]).text

    setup = replace(
        setup, method="cimr", rule=lambda run: last_attempt(run.steps, run.case["draft"])
    )
    return Method(setup, [act, parse_feedback, update_context, refine], loop=True)


def _sources(feedback: FeedbackName, has_environment: bool) -> list[FeedbackSource]:
    check_choice("feedback", feedback, get_args(FeedbackName))
    if feedback == "auto":
        return ["observation" if has_environment else "consistency"]
    sources = [each for each in get_args(FeedbackSource) if feedback in (each, "both")]
    if "observation" in sources and not has_environment:
        raise InputError(f"feedback={feedback!r} needs an environment to observe")
    return sources
