"""Running one of the graphs from inside a user's graph."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langgraph.errors import GraphBubbleUp
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

from langgraph_reflect.agents.references import by_reference
from langgraph_reflect.errors import InputError, describe, logger
from langgraph_reflect.graphs.claims.graph import create_reflect
from langgraph_reflect.graphs.runtime.meter import handing_down_the_stream
from langgraph_reflect.images.messages import current_question
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.report import Report, unchecked_report, upgraded
from langgraph_reflect.traces.redaction import Redact, redacted
from langgraph_reflect.workers.threads import waited

Compiled = CompiledStateGraph[Any, Any, Any, Any]
Graph = StateGraph[Any, Any, Any, Any] | Compiled


def compile_graph(
    source: Graph | ModelLike | None, method: str, options: Mapping[str, Any]
) -> Compiled:
    """A graph as it is, or `method` built on a chat model."""
    if not isinstance(source, StateGraph | CompiledStateGraph):
        if "model" in options:
            raise InputError("to check with another model, pass graph=create_mirror(model)")
        return create_reflect(source, method=method, **options).compile()
    if given := [*options, *(["method"] if method != "auto" else [])]:
        raise InputError(
            f"a graph keeps its own options: give {', '.join(given)} when you build it"
        )
    graph = source.compile() if isinstance(source, StateGraph) else source
    if not {"messages", "reflection"} <= graph.channels.keys():
        raise InputError(
            "the graph must take messages and give reflection, as create_mirror's does"
        )
    return graph


def messages_in(state: Any, key: str) -> list[BaseMessage]:
    """From a user's state, which may be a dict, a dataclass or a pydantic model."""
    fields = state if isinstance(state, Mapping) else vars(state)
    return convert_to_messages(fields.get(key) or [])


def checks_claims(graph: Compiled) -> bool:
    return "measure" in graph.nodes


@dataclass(frozen=True)
class Checker:
    """Checks with the model of one step, since other middleware may choose one for each user."""

    graph: Callable[[bool], Compiled]
    """For the answer or, if True, for a tool's arguments."""
    model: str | None
    redact: Redact
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Stands for it in the state, which cannot hold a model."""

    def of_answer(
        self, messages: Sequence[BaseMessage], draft: str, inputs: Mapping[str, Any]
    ) -> Report:
        try:
            graph = self.graph("tool" in inputs)
        except Exception as error:
            return unchecked_report(draft, "error", describe(error))
        return run_check(graph, messages, draft, self.model, inputs, self.redact)

    def of_call(self, messages: Sequence[BaseMessage], arguments: str, tool: str) -> Report:
        return self.of_answer(messages, arguments, {"tool": tool})


def run_check(
    graph: Compiled,
    messages: Sequence[BaseMessage],
    draft: str | None,
    by: str | None = None,
    more: Mapping[str, Any] | None = None,
    redact: Redact = False,
) -> Report:
    """With a draft this never fails, but reports `error`. Without one, the graph writes its own.

    `by` is the model that wrote the draft, and `more` has other inputs. Under `off_loop`, the
    graph is awaited.
    """
    with _attempt(draft, redact) as outcome:
        inputs = {"messages": _messages(messages, draft, by), **(more or {})}
        outcome.update(waited(lambda: graph.invoke(inputs), lambda: graph.ainvoke(inputs)))
    return upgraded(outcome["reflection"])  # a run may have paused under an earlier release


def _messages(
    messages: Sequence[BaseMessage], draft: str | None, by: str | None
) -> list[BaseMessage]:
    if draft is not None:
        # The answer takes over the draft's id, which the stream has seen and does not show again.
        answer = AIMessage(draft, response_metadata={"model_name": by})
        return [*by_reference(messages, to_check=True), answer]
    # With no pixels to check against, the model must get the messages as they are.
    forms = {source.form for source in current_question(messages)[1]}
    return by_reference(messages, to_check=False) if forms == {"base64"} else list(messages)


@contextmanager
def _attempt(draft: str | None, redact: Redact) -> Iterator[dict[str, Any]]:
    outcome: dict[str, Any] = {}
    try:
        with handing_down_the_stream(partial(redacted, redact=redact)):
            yield outcome
        if not outcome.get("reflection"):
            raise InputError("the graph gave no reflection")
    except GraphBubbleUp:
        raise
    except Exception as error:
        if draft is None:
            raise
        outcome["reflection"] = unchecked_report(draft, "error", describe(error))
    if outcome["reflection"]["status"] == "error":
        logger.warning(
            "the answer was not checked: %s", redacted(outcome["reflection"]["reason"], redact)
        )
