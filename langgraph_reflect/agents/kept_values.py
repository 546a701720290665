"""Values that a check must leave alone: those sent to a tool, and those that a person gave."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage

from langgraph_reflect.agents.decisions import by_a_person, status_of
from langgraph_reflect.agents.given_values import GivenValues
from langgraph_reflect.checking.answers import draft_stands, with_answer
from langgraph_reflect.checking.apply import apply_decisions
from langgraph_reflect.checking.records import Record, leaves, outwards, plain, value_at
from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.images.messages import turns_about_image
from langgraph_reflect.report import Report, with_claims
from langgraph_reflect.report.claims import Checked, is_corrected, is_settled
from langgraph_reflect.values.compare import same


def keep_values_sent_to_tools(
    report: Report, messages: Sequence[BaseMessage], about_to_run: Sequence[ToolCall] = ()
) -> Report:
    """Take back each correction of a value that a tool was called with, which leaves a doubt.

    To correct it in the reply would hide the mistake in the call.
    """
    draft, why = report["draft"], "a tool was called with the draft's value"
    if report["answer"] == draft or not (calls := [*_calls_that_ran(messages), *about_to_run]):
        return report
    arguments = plain([call["args"] for call in calls])
    sent = GivenValues(value for _, value in leaves(arguments, limited=False))

    def hides_one(answer: str) -> bool:
        before, after = map(sent.counted_in, _where_they_differ(draft, answer))
        return bool(before - after)

    if hides_one(report["answer"]):
        partly = _taken_back(
            report, lambda claim: bool(sent.counted_in([str(claim["value"])])), why
        )
        report = draft_stands(report, "unsure", why) if hides_one(partly["answer"]) else partly
        report.pop("proposal", None)
    return report


def keep_values_set_earlier(report: Report, given: Sequence[Any]) -> Report:
    """Support each claim that repeats a value or a list that a person has set since the picture."""
    values = [value for value in given if not isinstance(value, list)]
    spelt = {repr(value) for value in values}
    record = Record.within(report["draft"]) if len(values) < len(given) else None

    def is_theirs(claim: Checked) -> bool:
        if claim["kind"] in OF_ROWS:
            around = (value_at(record.value, at) for at in outwards(claim["id"])) if record else ()
            return any(part in given for part in around)
        kind, own = claim["kind"], claim["value"]
        return repr(own) in spelt or any(same(kind, own, value) for value in values)

    return keep_a_persons_values(report, is_theirs) if given else report


def keep_a_persons_values(report: Report, is_theirs: Callable[[Checked], bool]) -> Report:
    """Support each claim whose value a person has given, and take back its correction."""
    if any(is_corrected(claim) and is_theirs(claim) for claim in report["claims"]):
        report = _taken_back(report, is_theirs, "a person gave the draft's value")
    claims = [
        by_a_person(claim, claim["value"], "they gave it earlier")
        if not is_settled(claim) and is_theirs(claim)
        else claim
        for claim in report["claims"]
    ]
    if claims == report["claims"]:
        return report
    is_unchanged = report["answer"] == report["draft"] and report["status"] != "error"
    status = status_of(claims) if is_unchanged else report["status"]
    return {**with_claims(with_answer(report, report["answer"]), claims), "status": status}


def _taken_back(report: Report, stays: Callable[[Checked], bool], why: str) -> Report:
    """The draft with only the corrections of a record's other values.

    Prose may have been reworded, so it keeps none.
    """
    undone = draft_stands(report, "unsure", why)
    fields = (c for c in report["claims"] if isinstance(c["at"], str) and c["kind"] not in OF_ROWS)
    if not (others := [claim for claim in fields if is_corrected(claim) and not stays(claim)]):
        return undone
    answer, applied = apply_decisions(report["draft"], others)
    by_id = {claim["id"]: claim for claim in applied}
    claims = [by_id.get(claim["id"], claim) for claim in undone["claims"]]
    return {**with_claims(with_answer(undone, answer), claims), "status": "revised"}


def _where_they_differ(draft: str, answer: str) -> tuple[list[str], list[str]]:
    """Of two records, the values that the other lacks. Prose is compared whole."""
    before, after = Record.within(draft), Record.within(answer)
    if not (before and after):
        return [draft], [answer]
    old, new = (Counter(str(v) for _, v in leaves(r.value, limited=False)) for r in (before, after))
    return [*(old - new).elements()], [*(new - old).elements()]


def _calls_that_ran(messages: Sequence[BaseMessage]) -> Iterator[ToolCall]:
    """The calls that succeeded since the latest picture, but for those of `reflect_tool`."""
    latest: list[ToolCall] = []
    for message in chain.from_iterable(turns_about_image(messages)):
        if isinstance(message, AIMessage):
            latest = message.tool_calls  # a later step may use an id again
        elif isinstance(message, ToolMessage) and message.status != "error":
            artifact = message.artifact
            if not (isinstance(artifact, dict) and artifact.keys() >= {"draft", "claims"}):
                yield from (call for call in latest if call["id"] == message.tool_call_id)
