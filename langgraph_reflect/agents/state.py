"""What the middleware adds to an agent's state."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentState
from langchain.agents.middleware.types import OmitFromInput, OmitFromOutput, PrivateStateAttr
from langchain_core.messages import AIMessage, ToolCall
from langgraph.channels import UntrackedValue
from langgraph.prebuilt.tool_node import ToolCallRequest
from typing_extensions import TypedDict

from langgraph_reflect.agents.attachments import Attached
from langgraph_reflect.agents.decisions import delivered
from langgraph_reflect.agents.deeds import values_in
from langgraph_reflect.agents.guard import Ruling
from langgraph_reflect.checking.records import parts_of, plain, pointer_to
from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.english.orders import takes_back
from langgraph_reflect.images.messages import this_turn, turns_since_image
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import is_reviewed

NO_ANSWER = "the model gave no answer of its own to check"
# Where `HumanInTheLoopMiddleware` keeps a person's edits, and where LangGraph keeps a task's resume
# values. Should either move, an edit is checked like any other change.
_EDITS, _SCRATCHPAD = "hitl_edited_tool_calls", "__pregel_scratchpad"


class Guarded(TypedDict):
    """What the guard has done in a turn."""

    turn: str | None
    checked: int
    set_by_a_person: list[list[Any]]
    """Each pointer and value, since the latest picture."""
    approved: NotRequired[list[list[Any]]]
    """As in `Thread`."""
    rulings: NotRequired[dict[str, Ruling]]
    """On the latest step's calls, by id."""
    model: NotRequired[str]
    """Stands for that step's model, in the process that ran it."""


class ReflectAgentState(AgentState[Any]):
    # Untracked, so that they last for one run. An agent's own keys of these names take their place.
    context: NotRequired[Annotated[Any, OmitFromOutput, UntrackedValue]]
    entry: NotRequired[Annotated[Any, OmitFromOutput, UntrackedValue]]
    reflection: NotRequired[Annotated[Report, OmitFromInput]]
    reflection_calls: NotRequired[Annotated[list[Report], OmitFromInput]]
    reflected_turn: NotRequired[Annotated[str | None, PrivateStateAttr]]
    reflect_guarded: NotRequired[Annotated[Guarded, PrivateStateAttr]]
    reflect_attached: NotRequired[Annotated[list[Attached], PrivateStateAttr]]


def turn_of(state: Mapping[str, Any]) -> str | None:
    return next((m.id for m in reversed(state["messages"]) if m.type == "human"), None)


def guarded_in(state: Mapping[str, Any]) -> Guarded:
    """Before a step. Its calls may have the ids of earlier ones, whose rulings are then over."""
    messages = state["messages"]
    first = next(iter(this_turn(messages)), None)
    known: Guarded = state.get("reflect_guarded") or Guarded(
        turn=None, checked=0, set_by_a_person=[]
    )
    # A summary takes the place of the turn's first message.
    is_summary = first and first.additional_kwargs.get("lc_source") == "summarization"
    turn = known["turn"] if is_summary else first.id if first else None
    is_same_turn = known["turn"] == turn
    theirs = known["set_by_a_person"] if is_same_turn or turns_since_image(messages) != 0 else []
    guarded = Guarded(
        turn=turn,
        checked=known["checked"] if is_same_turn else 0,
        set_by_a_person=[*theirs, *_edits_in(state)],
    )
    said = "" if is_same_turn or not first else first.text
    if known.get("approved") and not (takes_back(said) or re.search(r"\d", said)):
        guarded["approved"] = known["approved"]
    return guarded


def set_by_a_person(report: Report) -> list[list[Any]]:
    """Each pointer and value. A list is given whole, since its length says nothing of its rows."""
    reviewed = [claim for claim in report["claims"] if is_reviewed(claim)]
    pairs = [[claim["id"], delivered(claim)] for claim in reviewed if claim["kind"] not in OF_ROWS]
    lists = {claim["id"] for claim in reviewed if claim["kind"] == "list"}
    parts = parts_of(report.get("record")) if lists else ()
    return [*pairs, *([at, part] for at, part in parts if at in lists and isinstance(part, list))]


def reports_of_calls(state: Mapping[str, Any]) -> list[Report]:
    """The turn's so far. One that was made as its tool started replaces the earlier one."""
    reports = [*state.get("reflection_calls", [])] if guarded_in(state)["checked"] else []
    first = len(reports) - len(state.get("reflect_guarded", {}).get("rulings", reports))
    earlier, latest = reports[:first], reports[first:]
    by_id = {report["call"]["id"]: report for report in (*latest, *_late_reports(state))}
    return [*earlier, *by_id.values()]


def edit_of(call: ToolCall, request: ToolCallRequest) -> ToolCall | None:
    """The call as a person has edited it, in either mode of `HumanInTheLoopMiddleware`."""
    scratchpad = request.runtime.config.get("configurable", {}).get(_SCRATCHPAD)
    decisions = (each for each in getattr(scratchpad, "resume", ()) if isinstance(each, dict))
    actions = [(request.state.get(_EDITS) or {}).get(call["id"])]
    actions += [each.get("edited_action") for each in decisions if each.get("type") == "edit"]
    action = next(filter(None, reversed(actions)), None)
    if not isinstance(action, dict):
        return None
    return {**call, "name": action.get("name", call["name"]), "args": action.get("args", {})}


def _late_reports(state: Mapping[str, Any]) -> Iterator[Report]:
    results = takewhile(lambda message: message.type == "tool", reversed(state["messages"]))
    reports = (message.response_metadata.get("reflection") for message in reversed([*results]))
    return (report for report in reports if report and "call" in report)


def _edits_in(state: Mapping[str, Any]) -> list[list[Any]]:
    """`HumanInTheLoopMiddleware` may leave the model's arguments in the history, and run these."""
    changed = [pair for report in _late_reports(state) for pair in set_by_a_person(report)]
    edited = state.get(_EDITS) or {}
    turn = this_turn(state["messages"]) if edited else []
    steps = (each.tool_calls for each in reversed(turn) if isinstance(each, AIMessage))
    for call in (each for each in next(steps, []) if each["id"] in edited):
        old = dict(values_in(plain(call["args"])))
        new = values_in(plain(edited[call["id"]]["args"]))
        changed += [[at, value] for at, value in new if old.get(at) != value]
        changed += _resized(plain(call["args"]), plain(edited[call["id"]]["args"]))
    return changed


def _resized(old: Any, new: Any, pointer: str = "") -> Iterator[list[Any]]:
    """Each list that has gained or lost items, with its pointer."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in new if key in old):
            yield from _resized(old[key], new[key], pointer_to(key, pointer))
    elif isinstance(old, list) and isinstance(new, list) and len(old) != len(new):
        yield [pointer, new]
    elif isinstance(old, list) and isinstance(new, list):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from _resized(before, after, pointer_to(index, pointer))
