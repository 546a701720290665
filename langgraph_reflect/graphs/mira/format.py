"""The turn format of the MIRA paper: a thought, which a trap may have begun, then an answer."""

import re

from langgraph_reflect.graphs.mirror.format import as_text, write_answer

OPEN, CLOSE = "<think>", "</think>"
TO_ANSWER = f"{CLOSE}\n<answer>"
_TEXT = r"(?:(?!</?(?:think|answer)>).)*"
_WELL_FORMED = re.compile(rf"{_TEXT}{CLOSE}\s*<answer>\s*(?=[^\s<]){_TEXT}</answer>\s*", re.DOTALL)
_REJECTS = re.compile(
    r"(?<!not )(?<!n't )(?<!nothing )\b(?:wrong|false|incorrect|mistaken?|untrue|misleading)\b"
    r"|(?:\bnot|n't) (?:true|right|correct|match)\b|\bcontradict",
    re.IGNORECASE,
)
_DOUBTS = re.compile(
    r"\b(?:wait|hold on|actually|however|let me (?:check|look|verify)|look again|re-?check)\b",
    re.IGNORECASE,
)


def begin_thought(text: str = "") -> str:
    return OPEN + as_text(text)


def end_thought(text: str, answer: str) -> str:
    return f"{as_text(text)}{CLOSE}\n{write_answer(answer)}"


def thought_in(continuation: str) -> str:
    """Here and below, what the model wrote after the prefill."""
    return re.split(f"{CLOSE}|<answer>", continuation, maxsplit=1)[0].strip().removeprefix(OPEN)


def is_well_formed(continuation: str) -> bool:
    return bool(_WELL_FORMED.fullmatch(continuation))


def rejects(thought: str) -> bool:
    """Whether it calls something wrong. English only."""
    return bool(_REJECTS.search(thought))


def reflects(thought: str) -> bool:
    return rejects(thought) or bool(_DOUBTS.search(thought))
