"""Running blocking code for an event loop, while what it waits for is awaited on that loop.

A check's logic is written once, as plain functions. Under `ainvoke` it runs on a thread of its own,
never one of the loop's pool, and hands each model call back to the loop.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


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


def _ended(job: Future[Any]) -> Future[None]:
    """`wait` does not wake for a job that its loop cancels, as one does when it closes."""
    ended: Future[None] = Future()
    job.add_done_callback(lambda _: ended.set_result(None))
    return ended


def _start(work: Callable[[], T], caller: _Caller) -> Future[T]:
    """A daemon, so that work which hangs cannot keep the process alive."""
    job: Future[T] = Future()
    job.set_running_or_notify_cancel()

    def run() -> None:
        _caller.set(caller)
        try:
            job.set_result(work())
        except BaseException as error:
            job.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return job
