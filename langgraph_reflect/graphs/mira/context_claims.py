"""MIRA's first step: what a context claims, as checks that a look can settle."""

import json
from collections.abc import Sequence
from typing import NotRequired

from pydantic import BaseModel
from typing_extensions import TypedDict

from langgraph_reflect.english.sentences import sentences
from langgraph_reflect.english.statements import Check, bearing_on, check_of, divide
from langgraph_reflect.graphs.runtime.ability import with_critic
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.state import Case
from langgraph_reflect.limits import LONGEST_SENTENCE
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import Text, parse_reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.claims import Checked, Verdict

_MOST_STATEMENTS = 40
_MOST_READ = 1000


class ContextClaim(TypedDict):
    text: str
    question: str
    answer: str
    verdict: Verdict | None
    seen: str | None
    """The picture's answer to `question`, if a look settled it."""
    looked: NotRequired[Checked]
    """The claim with its evidence."""


class Doubt(TypedDict):
    """MIRA's part of the state, and a trace's `doubt` event."""

    critic: str
    asked: str
    """The question without what its message states."""
    claims: list[ContextClaim]
    raised: str | None
    answer: str | None
    """The model's, once it was rid of the rejected claims."""


class _Claim(BaseModel):
    number: int
    check: str
    expected: Text


class _Claims(BaseModel):
    claims: list[_Claim]


def statements_of(case: Case) -> tuple[str, list[str], bool]:
    """The bare question, the context's sentences, and whether any bears on question or draft."""
    asked, stated = divide(case["question"])
    every = [*stated, *(s for text in case["context"] for s in sentences(text))][:_MOST_READ]
    bearing = bearing_on(every, f"{asked} {case['draft']}") if every else []
    return asked, list(dict.fromkeys([*bearing, *every]))[:_MOST_STATEMENTS], bool(bearing)


def checks_in(statements: Sequence[str], asked: str, draft: str) -> list[tuple[str, Check]]:
    """Each statement that grammar can test, with its check. Answers to `asked` come first."""
    draft = draft[:LONGEST_SENTENCE]
    checks = ((text, check_of(text[:LONGEST_SENTENCE], asked, draft)) for text in statements)
    return _answers_first([(text, check) for text, check in checks if check], asked)


def claims_of_context(chat: Chat, prompts: Prompts, critic: str, meter: Meter) -> Doubt:
    """List the context's claims: by a capable model, or else by grammar."""
    asked, statements, _ = statements_of(meter.case)

    def attempt(critic: str) -> Doubt:
        if critic == "capable":
            checks = _listed_by(chat, prompts, statements, asked)
        else:
            critic, checks = "small", checks_in(statements, asked, meter.case["draft"])
        claims = [
            ContextClaim(text=text, question=question, answer=answer, verdict=None, seen=None)
            for text, (question, answer) in checks[: meter.settings.max_claims]
        ]
        return Doubt(critic=critic, asked=asked, claims=claims, raised=None, answer=None)

    return with_critic(critic if statements else "small", chat, attempt)


def _listed_by(
    chat: Chat, prompts: Prompts, statements: Sequence[str], asked: str
) -> list[tuple[str, Check]]:
    clipped = {n: text[:LONGEST_SENTENCE] for n, text in enumerate(statements, 1)}
    numbered = json.dumps(clipped, ensure_ascii=False)
    prompt = prompts.list_claims.format(statements=numbered, question=asked)
    checks = [
        (statements[claim.number - 1], Check(claim.check, claim.expected))
        for claim in parse_reply(_Claims, chat.ask("list_claims", prompt)).claims
        if claim.expected and claim.number in clipped
    ]
    return _answers_first(checks, asked)


def _answers_first(checks: list[tuple[str, Check]], asked: str) -> list[tuple[str, Check]]:
    return sorted(checks, key=lambda pair: pair[1].question != asked)
