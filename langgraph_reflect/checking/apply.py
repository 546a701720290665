"""Putting what was decided into the answer, be it a record, a tool's arguments or prose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from langgraph_reflect.checking.changes import Change, Span
from langgraph_reflect.checking.records import Record
from langgraph_reflect.checking.rewrite import rewritten
from langgraph_reflect.checking.rows import with_rows_corrected
from langgraph_reflect.checking.schema import Schema, patched
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.report.claims import (
    CUT,
    Checked,
    claim_of,
    is_doubted,
    is_emptied,
    is_reviewed,
)
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import like
from langgraph_reflect.values.figures import DIGITS

Reword = Callable[[str, Sequence[Change]], Mapping[Span, str]]
"""Gives a model's wording for the passages of a draft that these changes touch."""


class Applied(NamedTuple):
    answer: str
    claims: list[Checked]
    """A correction that could not be made is gone from them, which leaves a doubt."""


def rejected(claims: Sequence[Checked]) -> list[Checked]:
    """The rejected claims of the answer itself, and not of its context."""
    return [c for c in claims if c["verdict"] == "rejected" and c["origin"] != "context"]


def apply_decisions(
    draft: str,
    claims: Sequence[Checked],
    *,
    schema: Schema | None = None,
    pages: Sequence[str] = (),
    question: str | None = None,
    keeps_wording: bool = False,
    reword: Reword = lambda *_: {},
) -> Applied:
    """Correct or remove each rejected claim, and change nothing else.

    Args:
        schema: What a corrected record must meet.
        pages: The pictures' hashes in order, by which a missing row finds its place.
        question: The user's. The claim that answers it is never cut.
        keeps_wording: A few words that were read do not replace a longer answer to it.
    """
    if record := Record.within(draft):
        fields = [claim for claim in rejected(claims) if isinstance(claim["at"], str)]
        values = {c["id"]: value for c in fields if (value := _for_field(c)) is not None}
        values |= {claim["id"]: None for claim in fields if is_emptied(claim)}
        record, taken = patched(record, values, schema)
        made = {pointer: CUT if values[pointer] is None else values[pointer] for pointer in taken}
        claims = [_as_delivered(claim, made) for claim in claims]
        record, claims = with_rows_corrected(record, claims, pages, schema)
        return Applied(record.text, claims)
    proposed = (_change(claim, question, keeps_wording) for claim in rejected(claims))
    changes = [change for change in proposed if change]
    kept = [claim_of(claim) for claim in claims if claim["verdict"] != "rejected"]
    answer, made = rewritten(draft, changes, kept, reword(draft, changes))
    for claim in filter(is_doubted, claims):  # a cut may have taken a doubt with it
        if isinstance(at := claim["at"], list) and draft[slice(*at)] not in answer:
            made.setdefault(claim["id"], CUT)
    return Applied(answer, [_as_delivered(claim, made) for claim in claims])


def _for_field(claim: Checked) -> Any:
    """The correction in the field's own type. None if there is none, or it has another."""
    old, new = claim["value"], claim["correction"]
    if new is not None and type(new) is not type(old):
        new = like(claim["kind"], old, new)
    return None if new == old or isinstance(new, list | dict) else new


def _change(checked: Checked, question: str | None, keeps_wording: bool) -> Change | None:
    claim, value = claim_of(checked), checked["correction"]
    change = Change(claim, value, is_reviewed(checked))
    if claim.at is None or (claim.question == question and value is None):
        return None
    if not (keeps_wording and claim.question == question and claim.kind == "text"):
        return change
    numbers = list(DIGITS.finditer(claim.value))
    if len(numbers) == 1 and amounts(value):
        at = [change.span[0] + offset for offset in numbers[0].span()]
        return Change(replace(claim, at=at, kind="number", value=numbers[0][0]), value)
    return change if len(sentence_spans(claim.value)) == 1 else None


def _as_delivered(claim: Checked, made: Mapping[str, Any]) -> Checked:
    if claim["id"] in made:
        confidence = claim["confidence"]
        if claim["correction"] is None and confidence is not None:  # it was that of the old value
            confidence = round(1 - confidence, 4)
        return {**claim, "correction": made[claim["id"]], "confidence": confidence}
    if claim["correction"] is None or claim["origin"] == "context":
        return claim
    return {**claim, "correction": None, "confidence": None}
