"""`reflect_tool`, for an agent that decides for itself when to look again."""

import json
from functools import partial, wraps
from typing import Annotated, Any

from langchain.tools import ToolRuntime
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.errors import GraphBubbleUp

from langgraph_reflect.agents.checker import Graph, compile_graph, messages_in, run_check
from langgraph_reflect.agents.doubts import doubted_in
from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.graphs.runtime.preview import without_previews
from langgraph_reflect.images.messages import ImageSource, current_question
from langgraph_reflect.models.named import ModelLike
from langgraph_reflect.report import Report, unchecked_report
from langgraph_reflect.workers.threads import off_loop

_OURS = "langgraph_reflect"
_DESCRIPTION = (
    "Take a closer look at the latest picture in the conversation to answer one question about "
    "it. Use it before you rely on a count, on small print, or on whether something is there."
)
_Question = Annotated[str, "One self-contained question about the picture."]
_Draft = Annotated[str | None, "Your own answer, as text or JSON, if you have one to check."]
_Image = Annotated[str | None, "A data: URL. Leave it out to use the conversation's picture."]


def reflect_tool(
    model_or_graph: ModelLike | Graph | None,
    *,
    method: str = "auto",
    name: str = "check_image",
    description: str = _DESCRIPTION,
    messages_key: str = "messages",
    **options: Any,
) -> BaseTool:
    """A tool whose text gives the answer and its status, and whose artifact is the report."""
    graph = compile_graph(model_or_graph, method, options)

    def asked(question: str, image: str | None, runtime: Any) -> list[BaseMessage]:
        history = messages_in(runtime.state, messages_key) if runtime else []
        _, sources = current_question(without_previews(history))
        sources = [ImageSource("url", image)] if image else sources
        if not sources:
            raise InputError("there is no picture in the conversation")
        return [HumanMessage([*(source.block() for source in sources), question])]

    # LangChain injects `runtime` by its exact annotation, and leaves it out in a direct call.
    def run(
        question: _Question,
        draft: _Draft = None,
        image: _Image = None,
        runtime: ToolRuntime[Any, Any] = None,  # type: ignore[assignment]
    ) -> tuple[str, Report]:
        try:
            return _result(run_check(graph, asked(question, image, runtime), draft or None))
        except GraphBubbleUp:
            raise
        except Exception as error:  # the agent hears of it, and goes on without the tool
            return _result(unchecked_report(draft or "", "error", describe(error)))

    @wraps(run)
    async def arun(*arguments: Any, **named: Any) -> tuple[str, Report]:
        return await off_loop(partial(run, *arguments, **named))

    return StructuredTool.from_function(
        run,
        arun,
        name=name,
        description=description,
        response_format="content_and_artifact",
        metadata={_OURS: True},
    )


def is_our_own(tool: BaseTool | None) -> bool:
    return bool(tool and _OURS in (tool.metadata or {}))


def _result(report: Report) -> tuple[str, Report]:
    answer = report["answer"] or "(none)"
    text = f"Answer: {answer}\nStatus: {report['status']} ({report['reason']})"
    notes = [("In doubt", claim["statement"]) for claim in doubted_in(report)]
    notes += [("Source", passage["text"]) for passage in report["passages"][:1]]
    lines = (f"{label}: {json.dumps(note, ensure_ascii=False)}" for label, note in notes)
    return "\n".join([text, *lines]), report
