"""MIRA's first step: what a context claims, as checks that a look can settle."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from langgraph_reflect.english.sentences import sentences
from langgraph_reflect.english.statements import Check, bearing_on, check_of, divide
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.ability import CriticName, capable_or_small
from langgraph_reflect.graphs.state import Case, ContextClaim, Doubt
from langgraph_reflect.limits import LONGEST_SENTENCE
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Text, parse_reply
from langgraph_reflect.prompts import Prompts

_MOST_STATEMENTS = 40
_MOST_READ = 1000


class _Claim(BaseModel):
    number: int
    check: str
    expected: Text


class _Claims(BaseModel):
    claims: list[_Claim]


def lists_claims(reply: Reply) -> bool:
    try:
        return bool(parse_reply(_Claims, reply).claims)
    except UnreadableReply:
        return False


def statements_of(case: Case) -> tuple[str, list[str], bool]:
    """The bare question, the context's sentences, and whether any bears on question or draft."""
    asked, stated = divide(case["question"])
    every = [*stated, *(s for text in case["context"] for s in sentences(text))][:_MOST_READ]
    bearing = bearing_on(every, f"{asked} {case['draft']}") if every else []
    return asked, list(dict.fromkeys([*bearing, *every]))[:_MOST_STATEMENTS], bool(bearing)


@dataclass(frozen=True)
class ClaimReader:
    chat: Chat
    prompts: Prompts
    critic: CriticName

    def read(self, case: Case, most: int, given: str | None = None) -> Doubt:
        """`given` is a reply that the model has made already."""
        asked, statements, _ = statements_of(case)
        clipped = [each[:LONGEST_SENTENCE] for each in statements]
        draft = case["draft"][:LONGEST_SENTENCE]
        critic, checks = capable_or_small(
            self.critic if statements else "small",
            self.chat,
            lambda: ("capable", self._listed(clipped, asked, given)),
            lambda: ("small", [(n, check_of(s, asked, draft)) for n, s in enumerate(clipped)]),
        )
        claims = [
            ContextClaim(
                text=statements[n], question=c.question, answer=c.expected, verdict=None, seen=None
            )
            for n, c in checks
            if c
        ]
        claims.sort(key=lambda claim: claim["question"] != asked)
        return Doubt(critic=critic, asked=asked, claims=claims[:most], raised=None, answer=None)

    def _listed(
        self, statements: Sequence[str], asked: str, given: str | None
    ) -> list[tuple[int, Check | None]]:
        numbered = json.dumps(dict(enumerate(statements, 1)), ensure_ascii=False)
        prompt = self.prompts.list_claims.format(statements=numbered, question=asked)
        reply = Reply(given) if given else self.chat.ask("list_claims", prompt)
        return [
            (each.number - 1, Check(each.check, each.expected))
            for each in parse_reply(_Claims, reply).claims
            if each.expected and 1 <= each.number <= len(statements)
        ]
