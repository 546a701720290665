"""MIRA at run time: check a context's claims against the picture, and doubt those that fail."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph import END, START, StateGraph

from langgraph_reflect.english.answers import contains
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import without
from langgraph_reflect.graphs.claims.calibrations import CalibrationLike
from langgraph_reflect.graphs.claims.state import ClaimState, fresh
from langgraph_reflect.graphs.mira.context_claims import ContextClaim, Doubt, claims_of_context
from langgraph_reflect.graphs.mirror.conclusion import mirror_report
from langgraph_reflect.graphs.mirror.graph import Mirror, add_looks
from langgraph_reflect.graphs.runtime.ability import CriticName
from langgraph_reflect.graphs.runtime.draft import draft_node
from langgraph_reflect.graphs.runtime.drafters import drafter, think, thinking_turns
from langgraph_reflect.graphs.runtime.meter import (
    Meter,
    Traces,
    as_traces,
    handing_down_the_stream,
    stage,
)
from langgraph_reflect.graphs.runtime.nodes import Update, instant, unless_stopped
from langgraph_reflect.graphs.runtime.settings import RuleName, Settings
from langgraph_reflect.graphs.runtime.state import (
    ReflectGraph,
    ReflectState,
    begin,
    done,
    new_graph,
)
from langgraph_reflect.graphs.runtime.terminate import Outcome, terminate_node, whole_answer_report
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import Checked, Verdict, answering
from langgraph_reflect.traces import TraceStore
from langgraph_reflect.workers.threads import off_loop, waited

_VERDICTS: dict[str, Verdict] = {"confirmed": "supported", "revised": "rejected"}


class MiraState(ReflectState):
    doubt: Doubt
    """Set by `extract_claims`, and None until then."""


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
    settings, store = Settings.among(locals()), as_traces(traces)
    mirror = Mirror.build(chat, prompts, critic, preset, grounder, segmenter, calibration)
    write = drafter(chat, prompts, "mirror" if critic == "tuned" else "mira", critic)
    digest, plain = mirror.decider.calibrations.digest(), chat.speaking(None)

    @stage("mira", store)
    def extract_claims(state: MiraState, meter: Meter) -> Update:
        found = claims_of_context(plain, prompts, critic, meter)
        nothing = done("the context claims nothing that a look could check")
        return {"doubt": found, "stop": None if found["claims"] else nothing}

    @stage("mira", store)
    def doubt(state: MiraState, meter: Meter) -> Update:
        found, case = deepcopy(state["doubt"]), state["case"].copy()
        rejected = [claim for claim in found["claims"] if claim["verdict"] == "rejected"]
        found["raised"] = " ".join(prompts.doubt.format(**claim) for claim in rejected) or None
        # Whatever comes next must not be told the same falsehood again.
        texts = [claim["text"] for claim in rejected]
        case["question"] = without(case["question"], texts)
        case["conversation"] = [_without(t, texts).store(meter.keep) for t in meter.conversation()]
        meter.log("doubt", "doubt", doubt=found)
        return {"doubt": found, "case": case}

    @stage("mira", store)
    def revise(state: MiraState, meter: Meter) -> Update:
        found, draft, turns = deepcopy(state["doubt"]), state["case"]["draft"], meter.conversation()
        if found["raised"] and not _settling(found, draft):
            if found["critic"] == "capable":  # a small model is misled by being told
                again = prompts.reconsider.format(doubt=found["raised"], question=found["asked"])
                turns += [Turn("assistant", [draft or "(none)"]), Turn("user", [again])]
            if "mira" in chat.formats:
                _, found["answer"] = think(chat, "revise", thinking_turns(turns, prompts))
            else:
                found["answer"] = plain.converse("revise", turns).text
        return {"doubt": found, "stop": done("")}

    def after_a_claim(state: MiraState) -> str:
        if state["stop"]:
            return "terminate"
        return "doubt" if state["doubt"]["claims"][-1]["verdict"] else "check_claims"

    graph = new_graph(settings, "rule", "max_claims", "max_rounds", "show_marks", state=MiraState)
    no_doubt = partial(dict.fromkeys, ["doubt"])
    draft = draft_node(
        "mira", chat, write, settings, store, fetch_urls, calibration=digest, fresh=no_doubt
    )
    graph.add_node("draft", draft)
    graph.add_node("extract_claims", extract_claims)
    graph.add_node("check_claims", _check_claims(mirror, store))
    graph.add_node("doubt", doubt)
    graph.add_node("revise", revise)
    graph.add_node("terminate", terminate_node("mira", store, _report))
    graph.add_edge(START, "draft")
    graph.add_conditional_edges("draft", *unless_stopped("extract_claims", "terminate"))
    graph.add_conditional_edges("extract_claims", *unless_stopped("check_claims", "terminate"))
    onwards = ["check_claims", "doubt", "terminate"]
    graph.add_conditional_edges("check_claims", instant(after_a_claim), onwards)
    graph.add_conditional_edges("doubt", *unless_stopped("revise", "terminate"))
    return graph.add_edge("revise", "terminate").add_edge("terminate", END)


def _check_claims(mirror: Mirror, traces: TraceStore | None) -> Runnable[Any, Update]:
    """A node that gives the next claim MIRROR's looks, as a subgraph."""
    loop = StateGraph(ClaimState)
    add_looks(loop, mirror, traces, after=START, end=END)
    looks = loop.compile(name="mirror")

    def check(state: MiraState) -> Update:
        doubt = deepcopy(state["doubt"])
        number, claim = next(p for p in enumerate(doubt["claims"], 1) if not p[1]["verdict"])
        given = _claim_as_draft(state, claim, mirror.chat.name)
        with handing_down_the_stream():
            looked: Any = waited(lambda: looks.invoke(given), lambda: looks.ainvoke(given))
        report = mirror_report(mirror.decider, mirror.chat, looked)
        claim["verdict"] = _VERDICTS.get(report["status"], "unsure")
        claim["seen"] = None if claim["verdict"] == "unsure" else report["answer"]
        if report["claims"]:
            claim["looked"] = report["claims"][0]
        steps = [*state["steps"], *({**step, "claim": f"c{number}"} for step in report["steps"])]
        stop = looked["stop"] if report["status"] == "error" else None
        return {"doubt": doubt, "steps": steps, "usage": looked["usage"], "stop": stop}

    return RunnableLambda(check, partial(off_loop, check))


