"""`reflect_node`, for a hand-written `StateGraph`."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.graph.message import push_message

from langgraph_reflect.agents.checker import (
    Graph,
    arun_check,
    compile_graph,
    messages_in,
    run_check,
)
from langgraph_reflect.agents.delivery import Delivery, answer_message, changes_answer
from langgraph_reflect.agents.scope import DEFAULT_LOOKBACK, Scope
from langgraph_reflect.errors import InputError
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.report import Report, unchecked_report
from langgraph_reflect.workers.threads import off_loop


class _InPlaceOfLast(list[BaseMessage]):
    """`add_messages` replaces a message by its id. This makes `operator.add` replace it too.

    An `Overwrite` would do as much, but would write the whole history, pictures and all, again.
    """

    def __radd__(self, history: list[BaseMessage]) -> list[BaseMessage]:
        drafts = [n for n, each in enumerate(history) if getattr(each, "id", None) == self[0].id]
        at = drafts[-1] if drafts else len(history) - 1
        return [*history[:at], *self, *history[at + 1 :]]


def _written(draft: AIMessage | None) -> tuple[str | None, str | None]:
    """Its text, and the model that wrote it."""
    return (str(draft.text), draft.response_metadata.get("model_name")) if draft else (None, None)


def reflect_node(
    model_or_graph: ModelLike | Graph | None,
    *,
    method: str = "auto",
    messages_key: str = "messages",
    report_key: str = "reflection",
    shadow: bool = False,
    review: bool = False,
    lookback: int = DEFAULT_LOOKBACK,
    **options: Any,
) -> Runnable[Any, dict[str, Any]]:
    """A node that checks and replaces a closing `AIMessage`, or else answers the question itself.

    Declare `report_key` in the state, or LangGraph drops it. The messages' reducer may be
    `add_messages` or `operator.add`. The other arguments are those of `ReflectMiddleware`.
    """
    graph = compile_graph(model_or_graph, method, options)
    delivery, scope = Delivery.of(shadow, review, graph, options), Scope(lookback)

    def read(state: Any) -> tuple[list[BaseMessage], AIMessage | None]:
        messages = messages_in(state, messages_key)
        if not messages:
            raise InputError(f"the state has no messages under {messages_key!r}: set messages_key")
        last = messages[-1]
        return (messages[:-1], last) if isinstance(last, AIMessage) else (messages, None)

    def skip(history: list[BaseMessage], draft: AIMessage | None) -> dict[str, Any] | None:
        if draft is None:
            return None
        is_answer = draft.text.strip() and not draft.tool_calls
        reason = scope.reason_to_skip(history) if is_answer else "the last message is no answer"
        return (
            {report_key: unchecked_report(str(draft.text), "skipped", reason)} if reason else None
        )

    def write(draft: AIMessage | None, report: Report) -> dict[str, Any]:
        report = delivery.settle(report)
        message = answer_message(draft or AIMessage(report["draft"]), report)
        if draft is None:
            return {messages_key: [message], report_key: report}
        message.id = draft.id or message.id
        if changes_answer(report):  # the stream has shown this id already, with the draft
            push_message(message, state_key=None)
        return {messages_key: _InPlaceOfLast([message]), report_key: report}

    def reflect(state: Any) -> dict[str, Any]:
        history, draft = read(state)
        return skip(history, draft) or write(draft, run_check(graph, history, *_written(draft)))

    async def areflect(state: Any) -> dict[str, Any]:
        history, draft = read(state)
        if skipped := skip(history, draft):
            return skipped
        return await off_loop(write, draft, await arun_check(graph, history, *_written(draft)))

    return RunnableLambda(reflect, areflect)
