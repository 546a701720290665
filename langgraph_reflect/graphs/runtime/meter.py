"""What nodes share: spending the budget, logging the trace, and failing with the draft intact."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from traceback import format_exception
from typing import Any, NoReturn

from cachetools import LRUCache
from langgraph.config import get_stream_writer
from langgraph.errors import GraphBubbleUp
from langgraph.types import StreamWriter

from langgraph_reflect.errors import BudgetSpent, OutOfTime, UnreadableReply, describe, logger
from langgraph_reflect.graphs.runtime.nodes import RETRY, Node, Update, may_pass, task_id
from langgraph_reflect.graphs.runtime.settings import NO_LIMIT, Settings
from langgraph_reflect.graphs.runtime.state import Case, Stop, pages_of
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.store import ImageStore, recalled
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import metered
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.report import UNREADABLE, Usage
from langgraph_reflect.traces import TraceStore
from langgraph_reflect.traces.redaction import redacted
from langgraph_reflect.workers.deadlines import Deadline
from langgraph_reflect.workers.threads import waiting_until, within

Traces = TraceStore | str | os.PathLike[str] | None

STEP_SECONDS, PAGE_SECONDS = 600.0, 30.0
"""Without `max_seconds`, what each step may take, and how much more for each page."""
GRACE_SECONDS = 0.5
"""How long past the deadline a node has to finish by itself, before it is left behind."""

_cleaners: ContextVar[tuple[Callable[[Any], Any], ...]] = ContextVar("cleaners", default=())
outer_writer: ContextVar[StreamWriter | None] = ContextVar("outer_writer", default=None)
"""The stream of the graph that called this one. A subgraph's own is dropped by default."""


@contextmanager
def handing_down_the_stream(clean: Callable[[Any], Any] = lambda event: event) -> Iterator[None]:
    """`clean` is applied to each event, and to each text that is logged."""
    writer = outer_writer.get()
    with suppress(RuntimeError, KeyError):  # a tool may be called outside any graph
        writer = writer or get_stream_writer()
    token = outer_writer.set((lambda event: writer(clean(event))) if writer else None)
    cleaning = _cleaners.set((clean, *_cleaners.get()))
    try:
        yield
    finally:
        _cleaners.reset(cleaning)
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
        self.set_deadline()

    @property
    def pictures(self) -> list[Picture]:
        return [self.picture(sha256) for sha256 in self.case["images"]]

    @property
    def every_picture(self) -> list[Picture]:
        return [self.picture(sha256) for sha256 in pages_of(self.case)]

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

    def set_deadline(self, share: float | None = None) -> None:
        """Gives this step what is left of `max_seconds`, or `share` seconds of it.

        The default is for each step alone, and leaves out the waits that are off the clock. So
        it ends a call that hangs, and spares a check that is only slow.
        """
        limit = self.settings.max_seconds
        if limit is None:
            seconds = STEP_SECONDS + PAGE_SECONDS * len(pages_of(self.case))
            reason = f"no result within {seconds:g} seconds: set max_seconds to wait longer"
        elif share is not None:
            seconds = share
            reason = f"no result within its share of {share:.1f} seconds: raise max_seconds"
        else:
            seconds = limit - (time.monotonic() - self._started)
            reason = f"the budget of {limit:g} seconds is spent: raise max_seconds"
        least = GRACE_SECONDS if self._stage == "draft" else 0
        seconds = math.inf if limit == NO_LIMIT else max(seconds, least)
        self.deadline = Deadline(seconds, reason, can_pause=limit is None)

    def check_time(self) -> None:
        if self._stage != "draft" and self.deadline.left() <= 0:
            raise OutOfTime(self.deadline.reason)

    def will_retry(self, error: Exception) -> bool:
        has_time = self.deadline.left() > RETRY.initial_interval
        return self.is_retried and self.first_error is None and has_time and may_pass(error)

    def loggable(self, text: str) -> str:
        """The text as `redact` leaves it. An error's message may quote what was read."""
        for clean in _cleaners.get():
            text = clean(text)
        return str(redacted(text, self._traces.redact)) if self._traces else text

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


def retry(task: str, meter: Meter, error: Exception) -> NoReturn:
    """Makes LangGraph run the task again. It logs what is raised, so that quotes no message."""
    meter.first_error, meter.salvage = meter.first_error or error, {}
    with _lock:
        _retrying[task] = meter
    raise ConnectionError(type(error).__name__) from None


def stage(
    method: str,
    traces: TraceStore | None,
    *,
    retried: bool = False,
    timed: bool = True,
    finishes: bool = False,
) -> Callable[[Work], Node]:
    """Makes a node whose failure gives `stop`, and what it had found so far.

    Args:
        retried: It is added with the `RETRY` policy, to which a passing fault is raised at first.
        timed: It does not begin once the run's seconds are spent.
        finishes: It is never left behind, and only its model calls end at the deadline.
    """

    def decorate(work: Work) -> Node:
        def node(state: Any) -> Update:
            meter = Meter(method, work.__name__, traces, state["case"], state["usage"])
            meter = meter_of_task(task := task_id(), meter)
            meter.is_retried = retried
            try:
                with metered(meter), waiting_until(meter.deadline):
                    if timed:
                        meter.check_time()
                    run = partial(work, state, meter)
                    update = run() if finishes else within(run, GRACE_SECONDS)
            except GraphBubbleUp:
                raise
            except Exception as error:
                if meter.will_retry(error):
                    retry(task, meter, error)
                stop = _stop_for(work.__name__, meter.first_error or error, meter)
                update = deepcopy(meter.salvage) | {"stop": stop}  # its thread may still run
            _publish(meter, state, update)
            meter.clock()
            return {**update, "usage": meter.usage.copy()}

        node.__name__ = work.__name__
        return Node(node)

    return decorate


def _stop_for(name: str, error: Exception, meter: Meter) -> Stop:
    if isinstance(error, OutOfTime) and meter.settings.max_seconds is None:  # something hangs
        return Stop(kind="error", reason=f"{name} failed: {error}", late=True)
    if isinstance(error, BudgetSpent):
        return Stop(kind="budget", reason=str(error), late=isinstance(error, OutOfTime))
    if isinstance(error, UnreadableReply):
        return Stop(kind="unreadable", reason=f"{UNREADABLE}: {error}")
    logger.debug("%s failed: %s", name, meter.loggable("".join(format_exception(error))))
    return Stop(kind="error", reason=f"{name} failed: {describe(error)}")


def _publish(meter: Meter, state: Any, update: Update) -> None:
    before = state["steps"]
    for index, step in enumerate(update.get("steps", [])):
        if [step] != before[index : index + 1]:
            meter.log(f"step/{step['round']}", "step", step=step)
            meter.announce(step=step)
    for key in ("retrieval", "doubt"):
        if key in update and update[key] != state[key]:
            meter.log(key, key, **{key: update[key]})
            meter.announce(**{key: update[key]})
