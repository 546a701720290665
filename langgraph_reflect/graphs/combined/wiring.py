"""The claim graph's nodes and edges."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, cast

from langgraph.graph import END, START
from langgraph.types import Send

from langgraph_reflect.graphs.combined.capable import CapableLooks
from langgraph_reflect.graphs.combined.conclusion import report_of
from langgraph_reflect.graphs.combined.critique import Splitter
from langgraph_reflect.graphs.combined.deciding import Decider
from langgraph_reflect.graphs.combined.measure import Measurer
from langgraph_reflect.graphs.combined.papers import next_paper
from langgraph_reflect.graphs.combined.planning import ReleasedForm
from langgraph_reflect.graphs.combined.revise import Reviser, rejected
from langgraph_reflect.graphs.combined.small import SmallLooks, steps_for
from langgraph_reflect.graphs.combined.state import ClaimState, needs_knowledge, open_claims
from langgraph_reflect.graphs.meter import Meter, stage
from langgraph_reflect.graphs.mr2ag.graph import add_search
from langgraph_reflect.graphs.nodes import RETRY, Node, Update, instant
from langgraph_reflect.graphs.state import ReflectGraph, out_of_rounds
from langgraph_reflect.graphs.subgraphs import Loop, subgraph_node
from langgraph_reflect.graphs.terminate import terminate_node
from langgraph_reflect.report.claims import Checked
from langgraph_reflect.traces import TraceStore


class Parts(NamedTuple):
    splitter: Splitter
    measurer: Measurer
    decider: Decider
    capable: CapableLooks | None
    small: SmallLooks | None
    reviser: Reviser
    papers: Mapping[str, Loop]


def wired(
    graph: ReflectGraph, draft: Node, parts: Parts, traces: TraceStore | None
) -> ReflectGraph:
    splitter, measurer, decider, capable, small, reviser, papers = parts
    retried, untimed = (
        stage("auto", traces, retried=True),
        partial(stage, "auto", traces, timed=False),
    )

    def to_look_at(state: ClaimState, rounds: int) -> list[Checked]:
        """The open claims that have had fewer looks than `rounds`, and can have another."""
        fitted = decider.calibration_for(state)
        skipped = fitted.skipped_kinds if fitted else []
        if small and state["looker"] == "small":
            return [c for c in small.waiting(state, skipped) if len(steps_for(c, state)) < rounds]
        if capable and state["looker"] == "capable" and state["rounds"] < rounds:
            return capable.waiting(state, skipped)
        return []

    @retried
    def ground_and_mark(state: ClaimState, meter: Meter) -> Update:
        assert small and capable
        claims = to_look_at(state, meter.settings.max_rounds)
        try:
            return (small if state["looker"] == "small" else capable).ground_and_mark(
                state, meter, claims
            )
        except ReleasedForm as reply:
            return {"looker": "papers", "pending_turn": str(reply)}

    @untimed(retried=True)
    def look(state: ClaimState, meter: Meter) -> Update:
        assert small and capable
        if state["stop"] or state["looker"] == "papers":
            return {}
        if state["looker"] == "capable":
            return capable.look(state, meter)
        id = state["steps"][-1]["claim"]
        origin = next(claim["origin"] for claim in state["claims"] if claim["id"] == id)
        return small.look(state, meter, decider.calibration_for(state, origin))

    def decide(state: ClaimState) -> Update:
        update = decider.decide(state)
        now, most = cast(ClaimState, {**state, **update}), state["case"]["settings"]["max_rounds"]
        if not (state["stop"] or needs_knowledge(state) or to_look_at(now, most)) and to_look_at(
            now, most + 1
        ):
            update["stop"] = out_of_rounds(most, most)
        return update

    def after_draft(state: ClaimState) -> str:
        is_only_for_papers = state["looker"] == "papers" and not measurer.has_users_own
        return to_papers(state) if state["stop"] or is_only_for_papers else "critique"

    def after_critique(state: ClaimState) -> str | list[Send]:
        step = after_decide(state)
        return "decide" if step == "terminate" else step

    def after_decide(state: ClaimState) -> str | list[Send]:
        """Only verifiers go on after the model has failed or used up its calls."""
        if wave := measurer.next_wave(state):
            return wave
        if not state["stop"]:
            if to_look_at(state, state["case"]["settings"]["max_rounds"]):
                return "ground_and_mark"
            if needs_knowledge(state) and any(c["origin"] == "draft" for c in open_claims(state)):
                return "retrieve"
        return "revise" if rejected(state) else to_papers(state)

    def to_papers(state: ClaimState, first: int = 0) -> str:
        return next_paper(list(papers)[first:] if state["looker"] == "papers" else [], state)

    graph.add_node("draft", draft)
    graph.add_node("critique", untimed(retried=True)(splitter.critique), retry_policy=RETRY)
    graph.add_node("measure", Node(measurer.measure), retry_policy=RETRY)
    graph.add_node("decide", instant(decide))
    graph.add_node("revise", untimed()(reviser.revise))
    graph.add_node(
        "terminate", terminate_node("auto", traces, partial(report_of, decider), by_claim=True)
    )
    ends = [*papers, "terminate"]
    evidence = [
        "measure",
        *["ground_and_mark"] * bool(capable),
        *["retrieve"] * bool(splitter.reading),
    ]

    graph.add_edge(START, "draft")
    graph.add_conditional_edges("draft", instant(after_draft), ["critique", *ends])
    graph.add_conditional_edges("critique", instant(after_critique), [*evidence, "decide", *papers])
    graph.add_edge("measure", "decide")
    graph.add_conditional_edges("decide", instant(after_decide), [*evidence, "revise", *ends])
    graph.add_conditional_edges("revise", instant(to_papers), ends)
    graph.add_edge("terminate", END)
    if capable:
        graph.add_node("ground_and_mark", ground_and_mark, retry_policy=RETRY)
        graph.add_node("look", look, retry_policy=RETRY)
        graph.add_edge("ground_and_mark", "look")
        graph.add_edge("look", "decide")
    if splitter.reading:
        add_search(graph, splitter.reading, traces, end="decide", retry=RETRY)
    for following, (name, loop) in enumerate(papers.items(), 1):
        graph.add_node(name, subgraph_node(name, loop))
        graph.add_conditional_edges(
            name, instant(partial(to_papers, first=following)), ends[following:]
        )
    return graph
