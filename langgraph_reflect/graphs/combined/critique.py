"""`critique`: split the draft and its context into claims, and see who is to look at them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from langgraph_reflect.checking.looks import answer_claim
from langgraph_reflect.checking.records import IfThere, Record
from langgraph_reflect.checking.short_answers import as_seen
from langgraph_reflect.checking.split import (
    around_record,
    numbered,
    passed_over,
    prose_claims,
    record_claims,
)
from langgraph_reflect.claims import Claim
from langgraph_reflect.english.asking import standing_alone
from langgraph_reflect.english.statements import check_of
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.ability import is_small
from langgraph_reflect.graphs.combined.facts import FactChecker
from langgraph_reflect.graphs.combined.planning import Planner, ReleasedForm
from langgraph_reflect.graphs.combined.state import ClaimState
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.mira.context_claims import statements_of
from langgraph_reflect.graphs.mr2ag.graph import Reading
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.graphs.state import Case, schema_of
from langgraph_reflect.images.document import Page
from langgraph_reflect.images.layout import is_a_page
from langgraph_reflect.limits import LONGEST_SENTENCE
from langgraph_reflect.report.claims import unchecked

_HISTORY = 4


@dataclass(frozen=True)
class Splitter:
    planner: Planner | None
    reading: Reading | None
    skip_fields: Sequence[str]
    facts: FactChecker | None
    detects: bool
    """A detector goes before the first reading, and by then it must be known who is to look."""

    def critique(self, state: ClaimState, meter: Meter) -> Update:
        """Grammar's claims come first, so that the verifiers still get some if the model fails."""
        case, looker = state["case"], state["looker"]
        asked, statements, bears = statements_of(case)
        if case.get("tool") or not (bears and case["images"]):
            asked, statements = case["question"], []
        draft, record = case["draft"], Record.within(case["draft"])
        if earlier := not record and looker != "papers" and _question_before(case):
            asked = standing_alone(asked, earlier)
        ours = self._fields(record, state) if record else prose_claims(asked, draft)
        theirs = (
            _context_claims(statements, asked, draft)[: meter.settings.max_claims]
            if looker != "papers"
            else []
        )
        update = meter.salvage = {"asked": asked, **_listing([*theirs, *ours])}
        if looker != "papers" and self.planner and is_small(self.planner.chat):
            update["looker"] = looker = "small"
        if looker == "papers" or record:
            return update
        if not self.planner:
            return update | _by_grammar(theirs, ours, meter)
        if not statements and self._searches(update, meter):
            return update | self._to_look_up([], asked, update, meter)
        if looker == "capable" and meter.settings.max_rounds and case["images"]:
            may_skip = not (statements or self.detects)
            if places := may_skip and self.planner.without_asking(meter, ours):
                return update | {"places": places, "unplanned": True}
            try:
                planned = self.planner.split(meter, asked, statements)
                theirs = [each for each in planned.claims if each.origin == "context"]
                update |= {
                    **_listing([*planned.claims, *passed_over(planned.claims, draft)]),
                    "places": planned.places,
                }
            except ReleasedForm as form:
                return update | {"looker": "papers", "pending_turn": form.reply, **_listing(ours)}
            except UnreadableReply:
                update["looker"] = "small"
        if statements and self._searches(update, meter):
            return update | self._to_look_up(theirs, asked, update, meter)
        is_by_grammar = update.get("looker") == "small"
        return update | _by_grammar(theirs, ours, meter) if is_by_grammar else update

    def _fields(self, record: Record, state: ClaimState) -> list[Claim]:
        if not state["case"].get("tool"):
            fields = record_claims(record.value, self.skip_fields, schema_of(state))
            return [*fields, *around_record(record)]
        fields = record_claims(record.value, [*map(IfThere, self.skip_fields)], schema_of(state))
        return [replace(each, origin="tool_call") for each in fields if each.value is not None]

    def _to_look_up(
        self, theirs: Sequence[Claim], asked: str, update: Update, meter: Meter
    ) -> Update:
        """A paragraph's facts, or else the answer as a whole."""
        assert self.facts
        facts = self.facts.listed(meter, asked, update["retrieval"]["critic"])
        ours = facts or [_whole_answer(asked, meter.case["draft"])]
        return {"by_fact": bool(facts), **_listing([*theirs, *ours])}

    def _searches(self, update: Update, meter: Meter) -> bool:
        if self.reading:
            update["retrieval"] = self.reading.decide(meter)
        return bool(self.reading and update["retrieval"]["needed"])


def shows_a_page(meter: Meter) -> bool:
    return any(isinstance(p, Page) or is_a_page(p.pixels) for p in meter.pictures[:1])


def _listing(claims: Sequence[Claim]) -> Update:
    listed = [unchecked(claim) for claim in numbered(claims)]
    return {"claims": listed, "open": [claim["id"] for claim in listed]}


def _by_grammar(theirs: Sequence[Claim], ours: Sequence[Claim], meter: Meter) -> Update:
    """An answer that a context may have led to keeps its kind, and shares that claim's looks."""
    on_a_page = shows_a_page(meter)
    shared = {claim.question for claim in theirs}
    seen = [each if each.question in shared else as_seen(each, on_a_page) for each in ours]
    return {"on_a_page": on_a_page, **_listing([*theirs, *seen])}


def _question_before(case: Case) -> str:
    """What the user asked before, with that in turn made to stand alone."""
    turns = [turn for turn in case["conversation"] if turn["role"] == "user"][-_HISTORY:-1]
    texts = (" ".join(part.get("text", "") for part in turn["content"]).strip() for turn in turns)
    return reduce(lambda earlier, text: standing_alone(text, earlier), filter(None, texts), "")


def _whole_answer(asked: str, draft: str) -> Claim:
    return Claim("", "draft", [0, len(draft)], f"{asked} {draft}", "text", draft, asked)


def _context_claims(statements: Sequence[str], asked: str, draft: str) -> list[Claim]:
    """Those that answer the question itself come first."""
    claims = []
    for statement in statements:
        if check := check_of(statement[:LONGEST_SENTENCE], asked, draft[:LONGEST_SENTENCE]):
            claim = answer_claim("", check.question, check.expected, origin="context")
            claims.append(replace(claim, statement=statement))
    return sorted(claims, key=lambda claim: claim.question != asked)
