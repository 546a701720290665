"""A guarded call on its way to its tool. It runs only with the arguments that were ruled on.

Other middleware, or a person, may change a call after the model's step. So it is compared with its
ruling when it reaches us, and again by a callback at the moment that the tool starts.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.messages import ToolCall, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from langgraph_reflect.agents.arguments import as_arguments, as_record
from langgraph_reflect.agents.checker import Checker
from langgraph_reflect.agents.decisions import with_record
from langgraph_reflect.agents.delivery import with_report
from langgraph_reflect.agents.guard import Guard, Proposed, Ruling, Thread
from langgraph_reflect.agents.state import edit_of
from langgraph_reflect.errors import InputError

Execute = Callable[[ToolCallRequest], Any]

_KEEPS_CHANGING = (
    "a middleware changes them after each check: list ReflectMiddleware after it, or put what it "
    "sets in skip_fields"
)


class _Stopped(BaseException):
    """The tool must not start. It passes the `except Exception` of a retrying middleware."""

    def __init__(self, call: ToolCall) -> None:
        self.call = call


@dataclass
class GuardedCall:
    guard: Guard
    thread: Thread
    check: Checker
    request: ToolCallRequest
    ruling: Ruling | None
    """The one that the model's step made, if it saw this call. A later one takes its place."""

    def run(self, execute: Execute) -> Any:
        """The tool's result, or a refusal. It carries the report of a ruling that is new."""
        first = self.ruling
        result = self._result(execute)
        if self.ruling is None or self.ruling is first:
            return result
        report = self.guard.delivery.logged(self.ruling["report"], self.thread.messages, None)
        return _with_report(result, self.request.tool_call["id"], report)

    def _result(self, execute: Execute) -> Any:
        request = self.request
        call = self._as_edited(request.tool_call)
        for is_ours_to_change in (call is request.tool_call, False):
            if not self._has_ruling(call):
                proposed = Proposed(call, self._tool(call))
                self.ruling = ruling = self.guard.rule([proposed], self.thread, self.check)[0]
                if is_ours_to_change and ruling["report"]["status"] == "revised":
                    arguments = as_arguments(ruling["arguments"], call["args"])
                    request = request.override(tool_call={**call, "args": arguments})
            if refusal := self._refusal(call):
                return self._refused(call, refusal)
            try:
                with _watched(request, self._stop_unless_cleared):
                    return execute(request)
            except _Stopped as stopped:
                call = stopped.call
        if self.ruling:
            report = self.ruling["report"]
            report = {**report, "reason": f"{report['reason']}; {_KEEPS_CHANGING}"}
            report["call"] = {**report["call"], "blocked": True}
            self.ruling = {**self.ruling, "report": report}
        return self._refused(call, self.guard.prompts.call_unchecked.format(reason=_KEEPS_CHANGING))

    def _stop_unless_cleared(self, name: str, arguments: Any) -> None:
        call: ToolCall = {**self.request.tool_call, "name": name, "args": arguments}
        if not self.guard.delivery.shadow and (not self._has_ruling(call) or self._refusal(call)):
            raise _Stopped(call)

    def _as_edited(self, call: ToolCall) -> ToolCall:
        """The call with a person's edit, which a middleware listed after this one may yet apply."""
        edit = edit_of(call, self.request)
        is_pending = edit and self._is_the_models(call) and not self._is_same(call, edit)
        return edit if edit and is_pending else call

    def _is_the_models(self, call: ToolCall) -> bool:
        steps = (getattr(m, "tool_calls", None) for m in reversed(self.request.state["messages"]))
        made: list[ToolCall] = next(filter(None, steps), [])
        return any(own["id"] == call["id"] and self._is_same(own, call) for own in made)

    def _has_ruling(self, call: ToolCall) -> bool:
        """Whether it needs no new check. A person's edit is taken into its ruling."""
        if not self._is_guarded(call):
            return True
        if not (ruling := self.ruling) or ruling["report"]["call"]["name"] != call["name"]:
            return False
        if self._is_same(call, {**call, "args": ruling["arguments"]}):
            return True
        edit = edit_of(call, self.request)
        if not (edit and self._is_same(call, edit) and "record" in ruling["report"]):
            return False
        try:
            record = _as_before(as_record(call["args"]), ruling["arguments"])
            self.ruling = self.guard.ruling(with_record(ruling["report"], record).report, call)
        except InputError:
            return False
        return True

    def _refusal(self, call: ToolCall) -> str | None:
        return self.guard.refusal(self.ruling) if self.ruling and self._is_guarded(call) else None

    def _refused(self, call: ToolCall, text: str) -> ToolMessage:
        return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")

    def _is_guarded(self, call: ToolCall) -> bool:
        return self.guard.covers(call["name"], self._tool(call))

    def _tool(self, call: ToolCall) -> Any:
        tools = [self.request.tool, *getattr(self.request.runtime, "tools", ())]
        return next((tool for tool in tools if tool and tool.name == call["name"]), None)

    def _is_same(self, one: ToolCall, other: ToolCall) -> bool:
        ours, theirs = (self.guard.compared(as_record(call["args"])) for call in (one, other))
        is_alike = one["name"] == other["name"] and ours.keys() == theirs.keys()
        return is_alike and all(_is_unchanged(ours[at], theirs[at]) for at in ours)


def _is_unchanged(old: Any, new: Any) -> bool:
    """Whether they are equal, also as text: a form gives 7.9 back as "7.9", and NaN != NaN."""
    return bool(old == new or str(old) == str(new))


def _as_before(new: Any, old: Any) -> Any:
    """`new` with the old value wherever a form has only changed its type, which is no edit."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: _as_before(value, old.get(key, value)) for key, value in new.items()}
    if isinstance(new, list) and isinstance(old, list):
        return [*map(_as_before, new, old), *new[len(old) :]]
    return old if _is_unchanged(old, new) else new


class _Watcher(BaseCallbackHandler):
    raise_error = run_inline = True

    def __init__(self, before_start: Callable[[str, Any], None]) -> None:
        self._before_start = before_start

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **details: Any) -> None:
        inputs = details.get("inputs")
        self._before_start(serialized["name"], {"input": input_str} if inputs is None else inputs)


@contextmanager
def _watched(request: ToolCallRequest, before_start: Callable[[str, Any], None]) -> Iterator[None]:
    """Call `before_start` as the tool starts, whatever other middleware makes of the request.

    LangGraph starts it with this very config. The tools that it calls in turn are not seen.
    """
    config = request.runtime.config
    given = config.get("callbacks")
    manager = given.copy() if isinstance(given, BaseCallbackManager) else BaseCallbackManager([])
    for handler in given if isinstance(given, list) else ():
        manager.add_handler(handler)
    manager.handlers.insert(0, _Watcher(before_start))
    config["callbacks"] = manager
    try:
        yield
    finally:
        config["callbacks"] = given


def _with_report(result: Any, id: str | None, report: Any) -> Any:
    """The result with the report in its message, since parallel tools cannot share a key."""
    if isinstance(result, ToolMessage):
        return with_report(result, report) if result.tool_call_id == id else result
    if isinstance(result, list):
        return [_with_report(part, id, report) for part in result]
    if isinstance(result, Command) and isinstance(result.update, Mapping):
        messages = _with_report(result.update.get("messages", []), id, report)
        return replace(result, update={**result.update, "messages": messages})
    return result
