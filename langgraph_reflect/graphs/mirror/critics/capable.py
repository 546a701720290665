"""The critic for a model that can question its own answer and write JSON."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from langgraph_reflect.english.answers import normalize
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.mirror.critics.protocol import Critique, marked_turn
from langgraph_reflect.graphs.mirror.critics.readings import TIGHT, crop, note, vetted, windows
from langgraph_reflect.graphs.mirror.inquiry import Inquiry
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Text, parse_reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import looks
from langgraph_reflect.report.looks import requested_look

NAME = "capable"


class _Critique(BaseModel):
    critique: str
    anchor: Text
    check: Text = None
    expected: Text = None
    mark_type: Text = None
    color: Text = None


class _Revision(BaseModel):
    seen: Text
    answer: Text


def is_critique(reply: Reply) -> bool:
    try:
        return bool(parse_reply(_Critique, reply))
    except UnreadableReply:
        return False


def _tests_draft(inquiry: Inquiry, check: str) -> bool:
    """A check that there is a receipt tests nothing that an answer of $99 says."""
    asked, draft, tested = (
        set(normalize(t).split()) for t in (inquiry.question, inquiry.draft, check)
    )
    return bool((draft - asked) & tested)


@dataclass(frozen=True)
class CapableCritic:
    """The JSON is asked for in the prompt, which every model and server accepts."""

    chat: Chat
    prompts: Prompts

    def critique(self, inquiry: Inquiry) -> Critique:
        anchors = ", ".join(step["request"]["anchor"] for step in inquiry.steps if step["request"])
        prompt = self.prompts.critique.format(looked_at=anchors or "nothing")
        turns = [*self._history(inquiry, len(inquiry.steps)), Turn("user", [prompt])]
        given, inquiry.pending_turn = inquiry.pending_turn, None
        said = parse_reply(
            _Critique, Reply(given) if given else self.chat.converse("critique", turns)
        )
        request = requested_look(said.anchor, said.color, said.mark_type)
        critique = Critique(NAME, said.critique, request)
        question = parse_question(inquiry.question)
        closed = not question.is_open and question.key(inquiry.draft)
        if closed or not said.check or not said.expected:
            return critique
        if question.kind == "short" and not _tests_draft(inquiry, f"{said.check} {said.expected}"):
            return critique
        partial = question.kind == "free"
        return replace(critique, check=said.check, expected=said.expected, partial=partial)

    def revise(self, inquiry: Inquiry) -> None:
        """Two views: the marked picture after the history, and close-ups without the draft."""
        step = inquiry.step
        look = marked_turn(inquiry.meter.picture, step, self.prompts, self.prompts.revise)
        reply = self.chat.converse(
            "revise", [*self._history(inquiry, len(inquiry.steps) - 1), look]
        )
        said = parse_reply(_Revision, reply)
        question = parse_question(inquiry.question)
        told = None if question.is_open else question.key(said.answer or "")
        wavers = step["check"] == inquiry.question and told not in (
            None,
            question.key(said.seen or ""),
        )
        if said.seen and said.answer and not wavers:
            step["answer"] = said.answer
            note(
                inquiry,
                "marked" if step["pictures"] else "whole",
                Reply(said.seen),
                answer=said.answer,
            )
        if inquiry.meter.settings.rule == "last":
            return
        regions = windows(inquiry, TIGHT) if step["regions"] else []
        afresh = self.prompts.brief.format(question=step["check"])
        with vetted(inquiry, self.chat, afresh):
            if regions:
                # Crops lose where things are, so the whole picture stays in view.
                views = [*inquiry.meter.pictures, *(crop(inquiry, region) for region in regions)]
                prompt = self.prompts.read_close_ups.format(count=len(regions), check=step["check"])
                note(inquiry, "crop", self.chat.ask("read_crop", *views, prompt), regions[0])
            elif step["regions"]:  # they fill the picture
                note(inquiry, "whole", self.chat.ask("read_whole", *inquiry.meter.pictures, afresh))

    def _history(self, inquiry: Inquiry, steps: int) -> list[Turn]:
        turns = [*inquiry.meter.conversation(), Turn("assistant", [inquiry.draft or "(no answer)"])]
        for step in looks(inquiry.steps[:steps]):
            if step["answer"] and step["critic"] == NAME:
                turns += [
                    marked_turn(inquiry.meter.picture, step, self.prompts),
                    Turn("assistant", [step["answer"]]),
                ]
        return turns
