"""`ReflectMiddleware`, for `create_agent`."""

import threading
from dataclasses import replace
from typing import Annotated, Any, NotRequired

from cachetools import LRUCache
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ExtendedModelResponse, OmitFromInput, PrivateStateAttr
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableLambda
from langgraph.types import Command

from langgraph_reflect.agents.checker import Compiled, Graph, arun_check, compile_graph, run_check
from langgraph_reflect.agents.delivery import Delivery, answer_message, changes_answer, with_report
from langgraph_reflect.agents.held_call import AsyncHandler, Handler, aheld_call, caught, held_call
from langgraph_reflect.agents.scope import DEFAULT_LOOKBACK, Scope
from langgraph_reflect.agents.structured import (
    corrected,
    draft_of,
    proposing,
    restated,
    restating,
    schema_for,
)
from langgraph_reflect.checking.calibration import load_calibration
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.graphs.preview import with_preview, without_previews
from langgraph_reflect.graphs.state import with_schema
from langgraph_reflect.models.chat import model_name
from langgraph_reflect.models.named import ChatModel
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report, Status, unchecked_report
from langgraph_reflect.verifiers.named import listed_verifiers
from langgraph_reflect.workers.threads import off_loop

_NO_ANSWER = "the model gave no answer of its own to check"


class ReflectAgentState(AgentState[Any]):
    reflection: NotRequired[Annotated[Report, OmitFromInput]]
    reflected_turn: NotRequired[Annotated[str | None, PrivateStateAttr]]