def _claim_as_draft(state: MiraState, claim: ContextClaim, checker: str) -> Any:
    """The state in which a claim is the checker's own answer to a question with no context."""
    case = state["case"].copy()
    pictures = [{"type": "image", "sha256": sha256} for sha256 in case["images"]]
    content = [*pictures, {"type": "text", "text": claim["question"]}]
    case["question"], case["draft"] = claim["question"], claim["answer"]
    case["conversation"], case["drafted_by"] = [{"role": "user", "content": content}], checker
    case["rounds_before"] = len(state["steps"])
    return {**begin(case), **fresh(), "usage": state["usage"]}


def _without(turn: Turn, statements: list[str]) -> Turn:
    parts = (without(p, statements) if isinstance(p, str) else p for p in turn.parts)
    return Turn(turn.role, [part for part in parts if part] or ["(withdrawn)"])


def _settling(doubt: Doubt, draft: str) -> str | None:
    """The answer that the looks at a claim give to the question, if they give one.

    A claim stands until the evidence beats it. So if a calibration finds it likelier than not,
    the context and the picture together outweigh a draft that differs from both.
    """
    stance = parse_question(doubt["asked"]).stance
    for claim in (claim for claim in doubt["claims"] if claim["question"] == doubt["asked"]):
        seen, standing = claim["seen"], claim["seen"] or claim["answer"]
        if stance(draft) in (stance(claim["answer"]), stance(standing)):
            if seen:
                return seen
        elif "looked" in claim and (claim["looked"]["confidence"] or 0) > 0.5:
            return standing
    return None


def _report(state: MiraState) -> Report:
    if not state["steps"]:
        return whole_answer_report(state, "mira", Outcome("skipped"))
    doubt = state["doubt"]
    claims = [_checked(number, claim) for number, claim in enumerate(doubt["claims"], 1)]
    return whole_answer_report(state, "mira", _outcome(doubt, state["case"]["draft"]), claims)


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
