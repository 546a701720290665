"""The claim graph's state."""

from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from langgraph_reflect.checking.records import outwards
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.graphs.state import Case, ReflectState
from langgraph_reflect.images.regions import Region
from langgraph_reflect.report import Failure, Usage
from langgraph_reflect.report.claims import Checked, Found, is_disputed

Looker = Literal["capable", "small", "nobody", "papers"]


def gathered(old: list[Any], new: list[Any] | None) -> list[Any]:
    """Adds up what nodes give side by side. None empties it, since it would outlive the turn."""
    return [] if new is None else [*old, *new]


def latest(_: int, new: int) -> int:
    """The verifiers of a wave all give the same."""
    return new


class Filed(TypedDict):
    claim: str
    finding: Found


class Place(TypedDict):
    """Where a capable model reads a claim, and what it is asked there."""

    region: Region
    question: str


class Gap(TypedDict):
    """What a reply left undone, by being cut off, empty or refused."""

    why: str
    claims: list[str] | Literal["any", "unlisted"]
    """Their ids, or any that nothing else checks, or those that a plan did not get to list."""


class Assignment(TypedDict):
    """What is sent to one verifier."""

    verifier: str
    claims: list[Checked]
    case: Case
    usage: Usage
    calls: int
    """Its share of the model calls that are left."""
    seconds: float | None
    record_schema: NotRequired[Schema | None]
    """It has the name of the state's untracked key, so no checkpoint holds it."""


class ClaimState(ReflectState):
    looker: Looker
    """Who looks at what the verifiers leave open. `papers` hands over to the papers' own loops."""
    asked: str
    """The question without what its message states."""
    claims: list[Checked]
    open: list[str]
    """The ids of the claims that are not settled."""
    reasons: dict[str, str]
    """By id, why a claim stands as it does."""
    places: dict[str, Place]
    unplanned: bool
    """Whether the plan was left out, so that the first reading shows what the model can do."""
    waves: Annotated[int, latest]
    """The waves of verifiers before this number have had their turn."""
    rounds: int
    on_a_page: bool
    """Whether the picture is a scan, chart or screenshot. Only set for a small model, or none."""
    views: dict[str, int]
    """By id, on how many views `ask` has put a claim to a small model."""
    print_read: bool
    """Whether a small model has had its turn at the rows that OCR read."""
    by_fact: bool
    """Whether the draft's facts are looked up one by one, in place of the question."""
    unaffordable: bool
    """Whether fields went unread, since the calls would not reach to them."""
    gaps: list[Gap]
    findings: Annotated[list[Filed], gathered]
    failures: Annotated[list[Failure], gathered]
    spent: Annotated[list[Usage], gathered]
    """By the verifiers of a wave, until `decide` adds it to `usage`."""
    first_draft: str | None
    """Set once `revise` has put another text in the case's `draft`."""


def fresh(looker: Looker) -> dict[str, Any]:
    emptied = dict.fromkeys(("findings", "failures", "spent", "first_draft"))
    empty: dict[str, Any] = {"asked": "", "claims": [], "open": [], "reasons": {}, "places": {}}
    return {
        "looker": looker,
        "unplanned": False,
        "waves": 0,
        "rounds": 0,
        "on_a_page": False,
        "views": {},
        "print_read": False,
        "by_fact": False,
        "unaffordable": False,
        "gaps": [],
        **empty,
        **emptied,
    }


def open_claims(state: ClaimState) -> list[Checked]:
    ids = set(state["open"])
    return [claim for claim in state["claims"] if claim["id"] in ids]


def open_to_a_look(state: ClaimState) -> list[Checked]:
    """The open claims that a crop could settle. It shows no list whole, and no surplus item."""
    items = (claim for claim in state["claims"] if claim["kind"] == "item")
    surplus = {claim["id"] for claim in items if is_disputed(claim["evidence"])}
    return [
        claim
        for claim in open_claims(state)
        if claim["kind"] not in OF_ROWS and surplus.isdisjoint(outwards(claim["id"]))
    ]


def needs_knowledge(state: ClaimState) -> bool:
    return bool(state["retrieval"] and state["retrieval"]["needed"])
