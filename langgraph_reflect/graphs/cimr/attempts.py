"""CIMR's record of attempts: the context that it becomes, and the answer that it ends in."""

from collections.abc import Sequence

from langgraph_reflect.graphs.runtime.terminate import Outcome
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step, carried_out
from langgraph_reflect.report.claims import Checked, Verdict, answering

_RECENT = 4
_RESPONSE_CHARACTERS = 200
_FAULTS_CHARACTERS = 600


def context_of(steps: Sequence[Step]) -> str:
    """The latest attempts with their faults, and a line for older ones. Its length is bounded."""
    older = "; ".join(dict.fromkeys(_clip(s["answer"], 40) for s in reversed(steps[:-_RECENT])))
    lines = [f"Tried earlier: {_clip(older, _FAULTS_CHARACTERS)}"] if older else []
    for step in steps[-_RECENT:]:
        tried = f"Tried: {_clip(step['answer'], _RESPONSE_CHARACTERS)}"
        lines.append(f"{tried} -> {step['critique']}" if step["critique"] else tried)
    return "\n".join(lines)


def retry_turns(
    step: Step, seen: Sequence[Picture], instruction: str, prompts: Prompts
) -> list[Turn]:
    """What follows the conversation, to ask for another response after this one."""
    prompt = prompts.refine.format(context=step["context"], instruction=instruction)
    return [Turn("assistant", [step["answer"] or "(none)"]), Turn("user", [*seen, prompt])]


def faults_of(step: Step) -> str:
    faults = [
        f"{check['constraint']} Seen: {check['seen'] or 'not met'}."
        for check in step.get("feedback", [])
        if check["met"] is False
    ]
    return _clip(" ".join([step.get("observation") or "", *faults]), _FAULTS_CHARACTERS)


def verdict_of(step: Step) -> bool | None:
    """Whether it met every constraint. None if it broke none, but not all could be seen."""
    met = [check["met"] for check in step.get("feedback", [])]
    return False if False in met else True if met and all(met) else None


def last_attempt(steps: Sequence[Step], draft: str) -> Outcome:
    if not steps:
        return Outcome("skipped")
    last = steps[-1]
    if not verdict_of(last):
        return Outcome("unsure", "", carried_out(steps))
    reason = f"response {len(steps)} meets every constraint"
    if last["answer"] == draft:
        return Outcome("confirmed", reason, final=True)
    return Outcome("revised", reason, last["answer"], final=True)


def constraints_in(steps: Sequence[Step]) -> list[Checked]:
    """Those of the last attempt, as claims."""
    verdicts: dict[bool | None, Verdict] = {True: "supported", False: "rejected", None: "unsure"}
    return [
        answering(number, check["constraint"], check["seen"], verdicts[check["met"]])
        for step in steps[-1:]
        for number, check in enumerate(step.get("feedback", []), 1)
    ]


def _clip(text: str | None, most: int) -> str:
    text = " ".join((text or "").split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
