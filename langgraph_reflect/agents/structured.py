"""An agent's response as a draft, and structured output restated after a revision."""

import json
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage
from pydantic_core import to_jsonable_python

from langgraph_reflect.agents.delivery import draft_stands
from langgraph_reflect.english.answers import contains, normalize, read_count
from langgraph_reflect.errors import describe
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report


def draft_of(response: ModelResponse[Any]) -> str | None:
    """The final answer as text. None if the response is not one, as when it calls a tool."""
    if response.structured_response is not None:
        plain = to_jsonable_python(response.structured_response, serialize_unknown=True)
        return json.dumps(plain, ensure_ascii=False)
    last = response.result[-1] if response.result else None
    if not isinstance(last, AIMessage) or last.tool_calls or last.invalid_tool_calls:
        return None
    return str(last.text) if last.text.strip() else None


def restating(request: ModelRequest[Any], report: Report, prompts: Prompts) -> ModelRequest[Any]:
    """Only the model can put a revision into the schema. These two turns never reach the state."""
    correction = HumanMessage(prompts.restate.format(answer=report["answer"]))
    return request.override(messages=[*request.messages, AIMessage(report["draft"]), correction])


def restated(
    draft: ModelResponse[Any], second: ModelResponse[Any] | Exception, report: Report
) -> tuple[ModelResponse[Any], Report]:
    """The response to give, and a report that agrees with it."""
    if isinstance(second, Exception):
        return draft, draft_stands(report, "error", f"restating failed: {describe(second)}")
    answer = draft_of(second)
    if second.structured_response is None or answer is None or answer == report["draft"]:
        return draft, draft_stands(
            report, "unsure", "the model gave no corrected structured output"
        )
    count = read_count(report["answer"])
    if count is not None and not contains(normalize(answer), str(count)):
        return draft, draft_stands(report, "unsure", "the restated output has another number")
    return second, {**report, "answer": answer}
