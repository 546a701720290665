"""A node's view of the run: it spends the budget, logs the trace and reports progress."""

import copy
import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any, Protocol, Self

from langgraph.config import get_stream_writer
from langgraph.errors import GraphBubbleUp
from langgraph.types import StreamWriter

from langgraph_reflect.checking.v1.calibrated import Calibrated
from langgraph_reflect.checking.v1.calibration import Calibration
from langgraph_reflect.checking.v1.rules import RULES, Decision
from langgraph_reflect.errors import BudgetSpent, UnreadableReply, check_choice, describe
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import Progress, Stop
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.sources import FETCH_URLS, FetchUrls
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import metered
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.report import Step
from langgraph_reflect.traces import TraceStore

logger = logging.getLogger("langgraph_reflect")

UNREADABLE = "the model's reply could not be read"

outer_writer: ContextVar[StreamWriter | None] = ContextVar("outer_writer", default=None)
"""The stream of the graph that called this one. A subgraph's own is dropped by default."""


@contextmanager
def handing_down_the_stream() -> Iterator[None]:
    writer = outer_writer.get()
    with suppress(RuntimeError, KeyError):  # a tool may be called outside any graph
        writer = writer or get_stream_writer()
    token = outer_writer.set(writer)
    try:
        yield
    finally:
        outer_writer.reset(token)


class Node(Protocol):
    def __call__(self, state: Any) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Setup:
    """What is fixed when a graph is built."""

    method: str
    model: str
    settings: Settings
    images: ImageStore
    traces: TraceStore | None
    fetch_urls: FetchUrls
    calibration: Calibration | None = None
    rule: Callable[["Run"], Decision] | None = None
    """The method's own, if it does not weigh looks."""

    @classmethod
    def build(
        cls,
        method: str,
        model: str,
        settings: Settings,
        traces: TraceStore | str | os.PathLike[str] | None,
        fetch_urls: FetchUrls,
    ) -> Self:
        check_choice("value of fetch_urls", fetch_urls, FETCH_URLS)
        if not isinstance(traces, TraceStore | None):
            traces = TraceStore(traces)
        return cls(method, model, settings, ImageStore.default(), traces, fetch_urls)


class Run:
    """Made afresh for each node from the state, so that a resumed run loses nothing."""

    def __init__(self, setup: Setup, state: Progress, stage: str) -> None:
        self.setup = setup
        self.settings = Settings(**state["case"]["settings"])
        self.case = state["case"].copy()
        self.steps = copy.deepcopy(state["steps"])
        self.retrieval = copy.deepcopy(state["retrieval"])
        self.doubt = copy.deepcopy(state["doubt"])
        self.earlier = state["earlier"]
        self.usage = state["usage"].copy()
        self.stop = state["stop"]
        self.pending_turn = state["pending_turn"]
        self._stage = stage
        self._started = time.monotonic() - self.usage["seconds"]

    @property
    def step(self) -> Step:
        return self.steps[-1]

    @property
    def rounds(self) -> int:
        return sum(step["grounding"] is not None or "acted" in step for step in self.steps)

    @property
    def next_round(self) -> int:
        return self.case["rounds_before"] + len(self.steps) + 1

    @property
    def pictures(self) -> list[Picture]:
        return [self.picture(sha256) for sha256 in self.case["images"]]

    @property
    def calibrated(self) -> Calibrated | None:
        calibration = self.setup.calibration if self.settings.rule == "weighed" else None
        return Calibrated(calibration) if calibration else None

    def decide(self) -> Decision:
        if self.setup.rule:
            return self.setup.rule(self)
        return (self.calibrated or RULES[self.settings.rule])(self.steps)

    def picture(self, sha256: str) -> Picture:
        return self.setup.images.get(sha256)

    def conversation(self) -> list[Turn]:
        return [Turn.load(turn, self.picture) for turn in self.case["conversation"]]

    def keep(self, picture: Picture) -> str:
        """Store a picture that the state will refer to."""
        self._trace(lambda traces, _: traces.images.put(picture))
        return self.setup.images.put(picture)

    def end(self, reason: str) -> None:
        self.stop = Stop(kind="done", reason=reason)

    def check_time(self) -> None:
        limit = self.settings.max_seconds
        if limit is not None and self._stage != "draft" and self.clock() >= limit:
            raise BudgetSpent(f"the budget of {limit:g} seconds is spent")

    def calls_left(self) -> int:
        return self.settings.max_calls - self.usage["model_calls"]

    def before_call(self) -> None:
        self.check_time()
        if self.calls_left() <= 0:
            raise BudgetSpent(f"the budget of {self.settings.max_calls} model calls is spent")

    def after_call(self, model: str, purpose: str, turns: Sequence[Turn], reply: Reply) -> None:
        self.usage["model_calls"] += 1
        self.usage["input_tokens"] += reply.input_tokens
        self.usage["output_tokens"] += reply.output_tokens
        self.usage["image_encodes"] += reply.image_encodes

        def write(traces: TraceStore, trace_id: str) -> None:
            messages = [turn.store(traces.images.put) for turn in turns]
            call = {"stage": self._stage, "purpose": purpose, "model": model}
            fields = {**call, "messages": messages, "reply": asdict(reply)}
            traces.append(trace_id, f"call/{self.usage['model_calls']}", "call", fields)

        self._trace(write)

    def log(self, key: str, event_type: str, **fields: Any) -> None:
        self._trace(lambda traces, trace_id: traces.append(trace_id, key, event_type, fields))

    def announce(self, **fields: Any) -> None:
        """A custom stream event."""
        event = {"type": "reflection", "method": self.setup.method, "stage": self._stage}
        (outer_writer.get() or get_stream_writer())({**event, **fields})

    def clock(self) -> float:
        """Seconds spent in nodes. Waiting at an interrupt does not count."""
        self.usage["seconds"] = round(time.monotonic() - self._started, 3)
        return self.usage["seconds"]

    def update(self) -> dict[str, Any]:
        self.clock()
        return {key: getattr(self, key) for key in Progress.__annotations__}

    def _trace(self, write: Callable[[TraceStore, str], object]) -> None:
        if self.setup.traces and self.case["trace_id"]:
            try:
                write(self.setup.traces, self.case["trace_id"])
            except OSError as error:  # a full disk must not cost the user the answer
                logger.warning("the trace is incomplete: %s", describe(error))


def failing_open(setup: Setup, work: Callable[[Run], None]) -> Node:
    """A node whose failure ends the run with the draft and what was found so far."""

    def node(state: Progress) -> dict[str, Any]:
        run = Run(setup, state, work.__name__)
        try:
            with metered(run):
                run.check_time()
                work(run)
        except GraphBubbleUp:
            raise
        except BudgetSpent as spent:
            run.stop = Stop(kind="budget", reason=str(spent))
        except UnreadableReply as unreadable:
            run.end(f"{UNREADABLE}: {unreadable}")
        except Exception as error:
            logger.debug("%s failed", work.__name__, exc_info=True)
            run.stop = Stop(kind="error", reason=f"{work.__name__} failed: {describe(error)}")
        if run.steps != state["steps"]:
            run.log(f"step/{run.step['round']}", "step", step=run.step)
            run.announce(step=run.step)
        if run.retrieval != state["retrieval"]:
            run.log("retrieval", "retrieval", retrieval=run.retrieval)
            run.announce(retrieval=run.retrieval)
        if run.doubt != state["doubt"]:
            run.log("doubt", "doubt", doubt=run.doubt)
            run.announce(doubt=run.doubt)
        return {key: value for key, value in run.update().items() if value != state.get(key)}

    node.__name__ = work.__name__
    return node
