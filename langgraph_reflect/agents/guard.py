"""Checking a tool's arguments against the pictures, before it is called."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from typing_extensions import TypedDict

from langgraph_reflect.agents.deeds import gives, true_to_a_person, values_in
from langgraph_reflect.agents.delivery import Delivery, changes_answer
from langgraph_reflect.agents.tool import is_our_own
from langgraph_reflect.checking.records import draft_text, is_under, plain
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.errors import InputError, UnusedOption, check_choice
from langgraph_reflect.graphs.state import with_schema
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Call, Report, unchecked_report
from langgraph_reflect.report.claims import Checked, why_in_words
from langgraph_reflect.values.compare import kind_of

GuardLike = bool | str | BaseTool | Iterable[str | BaseTool]
OnFailure = Literal["block", "run"]


class Block(TypedDict):
    """Why a call must not run."""

    arguments: dict[str, Any]
    """Those that stop it, by pointer."""
    message: str


@dataclass(frozen=True)
class Ruling:
    report: Report
    arguments: dict[str, Any] | None
    """All of them, if any was corrected."""
    block: Block | None
    set_by_a_person: Mapping[str, Any]
    """By pointer."""


@dataclass(frozen=True)
class Guard:
    names: frozenset[str] | None
    """None is every tool."""
    on_failure: OnFailure
    delivery: Delivery
    prompts: Prompts
    skip_fields: Sequence[str]

    @classmethod
    def of(
        cls,
        given: GuardLike,
        on_failure: OnFailure,
        delivery: Delivery,
        prompts: Prompts,
        skip_fields: Sequence[str],
    ) -> Self | None:
        check_choice("value of on_guard_failure", on_failure, ("block", "run"))
        if given is True or not given:
            return cls(None, on_failure, delivery, prompts, skip_fields) if given else None
        listed = (
            given
            if isinstance(given, Iterable) and not isinstance(given, str | BaseTool)
            else [given]
        )
        names = [getattr(each, "name", getattr(each, "__name__", each)) for each in listed]
        if not all(isinstance(each, str) for each in names):
            raise InputError(f"guard takes True, or tools or their names, not {given!r}")
        return cls(frozenset(map(str, names)), on_failure, delivery, prompts, skip_fields)

    def calls_in(
        self, messages: Sequence[BaseMessage], tools: Sequence[Any], typed: str
    ) -> list[tuple[ToolCall, BaseTool | None]]:
        """Structured output comes as a call too, but with its result already.

        `typed` is what the user has said since the picture's turn.
        """
        known = {each.name: each for each in tools if isinstance(each, BaseTool)}
        for name in sorted((self.names or set()) - known.keys()):
            warnings.warn(
                f"guard names {name!r}, which is no tool here", UnusedOption, stacklevel=2
            )
        answered = {each.tool_call_id for each in messages if isinstance(each, ToolMessage)}
        calls = (
            call for each in messages if isinstance(each, AIMessage) for call in each.tool_calls
        )
        return [
            (call, known.get(call["name"]))
            for call in calls
            if call["id"] not in answered and call["args"]
            if (
                call["name"] in self.names
                if self.names
                else not is_our_own(known.get(call["name"]))
            )
            if not self._has_own_figure(call, typed)
        ]

    def _has_own_figure(self, call: ToolCall, typed: str) -> bool:
        """As after "And 5 for parking". "Book it to project 42" is still about the receipt."""
        return any(
            kind_of(value) == "number" and gives(typed, value)
            for at, value in (values_in(plain(call["args"])) if typed else ())
            if not any(is_under(at, each) for each in self.skip_fields)
        )

    def checked(
        self, call: ToolCall, tool: BaseTool | None, check: Callable[[str], Report]
    ) -> Report:
        try:
            draft = draft_text(plain(call["args"]))
        except InputError as error:  # with a NaN in it, the call would be taken for prose
            report = unchecked_report(str(call["args"]), "error", str(error))
        else:
            with with_schema(_schema_of(tool)):
                report = check(draft)
        return {**report, "call": Call(id=call["id"] or "", name=call["name"], blocked=False)}

    def rule(
        self,
        report: Report,
        call: ToolCall,
        tool: BaseTool | None,
        set_before: Sequence[Sequence[Any]],
        typed: str,
    ) -> Ruling:
        """It may pause for a person. `set_before` has each pointer and value that one has set."""

        def is_theirs(claim: Checked) -> bool:
            is_typed = claim["kind"] == "date" and gives(typed, claim["value"])
            return is_typed or [claim["id"], claim["value"]] in map(list, set_before)

        report = true_to_a_person(report, is_theirs)
        settled, is_accepted, values = self.delivery.settle(report, _schema_of(tool))
        arguments = settled["record"] if changes_answer(settled) else None
        # To approve a correction is not to have looked at the rest.
        is_accepted = is_accepted and self.delivery.review == "doubts"
        given = dict(values_in(plain(call["args"]) if arguments is None else arguments))
        doubted = [c for c in settled["claims"] if c["id"] in settled["doubts"]]
        if is_accepted:
            values = {**{c["id"]: c["value"] for c in doubted}, **values}
        block = None
        if doubted and not is_accepted:
            message = self.prompts.call_doubted.format(doubts="\n".join(map(_in_words, doubted)))
            block = Block(arguments={c["id"]: c["value"] for c in doubted}, message=message)
        elif _has_failed(report, values) and self.on_failure == "block" and not is_accepted:
            block = Block(
                arguments=given, message=self.prompts.call_unchecked.format(reason=report["reason"])
            )
        marked = Call(id=call["id"] or "", name=call["name"], blocked=bool(block))
        block = None if self.delivery.shadow else block
        return Ruling({**settled, "call": marked}, arguments, block, values)


def refusal(call: ToolCall, blocks: Mapping[str, Block]) -> ToolMessage | None:
    """A person may have edited the call since, and a value that they changed no longer stops it."""
    if not (block := blocks.get(call["id"] or "")):
        return None
    now = dict(values_in(plain(call["args"])))
    if block["arguments"] and not any(
        at in now and _is_unchanged(old, now[at]) for at, old in block["arguments"].items()
    ):
        return None
    return ToolMessage(block["message"], tool_call_id=call["id"], name=call["name"], status="error")


def _is_unchanged(old: Any, new: Any) -> bool:
    """A form may give 7.9 back as text, and NaN is not equal to itself."""
    return bool(old == new or str(old) == str(new))


def _schema_of(tool: BaseTool | None) -> Schema | None:
    return Schema(tool.tool_call_schema) if tool else None


def _has_failed(report: Report, set_by_a_person: Mapping[str, Any]) -> bool:
    """An argument that nothing can check is no failure, unless something broke that might have."""
    is_open = not report["claims"] or any(
        c["verdict"] != "supported" and c["correction"] is None and c["id"] not in set_by_a_person
        for c in report["claims"]
    )
    broke = report["failures"] or report["cause"] in ("error", "time")
    return report["status"] == "error" or (bool(broke) and is_open)


def _in_words(claim: Checked) -> str:
    read = (each["value"] for each in claim["evidence"] if each["supports"] is False)
    doubt = {
        "argument": claim["id"],
        "given": claim["value"],
        "read": next((each for each in read if each is not None), None),
        "why": why_in_words(claim),
    }
    return json.dumps(doubt, ensure_ascii=False)
