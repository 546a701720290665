"""When a wait must end."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from langgraph_reflect.errors import OutOfTime

LONGEST_PAUSE = 6 * 3600
"""Seconds. Even a download, or a queue, must end."""


class Overdue(OutOfTime):
    """Work that was under way has used up its time."""


class Deadline:
    """A number of seconds from now.

    Args:
        reason: What to tell the user once they are spent.
        can_pause: Whether its clock stops inside `paused`.
    """

    def __init__(self, seconds: float, reason: str, *, can_pause: bool = False) -> None:
        self.reason = reason
        self._end = time.monotonic() + seconds
        self._latest_end = self._end + (LONGEST_PAUSE if can_pause else 0)
        self._pauses, self._paused_at = 0, 0.0
        self._lock = threading.Lock()

    def left(self) -> float:
        """Seconds, which are negative once it has passed."""
        with self._lock:
            now = time.monotonic()
            return min(
                self._end - (self._paused_at if self._pauses else now), self._latest_end - now
            )

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stops the clock. Several threads may be inside at once."""
        with self._lock:
            if not self._pauses:
                self._paused_at = time.monotonic()
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                if not self._pauses:
                    self._end += time.monotonic() - self._paused_at
