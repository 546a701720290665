"""MIRA at run time: check a context's claims against the picture, and doubt those that fail."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langgraph_reflect.checking.v1.rules import Decision, RuleName
from langgraph_reflect.english.answers import contains
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import without
from langgraph_reflect.graphs.ability import CriticName
from langgraph_reflect.graphs.calibrations import CalibrationLike
from langgraph_reflect.graphs.draft import draft_node
from langgraph_reflect.graphs.drafters import drafter, think, thinking_turns
from langgraph_reflect.graphs.meter import Run, Setup
from langgraph_reflect.graphs.mira.context_claims import ClaimReader
from langgraph_reflect.graphs.mirror.graph import mirror_method
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import Case, ContextClaim, Doubt, ReflectGraph
from langgraph_reflect.graphs.wiring import Method, run_inside, whole_graph
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat, ChatModel
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Claim
from langgraph_reflect.traces import TraceStore


def create_mira(
    model: ChatModel,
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
    traces: TraceStore | str | os.PathLike[str] | None = None,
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
    setup = Setup.build("mira", chat.name, settings, traces, fetch_urls)
    look = mirror_method(setup, model, prompts, critic, preset, grounder, segmenter, calibration)
    method = mira_method(look, chat, prompts, critic)
    changeable = "rule", "max_claims", "max_rounds", "show_marks"
    write = drafter(chat, prompts, "mirror" if critic == "tuned" else "mira", critic)
    return whole_graph(method, draft_node(method.setup, chat, write), *changeable)


def mira_method(look: Method, chat: Chat, prompts: Prompts, critic: CriticName) -> Method:
    plain, thinks = chat.speaking(None), "mira" in chat.formats
    reader = ClaimReader(plain, prompts, critic)

    def extract_claims(run: Run) -> None:
        run.doubt = reader.read(run.case, run.settings.max_claims)
        if not run.doubt["claims"]:
            run.end("the context claims nothing that a look could check")

    def check_claims(run: Run) -> None:
        assert run.doubt
        for claim in run.doubt["claims"]:
            report = run_inside(run, look, _about(run, claim))
            claim["verdict"] = _VERDICTS.get(report["status"], "unsure")
            claim["seen"] = None if claim["verdict"] == "unsure" else report["answer"]
            if run.stop:
                return

    def doubt(run: Run) -> None:
        assert run.doubt
        rejected = [each for each in run.doubt["claims"] if each["verdict"] == "rejected"]
        run.doubt["raised"] = " ".join(prompts.doubt.format(**each) for each in rejected) or None
        # Whatever comes next must not be told the same falsehood again.
        texts = [each["text"] for each in rejected]
        run.case["question"] = without(run.case["question"], texts)
        run.case["conversation"] = [_without(t, texts).store(run.keep) for t in run.conversation()]

    def revise(run: Run) -> None:
        assert run.doubt
        raised, turns = run.doubt["raised"], run.conversation()
        if raised and not _settling(run.doubt, run.case["draft"]):
            if run.doubt["critic"] == "capable":  # a small model is misled by being told
                again = prompts.reconsider.format(doubt=raised, question=run.doubt["asked"])
                turns += [Turn("assistant", [run.case["draft"] or "(none)"]), Turn("user", [again])]
            if thinks:
                _, run.doubt["answer"] = think(chat, "revise", thinking_turns(turns, prompts))
            else:
                run.doubt["answer"] = plain.converse("revise", turns).text
        run.end("")

    setup = replace(look.setup, method="mira", rule=_decide)
    return Method(setup, [extract_claims, check_claims, doubt, revise])


_VERDICTS: dict[str, Any] = {"confirmed": "supported", "revised": "rejected"}


def _about(run: Run, claim: ContextClaim) -> Case:
    """The claim as a draft, to a question that comes with no context."""
    asked = Turn("user", [*run.pictures, claim["question"]]).store(run.keep)
    changed = {"question": claim["question"], "draft": claim["answer"], "conversation": [asked]}
    return {**run.case, **changed}  # type: ignore[typeddict-item]


def _without(turn: Turn, statements: list[str]) -> Turn:
    parts = (without(p, statements) if isinstance(p, str) else p for p in turn.parts)
    return Turn(turn.role, [part for part in parts if part] or ["(withdrawn)"])


def _settling(doubt: Doubt, draft: str) -> str | None:
    """The picture's answer to the question, if it is the draft's or beat a claim of the draft's."""
    stance = parse_question(doubt["asked"]).stance
    own = (each for each in doubt["claims"] if each["question"] == doubt["asked"] and each["seen"])
    tested = (c for c in own if stance(draft) in (stance(c["answer"]), stance(c["seen"] or "")))
    return next((each["seen"] for each in tested), None)


def _decide(run: Run) -> Decision:
    if not run.doubt or not run.steps:
        return Decision("skipped", "", claims=[])
    claims = [
        Claim(
            question=c["question"],
            answer=c["answer"],
            verdict=c["verdict"] or "unsure",
            text=c["text"],
        )
        for c in run.doubt["claims"]
    ]
    verdicts = {claim["verdict"] for claim in claims}
    holds = verdicts == {"supported"}
    reason = run.doubt["raised"] or (
        "the picture bears out the context" if holds else "the picture does not settle the context"
    )
    settled = _settling(run.doubt, run.case["draft"])
    answer, question = settled or run.doubt["answer"], parse_question(run.doubt["asked"])
    new, old = (question.stance(text or "") for text in (answer, run.case["draft"]))
    if answer and new and not (old and contains(old, new)):
        return Decision("revised", reason, answer, claims=claims)
    return Decision("confirmed" if settled else "unsure", reason, claims=claims)
