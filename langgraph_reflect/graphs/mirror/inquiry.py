"""What a critic works on."""

from dataclasses import dataclass

from langgraph_reflect.checking.looks import ByClaim
from langgraph_reflect.checking.v1.calibrated import Calibrated
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.report import Step

Fitted = Calibrated | ByClaim


@dataclass
class Inquiry:
    """The looks into one answer. A critic adds its readings to the last of `steps`."""

    meter: Meter
    question: str
    draft: str
    steps: list[Step]
    fitted: Fitted | None
    """What decides in place of counted votes."""
    pending_turn: str | None = None

    @property
    def step(self) -> Step:
        return self.steps[-1]
