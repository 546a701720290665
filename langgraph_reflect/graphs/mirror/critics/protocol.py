"""What the MIRROR graph needs from a critic, and the parts that critics share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from langgraph_reflect.graphs.meter import Run
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step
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


class Critic(Protocol):
    def critique(self, run: Run) -> Critique: ...

    def revise(self, run: Run) -> None:
        """Add evidence and an answer to `run.step` as they come, since the budget may run out."""


def marked_turn(
    picture: Callable[[str], Picture], step: Step, prompts: Prompts, template: str = "{legend}"
) -> Turn:
    """The user turn that follows a look: the marked pictures, and what the marks mean."""
    assert step["request"] is not None
    legend = prompts.legend_found if step["regions"] else prompts.legend_absent
    text = template.format(legend=legend.format(**step["request"]), check=step["check"])
    return Turn("user", [*map(picture, step["pictures"]), text])
