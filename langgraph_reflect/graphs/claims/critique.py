"""`critique`: split the draft and its context into claims, and see who is to look at them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from langgraph_reflect.checking.records import IfThere, Record
from langgraph_reflect.checking.short_answers import answer_claim, as_seen
from langgraph_reflect.checking.split import around_record, prose_claims, record_claims
from langgraph_reflect.claims import Claim
from langgraph_reflect.english.asking import standing_alone
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.claims.facts import FactChecker
from langgraph_reflect.graphs.claims.state import ClaimState, Gap, listing
from langgraph_reflect.graphs.looks.capable.splitting import CapableSplitter
from langgraph_reflect.graphs.mira.context_claims import checks_in, statements_of
from langgraph_reflect.graphs.runtime.ability import CriticName, is_small
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.graphs.runtime.state import Case, schema_of
from langgraph_reflect.images.document import Page
from langgraph_reflect.images.layout import is_a_page
from langgraph_reflect.report.claims import claim_of

_HISTORY = 4


@dataclass(frozen=True)
class Splitter:
    critic: CriticName
    by_model: CapableSplitter | None
    """None if there is no chat model."""
    skip_fields: Sequence[str]
    facts: FactChecker | None
    """None if there is no knowledge base."""

    def critique(self, state: ClaimState, meter: Meter) -> Update:
        """Grammar's claims come first, so that the verifiers still get some if the model fails."""
        case, record = state["case"], Record.within(state["case"]["draft"])
        asked, statements, bears = statements_of(case)
        if case.get("tool") or not (bears and case["images"]):
            asked, statements = case["question"], []
        ours = self._fields(record, state) if record else prose_claims(asked, case["draft"])
        theirs = _context_claims(statements, asked, meter)
        update = meter.salvage = {"asked": asked, **listing([*theirs, *ours])}
        update["critic"] = self._way_of_looking(is_a_record=bool(record))
        if record:
            return update
        if not statements and self._looks_up(update, meter):
            return update
        can_look = meter.settings.max_rounds and case["images"]
        if self.by_model and update["critic"] == "capable" and can_look:
            try:
                update |= self.by_model.split(meter, asked, statements, ours)
            except UnreadableReply as error:
                update["gaps"] = [Gap(why=str(error), claims="any")]
                if self.critic == "capable":
                    raise
                update["critic"] = "small"
        if update["critic"] != "capable":
            update |= _by_grammar(meter, asked, statements, ours)
        if statements:
            self._looks_up(update, meter)
        return update

    def _way_of_looking(self, is_a_record: bool) -> str:
        """An adapter has learnt to look at answers to questions, and not at fields."""
        if not self.by_model:
            return "none"
        if self.critic == "auto" or (self.critic == "tuned" and is_a_record):
            return "small" if is_small(self.by_model.look.chat) else "capable"
        return self.critic

    def _fields(self, record: Record, state: ClaimState) -> list[Claim]:
        if not state["case"].get("tool"):
            fields = record_claims(record.value, self.skip_fields, schema_of(state))
            return [*fields, *around_record(record)]
        fields = record_claims(record.value, [*map(IfThere, self.skip_fields)], schema_of(state))
        return [replace(field, origin="tool_call") for field in fields]

    def _looks_up(self, update: Update, meter: Meter) -> bool:
        """Whether the question needs the knowledge base.

        If so, the draft's claims in `update` become a paragraph's facts, or the whole answer.
        """
        if not self.facts:
            return False
        retrieval = update["retrieval"] = self.facts.reading.decide(meter)
        if retrieval["needed"]:
            asked, draft = update["asked"], meter.case["draft"]
            facts = self.facts.listed(meter, asked, retrieval["critic"])
            whole = Claim("", "draft", [0, len(draft)], f"{asked} {draft}", "text", draft, asked)
            theirs = [claim_of(claim) for claim in update["claims"] if claim["origin"] == "context"]
            update |= {"by_fact": bool(facts), **listing([*theirs, *(facts or [whole])])}
        return retrieval["needed"]


def shows_a_page(meter: Meter) -> bool:
    return any(isinstance(p, Page) or is_a_page(p.pixels) for p in meter.pictures[:1])


def _by_grammar(
    meter: Meter, asked: str, statements: Sequence[str], ours: Sequence[Claim]
) -> Update:
    """The claims for a small model or none, to whom a follow-up must be put in full."""
    if earlier := _question_before(meter.case):
        asked = standing_alone(asked, earlier)
        ours = prose_claims(asked, meter.case["draft"])
    theirs, on_a_page = _context_claims(statements, asked, meter), shows_a_page(meter)
    # An answer that a context may have led to keeps its kind, and so shares that claim's looks.
    shared = {claim.question for claim in theirs}
    seen = [claim if claim.question in shared else as_seen(claim, on_a_page) for claim in ours]
    return {"asked": asked, "on_a_page": on_a_page, **listing([*theirs, *seen])}


def _question_before(case: Case) -> str:
    """What the user asked before, with that in turn made to stand alone."""
    turns = [turn for turn in case["conversation"] if turn["role"] == "user"][-_HISTORY:-1]
    texts = (" ".join(part.get("text", "") for part in turn["content"]).strip() for turn in turns)
    return reduce(lambda earlier, text: standing_alone(text, earlier), filter(None, texts), "")


def _context_claims(statements: Sequence[str], asked: str, meter: Meter) -> list[Claim]:
    checks = checks_in(statements, asked, meter.case["draft"])[: meter.settings.max_claims]
    return [
        replace(answer_claim("", *check, origin="context"), statement=statement)
        for statement, check in checks
    ]
