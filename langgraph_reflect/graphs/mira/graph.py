"""MIRA at run time: check a context's claims against the picture, and doubt those that fail."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from langgraph.graph import END, START, StateGraph

from langgraph_reflect.checking.decide import SUPPORTED_FROM
from langgraph_reflect.checking.v1.rules import Outcome, RuleName
from langgraph_reflect.english.answers import contains
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import without
from langgraph_reflect.graphs.ability import CriticName
from langgraph_reflect.graphs.calibrations import CalibrationLike
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter, think, thinking_turns
from langgraph_reflect.graphs.meter import Meter, Traces, as_traces, stage
from langgraph_reflect.graphs.mira.context_claims import ClaimReader
from langgraph_reflect.graphs.mirror.graph import mirror_loop
from langgraph_reflect.graphs.mirror.parts import Mirror
from langgraph_reflect.graphs.nodes import Update, instant, unless_stopped
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import (
    ContextClaim,
    Doubt,
    Progress,
    ReflectGraph,
    begin,
    done,
    new_graph,
    next_round,
)
from langgraph_reflect.graphs.subgraphs import Loop, conclude_node, subgraph_node
from langgraph_reflect.graphs.terminate import loop_report, terminate_node
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import Checked, answering
from langgraph_reflect.traces import TraceStore


def create_mira(
    model: ModelLike,
    *,
    preset: str | None = None,
    grounder: GrounderLike | None = None,
    segmenter: Any = None,
    critic: CriticName = "auto",
    rule: RuleName = "weighed",
    calibration: CalibrationLike = "auto",
    max_claims: int = 3,
    max_rounds: int = 3,
    max_calls: int = 24,
    max_seconds: float | None = None,
    show_marks: bool = False,
    prompts: Prompts | Mapping[str, str] | None = None,
    traces: Traces = None,
    fetch_urls: FetchUrls = "never",
) -> ReflectGraph:
    """An uncompiled graph from `messages` (and `draft`, `context`) to `messages` and `reflection`.

    The context is `context`, what the question's message states, and this turn's tool results.
    Up to `max_claims` of its claims each get MIRROR's looks, whose arguments the others are.
    """
    chat, prompts = Chat(model), Prompts.of(prompts)
    settings = Settings(
        rule=rule,
        max_claims=max_claims,
        max_rounds=max_rounds,
        max_calls=max_calls,
        max_seconds=max_seconds,
        show_marks=show_marks,
    )
    store = as_traces(traces)
    mirror = Mirror.build(chat, prompts, critic, preset, grounder, segmenter, calibration)
    write = drafter(chat, prompts, "mirror" if critic == "tuned" else "mira", critic)
    draft = draft_node(
        "mira", chat, write, settings, store, fetch_urls, calibration=mirror.calibration
    )

    graph = new_graph(settings, "rule", "max_claims", "max_rounds", "show_marks")
    graph.add_node("draft", draft).add_edge(START, "draft")
    _add_doubt(graph, mirror, chat, prompts, critic, store, after="draft", end="terminate")
    graph.add_node("terminate", terminate_node("mira", store, _report))
    return graph.add_edge("terminate", END)


def mira_loop(
    mirror: Mirror, chat: Chat, prompts: Prompts, critic: CriticName, traces: TraceStore | None
) -> Loop:
    """Without the draft, to be a subgraph."""
    loop = StateGraph(Progress)
    _add_doubt(loop, mirror, chat, prompts, critic, traces, after=START, end="conclude")
    return loop.add_node("conclude", conclude_node(_report)).add_edge("conclude", END)


def _add_doubt(
    graph: Loop,
    mirror: Mirror,
    chat: Chat,
    prompts: Prompts,
    critic: CriticName,
    traces: TraceStore | None,
    after: str,
    end: str,
) -> None:
    plain, thinks = chat.speaking(None), "mira" in chat.formats
    reader = ClaimReader(plain, prompts, critic)

    @stage("mira", traces)
    def extract_claims(state: Progress, meter: Meter) -> Update:
        # An adapter's pending turn is its critique of the draft, which is for MIRROR.
        given = None if chat.formats or critic == "tuned" else state["pending_turn"]
        found = reader.read(state["case"], meter.settings.max_claims, given)
        stop = (
            None if found["claims"] else done("the context claims nothing that a look could check")
        )
        return {"doubt": found, "stop": stop, **({"pending_turn": None} if given else {})}

    @stage("mira", traces)
    def doubt(state: Progress, meter: Meter) -> Update:
        found, case = _doubt_in(state), state["case"].copy()
        rejected = [each for each in found["claims"] if each["verdict"] == "rejected"]
        found["raised"] = " ".join(prompts.doubt.format(**each) for each in rejected) or None
        # Whatever comes next must not be told the same falsehood again.
        texts = [each["text"] for each in rejected]
        case["question"] = without(case["question"], texts)
        case["conversation"] = [_without(t, texts).store(meter.keep) for t in meter.conversation()]
        meter.log("doubt", "doubt", doubt=found)
        return {"doubt": found, "case": case}

    @stage("mira", traces)
    def revise(state: Progress, meter: Meter) -> Update:
        found, draft, turns = _doubt_in(state), state["case"]["draft"], meter.conversation()
        if found["raised"] and not _settling(found, draft):
            if found["critic"] == "capable":  # a small model is misled by being told
                again = prompts.reconsider.format(doubt=found["raised"], question=found["asked"])
                turns += [Turn("assistant", [draft or "(none)"]), Turn("user", [again])]
            if thinks:
                _, found["answer"] = think(chat, "revise", thinking_turns(turns, prompts))
            else:
                found["answer"] = plain.converse("revise", turns).text
        return {"doubt": found, "stop": done("")}

    def after_a_claim(state: Progress) -> str:
        return (
            end if state["stop"] else "check_claims" if _next_claim(_doubt_in(state)) else "doubt"
        )

    looks = mirror_loop(mirror, traces)
    graph.add_node("extract_claims", extract_claims)
    graph.add_node("check_claims", subgraph_node("mirror", looks, _claim_as_draft, _with_verdict))
    graph.add_node("doubt", doubt)
    graph.add_node("revise", revise)
    graph.add_conditional_edges(after, *unless_stopped("extract_claims", end))
    graph.add_conditional_edges("extract_claims", *unless_stopped("check_claims", end))
    graph.add_conditional_edges(
        "check_claims", instant(after_a_claim), ["check_claims", "doubt", end]
    )
    graph.add_conditional_edges("doubt", *unless_stopped("revise", end))
    graph.add_edge("revise", end)


_VERDICTS: dict[str, Any] = {"confirmed": "supported", "revised": "rejected"}


def _doubt_in(state: Progress) -> Doubt:
    assert state["doubt"]
    return deepcopy(state["doubt"])


def _next_claim(doubt: Doubt) -> ContextClaim | None:
    return next((claim for claim in doubt["claims"] if claim["verdict"] is None), None)


def _claim_as_draft(state: Progress) -> Progress:
    """To a question that comes with no context."""
    case, claim = state["case"].copy(), _next_claim(_doubt_in(state))
    assert claim
    pictures = [{"type": "image", "sha256": sha256} for sha256 in case["images"]]
    content = [*pictures, {"type": "text", "text": claim["question"]}]
    case["question"], case["draft"], case["drafted_by"] = claim["question"], claim["answer"], None
    case["conversation"] = [{"role": "user", "content": content}]
    case["rounds_before"] = next_round(state) - 1
    return {**begin(case), "usage": state["usage"]}


def _with_verdict(state: Progress, looked: Progress) -> Update:
    doubt, report = _doubt_in(state), looked["earlier"]
    claim = _next_claim(doubt)
    assert claim and report
    claim["verdict"] = _VERDICTS.get(report["status"], "unsure")
    claim["seen"] = None if claim["verdict"] == "unsure" else report["answer"]
    if report["claims"]:
        claim["looked"] = report["claims"][0]
    steps = [*state["steps"], *report["steps"]]
    return {"doubt": doubt, "steps": steps, "usage": looked["usage"], "stop": looked["stop"]}


def _without(turn: Turn, statements: list[str]) -> Turn:
    parts = (without(p, statements) if isinstance(p, str) else p for p in turn.parts)
    return Turn(turn.role, [part for part in parts if part] or ["(withdrawn)"])


def _settling(doubt: Doubt, draft: str) -> str | None:
    """The picture's answer to the question, if the looks tested the draft's or are likely right."""
    stance = parse_question(doubt["asked"]).stance
    for claim in doubt["claims"]:
        if claim["question"] == doubt["asked"] and (seen := claim["seen"]):
            is_likely = "looked" in claim and (claim["looked"]["confidence"] or 0) >= SUPPORTED_FROM
            if is_likely or stance(draft) in (stance(claim["answer"]), stance(seen)):
                return seen
    return None


def _report(state: Progress) -> Report:
    doubt = state["doubt"]
    if not doubt or not state["steps"]:
        return loop_report(state, "mira", Outcome("skipped", ""))
    claims = [_checked(number, claim) for number, claim in enumerate(doubt["claims"], 1)]
    return loop_report(state, "mira", _outcome(doubt, state["case"]["draft"]), claims)


def _checked(number: int, claim: ContextClaim) -> Checked:
    verdict = claim["verdict"] or "unsure"
    checked = answering(number, claim["question"], claim["answer"], verdict, claim["text"])
    for key in ("kind", "value", "subject", "confidence", "regions", "evidence"):
        checked[key] = claim.get("looked", checked)[key]
    return checked


def _outcome(doubt: Doubt, draft: str) -> Outcome:
    holds = all(claim["verdict"] == "supported" for claim in doubt["claims"])
    reason = doubt["raised"] or (
        "the picture bears out the context" if holds else "the picture does not settle the context"
    )
    settled = _settling(doubt, draft)
    answer, question = settled or doubt["answer"], parse_question(doubt["asked"])
    new, old = (question.stance(text or "") for text in (answer, draft))
    if answer and new and not (old and contains(old, new)):
        return Outcome("revised", reason, answer)
    return Outcome("confirmed" if settled else "unsure", reason)
