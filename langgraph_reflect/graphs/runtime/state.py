"""The state that the graphs share. Apart from `messages` it is plain JSON, with no pixels."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any, Literal, NotRequired

from langgraph.channels import UntrackedValue
from langgraph.graph import MessagesState, StateGraph
from typing_extensions import TypedDict

from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.graphs.runtime.settings import Settings, context_schema
from langgraph_reflect.images.turns import StoredTurn
from langgraph_reflect.report import Report, Step, Usage, no_usage
from langgraph_reflect.report.retrieval import Retrieval


class ReflectInput(MessagesState):
    draft: NotRequired[Any]
    """Someone else's text or record, to be checked in place of the model's own. For one turn."""
    drafted_by: NotRequired[str | None]
    """The model that wrote it, since a calibration is for one model's drafts. Also for one turn."""
    context: NotRequired[str | list[str] | None]
    """Captions, OCR text or other claims that come with the picture. Also for one turn."""
    entry: NotRequired[str | None]
    """The id of the knowledge base's entry that is asked about, if known. Also for one turn."""
    tool: NotRequired[str | None]
    """The tool that is about to be called, if `draft` is its arguments. Also for one turn."""


class ReflectOutput(MessagesState):
    reflection: Report


class Case(TypedDict):
    """What is being checked."""

    question: str
    images: list[str]
    """The pictures and pages that a model is shown."""
    pages: NotRequired[list[str]]
    """All of them, if there are too many to show. The verifiers get these."""
    conversation: list[StoredTurn]
    draft: str
    drafted_by: str | None
    tool: NotRequired[str | None]
    thought: NotRequired[str]
    context: list[str]
    """The `context` input, and this turn's tool results."""
    entry: str | None
    rounds_before: int
    """The steps on a context's earlier claims, after which MIRA numbers those on the next."""
    message_id: str
    """The id that the answer's message will have."""
    trace_id: str | None
    settings: dict[str, Any]
    """Fixed when the run begins, since a resumed run is not given its context again."""


class Stop(TypedDict):
    """Why the loop ends before the evidence has settled anything."""

    kind: Literal["done", "budget", "unreadable", "error"]
    reason: str
    late: NotRequired[bool]
    """Whether the budget was that of seconds."""


class Progress(TypedDict):
    case: Case
    steps: list[Step]
    retrieval: Retrieval | None
    usage: Usage
    stop: Stop | None
    pending_turn: str | None
    """A reply that the next node takes up: one that holds a critique, or CIMR's next response."""


def begin(case: Case) -> Progress:
    return Progress(
        case=case, steps=[], retrieval=None, usage=no_usage(), stop=None, pending_turn=None
    )


def done(reason: str) -> Stop:
    return Stop(kind="done", reason=reason)


def out_of_rounds(taken: int, most: int) -> Stop | None:
    spent = Stop(kind="budget", reason=f"the budget of {most} rounds is spent")
    return spent if taken >= most else None


def next_round(state: Progress) -> int:
    return state["case"]["rounds_before"] + len(state["steps"]) + 1


class ReflectState(ReflectInput, ReflectOutput, Progress):
    record_schema: Annotated[Any, UntrackedValue]
    """That of a draft which came as an object. A class cannot be checkpointed."""


_given_schema: ContextVar[Schema | None] = ContextVar("given_schema", default=None)


@contextmanager
def with_schema(schema: Schema | None) -> Iterator[None]:
    """For a caller whose draft is already JSON, as the middleware's is."""
    token = _given_schema.set(schema)
    try:
        yield
    finally:
        _given_schema.reset(token)


def schema_of(state: Mapping[str, Any]) -> Schema | None:
    return state.get("record_schema") or _given_schema.get()


ReflectGraph = StateGraph[Any, Any, ReflectInput, ReflectOutput]


def new_graph(
    settings: Settings, *changeable: str, state: type[Any] = ReflectState
) -> ReflectGraph:
    """The budgets and the `changeable` settings can be given for one run."""
    return StateGraph(
        state,
        context_schema(settings, {"max_calls", "max_seconds", *changeable}),
        input_schema=ReflectInput,
        output_schema=ReflectOutput,
    )


def pages_of(case: Case) -> list[str]:
    """The hashes of all its pictures and pages, also those that a model is not shown."""
    return case.get("pages", case["images"])
