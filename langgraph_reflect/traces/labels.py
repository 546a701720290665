"""What was said afterwards about a run's answer."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from langgraph_reflect.traces.store import LABELLERS, Labeller, Trace


@dataclass(frozen=True)
class Label:
    """One labeller's word on a run."""

    by: Labeller | Literal["checker"]
    """The `checker` is only ever in an export, which takes its word from the report."""
    answers: tuple[str, ...]
    """Any one is right. Empty after a thumbs down that gave none."""
    thumb: Literal["up", "down"] | None = None
    entry: str | None = None
    task: str | None = None
    """The tabletop's, as `family/seed`."""


def label_of(trace: Trace, among: Collection[Labeller] = LABELLERS) -> Label | None:
    """One labeller's word. Those of different labellers are never mixed."""
    for by in (each for each in LABELLERS if each in among):
        answers: tuple[str, ...] = ()
        thumb = entry = task = None
        events = [event for event in trace.of_type("label") if event["by"] == by]
        for event in events:
            thumb = event["thumb"] or (None if event["answers"] else thumb)
            entry, task = event["entry"] or entry, event["task"] or task
            shown = _shown(trace)
            if event["answers"]:
                answers = tuple(event["answers"])
            elif event["thumb"] == "up" and shown:
                answers = (shown,)
            elif event["thumb"] == "down":
                answers = tuple(answer for answer in answers if answer != shown)
        if events:
            return Label(by, answers, thumb, entry, task)
    return None


def _shown(trace: Trace) -> str | None:
    """A thumb is about the answer that the user was given, which in shadow mode is the draft."""
    delivered = trace.of_type("delivery")
    return delivered[-1]["answer"] if delivered else trace.report and trace.report["answer"]
