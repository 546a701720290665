"""An agent's response as a draft, and its structured output after a correction."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.errors import GraphBubbleUp

from langgraph_reflect.agents.calls import rewritten
from langgraph_reflect.checking.answers import draft_stands, with_answer
from langgraph_reflect.checking.records import Record, is_object, leaves, plain
from langgraph_reflect.checking.schema import Schema, patched
from langgraph_reflect.checking.split import span_of
from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.english.answers import read_yes_no
from langgraph_reflect.errors import describe
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report, Usage, with_claims
from langgraph_reflect.report.claims import Checked
from langgraph_reflect.values.compare import kind_of, same
from langgraph_reflect.values.figures import DIGITS

Handler = Callable[[ModelRequest[Any]], ModelResponse[Any]]


def draft_of(response: ModelResponse[Any]) -> str | None:
    """The final answer as text. None if the response is not one, as when it calls a tool."""
    if response.structured_response is not None:
        return json.dumps(plain(response.structured_response), ensure_ascii=False)
    last = response.result[-1] if response.result else None
    if not isinstance(last, AIMessage) or last.tool_calls or last.invalid_tool_calls:
        return None
    return str(last.text) if last.text.strip() else None


def schema_for(request: ModelRequest[Any], response: ModelResponse[Any]) -> Schema | None:
    if (given := response.structured_response) is None:
        return None
    schema = type(given) if is_object(given) else getattr(request.response_format, "schema", None)
    return Schema(Any if schema is None else schema, given)


def with_proposal(report: Report) -> Report:
    """The report with any answer that a paper's graph could not put into the record."""
    if "proposal" not in report:
        return report
    return {**with_answer(report, report["proposal"]), "status": "revised"}


def restated(
    report: Report, schema: Schema, call: Handler, request: ModelRequest[Any], prompts: Prompts
) -> Report:
    """Have the agent's model put a revision that is text into the record.

    Only its changes that say what was decided are taken. The exchange never reaches the state.
    """
    turns = (
        AIMessage(report["draft"]),
        HumanMessage(prompts.restate.format(answer=report["answer"])),
    )
    try:
        response = call(request.override(messages=[*request.messages, *turns]))
    except GraphBubbleUp:
        raise
    except Exception as error:
        return draft_stands(report, "error", f"restating failed: {describe(error)}")
    report = {**report, "usage": _with_call(report["usage"], response)}
    draft, given = Record.within(report["draft"]), Record.within(draft_of(response) or "")
    if not (draft and given) or given.value == draft.value:
        return draft_stands(report, "unsure", "the model gave no corrected structured output")
    values = (claim for claim in report["claims"] if claim["kind"] not in OF_ROWS)
    rejected = {c["id"]: c["evidence"] for c in values if c["verdict"] == "rejected"}
    read = [e["value"] for found in rejected.values() for e in found if e["supports"] is False]
    decided = read if read and report["answer"] == report.get("proposal") else [report["answer"]]
    record, taken = patched(draft, _agreed(draft.value, given.value, decided), schema)
    if not taken:
        return draft_stands(report, "unsure", "the restated output has another value")
    claims: list[Checked] = [
        {**claim, "correction": decided[0]} if claim["id"] in rejected else claim
        for claim in report["claims"]
    ]
    report = with_claims(with_answer(report, record.text), claims)
    report.pop("proposal", None)
    return report


def _agreed(draft: Any, restated: Any, decided: Sequence[Any]) -> dict[str, Any]:
    """By pointer, those of a restated record's changes that say what was decided."""
    new = dict(leaves(restated))
    changed = {at: new[at] for at, old in leaves(draft) if new.get(at, old) != old}
    return {at: value for at, value in changed.items() if any(_says(d, value) for d in decided)}


def _says(decided: Any, value: Any) -> bool:
    """Whether `decided`, which may be a reviewer's sentence, gives this value."""
    if same(kind_of(value), value, decided):
        return True
    if isinstance(value, bool):
        return read_yes_no(str(decided)) == value
    if isinstance(value, int | float):
        return any(same("number", value, number) for number in DIGITS.findall(str(decided)))
    return bool(value and span_of(value, "", str(decided)))


def _with_call(usage: Usage, response: ModelResponse[Any]) -> Usage:
    replies = [Reply.read(m, 0) for m in response.result if isinstance(m, AIMessage)]
    return {
        **usage,
        "model_calls": usage["model_calls"] + len(replies),
        "input_tokens": usage["input_tokens"] + sum(reply.input_tokens for reply in replies),
        "output_tokens": usage["output_tokens"] + sum(reply.output_tokens for reply in replies),
    }


def corrected(
    response: ModelResponse[Any], report: Report, schema: Schema
) -> tuple[ModelResponse[Any], Report]:
    """The response with the report's record in it, also in its messages. The report agrees."""
    try:
        built = schema.build(report["record"])
    except Exception as error:  # a reviewer's record, or one from a graph of the user's own
        return response, draft_stands(report, "unsure", f"the schema refuses it: {describe(error)}")
    old, record = response.structured_response, report["record"]
    answered = {m.tool_call_id for m in response.result if isinstance(m, ToolMessage)}

    def updated(message: BaseMessage) -> BaseMessage:
        if not isinstance(message, AIMessage):
            return message.model_copy(
                update={"content": message.text.replace(str(old), str(built))}
            )
        # A provider's own blocks hold the old arguments again, so only its reasoning is kept.
        blocks = message.content if answered and isinstance(message.content, list) else []
        kept = [b for b in blocks if isinstance(b, dict) and _is_reasoning_to_keep(b)]
        calls = [{**c, "args": record} if c["id"] in answered else c for c in message.tool_calls]
        return rewritten(message, (kept or "") if answered else report["answer"], calls)

    return ModelResponse([*map(updated, response.result)], built), report


def _is_reasoning_to_keep(block: dict[str, Any]) -> bool:
    """Whether it is reasoning, but not OpenAI's, which is refused without the item after it."""
    is_reasoning = block.get("type") in ("thinking", "redacted_thinking", "reasoning")
    return is_reasoning and not str(block.get("id")).startswith("rs_")
