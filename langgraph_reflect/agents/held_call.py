"""A model call that is kept out of the stream, and is not made again when its node resumes."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp
from langgraph.graph import START, StateGraph
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from langgraph_reflect.models.wrappers import unstreamed, without_stream

Handler = Callable[[ModelRequest[Any]], ModelResponse[Any]]
AsyncHandler = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]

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
def caught() -> Iterator[list[Any]]:
    """A list for the block's result, which gets the error in its place. An interrupt passes."""
    outcome: list[Any] = []
    try:
        yield outcome
    except GraphBubbleUp:
        raise
    except Exception as error:
        outcome.append(error)


def _record(outcome: ModelResponse[Any] | Exception) -> _Held:
    if isinstance(outcome, Exception):
        _attempt.get().error = outcome
        return _Held(response=None)
    return _Held(response=vars(outcome))


def _call(_: _Held) -> _Held:
    with caught() as outcome:
        outcome.append(_attempt.get().call())
    return _record(outcome[0])


async def _acall(_: _Held) -> _Held:
    with caught() as outcome:
        outcome.append(await _attempt.get().call())
    return _record(outcome[0])


# On resume, LangGraph gives each finished subgraph's output from its checkpoint, matched by the
# order of the calls. A call that failed and was retried is recorded too, to keep that order.
_graph = (
    StateGraph(_Held)
    .add_node("hold_draft", RunnableLambda(_call, _acall))
    .add_edge(START, "hold_draft")
    .compile(name="hold_draft")
)


def held_call(handler: Handler, request: ModelRequest[Any]) -> ModelResponse[Any]:
    with _attempting(handler, request) as attempt:
        while not (held := _graph.invoke(_Held(response=None), _HIDDEN)["response"]):
            if attempt.error:
                raise attempt.error
    return _response(held, request)


async def aheld_call(handler: AsyncHandler, request: ModelRequest[Any]) -> ModelResponse[Any]:
    with _attempting(handler, request) as attempt:
        while not (held := (await _graph.ainvoke(_Held(response=None), _HIDDEN))["response"]):
            if attempt.error:
                raise attempt.error
    return _response(held, request)


@contextmanager
def _attempting(handler: Handler | AsyncHandler, request: ModelRequest[Any]) -> Iterator[_Attempt]:
    model, settings = unstreamed(request.model), without_stream(request.model_settings)
    attempt = _Attempt(lambda: handler(request.override(model=model, model_settings=settings)))
    token = _attempt.set(attempt)
    try:
        yield attempt
    finally:
        _attempt.reset(token)


def _response(held: dict[str, Any], request: ModelRequest[Any]) -> ModelResponse[Any]:
    """Under strict msgpack, a checkpoint gives a user's own class back as a dict."""
    response: ModelResponse[Any] = ModelResponse(**held)
    schema: Any = getattr(request.response_format, "schema", None)
    is_class = isinstance(schema, type) and not issubclass(schema, dict)
    if is_class and isinstance(response.structured_response, dict):
        response.structured_response = TypeAdapter(schema).validate_python(
            response.structured_response
        )
    return response
