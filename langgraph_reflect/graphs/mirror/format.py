"""The turn format of the MIRROR paper: an answer, a critique, and perhaps a tool call."""

import json
import re
from typing import NamedTuple

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.models.loose_json import read_json
from langgraph_reflect.report.looks import LookRequest, requested_look

TOOL = "visual_prompt_generator"
CLOSE_UPS = "mirror-close-ups"
"""Among the formats of an adapter that has learnt to be shown a close-up in place of marks."""
_TAGS = re.compile(r"<(/?(?:answer|think|tool_call)>)")


class MirrorTurn(NamedTuple):
    answer: str
    think: str = ""
    request: LookRequest | None = None


def write_answer(answer: str) -> str:
    return f"<answer>{as_text(answer)}</answer>"


def write_turn(turn: MirrorTurn) -> str:
    text = f"{write_answer(turn.answer)}\n<think>{as_text(turn.think)}</think>"
    if turn.request is None:
        return text
    arguments = {"flag": True, **{k: turn.request.get(k) for k in ("anchor", "color", "mark_type")}}
    call = json.dumps({"name": TOOL, "arguments": arguments}, ensure_ascii=False)
    return f"{text}\n<tool_call>{as_text(call)}</tool_call>"


def read_answer(text: str) -> str | None:
    return _inside("answer", text) or None


def read_turn(text: str) -> MirrorTurn:
    answer, think, call = (_inside(tag, text) for tag in ("answer", "think", "tool_call"))
    if not answer:
        raise UnreadableReply(f"no <answer> in {text[:80]!r}")
    if call is None:
        return MirrorTurn(answer, think or "")
    parsed = read_json(call)
    arguments = parsed.get("arguments", parsed) if isinstance(parsed, dict) else None
    if not isinstance(arguments, dict) or parsed.get("name", TOOL) != TOOL:
        raise UnreadableReply(f"not a call to {TOOL}: {call[:80]!r}")
    if str(arguments.get("flag", True)).lower() in ("false", "0", "no"):
        return MirrorTurn(answer, think or "")
    request = requested_look(*(arguments.get(key) for key in ("anchor", "color", "mark_type")))
    if request is None:
        raise UnreadableReply(f"a call with no anchor: {call[:80]!r}")
    return MirrorTurn(answer, think or "", request)


def _inside(tag: str, text: str) -> str | None:
    """A tag that was never closed ends at the next one."""
    match = re.search(rf"<{tag}>(.*?)(?={_TAGS.pattern}|$)", text, re.DOTALL)
    return match[1].strip() if match else None


def as_text(text: str) -> str:
    return _TAGS.sub(r"< \1", text)
