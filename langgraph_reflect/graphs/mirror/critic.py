"""MIRROR's critic for a model that can question its own answer and write JSON."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from langgraph_reflect.english.answers import normalize
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.looks.inquiry import TIGHT, Critique, Inquiry
from langgraph_reflect.graphs.looks.visual_prompts import marked_turn
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Text, parse_reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step, looks
from langgraph_reflect.report.looks import requested_look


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


@dataclass(frozen=True)
class CapableCritic:
    """The JSON is asked for in the prompt, which every model and server accepts."""

    chat: Chat
    prompts: Prompts

    def critique(self, inquiry: Inquiry) -> Critique:
        asked, draft = inquiry.meter.case["question"], inquiry.meter.case["draft"]
        anchors = ", ".join(s["request"]["anchor"] for s in inquiry.history if s["request"])
        prompt = self.prompts.critique.format(looked_at=anchors or "nothing")
        turns = [*self._dialogue(inquiry, inquiry.history), Turn("user", [prompt])]
        said = parse_reply(_Critique, self.chat.converse("critique", turns))
        request = requested_look(said.anchor, said.color, said.mark_type)
        critique, question = Critique("capable", said.critique, request), parse_question(asked)
        if (not question.is_open and question.key(draft)) or not (said.check and said.expected):
            return critique
        # A check that there is a receipt tests nothing that an answer of $99 says.
        tested = _words(f"{said.check} {said.expected}") & (_words(draft) - _words(asked))
        if question.kind == "short" and not tested:
            return critique
        partial = question.kind == "free"
        return replace(critique, check=said.check, expected=said.expected, partial=partial)

    def revise(self, inquiry: Inquiry) -> None:
        """Two views: the marked picture after the history, and close-ups without the draft."""
        step, meter = inquiry.step, inquiry.meter
        look = marked_turn(meter.picture, step, self.prompts, self.prompts.revise)
        turns = [*self._dialogue(inquiry, inquiry.history[:-1]), look]
        said = parse_reply(_Revision, self.chat.converse("revise", turns))
        question = parse_question(step["check"])
        is_closed = step["check"] == meter.case["question"] and not question.is_open
        told = question.key(said.answer or "") if is_closed else None
        if said.seen and said.answer and told in (None, question.key(said.seen)):
            step["answer"] = said.answer
            view = "marked" if step["pictures"] else "whole"
            inquiry.note(view, Reply(said.seen), answer=said.answer)  # type: ignore[arg-type]
        if meter.settings.rule == "last" or not step["regions"]:
            return
        afresh = self.prompts.brief.format(question=step["check"])
        with inquiry.vetted(self.chat, afresh):
            if regions := inquiry.windows(TIGHT):
                # Crops lose where things are, so the whole picture stays in view.
                views = [*meter.pictures, *map(inquiry.crop, regions)]
                prompt = self.prompts.read_close_ups.format(count=len(regions), check=step["check"])
                inquiry.note("crop", self.chat.ask("read_crop", *views, prompt), regions[0])
            else:  # what was found fills the picture
                inquiry.note("whole", self.chat.ask("read_whole", *meter.pictures, afresh))

    def _dialogue(self, inquiry: Inquiry, steps: list[Step]) -> list[Turn]:
        meter = inquiry.meter
        turns = [*meter.conversation(), Turn("assistant", [meter.case["draft"] or "(no answer)"])]
        for step in looks(steps):
            if answer := step["answer"]:
                shown = marked_turn(meter.picture, step, self.prompts)
                turns += [shown, Turn("assistant", [answer])]
        return turns


def _words(text: str) -> set[str]:
    return set(normalize(text).split())
