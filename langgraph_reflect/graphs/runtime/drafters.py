"""How a model writes a draft: plainly, or in the format that it was fine-tuned on."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from langgraph_reflect.errors import InputError
from langgraph_reflect.graphs.looks.tuned import opening
from langgraph_reflect.graphs.mira import format as mira_format
from langgraph_reflect.graphs.mirror.format import read_answer
from langgraph_reflect.graphs.mr2ag.readers.tuned import TunedReader
from langgraph_reflect.graphs.runtime.ability import CriticName, is_small
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.room import MOST_ROOM
from langgraph_reflect.prompts import Prompts


class Written(NamedTuple):
    answer: str
    turn: str | None = None
    """All of a MIRROR adapter's reply, which holds its first critique."""
    thought: str | None = None


Drafter = Callable[[Meter], Written]

_ANSWER_TOKENS = 32
_OPENS_A_RECORD = re.compile(r'\{\s*"')


def drafter(chat: Chat, prompts: Prompts, own: str, critic: CriticName = "auto") -> Drafter:
    """The method's `own` format if the adapter has it, and else any other that gives an answer."""

    def thinking(meter: Meter) -> Written:
        turns = thinking_turns(meter.conversation(), prompts)
        thought, answer = think(chat, "draft", turns, once=meter.calls_left() == 1)
        return Written(answer, thought=thought)

    def critiquing(meter: Meter) -> Written:
        turn = chat.converse(
            "draft", opening(meter.conversation(), prompts), with_thought=True
        ).text
        return Written(read_answer(turn) or turn, turn)

    def plainly(speaker: Chat) -> Drafter:
        return lambda meter: Written(_whole_draft(speaker, meter))

    by_format: dict[str, Drafter] = {
        "mira": thinking,
        "mirror": critiquing,
        "mr2ag": lambda meter: Written(TunedReader(chat, prompts).draft(meter)),
    }
    formats = [own] if critic == "tuned" else chat.formats
    if own in formats:
        return by_format.get(own) or plainly(chat)
    others = (write for name, write in by_format.items() if name in formats)
    return next(others, plainly(chat.speaking(None)))


def _whole_draft(chat: Chat, meter: Meter) -> str:
    """A capable model's record that was cut off is asked for again, with more room."""

    def is_a_cut_record(reply: Reply) -> bool:
        if not (reply.truncated and _OPENS_A_RECORD.search(reply.text)):
            return False
        return reply.text.count("{") > reply.text.count("}") and not is_small(chat)

    reply = chat.converse("draft", meter.conversation())
    if is_a_cut_record(reply) and meter.calls_left():
        reply = chat.converse("draft", meter.conversation(), room=MOST_ROOM)
    if is_a_cut_record(reply):
        raise InputError("the model's record was cut off: raise its cap on output tokens")
    return reply.text


def thinking_turns(conversation: Sequence[Turn], prompts: Prompts, begun: str = "") -> list[Turn]:
    """MIRA's prompt. It does not tell the model to doubt: that is what training is for."""
    prefill = Turn("assistant", [mira_format.begin_thought(begun)])
    return [Turn("system", [prompts.mira_system]), *conversation, prefill]


def think(chat: Chat, purpose: str, turns: Sequence[Turn], once: bool = False) -> tuple[str, str]:
    """The thought and the answer. A server takes no prefill, and begins its own thought."""
    *before, prefill = turns
    said = chat.converse(purpose, turns if chat.is_local else before, with_thought=True).text
    thought, answer = mira_format.thought_in(said), read_answer(said)
    if answer is None and chat.is_local and not once:
        closed = Turn("assistant", [f"{prefill.parts[0]} {thought}{mira_format.TO_ANSWER}"])
        more = chat.converse(purpose, [*before, closed], max_tokens=_ANSWER_TOKENS).text
        answer = read_answer(f"<answer>{more}")
    return thought, answer or thought
