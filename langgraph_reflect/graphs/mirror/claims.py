"""The claim that a critique of MIRROR's tests, and where the draft makes it."""

from collections.abc import Sequence
from dataclasses import replace

from langgraph_reflect.checking.records import Record
from langgraph_reflect.checking.short_answers import answer_claim
from langgraph_reflect.checking.split import span_of
from langgraph_reflect.claims import POLAR, Claim
from langgraph_reflect.graphs.looks.inquiry import Critique
from langgraph_reflect.graphs.runtime.state import Case
from langgraph_reflect.report.claims import Checked, unchecked
from langgraph_reflect.values.compare import same

_UNNAMED = (*POLAR, "list")
"""The kinds of field whose value could be about anything, and so does not say which is meant."""


def whole_answer(case: Case) -> Checked:
    """That the draft is the answer to the question."""
    return unchecked(answer_claim("", case["question"], case["draft"], _all_of(case["draft"])))


def claim_tested(said: Critique, case: Case, claims: Sequence[Checked]) -> Checked:
    """One of `claims` if it is among them, as a record's fields are, and otherwise a new one."""
    check, draft = said.check or case["question"], case["draft"]
    if known := next((claim for claim in claims if claim["question"] == check), None):
        return known
    id = f"c{sum(not isinstance(claim['at'], str) for claim in claims) + 1}"
    if not said.expected:
        return {**whole_answer(case), "id": id}
    claim = answer_claim(id, check, said.expected, _all_of(draft))
    if claim.at is None:
        fields = (c for c in claims if isinstance(c["at"], str) and c["kind"] not in _UNNAMED)
        tested = [field for field in fields if same(field["kind"], field["value"], claim.value)]
        return {**tested[0], "question": check} if len(tested) == 1 else unchecked(claim)
    return unchecked(_in_prose(claim, draft) if said.partial else claim)


def _all_of(draft: str) -> list[int] | None:
    """The span of prose. A record is never replaced whole."""
    return None if Record.within(draft) else [0, len(draft)]


def _in_prose(claim: Claim, draft: str) -> Claim:
    """A check of one part of a long answer has no say about the rest."""
    if claim.kind == "presence" and claim.value:
        at = span_of(claim.subject, "", draft)
        return replace(claim, at=at, kind="mention", value=claim.subject)
    words = (word.strip(".,;") for word in draft.split() if claim.kind == "count")
    quote = next((word for word in words if same("count", word, claim.value)), str(claim.value))
    return replace(claim, at=None if claim.kind in POLAR else span_of(quote, claim.question, draft))
