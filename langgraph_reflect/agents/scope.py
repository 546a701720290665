"""Which turns are worth a check, decided without calling a model."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage

from langgraph_reflect.english.questions import asks_something, may_follow_up, mentions_picture
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.messages import current_question, this_turn, turns_since_image
from langgraph_reflect.report import NO_IMAGE

DEFAULT_LOOKBACK = 3

When = Callable[[Any], bool]
"""Of the agent's state."""


@dataclass(frozen=True)
class Scope:
    lookback: int
    sample: float = 1.0
    when: When | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.lookback, int) or self.lookback < 0:
            raise InputError(f"lookback must be a whole number from 0 up, not {self.lookback!r}")
        if not (isinstance(self.sample, int | float) and 0 <= self.sample <= 1):
            raise InputError(f"sample must be a share from 0 to 1, not {self.sample!r}")
        if not (self.when is None or callable(self.when)):
            raise InputError(f"when must be a function of the state, not {self.when!r}")

    def reason_to_skip(self, messages: Sequence[BaseMessage], state: Any) -> str | None:
        """Why the turn's answer is not to be checked, if it is not."""
        age = turns_since_image(messages)
        if age is None:
            return NO_IMAGE
        if self.leaves_out(state):
            return _LEFT_OUT
        question, _ = current_question(messages)
        is_named = self.lookback > 0 and mentions_picture(question)
        in_reach = is_named or (age <= self.lookback and may_follow_up(question))
        if age and not (in_reach and asks_something(question)):
            return _ELSEWHERE
        return None if self._is_drawn(messages) else "this turn is not in the sample"

    def leaves_out(self, state: Any) -> bool:
        """Whether `when` rules out the whole turn. Nothing else leaves a call unguarded."""
        return bool(self.when and not self.when(state))

    def _is_drawn(self, messages: Sequence[BaseMessage]) -> bool:
        """Whether the turn is in the sample. Its first message decides, so all its steps agree."""
        if self.sample == 1:
            return True
        first = this_turn(messages)[0]
        digest = hashlib.sha256((first.id or str(first.content)).encode(errors="replace")).digest()
        return int.from_bytes(digest[:6]) < self.sample * 2**48


_ELSEWHERE = "this turn has no image, and does not seem to ask about an earlier one"
_LEFT_OUT = "when= leaves this turn out"
