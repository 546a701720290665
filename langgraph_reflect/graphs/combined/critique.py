"""`critique`: split the draft and its context into claims, and see who is to look at them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from langgraph_reflect.checking.looks import answer_claim
from langgraph_reflect.checking.records import IfThere, Record
from langgraph_reflect.checking.split import (
    around_record,
    numbered,
    passed_over,
    prose_claims,
    record_claims,
)
from langgraph_reflect.claims import Claim
from langgraph_reflect.english.statements import LONGEST_STATEMENT, check_of
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.ability import is_small
from langgraph_reflect.graphs.combined.planning import Planner, ReleasedForm
from langgraph_reflect.graphs.combined.state import ClaimState
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.mira.context_claims import statements_of
from langgraph_reflect.graphs.mr2ag.graph import Reading
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.graphs.state import schema_of
from langgraph_reflect.report.claims import unchecked


@dataclass(frozen=True)
class Splitter:
    planner: Planner | None
    reading: Reading | None
    skip_fields: Sequence[str]

    def critique(self, state: ClaimState, meter: Meter) -> Update:
        """Grammar's claims come first, so that the verifiers still get some if the model fails."""
        case, looker = state["case"], state["looker"]
        asked, statements, bears = statements_of(case)
        if case.get("tool") or not (bears and case["images"]):
            asked, statements = case["question"], []
        draft, record = case["draft"], Record.within(case["draft"])
        ours = self._fields(record, state) if record else prose_claims(asked, draft)
        theirs = (
            _context_claims(statements, asked, draft)[: meter.settings.max_claims]
            if looker != "papers"
            else []
        )
        update = meter.salvage = {"asked": asked, **_listing([*theirs, *ours])}
        if looker == "papers" or not self.planner:
            return update
        if is_small(self.planner.chat):
            update["looker"] = looker = "small"
        if record:
            return update
        if not statements and self._searches(update, meter):
            return update | _listing([_whole_answer(asked, draft)])
        if looker == "capable" and meter.settings.max_rounds and case["images"]:
            try:
                planned = self.planner.split(meter, asked, statements)
                theirs = [each for each in planned.claims if each.origin == "context"]
                update |= {
                    **_listing([*planned.claims, *passed_over(planned.claims, draft)]),
                    "places": planned.places,
                }
            except ReleasedForm as reply:
                return update | {"looker": "papers", "pending_turn": str(reply), **_listing(ours)}
            except UnreadableReply:
                update["looker"] = "small"
        if statements and self._searches(update, meter):
            update |= _listing([*theirs, _whole_answer(asked, draft)])
        return update

    def _fields(self, record: Record, state: ClaimState) -> list[Claim]:
        if not state["case"].get("tool"):
            fields = record_claims(record.value, self.skip_fields, schema_of(state))
            return [*fields, *around_record(record)]
        fields = record_claims(record.value, [*map(IfThere, self.skip_fields)], schema_of(state))
        return [replace(each, origin="tool_call") for each in fields if each.value is not None]

    def _searches(self, update: Update, meter: Meter) -> bool:
        if self.reading:
            update["retrieval"] = self.reading.decide(meter)
        return bool(self.reading and update["retrieval"]["needed"])


def _listing(claims: Sequence[Claim]) -> Update:
    listed = [unchecked(claim) for claim in numbered(claims)]
    return {"claims": listed, "open": [claim["id"] for claim in listed]}


def _whole_answer(asked: str, draft: str) -> Claim:
    return Claim("", "draft", [0, len(draft)], f"{asked} {draft}", "text", draft, asked)


def _context_claims(statements: Sequence[str], asked: str, draft: str) -> list[Claim]:
    """Those that answer the question itself come first."""
    claims = []
    for statement in statements:
        if check := check_of(statement[:LONGEST_STATEMENT], asked, draft[:LONGEST_STATEMENT]):
            claim = answer_claim("", check.question, check.expected, origin="context")
            claims.append(replace(claim, statement=statement))
    return sorted(claims, key=lambda claim: claim.question != asked)
