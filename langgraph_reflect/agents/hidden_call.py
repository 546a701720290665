"""A model call that is kept out of the stream, and is not made again when its node resumes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp
from langgraph.graph import START, StateGraph
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from langgraph_reflect.models.wrappers import unstreamed, without_stream
from langgraph_reflect.workers.threads import awaited_here

_HIDDEN = RunnableConfig(tags=[TAG_NOSTREAM])


@dataclass
class _Attempt:
    """The request holds pixels and the handler is a function, so neither can travel in state."""

    call: Callable[[], Any]
    error: Exception | None = None


_attempt: ContextVar[_Attempt] = ContextVar("attempt")


class _Held(TypedDict):
    response: dict[str, Any] | None
    """None if the call failed."""


@contextmanager
def _keeping_the_error() -> Iterator[_Attempt]:
    try:
        yield (attempt := _attempt.get())
    except GraphBubbleUp:
        raise
    except Exception as error:
        attempt.error = error


def _call(empty: _Held) -> _Held:
    with _keeping_the_error() as attempt:
        return _Held(response=vars(attempt.call()))
    return empty


async def _acall(empty: _Held) -> _Held:
    with _keeping_the_error() as attempt:
        return _Held(response=vars(await attempt.call()))
    return empty


# On resume, LangGraph gives each finished subgraph's output from its checkpoint, matched by the
# order of the calls. A call that failed and was retried is recorded too, to keep that order.
_graph = (
    StateGraph(_Held)
    .add_node("hold_draft", RunnableLambda(_call, _acall))
    .add_edge(START, "hold_draft")
    .compile(name="hold_draft")
)


def hidden_call(
    handler: Callable[[ModelRequest[Any]], Any], request: ModelRequest[Any], *, awaits: bool = False
) -> ModelResponse[Any]:
    """Call the model in a subgraph. An async handler `awaits`, and must run under `off_loop`."""
    model, settings = unstreamed(request.model), without_stream(request.model_settings)
    attempt = _Attempt(partial(handler, request.override(model=model, model_settings=settings)))
    run: Any = partial(_graph.ainvoke if awaits else _graph.invoke, _Held(response=None), _HIDDEN)
    token = _attempt.set(attempt)
    try:
        while not (held := (awaited_here(run) if awaits else run())["response"]):
            if attempt.error:
                raise attempt.error
    finally:
        _attempt.reset(token)
    # Under strict msgpack, a checkpoint gives a user's own class back as a dict.
    schema, output = getattr(request.response_format, "schema", None), held["structured_response"]
    if isinstance(output, dict) and isinstance(schema, type) and not issubclass(schema, dict):
        output = TypeAdapter(schema).validate_python(output)
    return ModelResponse(held["result"], output)
