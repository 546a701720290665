"""MIRROR: answer, doubt, look again at a region, and revise (arXiv 2602.18746)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from langgraph.graph import END, START, StateGraph

from langgraph_reflect.checking.records import Record
from langgraph_reflect.checking.split import record_claims
from langgraph_reflect.graphs.claims.calibrations import (
    CalibrationLike,
    choose_calibrations,
    models_of,
)
from langgraph_reflect.graphs.claims.deciding import Decider
from langgraph_reflect.graphs.claims.state import (
    ClaimGraphState,
    ClaimState,
    fresh,
    listing,
    updated,
)
from langgraph_reflect.graphs.looks.inquiry import Critic
from langgraph_reflect.graphs.looks.routing import NOT_WORTH_IT
from langgraph_reflect.graphs.looks.searching import Search
from langgraph_reflect.graphs.looks.small.critic import SmallCritic
from langgraph_reflect.graphs.looks.tuned import TunedCritic
from langgraph_reflect.graphs.looks.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.mirror.claims import claim_tested, whole_answer
from langgraph_reflect.graphs.mirror.conclusion import mirror_report
from langgraph_reflect.graphs.mirror.critic import CapableCritic
from langgraph_reflect.graphs.runtime.ability import CriticName, speaker_for, with_critic
from langgraph_reflect.graphs.runtime.draft import draft_node
from langgraph_reflect.graphs.runtime.drafters import drafter
from langgraph_reflect.graphs.runtime.meter import Meter, Traces, as_traces, stage
from langgraph_reflect.graphs.runtime.nodes import Update, unless_stopped
from langgraph_reflect.graphs.runtime.settings import RuleName, Settings
from langgraph_reflect.graphs.runtime.state import (
    ReflectGraph,
    Stop,
    done,
    new_graph,
    out_of_rounds,
    schema_of,
)
from langgraph_reflect.graphs.runtime.terminate import terminate_node
from langgraph_reflect.images.marks import MarkType
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.prompts import Prompts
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
    settings, store = Settings.among(locals()), as_traces(traces)
    mirror = Mirror.build(chat, prompts, critic, preset, grounder, segmenter, calibration)
    write, digest = drafter(chat, prompts, "mirror", critic), mirror.decider.calibrations.digest()
    draft = draft_node(
        "mirror", chat, write, settings, store, fetch_urls, calibration=digest, fresh=fresh
    )

    changeable = "rule", "max_rounds", "mark", "color", "show_marks"
    graph = new_graph(settings, *changeable, state=ClaimGraphState)
    graph.add_node("draft", draft).add_edge(START, "draft")
    add_looks(graph, mirror, store, after="draft", end="terminate")
    report_of = partial(mirror_report, mirror.decider, chat)
    graph.add_node("terminate", terminate_node("mirror", store, report_of))
    return graph.add_edge("terminate", END)


def add_looks(
    graph: StateGraph[Any, Any, Any, Any],
    mirror: "Mirror",
    traces: TraceStore | None,
    after: str,
    end: str,
) -> None:
    """The loop of the paper's figure, between two nodes of a graph."""
    for node in (mirror.critique, mirror.ground_and_mark, mirror.revise):
        graph.add_node(node.__name__, stage("mirror", traces)(node))
    graph.add_conditional_edges(after, *unless_stopped("critique", end))
    graph.add_conditional_edges("critique", *unless_stopped("ground_and_mark", end))
    graph.add_conditional_edges("ground_and_mark", *unless_stopped("revise", end))
    graph.add_conditional_edges("revise", *unless_stopped("critique", end))


@dataclass(frozen=True)
class Mirror:
    """The three nodes of the loop, and what they work with."""

    chat: Chat
    critic: CriticName
    search: Search
    decider: Decider

    @classmethod
    def build(
        cls,
        chat: Chat,
        prompts: Prompts,
        critic: CriticName,
        preset: str | None,
        grounder: GrounderLike | None,
        segmenter: Any,
        calibration: CalibrationLike,
    ) -> Self:
        chat = speaker_for("mirror", critic, chat)
        plain = chat.speaking(None).model
        tool = VisualPromptGenerator.build(plain, preset, grounder, segmenter, prompts)
        models = models_of(chat, tool.grounder, prompts)
        fitted = replace(choose_calibrations(calibration, preset, models, prompts), strong=())
        decider = Decider(fitted, chat.name, trusts_votes=True)
        critics: dict[str, Critic] = {
            "capable": CapableCritic(chat, prompts),
            "small": SmallCritic(chat, prompts),
            "tuned": TunedCritic(chat, prompts),
        }
        critic = "tuned" if "mirror" in chat.formats else critic
        return cls(chat, critic, Search(critics, tool, decider), decider)

    def critique(self, state: ClaimState, meter: Meter) -> Update:
        """Say what may be wrong, and ask for a look."""
        case, steps, claims = state["case"], state["steps"], state["claims"]
        answer, fitted = whole_answer(case), self.decider.own_calibrations(state)
        if fitted and answer["kind"] in fitted[0].skipped_kinds:
            return {"stop": done(NOT_WORTH_IT)}
        if stop := out_of_rounds(state["rounds"], meter.settings.max_rounds):
            return {"stop": stop}
        if not claims and (record := Record.within(case["draft"])):
            claims = listing(record_claims(record.value, (), schema_of(state)))["claims"]
        critic = steps[-1]["critic"] if steps else self.critic  # one run keeps to one
        doubting = partial(self.search.critique, state, meter, claim=answer)
        said = with_critic(critic, self.chat, doubting)
        claim, update = claim_tested(said, case, claims), meter.salvage
        update |= {"critic": said.critic, "asked": case["question"]}
        if self.search.begin(state, meter, said, claim):
            return update | {"claims": list({c["id"]: c for c in (*claims, claim)}.values())}
        if said.request:
            return update | {"stop": done("the critic asked for the same look again")}
        last_word = said.text if said.text and not steps else "the critic has no more to look at"
        return update | {"stop": done(last_word)}

    def ground_and_mark(self, state: ClaimState, meter: Meter) -> Update:
        """Find the phrase, and mark it on the original picture."""
        if not (unable := self.search.ground_and_mark(state, meter)):
            return meter.salvage
        is_unreadable = meter.salvage["steps"][-1]["grounding"] == "unreadable"
        stop = Stop(kind="unreadable" if is_unreadable else "done", reason=unable)
        return meter.salvage | {"stop": stop}

    def revise(self, state: ClaimState, meter: Meter) -> Update:
        """Answer again from the new views, and stop if that has settled the answer."""
        update = self.search.read(state, meter)
        now = updated(state, self.decider.decide(updated(state, update)))
        step = state["steps"][-1]
        [claim] = (claim for claim in now["claims"] if claim["id"] == step["claim"])
        is_final = claim["verdict"] == "rejected" or not step["partial"]
        if meter.settings.rule == "weighed" and is_final and claim["id"] not in now["open"]:
            return update | {"stop": done("")}
        return update | {"stop": out_of_rounds(state["rounds"], meter.settings.max_rounds)}
