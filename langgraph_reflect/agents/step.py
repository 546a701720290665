"""One step of an agent: its model's response, checked. The same code serves sync and async."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain.agents.middleware.types import ExtendedModelResponse
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.types import Command

from langgraph_reflect.agents.calls import with_arguments, with_own_ids
from langgraph_reflect.agents.checker import Compiled, run_check
from langgraph_reflect.agents.deeds import true_to_deeds
from langgraph_reflect.agents.delivery import Delivery, answer_message, changes_answer, with_report
from langgraph_reflect.agents.guard import Guard
from langgraph_reflect.agents.held_call import Handler, caught
from langgraph_reflect.agents.state import NO_ANSWER, Guarded, guarded_in, turn_of
from langgraph_reflect.agents.structured import (
    corrected,
    draft_of,
    proposing,
    restated,
    restating,
    schema_for,
)
from langgraph_reflect.errors import describe
from langgraph_reflect.graphs.preview import with_preview
from langgraph_reflect.graphs.state import with_schema
from langgraph_reflect.images.messages import typed_since_image
from langgraph_reflect.models.wrappers import model_name
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report, unchecked_report


@dataclass
class Step:
    request: ModelRequest[Any]
    delivery: Delivery
    prompts: Prompts
    graph: Callable[[bool], Compiled]
    """For the answer or, if True, for a tool's arguments."""
    inputs: Mapping[str, Any]
    skip: str | None
    """Why the answer is not to be checked."""
    guard: Guard | None
    """None if no call is to be."""
    show_marks: bool
    _update: dict[str, Any] = field(default_factory=dict)

    def run(self, call: Handler) -> ExtendedModelResponse[Any]:
        return self.finish(call(self.request), call)

    def finish(
        self, response: ModelResponse[Any], call: Handler | None = None
    ) -> ExtendedModelResponse[Any]:
        """`call` is needed only where there is something to check."""
        state: Any = self.request.state
        guarded = guarded_in(state)
        if state.get("reflect_guarded", {**guarded, "set_by_a_person": []}) != guarded:
            self._update["reflect_guarded"] = guarded
        if state.get("reflection_calls") and not guarded["checked"]:  # left from an earlier turn
            self._update["reflection_calls"] = []
        if self.guard:
            response, guarded = self._guarded(self.guard, response, guarded)
        if (draft := draft_of(response)) is None:
            reports = self._update.get("reflection_calls")
            report = (
                reports[-1] if reports else unchecked_report("", "skipped", self.skip or NO_ANSWER)
            )
        elif self.skip or call is None:
            report = self._logged(unchecked_report(draft, "skipped", self.skip or NO_ANSWER))
        else:
            response, report = self._answered(response, draft, call, guarded)
        update = {**self._update, "reflection": report, "reflected_turn": turn_of(state)}
        return ExtendedModelResponse(response, Command(update=update))

    def _answered(
        self, response: ModelResponse[Any], draft: str, call: Handler, guarded: Guarded
    ) -> tuple[ModelResponse[Any], Report]:
        with with_schema(schema := schema_for(self.request, response)):
            checked = self._check(draft)
        report = proposing(checked) if schema else checked
        theirs = [value for _, value in guarded["set_by_a_person"]]
        report = true_to_deeds(
            report, self.request.messages, theirs, _about_to_run(response, guarded)
        )
        report = self.delivery.settle(report, schema).report
        if schema and changes_answer(report) and "record" not in report:
            with caught() as second:
                second.append(call(restating(self.request, report, self.prompts)))
            report = restated(second[0], report, schema)
        if schema and changes_answer(report):
            response, report = corrected(response, report, schema)
        messages, public = list(response.result), self._logged(report, checked)
        at, message = next((i, m) for i, m in enumerate(messages) if isinstance(m, AIMessage))
        if response.structured_response is None:
            message = answer_message(message, report)
            message = with_preview(message, report) if self.show_marks else message
        messages[at] = with_report(message, public)
        return replace(response, result=messages), public

    def _guarded(
        self, guard: Guard, response: ModelResponse[Any], before: Guarded
    ) -> tuple[ModelResponse[Any], Guarded]:
        apart = [with_own_ids(m) if isinstance(m, AIMessage) else m for m in response.result]
        typed, theirs = typed_since_image(self.request.messages), before["set_by_a_person"]
        if not (calls := guard.calls_in(apart, self.request.tools, typed)):
            return response, before
        # Every check is done before the first pause, and a resumed step does not repeat them.
        reports = [
            guard.checked(c, tool, partial(self._check, tool=c["name"])) for c, tool in calls
        ]
        rulings = {
            r["call"]["id"]: guard.rule(r, *pair, theirs, typed)
            for r, pair in zip(reports, calls, strict=True)
        }
        guarded = Guarded(
            turn=before["turn"],
            checked=before["checked"] + len(rulings),
            blocks={id: each.block for id, each in rulings.items() if each.block},
            set_by_a_person=[
                *theirs,
                *([*pair] for r in rulings.values() for pair in r.set_by_a_person.items()),
            ],
        )
        state: Any = self.request.state
        earlier = state.get("reflection_calls", []) if before["checked"] else []
        self._update["reflection_calls"] = [
            *earlier,
            *(self._logged(r.report) for r in rulings.values()),
        ]
        self._update["reflect_guarded"] = guarded
        new = {id: each.arguments for id, each in rulings.items() if each.arguments is not None}
        messages = [
            with_arguments(m, new) if new and isinstance(m, AIMessage) else m for m in apart
        ]
        return replace(response, result=messages), guarded

    def _check(self, draft: str, tool: str | None = None) -> Report:
        try:
            graph = self.graph(bool(tool))
        except Exception as error:
            return unchecked_report(draft, "error", describe(error))
        inputs = {"tool": tool} if tool else self.inputs
        by = model_name(self.request.model)
        return run_check(graph, self._conversation, draft, by, inputs, self.delivery.redact)

    def _logged(self, report: Report, checked: Report | None = None) -> Report:
        model = model_name(self.request.model)
        return self.delivery.logged(report, self.request.messages, model, checked)

    @property
    def _conversation(self) -> list[BaseMessage]:
        return [*filter(None, [self.request.system_message]), *self.request.messages]


def _about_to_run(response: ModelResponse[Any], guarded: Guarded) -> list[ToolCall]:
    """Calls that came beside a structured answer."""
    answered = {m.tool_call_id for m in response.result if isinstance(m, ToolMessage)}
    calls = (call for m in response.result if isinstance(m, AIMessage) for call in m.tool_calls)
    return [call for call in calls if call["id"] not in {*answered, *guarded["blocks"]}]
