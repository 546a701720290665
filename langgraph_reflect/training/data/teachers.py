"""ReflectV's teachers, who know the right answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pydantic import BaseModel, Field

from langgraph_reflect.english.answers import read_yes_no
from langgraph_reflect.english.phrases import needs_whole_view
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import parse_reply
from langgraph_reflect.prompts import Prompts, quoted
from langgraph_reflect.report import Step
from langgraph_reflect.report.looks import LookRequest, look_at, requested_look
from langgraph_reflect.training.data.lessons import Lesson

FULL_MARKS = 10
_WRONG, _UNCHECKED = 2, 7


class Review(NamedTuple):
    score: float
    feedback: str
    request: LookRequest | None


class Teacher(Protocol):
    def review(self, lesson: Lesson, answer: str, looks: Sequence[Step]) -> Review: ...

    def first_person(self, feedback: str) -> str: ...

    def accepts_mark(self, lesson: Lesson, step: Step, shown: Turn) -> bool:
        """Whether what the tool found is true of the picture. `shown` has it, with its legend."""


class RuleTeacher:
    """For questions of presence and number, which a grounder can settle.

    It also asks for a look at a right answer. A model that only ever looked after a wrong one would
    learn to change its answer whenever it has looked.
    """

    def review(self, lesson: Lesson, answer: str, looks: Sequence[Step]) -> Review:
        question, right = parse_question(lesson.question), lesson.accepts(answer)
        subject = question.subject
        if looks:
            seen = "The marks fit" if looks[-1]["regions"] else "Finding nothing fits"
            return Review(FULL_MARKS if right else _WRONG, f"{seen} your answer.", None)
        if question.kind not in ("presence", "count") or not subject or needs_whole_view(subject):
            return Review(FULL_MARKS if right else _WRONG, "You need no other look.", None)
        slip = "imagined" if question.key(answer) == "yes" else "missed"
        slip = "miscounted" if question.kind == "count" else slip
        feedback = f'You may have {slip} "{subject}". You should search for it.'
        return Review(_UNCHECKED if right else _WRONG, feedback, look_at(subject))

    def first_person(self, feedback: str) -> str:
        own = {"You": "I", "your": "my"}
        return re.sub(r'"[^"]*"|\bYou\b|\byour\b', lambda m: own.get(m[0], m[0]), feedback)

    def accepts_mark(self, lesson: Lesson, step: Step, shown: Turn) -> bool:
        marks = len(step["regions"])
        is_count = parse_question(lesson.question).kind == "count"
        return lesson.accepts(str(marks) if is_count else "Yes." if marks else "No.")


class _Review(BaseModel):
    score: float = Field(ge=0, le=FULL_MARKS)
    feedback: str
    anchor: str | None = None
    color: str | None = None
    mark_type: str | None = None


@dataclass(frozen=True)
class ChatTeacher:
    chat: Chat
    prompts: Prompts

    def review(self, lesson: Lesson, answer: str, looks: Sequence[Step]) -> Review:
        anchors = [step["request"]["anchor"] for step in looks if step["request"]]
        texts = {"question": lesson.question, "right": lesson.right, "answer": answer}
        prompt = self.prompts.teach.format(**quoted(**texts, looked_at=anchors))
        said = parse_reply(_Review, self.chat.ask("teach", *lesson.pictures, prompt))
        return Review(
            said.score, said.feedback, requested_look(said.anchor, said.color, said.mark_type)
        )

    def first_person(self, feedback: str) -> str:
        prompt = self.prompts.first_person.format(**quoted(feedback=feedback))
        return self.chat.ask("first_person", prompt).text

    def accepts_mark(self, lesson: Lesson, step: Step, shown: Turn) -> bool:
        assert step["request"] is not None
        anchor = quoted(anchor=step["request"]["anchor"])
        prompt = self.prompts.check_mark.format(legend=shown.parts[-1], **anchor)
        reply = self.chat.ask("check_mark", *(shown.pictures or lesson.pictures), prompt)
        return bool(read_yes_no(reply.text))