class ReflectMiddleware(AgentMiddleware[ReflectAgentState, Any]):
    """Checks an agent's answers about images before anyone sees them.

    The check runs inside the model's step, so the stream, the state and every guardrail get only
    the final answer.

    Args:
        method: The graph to build on the agent's own model.
        graph: One of the package's graphs in its place, with its own model and options.
        shadow: Report and log, but always give the draft, streamed as usual.
        review: Pause with `interrupt()` before a revision. It needs a checkpointer.
        lookback: How many turns after a picture a question is still taken to be about it.
        show_marks: Add a small copy of the marked picture to the answer's message, for Studio.
        **options: For the method's factory, such as `verifiers`, `skip_fields`, `cut` or `preset`.
    """

    state_schema = ReflectAgentState

    def __init__(
        self,
        *,
        method: str = "auto",
        graph: Graph | None = None,
        shadow: bool = False,
        review: bool = False,
        lookback: int = DEFAULT_LOOKBACK,
        show_marks: bool = False,
        **options: Any,
    ) -> None:
        self._scope = Scope(lookback)
        self._show_marks = show_marks
        if "verifiers" in options:  # a generator would serve the first graph only
            options["verifiers"] = listed_verifiers(options["verifiers"])
        self._method, self._options = method, options
        self._prompts = Prompts.of(options.get("prompts"))
        # The agent's model is known only once it is called. Until then a stand-in lets bad options
        # fail here, and gives Studio the stages to draw.
        if not graph and options.get("calibration") not in (None, "auto"):
            load_calibration(options["calibration"])
            options = {**options, "calibration": None}
        drawn = compile_graph(graph or RunnableLambda(_no_model), method, options)
        self._delivery = Delivery.of(shadow, review, drawn, options)
        self._given = drawn if graph else None
        self._built: LRUCache[int, tuple[ChatModel, Compiled]] = LRUCache(32)
        self._lock = threading.Lock()

        def after_agent(state: Any, runtime: Any) -> dict[str, Any] | None:
            _ = drawn  # LangGraph finds a subgraph only in a node's closure
            return type(self).after_agent(self, state, runtime)

        vars(self)["after_agent"] = after_agent

    def after_agent(self, state: ReflectAgentState, runtime: Any) -> dict[str, Any] | None:
        """Other middleware can end a turn without the model, which would leave the last report."""
        if "reflection" in state and state.get("reflected_turn") == _turn(state):
            return None
        last = state["messages"][-1].text if state["messages"] else ""
        return {"reflection": unchecked_report(str(last), "skipped", _NO_ANSWER)}

    def wrap_model_call(self, request: ModelRequest[Any], handler: Handler) -> Any:
        request = _without_previews(request)
        if reason := self._scope.reason_to_skip(request.messages):
            return _unchecked(request, handler(request), "skipped", reason)
        response = handler(request) if self._delivery.shadow else held_call(handler, request)
        if (draft := draft_of(response)) is None:
            return _unchecked(request, response, "skipped", _NO_ANSWER)
        try:
            graph = self._graph_for(request.model)
        except Exception as error:
            return _unchecked(request, response, "error", describe(error))
        with with_schema(schema := schema_for(request, response)):
            report = run_check(graph, _conversation(request), draft, model_name(request.model))
        report = self._delivery.settle(proposing(report) if schema else report)
        if schema and changes_answer(report) and "record" not in report:
            with caught() as second:
                second.append(held_call(handler, restating(request, report, self._prompts)))
            report = restated(second[0], report, schema)
        return self._deliver(request, response, report, schema)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: AsyncHandler) -> Any:
        request = _without_previews(request)
        if reason := self._scope.reason_to_skip(request.messages):
            return _unchecked(request, await handler(request), "skipped", reason)
        response = await (
            handler(request) if self._delivery.shadow else aheld_call(handler, request)
        )
        if (draft := draft_of(response)) is None:
            return _unchecked(request, response, "skipped", _NO_ANSWER)
        try:
            graph = await off_loop(self._graph_for, request.model)
        except Exception as error:
            return _unchecked(request, response, "error", describe(error))
        with with_schema(schema := schema_for(request, response)):
            report = await arun_check(
                graph, _conversation(request), draft, model_name(request.model)
            )
        report = await off_loop(self._delivery.settle, proposing(report) if schema else report)
        if schema and changes_answer(report) and "record" not in report:
            with caught() as second:
                second.append(await aheld_call(handler, restating(request, report, self._prompts)))
            report = restated(second[0], report, schema)
        return await off_loop(self._deliver, request, response, report, schema)

    def _graph_for(self, model: ChatModel) -> Compiled:
        """By the model of this very call, since other middleware may choose one for each user."""
        if self._given:
            return self._given
        with self._lock:
            if id(model) not in self._built:  # the entry keeps the model, and so its id, alive
                self._built[id(model)] = model, compile_graph(model, self._method, self._options)
            return self._built[id(model)][1]

    def _deliver(
        self,
        request: ModelRequest[Any],
        response: ModelResponse[Any],
        report: Report,
        schema: Schema | None,
    ) -> ExtendedModelResponse[Any]:
        if schema and changes_answer(report):
            response, report = corrected(response, report, schema)
        messages = list(response.result)
        at, message = next((i, m) for i, m in enumerate(messages) if isinstance(m, AIMessage))
        if response.structured_response is not None:
            messages[at] = with_report(message, report)
        else:
            message = answer_message(message, report)
            messages[at] = with_preview(message, report) if self._show_marks else message
        return _reporting(request, replace(response, result=messages), report)


def _unchecked(
    request: ModelRequest[Any], response: ModelResponse[Any], status: Status, reason: str
) -> ExtendedModelResponse[Any]:
    return _reporting(request, response, unchecked_report(draft_of(response) or "", status, reason))


def _reporting(
    request: ModelRequest[Any], response: ModelResponse[Any], report: Report
) -> ExtendedModelResponse[Any]:
    update = {"reflection": report, "reflected_turn": _turn(request.state)}
    return ExtendedModelResponse(response, Command(update=update))


def _turn(state: AgentState[Any]) -> str | None:
    return next((m.id for m in reversed(state["messages"]) if m.type == "human"), None)


def _without_previews(request: ModelRequest[Any]) -> ModelRequest[Any]:
    messages: list[Any] = without_previews(request.messages)
    return request.override(messages=messages)


def _conversation(request: ModelRequest[Any]) -> list[BaseMessage]:
    return [*filter(None, [request.system_message]), *request.messages]


def _no_model(_: Any) -> BaseMessage:
    raise InputError("this copy of the graph is only for drawing")
