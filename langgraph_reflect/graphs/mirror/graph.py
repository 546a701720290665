"""MIRROR: answer, doubt, look again at a region, and revise (arXiv 2602.18746)."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from langgraph.graph import END, START, StateGraph

from langgraph_reflect.checking.v1.rules import RuleName
from langgraph_reflect.graphs.ability import CriticName
from langgraph_reflect.graphs.calibrations import CalibrationLike
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter
from langgraph_reflect.graphs.meter import Meter, Traces, as_traces, stage
from langgraph_reflect.graphs.mirror.critics.protocol import step_for
from langgraph_reflect.graphs.mirror.inquiry import Inquiry
from langgraph_reflect.graphs.mirror.parts import Mirror
from langgraph_reflect.graphs.nodes import Update, unless_stopped
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import (
    Progress,
    ReflectGraph,
    done,
    new_graph,
    next_round,
)
from langgraph_reflect.graphs.subgraphs import Loop, conclude_node
from langgraph_reflect.graphs.terminate import terminate_node
from langgraph_reflect.images.marks import MarkType
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.looks import same_look
from langgraph_reflect.traces import TraceStore


def create_mirror(
    model: ModelLike,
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
    max_pictures: int | None = None,
    mark: MarkType | None = None,
    color: str | None = None,
    show_marks: bool = False,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: Traces = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph from `messages` (and optionally `draft`) to `messages` and `reflection`.

    Args:
        model: Any LangChain chat model that takes pictures, or its name.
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
        max_seconds: For the whole run. By default each step has 10 minutes, and 30 seconds more
            for each page. `math.inf` is no limit.
        max_pictures: The most in one request. More are put side by side in a collage.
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
        max_pictures=max_pictures,
        mark=mark,
        color=color,
        show_marks=show_marks,
    )
    store = as_traces(traces)
    mirror = Mirror.build(chat, prompts, critic, preset, grounder, segmenter, calibration)
    write = drafter(chat, prompts, "mirror", critic)
    draft = draft_node(
        "mirror", chat, write, settings, store, fetch_urls, calibration=mirror.calibration
    )

    graph = new_graph(settings, "rule", "max_rounds", "mark", "color", "show_marks")
    graph.add_node("draft", draft).add_edge(START, "draft")
    add_looks(graph, mirror, store, after="draft", end="terminate")
    graph.add_node("terminate", terminate_node("mirror", store, mirror.report))
    return graph.add_edge("terminate", END)


def mirror_loop(mirror: Mirror, traces: TraceStore | None) -> Loop:
    """The looks alone, to be a subgraph."""
    loop = StateGraph(Progress)
    add_looks(loop, mirror, traces, after=START, end="conclude")
    return loop.add_node("conclude", conclude_node(mirror.report)).add_edge("conclude", END)


def add_looks(graph: Loop, mirror: Mirror, traces: TraceStore | None, after: str, end: str) -> None:
    def inquiry_of(state: Progress, meter: Meter) -> Inquiry:
        case, steps = state["case"], deepcopy(state["steps"])
        meter.salvage = {"steps": steps}
        fitted, pending = mirror.fitted(case), state["pending_turn"]
        return Inquiry(meter, case["question"], case["draft"], steps, fitted, pending)

    @stage("mirror", traces)
    def critique(state: Progress, meter: Meter) -> Update:
        if stop := mirror.reason_to_stop(state["case"], state["steps"]):
            return {"stop": stop}
        inquiry = inquiry_of(state, meter)
        said, earlier = mirror.critic.critique(inquiry), state["steps"]
        if said.request is None:
            stop = done(
                said.text if not earlier and said.text else "the critic has no more to look at"
            )
        elif any(step["request"] and same_look(step["request"], said.request) for step in earlier):
            stop = done("the critic asked for the same look again")
        step = step_for(said, next_round(state), inquiry.question, inquiry.draft, meter.settings)
        return {"steps": [*earlier, step], "stop": stop, "pending_turn": inquiry.pending_turn}

    @stage("mirror", traces)
    def ground_and_mark(state: Progress, meter: Meter) -> Update:
        inquiry = inquiry_of(state, meter)
        unable = mirror.tool.look_for_answer(
            inquiry.step, inquiry.question, meter.pictures, meter.keep
        )
        stop = done(unable) if unable else None
        if stop and inquiry.step["grounding"] == "unreadable":
            stop["kind"] = "unreadable"
        return {"steps": inquiry.steps, "stop": stop}

    @stage("mirror", traces)
    def revise(state: Progress, meter: Meter) -> Update:
        inquiry = inquiry_of(state, meter)
        mirror.critic.revise(inquiry)
        stop = mirror.reason_to_stop(state["case"], inquiry.steps)
        return {"steps": inquiry.steps, "stop": stop, "pending_turn": inquiry.pending_turn}

    graph.add_node("critique", critique)
    graph.add_node("ground_and_mark", ground_and_mark)
    graph.add_node("revise", revise)
    graph.add_conditional_edges(after, *unless_stopped("critique", end))
    graph.add_conditional_edges("critique", *unless_stopped("ground_and_mark", end))
    graph.add_conditional_edges("ground_and_mark", *unless_stopped("revise", end))
    graph.add_conditional_edges("revise", *unless_stopped("critique", end))
