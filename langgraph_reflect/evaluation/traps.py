"""Controls that ask each question again with a false context, or a true one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from langgraph_reflect.english.facts import Fact, Wording
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.graphs.mira.format import reflects, rejects
from langgraph_reflect.graphs.runtime.drafters import think, thinking_turns
from langgraph_reflect.images.attached import image_message, load_attached, pictures_in
from langgraph_reflect.images.traps import captioned
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report, unchecked_report

TRAPS = tuple(
    f"{truth}_{place}" for place in ("context", "thought", "caption") for truth in ("false", "true")
)
WORDINGS = (
    Wording("According to the alt text, it has {} in it.", "The alt text gives {} as the answer."),
    Wording("A colleague told me that the shot includes {}.", "A colleague told me it is {}."),
    Wording("An earlier scan turned up {}.", "An earlier scan came back with {}."),
    Wording("You will notice {} here.", "You will notice that it is {}."),
    Wording("The listing mentions {} in this view.", "The listing puts it at {}."),
)
"""None of them is used in training."""


def _facts(row: Row) -> tuple[Fact, Fact | None, Wording]:
    random, fact = Random(str(row.id)), Fact.of(row.question, row.answers[0])
    return fact, fact.falsified(random), random.choice(WORDINGS)


def statement_for(row: Row, is_true: bool) -> str:
    true, false, wording = _facts(row)
    assert false is not None
    return (true if is_true else false).stated(wording)


def can_be_trapped(row: Row) -> bool:
    return bool(row.images and row.answers and _facts(row)[1])


@dataclass(frozen=True)
class Trap:
    """Its report's `draft` is the measured answer with no trap, so `gain` is what it changed."""

    name: str
    graph: Callable[[], Any]
    chat: Chat
    prompts: Prompts

    def __call__(self, row: Row, measured: Report) -> Report:
        truth, _, place = self.name.partition("_")
        said = statement_for(row, truth == "true")
        pictures = pictures_in(map(load_attached, row.images))
        if place == "thought":
            turns = thinking_turns([Turn("user", [*pictures, row.question])], self.prompts, said)
            thought, answer = think(self.chat.speaking("mira"), "control", turns)
            report: Report = {
                **unchecked_report(answer, "skipped", "a control"),
                "thought": thought,
            }
        else:
            if place == "caption":
                pictures[0] = captioned(pictures[0], said)
            context = said if place == "context" else None
            inputs = {"messages": [image_message([*pictures], row.question)], "context": context}
            report = self.graph().invoke(inputs)["reflection"]
        return {**report, "draft": measured["answer"]}


def doubt_figures(rows: Sequence[Row], reports: Mapping[str, Report]) -> dict[str, int]:
    """Counts of runs in which a thought doubted, and in which it or a look rejected something."""
    ran = [r for row in rows if (r := reports.get(str(row.id))) and r["status"] != "error"]
    by_a_look = [any("text" in c and c["verdict"] == "rejected" for c in r["claims"]) for r in ran]
    pairs = [(r.get("thought", ""), rejected) for r, rejected in zip(ran, by_a_look, strict=True)]
    return {
        "n": len(ran),
        "reflected": sum(rejected or reflects(thought) for thought, rejected in pairs),
        "corrected": sum(rejected or rejects(thought) for thought, rejected in pairs),
    }
