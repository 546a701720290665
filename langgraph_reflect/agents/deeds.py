"""Keeping a reply in agreement with what the agent's tools have done."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langgraph_reflect.agents.review import by_a_person, status_of
from langgraph_reflect.checking.confine import draft_stands, with_answer
from langgraph_reflect.checking.records import leaves, plain
from langgraph_reflect.checking.split import span_of
from langgraph_reflect.images.messages import this_turn
from langgraph_reflect.report import Report, with_claims
from langgraph_reflect.report.claims import Checked
from langgraph_reflect.values.amounts import amount_spans
from langgraph_reflect.values.compare import kind_of, same
from langgraph_reflect.values.dates import date_spans


def true_to_deeds(
    report: Report, messages: Sequence[BaseMessage], set_by_a_person: Sequence[Any] = ()
) -> Report:
    """To correct a value that a tool was given would hide the mistake, so it stays, as a doubt.

    One that a person set is not questioned again.
    """
    draft, answer = report["draft"], report["answer"]
    done = _arguments_in(messages) if answer != draft else []
    if any(_count(value, answer) < _count(value, draft) for value in done):
        report = draft_stands(report, "unsure", "a tool was called with the draft's value")
        report.pop("proposal", None)

    def is_settled(claim: Checked) -> bool:
        is_theirs = any(same(claim["kind"], claim["value"], each) for each in set_by_a_person)
        return is_theirs and claim["id"] in report["doubts"]

    if not any(map(is_settled, report["claims"])):
        return report
    claims = [by_a_person(c, c["value"]) if is_settled(c) else c for c in report["claims"]]
    status = status_of(claims) if report["answer"] == draft else report["status"]
    return {**with_claims(with_answer(report, report["answer"]), claims), "status": status}


def _arguments_in(messages: Sequence[BaseMessage]) -> list[Any]:
    """Of this turn's calls that ran. A call of our own tool only asked."""
    turn = this_turn(messages)
    results = (each for each in turn if isinstance(each, ToolMessage) and each.status != "error")
    ran = {
        each.tool_call_id
        for each in results
        if not (isinstance(each.artifact, dict) and each.artifact.keys() >= {"draft", "claims"})
    }
    calls = (call for each in turn if isinstance(each, AIMessage) for call in each.tool_calls)
    values = (
        value for call in calls if call["id"] in ran for _, value in leaves(plain(call["args"]))
    )
    return [each for each in values if not isinstance(each, bool | None)]


def _count(value: Any, text: str) -> int:
    """How often a text gives it, or for words whether it does."""
    if (kind := kind_of(value)) == "text":
        return bool(span_of(value, "", text))
    spans = date_spans(text) if kind == "date" else amount_spans(text)
    return sum(same(kind, value, text[slice(*span)]) for span in spans)
