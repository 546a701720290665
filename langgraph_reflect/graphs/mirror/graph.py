"""MIRROR: answer, doubt, look again at a region, and revise (arXiv 2602.18746)."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langgraph_reflect.checking.v1.rules import RuleName
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.ability import CriticName, speaker_for
from langgraph_reflect.graphs.calibrations import CalibrationLike, choose_calibration, models_of
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter
from langgraph_reflect.graphs.meter import Run, Setup
from langgraph_reflect.graphs.mirror.critics.choose import choose_critic
from langgraph_reflect.graphs.mirror.critics.readings import plain_answer
from langgraph_reflect.graphs.mirror.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import ReflectGraph
from langgraph_reflect.graphs.terminate import end_if_decided
from langgraph_reflect.graphs.wiring import Method, whole_graph
from langgraph_reflect.images.marks import MarkType
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.models.chat import Chat, ChatModel
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import new_step
from langgraph_reflect.report.looks import same_look
from langgraph_reflect.traces import TraceStore


def create_mirror(
    model: ChatModel,
    *,
    preset: str | None = None,
    grounder: GrounderLike | None = None,
    segmenter: Any = None,
    critic: CriticName = "auto",
    rule: RuleName = "weighed",
    calibration: CalibrationLike = "auto",
    max_rounds: int = 3,
    max_calls: int = 24,
    max_seconds: float | None = None,
    mark: MarkType | None = None,
    color: str | None = None,
    show_marks: bool = False,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: TraceStore | str | os.PathLike[str] | None = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph from `messages` (and optionally `draft`) to `messages` and `reflection`.

    Args:
        model: Any LangChain chat model that takes pictures.
        preset: Supplies the grounder and segmenter. Without one, nothing is downloaded: `model`
            grounds by pointing if its family can, and else by a search over tiles.
        grounder: A `Grounder`, a detector's name, a chat model that points, or a list of these.
        segmenter: A `Segmenter`, a SAM 2 model's name, or Meta's `SAM2ImagePredictor`.
        critic: `auto` chooses by the model's size, its adapter and whether it writes JSON.
        rule: `weighed` keeps the draft until evidence beats it. `last` takes the last answer.
        calibration: A file that `calibrate` wrote for these models. `auto` is the preset's own, if
            it has one for them. With None, `weighed` counts votes.
        max_rounds: The most looks to take.
        max_calls: The most chat model calls, the draft included.
        max_seconds: No call or look begins after this. One that is under way is not cut short.
        mark: The mark to draw, whatever the critic asks for.
        color: Its colour, likewise.
        show_marks: Add a small copy of the marked picture to the answer's message, for Studio.
        prompts: Replacements for any of `Prompts`.
        traces: A folder to log runs in.
        fetch_urls: Which image URLs in messages to download. `any` includes private addresses.
    """
    chat, prompts = Chat(model), Prompts.of(prompts)
    settings = Settings(
        rule=rule,
        max_rounds=max_rounds,
        max_calls=max_calls,
        max_seconds=max_seconds,
        mark=mark,
        color=color,
        show_marks=show_marks,
    )
    setup = Setup.build("mirror", chat.name, settings, traces, fetch_urls)
    write = drafter(chat, prompts, "mirror", critic)
    method = mirror_method(setup, model, prompts, critic, preset, grounder, segmenter, calibration)
    changeable = "rule", "max_rounds", "mark", "color", "show_marks"
    return whole_graph(method, draft_node(method.setup, chat, write), *changeable)


def mirror_method(
    setup: Setup,
    model: ChatModel,
    prompts: Prompts,
    critic_name: CriticName,
    preset: str | None,
    grounder: GrounderLike | None,
    segmenter: Any,
    calibration: CalibrationLike,
) -> Method:
    chat = speaker_for("mirror", critic_name, Chat(model))
    critic = choose_critic(critic_name, chat, prompts)
    tool = VisualPromptGenerator.build(
        chat.speaking(None).model, preset, grounder, segmenter, prompts
    )
    fitted = choose_calibration(calibration, preset, models_of(chat, tool.grounder, prompts))

    def critique(run: Run) -> None:
        end_if_decided(run)
        if run.stop:
            return
        said = critic.critique(run)
        request, check = said.request, said.check or run.case["question"]
        if request is None:
            run.end(
                said.text if not run.steps and said.text else "the critic has no more to look at"
            )
        elif any(step["request"] and same_look(step["request"], request) for step in run.steps):
            run.end("the critic asked for the same look again")
        else:
            request["mark_type"] = run.settings.mark or request["mark_type"]
            request["color"] = run.settings.color or request["color"]
        step = new_step(run.next_round, said.critic, said.text, check)
        expected = parse_question(check).stance(said.expected or run.case["draft"])
        run.steps.append(
            {**step, "expected": expected, "partial": said.partial, "request": request}
        )

    def ground_and_mark(run: Run) -> None:
        step = run.step
        tool.look(step, run.pictures, run.keep)
        if step["grounding"] in ("unsupported", "unreadable"):
            assert step["request"] is not None
            unable = step["grounding"] == "unsupported"
            cause = "could look for" if unable else "gave a readable reply on"
            run.end(f"no grounder {cause} {step['request']['anchor']!r}")
        elif step["check"] == run.case["question"]:
            for evidence in step["evidence"]:
                evidence["answer"] = plain_answer(evidence["says"])

    def revise(run: Run) -> None:
        critic.revise(run)
        end_if_decided(run)

    setup = replace(setup, method="mirror", calibration=fitted)
    return Method(setup, [critique, ground_and_mark, revise], loop=True)
