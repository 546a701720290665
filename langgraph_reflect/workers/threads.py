"""Running blocking code for an event loop, while what it waits for is awaited on that loop.

A check's logic is written once, as plain functions. Under `ainvoke` it runs on a thread of our own,
never one of the loop's, and hands each model call back to the loop.
"""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextvars import ContextVar, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 60


class Abandoned(BaseException):
    """Nobody waits for this work any more. Like a cancellation, it passes `except Exception`."""


class _Caller(NamedTuple):
    loop: asyncio.AbstractEventLoop | None = None
    gone: tuple[Future[None], ...] = ()
    """One for each wait that this work is part of. It is done once that wait has been given up."""


_NOBODY = _Caller()
_caller: ContextVar[_Caller] = ContextVar("caller", default=_NOBODY)


async def off_loop(work: Callable[..., T], *arguments: Any) -> T:
    """Await `work` on a thread. If this is cancelled, so is its model call, and no other begins."""
    gone: Future[None] = Future()
    job = _start(partial(work, *arguments), _Caller(asyncio.get_running_loop(), (gone,)))
    try:
        return await asyncio.wrap_future(job)
    except asyncio.CancelledError:
        gone.set_result(None)
        raise


def within(seconds: float | None, work: Callable[[], T]) -> T:
    """Raises `Overdue` if `work` takes longer. It is then left behind, and can call no model."""
    if seconds is None:
        return work()
    caller, gone = _caller.get(), Future[None]()
    job = _start(work, _Caller(caller.loop, (*caller.gone, gone)))
    if not wait([job], seconds).done:
        gone.set_result(None)
        raise Overdue(f"no result within its {seconds:.2g} seconds")
    return job.result()


class Overdue(Exception):
    """Work has used up its time."""


def waited(blocking: Callable[[], T], awaited: Callable[[], Awaitable[T]] | None = None) -> T:
    """The result of `awaited` on the loop that this thread works for, or else of `blocking`."""
    caller = _caller.get()

    def go_on() -> None:
        if any(each.done() for each in caller.gone):
            raise Abandoned

    go_on()
    if awaited is None or caller.loop is None:
        return blocking()

    async def call() -> T:
        if any(each.done() for each in caller.gone):
            raise asyncio.CancelledError
        _caller.set(_NOBODY)  # the loop must never wait for itself
        return await awaited()

    job = asyncio.run_coroutine_threadsafe(call(), caller.loop)
    either: list[Future[Any]] = [_ended(job), *caller.gone]
    wait(either, return_when=FIRST_COMPLETED)
    job.cancel()
    if job.cancelled():
        raise Abandoned
    return job.result()


def awaited_here(work: Callable[[], Awaitable[T]]) -> T:
    """For a function that `off_loop` is running."""

    def no_loop() -> T:
        raise RuntimeError("this thread works for no event loop")

    return waited(no_loop, work)


def _ended(job: Future[Any]) -> Future[None]:
    """`wait` does not wake for a job that its loop cancels, as one does when it closes."""
    ended: Future[None] = Future()
    job.add_done_callback(lambda _: ended.set_result(None))
    return ended


def _start(work: Callable[[], T], caller: _Caller) -> Future[T]:
    job: Future[T] = Future()
    job.set_running_or_notify_cancel()

    def run() -> None:
        _caller.set(caller)
        try:
            job.set_result(work())
        except BaseException as error:
            job.set_exception(error)

    _pool.run(partial(copy_context().run, run))
    return job


class _Pool:
    """As many threads as there is work. Unlike an executor's, a hung one lets the process end."""

    def __init__(self) -> None:
        self.empty()

    def empty(self) -> None:
        self._waiting: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def run(self, work: Callable[[], None]) -> None:
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="langgraph-reflect", daemon=True).start()
        self._waiting.put(work)

    def _serve(self) -> None:
        while True:
            try:
                self._waiting.get(timeout=_IDLE_SECONDS)()
            except Empty:
                if self._idle.acquire(blocking=False):  # else work is on its way to this thread
                    return
            else:
                self._idle.release()


_pool = _Pool()
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_pool.empty)
