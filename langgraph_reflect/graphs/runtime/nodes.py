"""Plain functions as nodes and edges that serve `invoke` and `ainvoke` alike."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.config import get_config
from langgraph.types import RetryPolicy

from langgraph_reflect.errors import is_lost_connection, status_of
from langgraph_reflect.workers.threads import off_loop

Update = dict[str, Any]


class Node(Runnable[Any, Any]):
    """LangGraph would run a plain function in the loop's own pool, which is small and shared."""

    def __init__(
        self, work: Callable[[Any], Any], blocks: Callable[[Any], Any] = lambda _: True
    ) -> None:
        """`blocks` says from the state whether `work` may, and so needs a thread."""
        self._blocks = blocks
        self._work, self.name = work, getattr(work, "__name__", "route")

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return self._work(input)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await off_loop(self._work, input) if self._blocks(input) else self._work(input)


def instant(work: Callable[[Any], Any]) -> Node:
    """For a function that never blocks, as a router does not."""
    return Node(work, blocks=lambda _: False)


def unless_stopped(node: str, end: str) -> tuple[Node, list[str]]:
    """The router and its destinations, for `add_conditional_edges`."""

    def route(state: Any) -> str:
        return end if state["stop"] else node

    return instant(route), [node, end]


def may_pass(error: BaseException) -> bool:
    """Whether the fault is one that may be gone a moment later."""
    status = status_of(error) or 0
    is_retryable = getattr(error, "is_retryable", False) is True  # LangChain's own word for it
    return is_retryable or is_lost_connection(error) or status in (408, 429) or 500 <= status < 600


RETRY = RetryPolicy(initial_interval=0.5, max_attempts=2, jitter=False, retry_on=may_pass)
"""Once only, since providers' clients retry for themselves too."""


def task_id() -> str:
    """The same for each attempt at one node's task."""
    return str(get_config()["configurable"]["checkpoint_ns"])
