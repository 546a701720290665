"""CIMR's structured feedback: which of an instruction's constraints a response has met."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from langgraph_reflect.english.instructions import checks_of
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import Check
from langgraph_reflect.graphs.looks.inquiry import agrees
from langgraph_reflect.graphs.runtime.ability import CriticName, with_critic
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Text, parse_reply
from langgraph_reflect.prompts import Prompts, quoted
from langgraph_reflect.report import Feedback, FeedbackSource, Step

_MOST_CONSTRAINTS = 8


class _Constraint(BaseModel):
    constraint: str
    met: bool | None
    seen: Text = None


class _Constraints(BaseModel):
    constraints: list[_Constraint]


@dataclass(frozen=True)
class FeedbackParser:
    chat: Chat
    prompts: Prompts
    critic: CriticName

    def parse(self, meter: Meter, steps: Sequence[Step], source: FeedbackSource) -> list[Feedback]:
        """Judge the last step's response, and note in the step which critic did."""
        step = steps[-1]

        def attempt(critic: str) -> list[Feedback]:
            is_capable = critic == "capable"
            step["critic"] = "capable" if is_capable else "small"
            return (self._listed if is_capable else self._asked)(meter, step, source)

        was_small = any(earlier["critic"] == "small" for earlier in steps)
        return with_critic("small" if was_small else self.critic, self.chat, attempt)

    def _listed(self, meter: Meter, step: Step, source: FeedbackSource) -> list[Feedback]:
        observed = source == "observation"
        template = self.prompts.check_observation if observed else self.prompts.check_consistency
        texts = {"instruction": meter.case["question"], "response": step["answer"]}
        texts["observation"] = step.get("observation") or ""
        pictures = [*meter.pictures, *(map(meter.picture, step["pictures"]) if observed else [])]
        reply = self.chat.ask(f"check_{source}", *pictures, template.format(**quoted(**texts)))
        return [
            Feedback(source=source, constraint=c.constraint, met=c.met, seen=c.seen, score=None)
            for c in parse_reply(_Constraints, reply).constraints[:_MOST_CONSTRAINTS]
        ]

    def _asked(self, meter: Meter, step: Step, source: FeedbackSource) -> list[Feedback]:
        checks = checks_of(meter.case["question"], step["answer"] or "")[:_MOST_CONSTRAINTS]
        if source == "consistency":  # before any action, only a question can be asked again
            checks = [check for check in checks if check.expected == step["answer"]]
            return [self._ask(source, check, meter.pictures) for check in checks]
        view = [*map(meter.picture, step["pictures"])]
        return [self._ask(source, check, view) for check in checks] if view else []

    def _ask(self, source: FeedbackSource, check: Check, view: list[Picture]) -> Feedback:
        turns = [check_turn(check, view, self.prompts)]
        reply = self.chat.converse(f"check_{source}", turns, scored=True, max_tokens=16)
        return feedback_from(source, check, reply)


def check_turn(check: Check, view: Sequence[Picture], prompts: Prompts) -> Turn:
    return Turn("user", [*view, prompts.brief.format(question=check.question)])


def feedback_from(source: FeedbackSource, check: Check, reply: Reply) -> Feedback:
    question = parse_question(check.question)
    seen, wanted = question.key(reply.text), question.key(check.expected)
    met = None if seen is None else agrees(wanted, seen)
    score = reply.probability and round(reply.probability, 5)
    return Feedback(source=source, constraint=check.question, met=met, seen=seen, score=score)
