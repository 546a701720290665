"""Keeping a reply in agreement with what the agent's tools have done."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage

from langgraph_reflect.agents.decisions import by_a_person, status_of
from langgraph_reflect.agents.given_values import GivenValues
from langgraph_reflect.checking.answers import draft_stands, with_answer
from langgraph_reflect.checking.records import Record, outwards, plain, pointer_to, value_at
from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.images.messages import turns_about_image
from langgraph_reflect.report import Report, with_claims
from langgraph_reflect.report.claims import Checked, is_corrected, is_settled
from langgraph_reflect.values.compare import same


def true_to_deeds(
    report: Report,
    messages: Sequence[BaseMessage],
    set_by_a_person: Sequence[Any] = (),
    about_to_run: Sequence[ToolCall] = (),
) -> Report:
    """To correct a value that a tool was given would hide the mistake, so it stays, as a doubt.

    One that a person set is not questioned again.
    """
    draft, why = report["draft"], "a tool was called with the draft's value"
    calls = [*_calls_that_ran(messages), *about_to_run] if report["answer"] != draft else []
    done = GivenValues(value for _, value in values_in(plain([call["args"] for call in calls])))

    def was_done(claim: Checked) -> bool:
        return bool(done.counted_in([str(claim["value"])]))

    def hides_one(answer: str) -> bool:
        before, after = map(done.counted_in, _where_they_differ(draft, answer))
        return bool(before - after)

    if calls and hides_one(report["answer"]):
        partly = _taken_back(report, was_done, why)
        report = draft_stands(report, "unsure", why) if hides_one(partly["answer"]) else partly
        report.pop("proposal", None)
    values = [each for each in set_by_a_person if not isinstance(each, list)]
    spelt = {repr(value) for value in values}
    record = Record.within(draft) if len(values) < len(set_by_a_person) else None

    def is_theirs(claim: Checked) -> bool:
        if claim["kind"] in OF_ROWS:
            around = (value_at(record.value, at) for at in outwards(claim["id"])) if record else ()
            return any(part in set_by_a_person for part in around)
        kind, own = claim["kind"], claim["value"]
        return repr(own) in spelt or any(same(kind, own, value) for value in values)

    return true_to_a_person(report, is_theirs) if set_by_a_person else report


def true_to_a_person(report: Report, is_theirs: Callable[[Checked], bool]) -> Report:
    """A value that a person has given is supported, and is not corrected."""
    if any(is_corrected(claim) and is_theirs(claim) for claim in report["claims"]):
        report = _taken_back(report, is_theirs, "a person gave the draft's value")
    settled = {c["id"] for c in report["claims"] if not is_settled(c) and is_theirs(c)}
    if not settled:
        return report
    claims = [
        by_a_person(claim, claim["value"], "they gave it earlier")
        if claim["id"] in settled
        else claim
        for claim in report["claims"]
    ]
    is_unchanged = report["answer"] == report["draft"] and report["status"] != "error"
    status = status_of(claims) if is_unchanged else report["status"]
    return {**with_claims(with_answer(report, report["answer"]), claims), "status": status}


def values_in(arguments: Any, pointer: str = "") -> Iterator[tuple[str, Any]]:
    """By pointer. A call may be over the limits of a draft, and that must not crash the agent."""
    if not isinstance(arguments, dict | list):
        yield pointer, arguments
        return
    for key, inner in arguments.items() if isinstance(arguments, dict) else enumerate(arguments):
        yield from values_in(inner, pointer_to(key, pointer))


def _taken_back(report: Report, stays: Callable[[Checked], bool], why: str) -> Report:
    """A record keeps its other corrected values. Prose may have been reworded, so it keeps none."""
    undone = draft_stands(report, "unsure", why)
    values = (claim for claim in report["claims"] if claim["kind"] not in OF_ROWS)
    kept = {c["id"]: c for c in values if is_corrected(c) and not stays(c)}
    record = Record.within(report["draft"]) if "record" in report else None
    if not (record and kept and all(isinstance(c["at"], str) for c in kept.values())):
        return undone
    text = record.patched({id: claim["correction"] for id, claim in kept.items()}).text
    claims = [kept.get(claim["id"], claim) for claim in undone["claims"]]
    return {**with_claims(with_answer(undone, text), claims), "status": "revised"}


def _where_they_differ(draft: str, answer: str) -> tuple[list[str], list[str]]:
    """Of two records, the values that the other lacks. Prose is compared whole."""
    before, after = Record.within(draft), Record.within(answer)
    if not (before and after):
        return [draft], [answer]
    old, new = (Counter(str(v) for _, v in values_in(each.value)) for each in (before, after))
    return [*(old - new).elements()], [*(new - old).elements()]


def _calls_that_ran(messages: Sequence[BaseMessage]) -> Iterator[ToolCall]:
    """Since the picture came. A later step may use an id again, and our own tool only asks."""
    latest: list[ToolCall] = []
    for message in (each for turn in turns_about_image(messages) for each in turn):
        if isinstance(message, AIMessage):
            latest = message.tool_calls
        elif isinstance(message, ToolMessage) and message.status != "error":
            artifact = message.artifact
            if not (isinstance(artifact, dict) and artifact.keys() >= {"draft", "claims"}):
                yield from (call for call in latest if call["id"] == message.tool_call_id)
