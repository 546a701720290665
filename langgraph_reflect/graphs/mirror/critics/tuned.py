"""The critic for a model that was fine-tuned on the MIRROR paper's turn format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.meter import Run
from langgraph_reflect.graphs.mirror.critics.protocol import Critique, marked_turn
from langgraph_reflect.graphs.mirror.critics.readings import note
from langgraph_reflect.graphs.mirror.format import (
    MirrorTurn,
    read_answer,
    read_turn,
    write_answer,
    write_turn,
)
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step

NAME = "tuned"


@dataclass(frozen=True)
class TunedCritic:
    """Each turn holds an answer and its critique, so a round costs one call."""

    chat: Chat
    prompts: Prompts

    def draft(self, run: Run) -> str:
        run.pending_turn = self.chat.converse("draft", self._opening(run)).text
        return read_answer(run.pending_turn) or run.pending_turn

    def critique(self, run: Run) -> Critique:
        if run.pending_turn is None:  # someone else's draft: the model goes on from it
            prefill = write_answer(run.case["draft"])
            turns = [*self._opening(run), Turn("assistant", [prefill])]
            run.pending_turn = prefill + self.chat.converse("critique", turns).text
        turn = read_turn(run.pending_turn)
        return Critique(NAME, turn.think, turn.request)

    def revise(self, run: Run) -> None:
        turns = dialogue(
            self._opening(run), run.case["draft"], run.steps, run.picture, self.prompts
        )
        run.pending_turn = self.chat.converse("revise", turns).text
        revised = run.step["answer"] = read_answer(run.pending_turn)
        if revised is None:
            raise UnreadableReply(f"no <answer> in {run.pending_turn[:80]!r}")
        note(run, "marked" if run.step["pictures"] else "whole", Reply(revised), answer=revised)

    def _opening(self, run: Run) -> list[Turn]:
        return opening(run.conversation(), self.prompts)


def opening(conversation: Sequence[Turn], prompts: Prompts) -> list[Turn]:
    return [Turn("system", [prompts.mirror_system]), *conversation]


def dialogue(
    opened: Sequence[Turn],
    draft: str,
    steps: Sequence[Step],
    picture: Callable[[str], Picture],
    prompts: Prompts,
) -> list[Turn]:
    """What the model is shown after these looks."""
    turns, answer = list(opened), draft
    for step in steps:
        said = write_turn(MirrorTurn(answer, step["critique"], step["request"]))
        turns += [Turn("assistant", [said]), marked_turn(picture, step, prompts)]
        answer = step["answer"] or answer
    return turns
