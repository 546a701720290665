"""Which turns are worth a check, decided without calling a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from langgraph_reflect.english.questions import asks_something, may_follow_up, mentions_picture
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.messages import current_question, turns_since_image
from langgraph_reflect.report import NO_IMAGE

DEFAULT_LOOKBACK = 3


@dataclass(frozen=True)
class Scope:
    lookback: int

    def __post_init__(self) -> None:
        if not isinstance(self.lookback, int) or self.lookback < 0:
            raise InputError(f"lookback must be a whole number from 0 up, not {self.lookback!r}")

    def reason_to_skip(self, messages: Sequence[BaseMessage]) -> str | None:
        """A later turn counts if it asks about the picture, or is recent and could be doing so."""
        age = turns_since_image(messages)
        if age is None:
            return NO_IMAGE
        question, _ = current_question(messages)
        is_named = self.lookback > 0 and mentions_picture(question)
        in_reach = is_named or (age <= self.lookback and may_follow_up(question))
        if age == 0 or (in_reach and asks_something(question)):
            return None
        return "this turn has no image, and does not seem to ask about an earlier one"
