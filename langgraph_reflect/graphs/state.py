"""The state that the graphs share. Apart from `messages` it is plain JSON, with no pixels."""

from typing import Any, Literal, NotRequired

from langgraph.graph import MessagesState, StateGraph
from typing_extensions import TypedDict

from langgraph_reflect.graphs.settings import Settings, context_schema
from langgraph_reflect.images.turns import StoredTurn
from langgraph_reflect.report import Report, Step, Usage, Verdict, no_usage
from langgraph_reflect.report.retrieval import Retrieval


class ReflectInput(MessagesState):
    draft: NotRequired[str | None]
    """Someone else's answer, to be checked in place of the model's own. It holds for one turn."""
    context: NotRequired[str | list[str] | None]
    """Captions, OCR text or other claims that come with the picture. Also for one turn."""
    entry: NotRequired[str | None]
    """The id of the knowledge base's entry that is asked about, if known. Also for one turn."""


class ReflectOutput(MessagesState):
    reflection: Report


class Case(TypedDict):
    """What is being checked."""

    question: str
    images: list[str]
    conversation: list[StoredTurn]
    draft: str
    thought: NotRequired[str]
    context: list[str]
    """The `context` input, and this turn's tool results."""
    entry: str | None
    rounds_before: int
    """The steps that other methods have taken, which this one's are numbered after."""
    message_id: str
    """The id that the answer's message will have."""
    trace_id: str | None
    settings: dict[str, Any]
    """Fixed when the run begins, since a resumed run is not given its context again."""


class Stop(TypedDict):
    """Why the loop ends before the evidence has settled anything."""

    kind: Literal["done", "budget", "error"]
    reason: str


class ContextClaim(TypedDict):
    text: str
    question: str
    answer: str
    verdict: Verdict | None
    seen: str | None
    """The picture's answer to `question`, if a look settled it."""


class Doubt(TypedDict):
    critic: str
    asked: str
    """The question without what its message states."""
    claims: list[ContextClaim]
    raised: str | None
    answer: str | None
    """The model's, once it was rid of the rejected claims."""


class Progress(TypedDict):
    case: Case
    steps: list[Step]
    retrieval: Retrieval | None
    doubt: Doubt | None
    earlier: Report | None
    """What the methods that have finished came to."""
    usage: Usage
    stop: Stop | None
    pending_turn: str | None
    """A fine-tuned model's last turn, with its next critique, or CIMR's next response."""


def begin(case: Case) -> Progress:
    return Progress(
        case=case,
        steps=[],
        retrieval=None,
        doubt=None,
        earlier=None,
        usage=no_usage(),
        stop=None,
        pending_turn=None,
    )


class ReflectState(ReflectInput, ReflectOutput, Progress):
    pass


ReflectGraph = StateGraph[ReflectState, Any, ReflectInput, ReflectOutput]


def new_graph(settings: Settings, *changeable: str) -> ReflectGraph:
    """The budgets and the `changeable` settings can be given for one run."""
    return StateGraph(
        ReflectState,
        context_schema(settings, {"max_calls", "max_seconds", *changeable}),
        input_schema=ReflectInput,
        output_schema=ReflectOutput,
    )
