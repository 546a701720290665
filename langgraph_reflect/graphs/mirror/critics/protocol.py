"""What the MIRROR graph needs from a critic, and the parts that critics share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.mirror.inquiry import Inquiry
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step, new_step
from langgraph_reflect.report.looks import LookRequest


@dataclass(frozen=True)
class Critique:
    critic: str
    text: str
    request: LookRequest | None
    """None ends the loop."""
    check: str | None = None
    """A narrower question than the user's, for the look to answer."""
    expected: str | None = None
    """The draft's answer to `check`, as text."""
    partial: bool = False
    """Whether the answer says more than `check` tests."""


def step_for(said: Critique, round: int, question: str, draft: str, settings: Settings) -> Step:
    check, request = said.check or question, said.request and said.request.copy()
    if request:
        request["mark_type"] = settings.mark or request["mark_type"]
        request["color"] = settings.color or request["color"]
    expected = parse_question(check).stance(said.expected or draft)
    step = new_step(round, said.critic, said.text, check)
    return {**step, "expected": expected, "partial": said.partial, "request": request}


class Critic(Protocol):
    def critique(self, inquiry: Inquiry) -> Critique: ...

    def revise(self, inquiry: Inquiry) -> None:
        """Add evidence and an answer to the last step as they come: the budget may run out."""


def marked_turn(
    picture: Callable[[str], Picture], step: Step, prompts: Prompts, template: str = "{legend}"
) -> Turn:
    """The user turn that follows a look: the marked pictures, and what the marks mean."""
    assert step["request"] is not None
    legend = prompts.legend_found if step["regions"] else prompts.legend_absent
    text = template.format(legend=legend.format(**step["request"]), check=step["check"])
    return Turn("user", [*map(picture, step["pictures"]), text])
