"""The critic for a model that can question its own answer and write JSON."""

from dataclasses import dataclass, replace

from pydantic import BaseModel

from langgraph_reflect.english.answers import normalize
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.meter import Run
from langgraph_reflect.graphs.mirror.critics.protocol import Critique, marked_turn
from langgraph_reflect.graphs.mirror.critics.readings import TIGHT, crop, note, vetted, windows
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


def _tests_draft(run: Run, check: str) -> bool:
    """A check that there is a receipt tests nothing that an answer of $99 says."""
    asked, draft, tested = (
        set(normalize(t).split()) for t in (run.case["question"], run.case["draft"], check)
    )
    return bool((draft - asked) & tested)


@dataclass(frozen=True)
class CapableCritic:
    """The JSON is asked for in the prompt, which every model and server accepts."""

    chat: Chat
    prompts: Prompts

    def critique(self, run: Run) -> Critique:
        anchors = ", ".join(step["request"]["anchor"] for step in run.steps if step["request"])
        prompt = self.prompts.critique.format(looked_at=anchors or "nothing")
        turns = [*self._history(run, len(run.steps)), Turn("user", [prompt])]
        said = parse_reply(_Critique, self.chat.converse("critique", turns))
        request = requested_look(said.anchor, said.color, said.mark_type)
        critique = Critique(NAME, said.critique, request)
        question = parse_question(run.case["question"])
        closed = not question.is_open and question.key(run.case["draft"])
        if closed or not said.check or not said.expected:
            return critique
        if question.kind == "short" and not _tests_draft(run, f"{said.check} {said.expected}"):
            return critique
        partial = question.kind == "free"
        return replace(critique, check=said.check, expected=said.expected, partial=partial)

    def revise(self, run: Run) -> None:
        """Two views: the marked picture after the history, and close-ups without the draft."""
        step = run.step
        look = marked_turn(run.picture, step, self.prompts, self.prompts.revise)
        reply = self.chat.converse("revise", [*self._history(run, len(run.steps) - 1), look])
        said = parse_reply(_Revision, reply)
        question = parse_question(run.case["question"])
        told = None if question.is_open else question.key(said.answer or "")
        wavers = step["check"] == run.case["question"] and told not in (
            None,
            question.key(said.seen or ""),
        )
        if said.seen and said.answer and not wavers:
            step["answer"] = said.answer
            note(
                run, "marked" if step["pictures"] else "whole", Reply(said.seen), answer=said.answer
            )
        if run.settings.rule == "last":
            return
        regions = windows(run, TIGHT) if step["regions"] else []
        afresh = self.prompts.brief.format(question=step["check"])
        with vetted(run, self.chat, afresh):
            if regions:
                # Crops lose where things are, so the whole picture stays in view.
                views = [*run.pictures, *(crop(run, region) for region in regions)]
                prompt = self.prompts.read_close_ups.format(count=len(regions), check=step["check"])
                note(run, "crop", self.chat.ask("read_crop", *views, prompt), regions[0])
            elif step["regions"]:  # they fill the picture
                note(run, "whole", self.chat.ask("read_whole", *run.pictures, afresh))

    def _history(self, run: Run, steps: int) -> list[Turn]:
        turns = [*run.conversation(), Turn("assistant", [run.case["draft"] or "(no answer)"])]
        for step in looks(run.steps[:steps]):
            if step["answer"] and step["critic"] == NAME:
                turns += [
                    marked_turn(run.picture, step, self.prompts),
                    Turn("assistant", [step["answer"]]),
                ]
        return turns
