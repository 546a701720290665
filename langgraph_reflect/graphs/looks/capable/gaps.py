"""Replies that were cut off, empty or refused: asking again, and reporting what stays unchecked."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.claims.state import ClaimState, Gap
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import CUT_OFF, Entries, read_entries
from langgraph_reflect.report import UNREADABLE
from langgraph_reflect.report.claims import Checked

T = TypeVar("T")

LEFT_OUT = "it left out some of the questions"


def answers_in(schema: type[BaseModel], reply: Reply) -> Entries:
    """The entries of a reply to numbered questions, which must have at least one."""
    if not (read := read_entries(schema, reply)).entries:
        raise UnreadableReply(f"it answered none of the questions: {reply.text[:80]!r}")
    return read


def until_answered(
    items: Sequence[T],
    ask: Callable[[Sequence[T]], Entries],
    take: Callable[[T, Any], None],
    may_ask_again: Callable[[], bool],
) -> tuple[list[T], str | None]:
    """Asks about items, numbered from 1, and again about those that a cut reply did not reach.

    `take` gets each item with its entry. Returns the items that got none, and the fault of the
    last reply, if it had one. A first reply that cannot be read at all raises `UnreadableReply`.
    """
    waiting, reply = list(items), ask(items)
    while True:
        entries = {entry.number: entry for entry in reply.entries}
        left = []
        for number, item in enumerate(waiting, 1):
            if number in entries:
                take(item, entries[number])
            else:
                left.append(item)
        if not (reply.is_cut and 0 < len(left) < len(waiting) and may_ask_again()):
            return left, fault_of(reply)
        try:
            waiting, reply = left, ask(left)
        except UnreadableReply as error:
            return left, str(error)


def fault_of(reply: Entries) -> str | None:
    return CUT_OFF if reply.is_cut else "some of its entries are faulty" if reply.faulty else None


def has_unlisted_claims(state: ClaimState) -> bool:
    return any(gap["claims"] == "unlisted" for gap in state["gaps"])


def reasons_for_gaps(state: ClaimState) -> list[str]:
    """One for each fault that has left a claim unchecked. Other evidence may have filled a gap."""
    missed: dict[str, set[str]] = {}
    for gap in state["gaps"]:
        ids = {claim["id"] for claim in state["claims"] if _falls_in(gap, claim)}
        if ids or gap["claims"] == "unlisted":
            missed.setdefault(gap["why"], set()).update(ids)
    return [
        f"{_counted(len(ids))} not checked, as {UNREADABLE}: {why}" for why, ids in missed.items()
    ]


def _falls_in(gap: Gap, claim: Checked) -> bool:
    if claim["verdict"] in ("supported", "rejected") or gap["claims"] == "unlisted":
        return False
    if claim["kind"] in OF_ROWS:  # no model is asked about them
        return False
    if gap["claims"] == "any":
        return all(finding["supports"] is None for finding in claim["evidence"])
    return claim["id"] in gap["claims"]


def _counted(claims: int) -> str:
    return {0: "a part of the answer was", 1: "1 claim was"}.get(claims, f"{claims} claims were")
