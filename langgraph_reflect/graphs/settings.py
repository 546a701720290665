"""The settings of a graph that are plain values."""

from dataclasses import dataclass

from langgraph_reflect.core.errors import InputError, check_choice
from langgraph_reflect.core.marks import MARK_TYPES, MarkType, rgb
from langgraph_reflect.graphs.rules import RULES, RuleName


@dataclass(frozen=True, kw_only=True)
class Settings:
    rule: RuleName = "weighed"
    max_rounds: int = 3
    max_calls: int = 24
    max_seconds: float | None = None
    mark: MarkType | None = None
    color: str | None = None

    def __post_init__(self) -> None:
        check_choice("rule", self.rule, RULES)
        for name, least in (("max_rounds", 0), ("max_calls", 1)):
            value = getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
        seconds = self.max_seconds
        if seconds is not None and not (isinstance(seconds, int | float) and seconds > 0):
            raise InputError(f"max_seconds must be a number above 0, not {seconds!r}")
        if self.mark is not None:
            check_choice("mark", self.mark, MARK_TYPES)
        if self.color is not None:
            rgb(self.color)
