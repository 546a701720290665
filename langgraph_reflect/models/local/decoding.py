"""One reply as it is being generated: its text, its stops and its log-probabilities."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from langgraph_reflect.images.turns import Turn


class Setup(NamedTuple):
    """What the requests in one batch must share."""

    adapter: str | None = None
    max_visual_tokens: int | None = None
    temperature: float = 0


@dataclass(eq=False)
class Request:
    turns: Sequence[Turn]
    setup: Setup
    max_tokens: int
    stop: Sequence[str] = ()
    top_logprobs: int = 0
    options: Sequence[str] = ()
    """If there are any, they are scored, and nothing is generated."""
    on_text: Callable[[str], None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    rendered: str | None = None
    """The prompt, if it holds more than `turns` can: tools, calls and their results."""
    hidden_tokens: frozenset[int] | None = None
    """Those to leave out of the text. The default is every control token."""

    text: str = ""
    token_ids: list[int] = field(default_factory=list)
    logprobs: list[dict[str, Any]] = field(default_factory=list)
    """In the form that OpenAI's chat completions use."""
    scores: list[float] = field(default_factory=list)
    """The log-probability that the reply goes on with each option."""
    finish_reason: str | None = None
    input_tokens: int = 0
    image_encodes: int = 0
    error: Exception | None = None

    @property
    def is_done(self) -> bool:
        return bool(self.finish_reason or self.error or self.scores)

    def fail(self, error: Exception) -> None:
        if not self.is_done:
            self.error = error

    def advance(self, decoded: str, ended: bool) -> None:
        """Take the text of all tokens so far, and pass on the part that can no longer change."""
        if self.turns[-1].role != "assistant":
            decoded = decoded.lstrip()
        stops = [at for stop in self.stop if stop and (at := decoded.find(stop)) >= 0]
        reason = None
        if stops or ended:
            decoded, reason = decoded[: min(stops, default=None)], "stop"
        elif len(self.token_ids) >= self.max_tokens or self.cancelled.is_set():
            reason = "length"
        else:
            # The end may be half of a character, or the start of a stop sequence.
            decoded = decoded.rstrip("\ufffd")
            starts = (stop[:n] for stop in self.stop for n in range(1, len(stop)))
            held = max((len(start) for start in starts if decoded.endswith(start)), default=0)
            decoded = decoded[: len(decoded) - held]
        if fresh := decoded[len(self.text) :]:
            self.text += fresh
            self.on_text(fresh)
        self.finish_reason = reason  # last, since its owner may then leave with it


def apart_on_failure(work: Callable[[Sequence[Request]], None], batch: Sequence[Request]) -> None:
    """One bad request, or a batch too large for the memory, must not fail the others."""
    try:
        return work(batch)
    except Exception as error:
        for request in batch:
            if len(batch) == 1 or request.token_ids:
                request.fail(error)
    for request in batch:  # here the failed pass's memory is free again
        if not request.is_done:
            apart_on_failure(work, [request])
    return None
