"""Which claims each way of looking takes. No other file has a say in that."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from langgraph_reflect.checking.records import outwards, parent_of
from langgraph_reflect.claims import spoken
from langgraph_reflect.english.asking import word_sought
from langgraph_reflect.graphs.claims.deciding import Decider
from langgraph_reflect.graphs.claims.state import (
    ClaimState,
    needs_knowledge,
    open_to_a_look,
    steps_for,
    surplus_items,
)
from langgraph_reflect.graphs.looks.small.critic import next_doubt
from langgraph_reflect.limits import LONGEST_SENTENCE
from langgraph_reflect.report import looks
from langgraph_reflect.report.claims import (
    ARITHMETIC,
    MODEL,
    OBJECTS,
    TEXT,
    Checked,
    is_disputed,
    is_doubted,
    needs_no_support,
)
from langgraph_reflect.report.looks import same_look
from langgraph_reflect.report.rows import MissingRow, missing_rows
from langgraph_reflect.verifiers.geometry import GEOMETRY

Way = Literal["capable", "tuned", "rows", "search", "ask"]
"""The last three are a small model's: it reads OCR's rows, searches, or is asked once more."""

NOT_WORTH_IT = "by the calibration, a look at this kind of question is not worth its cost"
_CRITICS: dict[Way, tuple[str, ...]] = {
    "capable": ("capable",),
    "tuned": ("tuned",),
    "rows": ("small",),
    "search": ("small", "tuned"),
    "ask": ("small",),
}


class Doubt(NamedTuple):
    """What goes back to the model in a repair: a field, a surplus item, or a list's missing row."""

    key: str
    claim: Checked
    row: MissingRow | None = None


@dataclass(frozen=True)
class Router:
    decider: Decider
    repair: bool = False

    def waiting(self, way: Way, state: ClaimState, more_rounds: int = 0) -> list[Checked]:
        """The open claims that this way can look at now, within `max_rounds`."""
        rounds = state["case"]["settings"]["max_rounds"] + more_rounds
        if state["critic"] not in _CRITICS[way] or not (state["case"]["images"] and rounds):
            return []
        if state["repairs"]:
            return []
        ways: dict[Way, Callable[..., bool]] = {
            "capable": partial(
                _is_read, Counter(s["claim"] for s in state["steps"]), self._repairs(state)
            ),
            "tuned": _is_for_the_adapter,
            "rows": self._is_read_from_rows,
            "search": _is_searched_for,
            "ask": self._is_asked_again,
        }
        skipped = self._skipped_kinds(state)
        return [
            claim
            for claim in open_to_a_look(state)
            if not (needs_knowledge(state) and claim["origin"] == "draft")
            if claim["kind"] not in skipped and ways[way](state, claim, rounds)
            if claim["kind"] == "statement" or not self._is_beyond_checker(state, claim)
        ]

    def to_repair(self, state: ClaimState, more_rounds: int = 0) -> list[Doubt]:
        """The doubts that are new, or whose last repair failed for a reason that can be told."""
        rounds = state["case"]["settings"]["max_rounds"] + more_rounds
        if state["repairs"] >= rounds or state["failures"] or not self._repairs(state):
            return []
        surplus = surplus_items(state)
        doubts = (
            doubt
            for claim in state["claims"]
            if isinstance(claim["at"], str) and is_doubted(claim)
            if surplus.isdisjoint(outwards(parent_of(claim["id"]) or ""))
            for doubt in _doubts_on(claim)
        )
        tried = state["attempts"]
        return [doubt for doubt in doubts if doubt.key not in tried or tried[doubt.key]["why"]]

    def _repairs(self, state: ClaimState) -> bool:
        """Only a record whose print was read, since that must bear a repair out. Never a call's."""
        if not self.repair or state["critic"] != "capable" or state["case"].get("tool"):
            return False
        fields = (claim for claim in state["claims"] if isinstance(claim["at"], str))
        return any(_is_told_by(f, TEXT) or any("label" in e for e in f["evidence"]) for f in fields)

    def begins_with_the_detector(self, state: ClaimState, claim: Checked) -> bool:
        """Whether a search for this claim will run the detector, so that `objects` need not."""
        searches = state["critic"] in _CRITICS["search"] and state["case"]["settings"]["max_rounds"]
        is_taken = claim["origin"] == "context" or not self._is_outranked(state)
        return bool(searches and is_taken and claim["kind"] != "name" and _answers(state, claim))

    def why_not_settled(self, state: ClaimState, claim: Checked) -> str | None:
        """For a claim that got no evidence."""
        if claim["kind"] in self._skipped_kinds(state):
            return NOT_WORTH_IT
        if self._is_beyond_checker(state, claim):
            what = "read a page again" if state["on_a_page"] else "look again where a detector has"
            return f"a small model does not {what} for another model"
        if state["critic"] != "small" or state["stop"] or not _answers(state, claim):
            return None
        if state["rounds"]:
            return "no view gave an answer"
        return next_doubt(claim["question"], spoken(claim["value"]), []).text

    def _skipped_kinds(self, state: ClaimState) -> list[str]:
        calibrations = self.decider.calibrations_for(state)
        return calibrations[0].skipped_kinds if calibrations else []

    def _is_outranked(self, state: ClaimState) -> bool:
        """Whether a small model checks the draft of one that is taken to be stronger."""
        is_own = self.decider.own_calibrations(state) or self.decider.is_by_checker(state)
        return state["critic"] == "small" and bool(self.decider.calibrations.strong) and not is_own

    def _is_beyond_checker(self, state: ClaimState, claim: Checked) -> bool:
        """Whether it is a stronger model's claim on a page, or one that the detector has judged.

        A small model's look at these costs encodes, and mostly raises false doubts.
        """
        is_beyond = state["on_a_page"] or _is_told_by(claim, OBJECTS, GEOMETRY)
        return claim["origin"] == "draft" and is_beyond and self._is_outranked(state)

    def _is_read_from_rows(self, state: ClaimState, claim: Checked, rounds: int) -> bool:
        """Only the model's own answer: what it makes of a few rows must not outvote another's."""
        is_text = claim["origin"] == "draft" and claim["kind"] == "text" and _answers(state, claim)
        return is_text and not state["print_read"] and self.decider.is_by_checker(state)

    def _is_asked_again(self, state: ClaimState, claim: Checked, rounds: int) -> bool:
        """On the whole picture and then on a crop, where no search has put it to the model."""
        times = state["times_asked"].get(claim["id"], 0)
        if claim["origin"] != "draft" or not isinstance(claim["at"], list) or times > 1:
            return False
        if claim["kind"] == "statement":  # a model that is asked about its own sentence agrees
            is_plain = not claim["question"] and len(claim["value"]) <= LONGEST_SENTENCE
            is_anothers = not self.decider.is_by_checker(state)
            return is_plain and is_anothers and not (times or state["on_a_page"])
        if not _answers(state, claim):
            return False
        if claim["kind"] == "position":  # it is little better than chance, so boxes go before it
            return not times and all(f["supports"] is None for f in claim["evidence"])
        was_searched = not times and any(f["verifier"] == MODEL for f in claim["evidence"])
        return claim["kind"] in ("choice", "name") or not (state["on_a_page"] or was_searched)


