"""What nodes share: spending the budget, logging the trace, and failing with the draft intact."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any

from cachetools import LRUCache
from langgraph.config import get_stream_writer
from langgraph.errors import GraphBubbleUp
from langgraph.types import StreamWriter

from langgraph_reflect.errors import BudgetSpent, OutOfTime, UnreadableReply, describe, logger
from langgraph_reflect.graphs.nodes import Node, Update, may_pass, task_id
from langgraph_reflect.graphs.settings import Settings
from langgraph_reflect.graphs.state import Case, Stop
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.store import ImageStore, recalled
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import metered
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.report import UNREADABLE, Usage
from langgraph_reflect.traces import TraceStore

Traces = TraceStore | str | os.PathLike[str] | None

outer_writer: ContextVar[StreamWriter | None] = ContextVar("outer_writer", default=None)
"""The stream of the graph that called this one. A subgraph's own is dropped by default."""


@contextmanager
def handing_down_the_stream(clean: Callable[[Any], Any] = lambda event: event) -> Iterator[None]:
    writer = outer_writer.get()
    with suppress(RuntimeError, KeyError):  # a tool may be called outside any graph
        writer = writer or get_stream_writer()
    token = outer_writer.set((lambda event: writer(clean(event))) if writer else None)
    try:
        yield
    finally:
        outer_writer.reset(token)


def as_traces(traces: Traces) -> TraceStore | None:
    return traces if isinstance(traces, TraceStore | None) else TraceStore(traces)


class Meter:
    """One node's way to the run's pictures, budget and trace. It is made afresh from the state."""

    def __init__(
        self, method: str, stage: str, traces: TraceStore | None, case: Case, usage: Usage
    ) -> None:
        self.case, self.usage = case, usage.copy()
        self.settings = Settings(**case["settings"])
        self.salvage: Update = {}
        """What the node has found so far, which is kept if it fails."""
        self.branch = ""
        """Keeps the calls of nodes that run side by side apart in the trace."""
        self.is_retried = False
        self.most_pictures = self.settings.max_pictures
        self.first_error: Exception | None = None
        self._method, self._stage, self._traces = method, stage, traces
        self._started = time.monotonic() - usage["seconds"]

    @property
    def pictures(self) -> list[Picture]:
        return [self.picture(sha256) for sha256 in self.case["images"]]

    @property
    def every_picture(self) -> list[Picture]:
        return [self.picture(sha256) for sha256 in self.case.get("pages", self.case["images"])]

    def picture(self, sha256: str) -> Picture:
        return recalled(sha256)

    def conversation(self) -> list[Turn]:
        return [Turn.load(turn, self.picture) for turn in self.case["conversation"]]

    def keep(self, picture: Picture) -> str:
        """Store a picture that the state will refer to."""
        self._trace(lambda traces, _: traces.images.put(picture))
        return ImageStore.default().put(picture)

    def clock(self) -> float:
        """Seconds spent in nodes. Waiting at an interrupt does not count."""
        self.usage["seconds"] = round(time.monotonic() - self._started, 3)
        return self.usage["seconds"]

    def check_time(self) -> None:
        limit = self.settings.max_seconds
        if limit is not None and self._stage != "draft" and self.clock() >= limit:
            raise OutOfTime(f"the budget of {limit:g} seconds is spent")

    def will_retry(self, error: Exception) -> bool:
        return self.is_retried and self.first_error is None and may_pass(error)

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
            key = f"call/{self.usage['model_calls']}{self.branch}"
            traces.append(trace_id, key, "call", fields)

        self._trace(write)

    def log(self, key: str, event_type: str, **fields: Any) -> None:
        self._trace(lambda traces, trace_id: traces.append(trace_id, key, event_type, fields))

    def announce(self, **fields: Any) -> None:
        """A custom stream event."""
        event = {"type": "reflection", "method": self._method, "stage": self._stage}
        (outer_writer.get() or get_stream_writer())({**event, **fields})

    def _trace(self, write: Callable[[TraceStore, str], object]) -> None:
        if self._traces and self.case["trace_id"]:
            try:
                write(self._traces, self.case["trace_id"])
            except OSError as error:  # a full disk must not cost the user the answer
                logger.warning("the trace is incomplete: %s", describe(error))


Work = Callable[[Any, Meter], Update]

_retrying: LRUCache[str, Meter] = LRUCache(4096)
_lock = threading.Lock()


def meter_of_task(task: str, fresh: Meter) -> Meter:
    """That of the task's last attempt, if it had one, so that its calls still count."""
    with _lock:
        return _retrying.pop(task, fresh)


def hold_for_retry(task: str, meter: Meter, error: Exception) -> None:
    meter.first_error, meter.salvage = meter.first_error or error, {}
    with _lock:
        _retrying[task] = meter


def stage(
    method: str, traces: TraceStore | None, *, retried: bool = False, timed: bool = True
) -> Callable[[Work], Node]:
    """Makes a node whose failure gives `stop`, and what it had found so far.

    Args:
        retried: It is added with the `RETRY` policy, to which a passing fault is raised at first.
        timed: It does not begin once the run's seconds are spent.
    """

    def decorate(work: Work) -> Node:
        def node(state: Any) -> Update:
            meter = Meter(method, work.__name__, traces, state["case"], state["usage"])
            meter = meter_of_task(task := task_id(), meter)
            meter.is_retried = retried
            try:
                with metered(meter):
                    if timed:
                        meter.check_time()
                    update = work(state, meter)
            except GraphBubbleUp:
                raise
            except Exception as error:
                if meter.will_retry(error):
                    hold_for_retry(task, meter, error)
                    raise
                update = {
                    **meter.salvage,
                    "stop": stop_for(work.__name__, meter.first_error or error),
                }
            _publish(meter, state, update)
            meter.clock()
            return {**update, "usage": meter.usage}

        return Node(node)

    return decorate


def stop_for(name: str, error: Exception) -> Stop:
    if isinstance(error, BudgetSpent):
        return Stop(kind="budget", reason=str(error), late=isinstance(error, OutOfTime))
    if isinstance(error, UnreadableReply):
        return Stop(kind="unreadable", reason=f"{UNREADABLE}: {error}")
    logger.debug("%s failed", name, exc_info=error)
    return Stop(kind="error", reason=f"{name} failed: {describe(error)}")


def _publish(meter: Meter, state: Any, update: Update) -> None:
    before = state["steps"]
    for index, step in enumerate(update.get("steps", [])):
        if [step] != before[index : index + 1]:
            meter.log(f"step/{step['round']}", "step", step=step)
            meter.announce(step=step)
    for key in ("retrieval", "doubt"):
        if update.get(key, state[key]) != state[key]:
            meter.log(key, key, **{key: update[key]})
            meter.announce(**{key: update[key]})
