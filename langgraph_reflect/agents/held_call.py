"""A model call that is kept out of the stream, and is not made again when its node resumes."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.runnables import RunnableConfig, RunnableLambda
from langgraph.constants import TAG_NOSTREAM
from langgraph.graph import START, StateGraph
from typing_extensions import TypedDict

from langgraph_reflect.models.chat import unstreamed

Handler = Callable[[ModelRequest[Any]], ModelResponse[Any]]
AsyncHandler = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]

# The request holds pixels and the handler is a function, so neither can travel in the state.
_pending: ContextVar[Callable[[], Any]] = ContextVar("pending")
_HIDDEN = RunnableConfig(tags=[TAG_NOSTREAM])


class _Held(TypedDict):
    response: dict[str, Any]


def _call(_: _Held) -> _Held:
    return _Held(response=vars(_pending.get()()))


async def _acall(_: _Held) -> _Held:
    return _Held(response=vars(await _pending.get()()))


# On resume, LangGraph gives a finished subgraph's output from its checkpoint.
_graph = (
    StateGraph(_Held)
    .add_node("hold_draft", RunnableLambda(_call, _acall))
    .add_edge(START, "hold_draft")
    .compile(name="hold_draft")
)


def held_call(handler: Handler, request: ModelRequest[Any]) -> ModelResponse[Any]:
    token = _pending.set(lambda: handler(request.override(model=unstreamed(request.model))))
    try:
        return ModelResponse(**_graph.invoke(_Held(response={}), _HIDDEN)["response"])
    finally:
        _pending.reset(token)


async def aheld_call(handler: AsyncHandler, request: ModelRequest[Any]) -> ModelResponse[Any]:
    token = _pending.set(lambda: handler(request.override(model=unstreamed(request.model))))
    try:
        return ModelResponse(**(await _graph.ainvoke(_Held(response={}), _HIDDEN))["response"])
    finally:
        _pending.reset(token)
