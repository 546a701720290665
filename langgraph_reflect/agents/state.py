"""What the middleware adds to an agent's state."""

from collections.abc import Mapping
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentState
from langchain.agents.middleware.types import OmitFromInput, OmitFromOutput, PrivateStateAttr
from langchain_core.messages import AIMessage
from langgraph.channels import UntrackedValue
from typing_extensions import TypedDict

from langgraph_reflect.agents.deeds import values_in
from langgraph_reflect.agents.guard import Block
from langgraph_reflect.checking.records import plain
from langgraph_reflect.images.messages import this_turn, turns_since_image
from langgraph_reflect.report import Report

NO_ANSWER = "the model gave no answer of its own to check"


class Guarded(TypedDict):
    """What the guard has done in a turn."""

    turn: str | None
    checked: int
    blocks: dict[str, Block]
    """By id, those of the latest calls that must not run."""
    set_by_a_person: list[list[Any]]
    """Each pointer and value, since the latest picture."""


class ReflectAgentState(AgentState[Any]):
    # Untracked, so that they last for one run. An agent's own keys of these names take their place.
    context: NotRequired[Annotated[Any, OmitFromOutput, UntrackedValue]]
    entry: NotRequired[Annotated[Any, OmitFromOutput, UntrackedValue]]
    reflection: NotRequired[Annotated[Report, OmitFromInput]]
    reflection_calls: NotRequired[Annotated[list[Report], OmitFromInput]]
    reflected_turn: NotRequired[Annotated[str | None, PrivateStateAttr]]
    reflect_guarded: NotRequired[Annotated[Guarded, PrivateStateAttr]]


def turn_of(state: Mapping[str, Any]) -> str | None:
    return next((m.id for m in reversed(state["messages"]) if m.type == "human"), None)


def guarded_in(state: Mapping[str, Any]) -> Guarded:
    """Before a step. Its calls may have the ids of earlier ones, whose blocks are then over."""
    turn = next((each.id for each in this_turn(state["messages"])), None)
    known: Guarded | None = state.get("reflect_guarded")
    if known and known["turn"] == turn:
        theirs = known["set_by_a_person"]
        return {**known, "blocks": {}, "set_by_a_person": [*theirs, *_edits_in(state)]}
    theirs = known["set_by_a_person"] if known and turns_since_image(state["messages"]) else []
    return Guarded(turn=turn, checked=0, blocks={}, set_by_a_person=[*theirs, *_edits_in(state)])


def _edits_in(state: Mapping[str, Any]) -> list[list[Any]]:
    """`HumanInTheLoopMiddleware` may leave the model's arguments in the history, and run these."""
    if not (edited := state.get("hitl_edited_tool_calls")):
        return []
    turn = this_turn(state["messages"])
    steps = (each.tool_calls for each in reversed(turn) if isinstance(each, AIMessage))
    changed: list[list[Any]] = []
    for call in (each for each in next(steps, []) if each["id"] in edited):
        old = dict(values_in(plain(call["args"])))
        new = values_in(plain(edited[call["id"]]["args"]))
        changed += [[at, value] for at, value in new if old.get(at) != value]
    return changed