def _doubts_on(claim: Checked) -> list[Doubt]:
    """None on a value that the print or the model supports, or on an item that leaves anyway."""
    if claim["kind"] == "list":
        rows = (row for row in missing_rows(claim["evidence"]) if not row.is_decided)
        return [Doubt(f"{claim['id']} {row.region or row.item}", claim, row) for row in rows]
    is_backed = any(f["supports"] and f["verifier"] != ARITHMETIC for f in claim["evidence"])
    leaves = claim["kind"] == "item" and claim["verdict"] == "rejected"
    is_taken = is_disputed(claim["evidence"]) and not (is_backed or leaves)
    return [Doubt(claim["id"], claim)] if is_taken else []


def _is_read(
    steps: Counter[str], repairs: bool, state: ClaimState, claim: Checked, rounds: int
) -> bool:
    """Once if it is a field or has a place. If that reading differs, a repair or a crop follows."""
    is_a_field, is_placed = isinstance(claim["at"], str), claim["id"] in state["places"]
    if not (taken := steps[claim["id"]]):
        return is_placed or (is_a_field and not state["rounds"] and not needs_no_support(claim))
    if repairs or not (is_placed or state["rounds"] == 1):
        return False
    read = [finding["supports"] for finding in claim["evidence"] if finding["verifier"] == MODEL]
    return taken == 1 < rounds and read == [False]


def _is_for_the_adapter(state: ClaimState, claim: Checked, rounds: int) -> bool:
    """The answer to the question, for as long as the model asks for new looks."""
    if claim["origin"] != "draft" or not _answers(state, claim):
        return False
    steps = steps_for(claim, state)
    return len(looks(steps)) == len(steps) < rounds


def _is_searched_for(state: ClaimState, claim: Checked, rounds: int) -> bool:
    """Presence, counts and print, for as long as the small critic has a new look to ask for."""
    if not _answers(state, claim) or claim["kind"] in ("position", "choice", "name"):
        return False
    if claim["origin"] != "context" and (state["critic"] == "tuned" or _is_located(state, claim)):
        return False
    steps = steps_for(claim, state)
    if not len(looks(steps)) == len(steps) < rounds:  # a step with no look found no able grounder
        return False
    request = next_doubt(claim["question"], spoken(claim["value"]), steps).request
    taken = (step["request"] for step in steps if step["request"])
    return request is not None and not any(same_look(earlier, request) for earlier in taken)


def _is_located(state: ClaimState, claim: Checked) -> bool:
    """Whether a tool has done the search, which tiles or strips would repeat at four encodes."""
    if word_sought(claim["question"]) or (claim["kind"] == "text" and not state["on_a_page"]):
        return _is_told_by(claim, TEXT) and not state["steps"]
    scored = (finding for finding in claim["evidence"] if finding["score"] is not None)
    return claim["kind"] == "presence" and any(f["verifier"] == OBJECTS for f in scored)


def _answers(state: ClaimState, claim: Checked) -> bool:
    """Whether it is the answer to a short question: the user's, or one made from a context."""
    return claim["origin"] == "context" or claim["question"] == state["asked"]


def _is_told_by(claim: Checked, *verifiers: str) -> bool:
    return any(f["verifier"] in verifiers and f["supports"] is not None for f in claim["evidence"])
