"""The claim graph's nodes and edges."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, cast

from langgraph.graph import END, START
from langgraph.types import Send

from langgraph_reflect.graphs.combined.asking import Asker
from langgraph_reflect.graphs.combined.conclusion import report_of
from langgraph_reflect.graphs.combined.critique import Splitter
from langgraph_reflect.graphs.combined.deciding import Decider
from langgraph_reflect.graphs.combined.looking import Looks
from langgraph_reflect.graphs.combined.measure import Measurer
from langgraph_reflect.graphs.combined.papers import next_paper
from langgraph_reflect.graphs.combined.revise import Reviser, rejected
from langgraph_reflect.graphs.combined.rows import PrintReader
from langgraph_reflect.graphs.combined.state import ClaimState, needs_knowledge, open_claims
from langgraph_reflect.graphs.meter import stage
from langgraph_reflect.graphs.mr2ag.graph import add_search
from langgraph_reflect.graphs.nodes import RETRY, Node, Update, instant
from langgraph_reflect.graphs.state import ReflectGraph
from langgraph_reflect.graphs.subgraphs import Loop, subgraph_node
from langgraph_reflect.graphs.terminate import terminate_node
from langgraph_reflect.traces import TraceStore

_FEW_CLAIMS = 50


class Parts(NamedTuple):
    splitter: Splitter
    measurer: Measurer
    decider: Decider
    rows: PrintReader | None
    looks: Looks | None
    asker: Asker | None
    reviser: Reviser
    papers: Mapping[str, Loop]


def wired(
    graph: ReflectGraph, draft: Node, parts: Parts, traces: TraceStore | None
) -> ReflectGraph:
    splitter, measurer, decider, rows, looks, asker, reviser, papers = parts

    def decide(state: ClaimState) -> Update:
        update = decider.decide(state)
        if looks and not state["stop"]:
            update["stop"] = looks.cut_short(cast(ClaimState, {**state, **update}))
        return update

    def after_draft(state: ClaimState) -> str:
        is_only_for_papers = state["looker"] == "papers" and not measurer.beside_papers
        return to_papers(state) if state["stop"] or is_only_for_papers else "critique"

    def after_critique(state: ClaimState) -> str | list[Send]:
        step = after_decide(state)
        return "decide" if step == "terminate" else step

    def after_decide(state: ClaimState) -> str | list[Send]:
        """Only verifiers go on after the model has failed or used up its calls."""
        if rows and rows.waiting(state) and not state["stop"]:
            return "read_print"
        if wave := measurer.next_wave(state):
            return wave
        if not state["stop"]:
            if looks and looks.waiting(state):
                return "ground_and_mark"
            if asker and asker.waiting(state):
                return "ask"
            if needs_knowledge(state) and any(c["origin"] == "draft" for c in open_claims(state)):
                return "check_facts" if state["by_fact"] else "retrieve"
        return "revise" if rejected(state) else to_papers(state)

    def to_papers(state: ClaimState, first: int = 0) -> str:
        return next_paper(list(papers)[first:] if state["looker"] == "papers" else [], state)

    # Past the time limit no model is called, but what was found is still decided and applied.
    retried = stage("auto", traces, retried=True, timed=False)
    terminate = terminate_node("auto", traces, partial(report_of, decider), by_claim=True)
    graph.add_node("draft", draft)
    graph.add_node("critique", retried(splitter.critique), retry_policy=RETRY)
    graph.add_node("measure", Node(measurer.measure), retry_policy=RETRY)
    graph.add_node("decide", Node(decide, blocks=_has_much_to_compare))
    graph.add_node("revise", stage("auto", traces, timed=False, finishes=True)(reviser.revise))
    graph.add_node("terminate", terminate)

    evidence, ends = ["measure"], [*papers, "terminate"]
    if rows:
        graph.add_node("read_print", retried(rows.read_print), retry_policy=RETRY)
        graph.add_edge("read_print", "decide")
        evidence.append("read_print")
    if looks:
        grounding = stage("auto", traces, retried=True)(looks.ground_and_mark)
        graph.add_node("ground_and_mark", grounding, retry_policy=RETRY)
        graph.add_node("look", retried(looks.look), retry_policy=RETRY)
        graph.add_edge("ground_and_mark", "look")
        graph.add_edge("look", "decide")
        evidence.append("ground_and_mark")
    if asker:
        graph.add_node("ask", retried(asker.ask), retry_policy=RETRY)
        graph.add_edge("ask", "decide")
        evidence.append("ask")
    if splitter.reading:
        add_search(graph, splitter.reading, traces, end="decide", retry=RETRY)
        evidence.append("retrieve")
    if splitter.facts:
        graph.add_node("check_facts", retried(splitter.facts.check_facts), retry_policy=RETRY)
        graph.add_edge("check_facts", "decide")
        evidence.append("check_facts")
    for following, (name, loop) in enumerate(papers.items(), 1):
        onwards = instant(partial(to_papers, first=following))
        graph.add_node(name, subgraph_node(name, loop))
        graph.add_conditional_edges(name, onwards, ends[following:])

    graph.add_edge(START, "draft")
    graph.add_conditional_edges("draft", instant(after_draft), ["critique", *ends])
    graph.add_conditional_edges("critique", instant(after_critique), [*evidence, "decide", *papers])
    graph.add_edge("measure", "decide")
    graph.add_conditional_edges("decide", instant(after_decide), [*evidence, "revise", *ends])
    graph.add_conditional_edges("revise", instant(to_papers), ends)
    return graph.add_edge("terminate", END)


def _has_much_to_compare(state: ClaimState) -> bool:
    """Comparing values may load a language's number words from disk."""
    agree = all(each["finding"]["supports"] for each in state["findings"])
    return not (state["looker"] == "capable" and agree and len(state["claims"]) <= _FEW_CLAIMS)
