"""`revise`: patch the record or the prose, where claims were rejected."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langgraph.errors import GraphBubbleUp
from pydantic import BaseModel

from langgraph_reflect.checking.calibration import same_model
from langgraph_reflect.checking.changes import Change, Span
from langgraph_reflect.checking.records import Record
from langgraph_reflect.checking.rewrite import by_passage, needs_rewording, rewritten
from langgraph_reflect.checking.rows import with_rows_corrected
from langgraph_reflect.checking.schema import patched
from langgraph_reflect.claims import POLAR, spoken
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.errors import logger
from langgraph_reflect.graphs.combined.state import ClaimState, needs_knowledge
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.graphs.state import schema_of
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import parse_entries
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.claims import CUT, Checked, claim_of, is_doubted
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import like
from langgraph_reflect.values.figures import DIGITS


class _Passage(BaseModel):
    number: int
    text: str


class Passages(BaseModel):
    passages: list[_Passage]


def rejected(state: ClaimState) -> list[Checked]:
    return [
        each
        for each in state["claims"]
        if each["verdict"] == "rejected" and each["origin"] != "context"
    ]


@dataclass(frozen=True)
class Reviser:
    chat: Chat | None
    prompts: Prompts

    def revise(self, state: ClaimState, meter: Meter) -> Update:
        case, schema = state["case"], schema_of(state)
        draft = case["draft"]
        if record := Record.within(draft):
            fields = [claim for claim in rejected(state) if isinstance(claim["at"], str)]
            values = {c["id"]: v for c in fields if (v := _for_field(c)) is not None}
            changed, taken = patched(record, values, schema)
            text, made = changed.text, {pointer: values[pointer] for pointer in taken}
        else:
            changes = [change for each in rejected(state) if (change := self._change(each, state))]
            kept = [claim_of(each) for each in state["claims"] if each["verdict"] != "rejected"]
            reworded = self._reworded(draft, changes) if state["looker"] == "capable" else {}
            text, made = rewritten(draft, changes, kept, reworded)
            for each in filter(is_doubted, state["claims"]):  # a cut may have taken a doubt with it
                if isinstance(at := each["at"], list) and draft[slice(*at)] not in text:
                    made.setdefault(each["id"], CUT)
        claims = [_as_delivered(claim, made) for claim in state["claims"]]
        if record:
            pages = case.get("pages", case["images"])
            changed, claims = with_rows_corrected(changed, claims, pages, schema)
            text = changed.text
        return {"claims": claims, "first_draft": draft, "case": {**case, "draft": text}}

    def _change(self, checked: Checked, state: ClaimState) -> Change | None:
        claim, value, case = claim_of(checked), checked["correction"], state["case"]
        if claim.at is None:  # the model's quote is not in the draft
            return None
        if claim.question != state["asked"] or needs_knowledge(state):
            return Change(claim, value)
        if value is None:  # without its answer, the rest would make no sense
            return None
        is_own = self.chat and same_model(self.chat.name, case["drafted_by"])
        if claim.kind != "text" or is_own or state["looker"] == "capable":
            return Change(claim, value)
        # A few words that were read must not stand in for another's longer answer.
        numbers = list(DIGITS.finditer(claim.value))
        if len(numbers) == 1 and amounts(value):
            at = [Change(claim, value).span[0] + each for each in numbers[0].span()]
            return Change(replace(claim, at=at, kind="number", value=numbers[0][0]), value)
        return Change(claim, value) if len(sentence_spans(claim.value)) == 1 else None

    def _reworded(self, draft: str, changes: Sequence[Change]) -> dict[Span, str]:
        """One call for the passages that code cannot mend well. If it fails, code does its best."""
        passages = [p for p in by_passage(draft, changes).items() if needs_rewording(draft, *p)]
        if not (passages and self.chat):
            return {}
        listed = (
            {
                "number": n,
                "passage": draft[slice(*span)],
                "changes": [_in_words(draft, c) for c in own],
            }
            for n, (span, own) in enumerate(passages, 1)
        )
        lines = "\n".join(json.dumps(each, ensure_ascii=False) for each in listed)
        turn = Turn("user", [self.prompts.reword.format(passages=lines)])
        try:
            entries = parse_entries(Passages, self.chat.converse("reword", [turn], schema=Passages))
        except GraphBubbleUp:
            raise
        except Exception as error:
            logger.debug("the model did not reword the answer: %s", type(error).__name__)
            return {}
        texts = {each.number: each.text for each in entries}
        return {span: texts[n] for n, (span, _) in enumerate(passages, 1) if n in texts}


def _for_field(claim: Checked) -> Any:
    """The correction in the field's own type. None if there is none, or it has another."""
    old, new = claim["value"], claim["correction"]
    if new is not None and type(new) is not type(old):
        new = like(claim["kind"], old, new)
    return None if new == old or isinstance(new, list | dict) else new


def _in_words(draft: str, change: Change) -> dict[str, str]:
    claim, value = change
    wrong = {"wrong words": draft[slice(*change.span)]}
    if value is None:
        return {**wrong, "do": "remove this claim"}
    right = spoken(value).lower().strip(".") if claim.kind in POLAR else str(value)
    return {**wrong, "do": "correct them", "question": claim.question, "right answer": right}


def _as_delivered(claim: Checked, made: Mapping[str, Any]) -> Checked:
    """A correction that could not be made is none, and the claim is left to a person."""
    if claim["id"] in made:
        confidence = claim["confidence"]
        if claim["correction"] is None and confidence is not None:  # it was that of the old value
            confidence = round(1 - confidence, 4)
        return {**claim, "correction": made[claim["id"]], "confidence": confidence}
    if claim["correction"] is None or claim["origin"] == "context":
        return claim
    return {**claim, "correction": None, "confidence": None}
