"""The critic for a model that was fine-tuned on the MIRROR paper's turn format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.looks.inquiry import WIDE, Critique, Inquiry
from langgraph_reflect.graphs.looks.visual_prompts import marked_turn
from langgraph_reflect.graphs.mirror.format import (
    CLOSE_UPS,
    MirrorTurn,
    read_answer,
    read_turn,
    write_answer,
    write_turn,
)
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, surround
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step


@dataclass(frozen=True)
class TunedCritic:
    """Each turn holds an answer and its critique, so a round costs one call."""

    chat: Chat
    prompts: Prompts

    def critique(self, inquiry: Inquiry) -> Critique:
        if inquiry.pending_turn is None:  # someone else's draft: the model goes on from it
            prefill = write_answer(inquiry.meter.case["draft"])
            turns = [*self._opening(inquiry), Turn("assistant", [prefill])]
            inquiry.pending_turn = (
                prefill + self.chat.converse("critique", turns, with_thought=True).text
            )
        turn = read_turn(inquiry.pending_turn)
        return Critique("tuned", turn.think, turn.request)

    def revise(self, inquiry: Inquiry) -> None:
        turns = dialogue(
            self._opening(inquiry),
            inquiry.meter.case["draft"],
            inquiry.steps,
            inquiry.meter.picture,
            self.prompts,
            CLOSE_UPS in self.chat.formats,
        )
        inquiry.pending_turn = self.chat.converse("revise", turns, with_thought=True).text
        revised = inquiry.step["answer"] = read_answer(inquiry.pending_turn)
        if revised is None:
            raise UnreadableReply(f"no <answer> in {inquiry.pending_turn[:80]!r}")
        is_marked = bool(inquiry.step["pictures"])
        inquiry.note("marked" if is_marked else "whole", Reply(revised), answer=revised)

    def _opening(self, inquiry: Inquiry) -> list[Turn]:
        return opening(inquiry.meter.conversation(), self.prompts)


def opening(conversation: Sequence[Turn], prompts: Prompts) -> list[Turn]:
    return [Turn("system", [prompts.mirror_system]), *conversation]


def dialogue(
    opened: Sequence[Turn],
    draft: str,
    steps: Sequence[Step],
    picture: Callable[[str], Picture],
    prompts: Prompts,
    close_ups: bool = False,
) -> list[Turn]:
    """What the model is shown after these looks."""
    turns, answer = list(opened), draft
    for step in steps:
        said = write_turn(MirrorTurn(answer, step["critique"], step["request"]))
        shown = _close_up_turn if close_ups and step["regions"] else marked_turn
        turns += [Turn("assistant", [said]), shown(picture, step, prompts)]
        answer = step["answer"] or answer
    return turns


def _close_up_turn(picture: Callable[[str], Picture], step: Step, prompts: Prompts) -> Turn:
    """A small model sees that there is a mark, but not what is under it."""
    assert step["request"] is not None
    best = max(step["regions"], key=lambda region: region["score"] or 0)
    whole = picture(best["image"])
    window = surround(Box(*best["box"]), whole.size, *WIDE)
    legend = prompts.legend_close_up.format(count=len(step["regions"]), **step["request"])
    return Turn("user", [whole if window == whole.bounds else whole.crop(window), legend])
