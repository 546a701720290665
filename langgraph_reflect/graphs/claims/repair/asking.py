"""`repair`: the doubts go back to the model as feedback, and it extracts only those parts again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from langgraph_reflect.checking.records import (
    Record,
    draft_text,
    leaves,
    parts_of,
    pattern_of,
    plain,
)
from langgraph_reflect.checking.shapes import Shape
from langgraph_reflect.errors import InputError
from langgraph_reflect.graphs.claims.state import Attempt, ClaimState, Proposal
from langgraph_reflect.graphs.looks.capable.fields import task_of
from langgraph_reflect.graphs.looks.capable.gaps import answers_in
from langgraph_reflect.graphs.looks.capable.pages import Outline, PageQuestion, ask_with_pages
from langgraph_reflect.graphs.looks.routing import Doubt, Router
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.graphs.runtime.state import schema_of
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import Entries
from langgraph_reflect.prompts import Prompts, numbered_lines, quoted
from langgraph_reflect.report.claims import MODEL, Checked, why_in_words
from langgraph_reflect.values.compare import same
from langgraph_reflect.values.corrections import correction_of, has_the_same_digits

_TOKENS_FOR_A_ROW, _TOKENS_FOR_A_CELL = 12, 7


class _Repair(BaseModel):
    number: int
    value: Any
    wording: bool | None = None


class Repairs(BaseModel):
    repairs: list[_Repair]


@dataclass(frozen=True)
class Repairer:
    chat: Chat
    prompts: Prompts
    router: Router

    def repair(self, state: ClaimState, meter: Meter) -> Update:
        """Gives proposals, none of which counts until it has been checked."""
        doubts, outline = self.router.to_repair(state), Outline(state)
        proposals: list[Proposal] = []
        update = meter.salvage = {"proposals": proposals, "repairs": state["repairs"] + 1}
        rows, by_question, questions = _shapes_of_rows(state, doubts), {}, []
        for doubt in doubts:
            shape = rows[doubt.claim["id"]] if doubt.row else outline.shape_of(doubt.claim)
            questions.append(question := _question(doubt, shape, outline))
            if attempt := state["attempts"].get(doubt.key):
                question.told.update(your_last_answer=attempt["value"], refused=attempt["why"])
            by_question[id(question)] = doubt, shape

        def ask(shown: list[str | Picture], batch: Sequence[PageQuestion]) -> Entries:
            lists = {
                pattern_of(q.claim["id"]): q.claim["id"] for q in batch if q.claim["id"] in rows
            }
            columns = {pattern: _columns(rows[pointer]) for pattern, pointer in lists.items()}
            prompt = self.prompts.repair.format(
                doubts=numbered_lines(question.told for question in batch),
                **quoted(task=task_of(state), columns=columns),
            )
            # A row has the user's own shape, so no server is asked to hold the reply to a schema.
            turn, room = Turn("user", [*shown, prompt]), 2 * sum(q.tokens for q in batch)
            return answers_in(Repairs, self.chat.converse("repair", [turn], room=room))

        def take(question: PageQuestion, entry: _Repair | None) -> None:
            doubt, shape = by_question[id(question)]
            last = attempts.get(doubt.key)
            attempts[doubt.key] = Attempt(value=last["value"] if last else None, why=None)
            if entry and (proposal := _proposal(doubt, shape, entry)):
                proposals.extend(_with_sign_and_scale(proposal, doubt.claim, is_the_first=not last))

        attempts = update["attempts"] = dict(state["attempts"])
        gaps = update["gaps"] = [*state["gaps"]]
        gaps += ask_with_pages(meter, questions, ask, take)
        return update


def _shapes_of_rows(state: ClaimState, doubts: Sequence[Doubt]) -> dict[str, Shape]:
    """By the list's pointer. Where draft and schema are silent, the verifier's row shows it."""
    record, items = Record.within(state["case"]["draft"]), defaultdict[str, list[Any]](list)
    for pointer, part in parts_of(record and record.value):
        if isinstance(part, list):
            items[pattern_of(pointer)] += part
    shapes: dict[str, Shape] = {}
    for _, claim, row in doubts:
        if row and (pointer := claim["id"]) not in shapes:
            shape = Shape(f"{pointer}/0", schema_of(state), items[pattern_of(pointer)])
            is_known = shape.parts or shape.type not in (None, "object")
            shapes[pointer] = shape if is_known else Shape(shape.pointer, shape.schema, [row.item])
    return shapes


def _columns(row: Shape) -> list[dict[str, Any]]:
    keys = ((column.pointer.removeprefix(row.pointer)[1:], column) for column in row.columns())
    return [{"key": key or "value", **column.told()} for key, column in keys]


def _question(doubt: Doubt, shape: Shape, outline: Outline) -> PageQuestion:
    _, claim, row = doubt
    if row:
        told: dict[str, Any] = {"missing_row_of": claim["id"], "why": row.findings[0]["note"]}
        # The note has only the start of its print, which in a block may not name it.
        named = [pair for pair in leaves(row.item) if pair[0] and isinstance(pair[1], str)][:1]
        told |= {"row_has": {pointer[1:]: value for pointer, value in named}} if named else {}
        tokens = _TOKENS_FOR_A_ROW + _TOKENS_FOR_A_CELL * len([*shape.columns()])
        return PageQuestion(
            claim, told, outline.around(row.region, claim["id"]), row.region, tokens
        )
    question = outline.about(claim)
    by_tools = [finding for finding in claim["evidence"] if finding["verifier"] != MODEL]
    why = why_in_words({**claim, "evidence": by_tools})
    if claim["kind"] == "item":
        told = {"surplus_item": claim["id"], "item": claim["value"], "why": why}
        return question._replace(told=told)
    question.told.update(shape.told(), extracted=claim["value"], why=why)
    for finding in claim["evidence"]:
        if finding["view"] == "page" and finding["supports"] is False:
            question.told["read_again_as"] = finding["value"]
    return question


def _with_sign_and_scale(proposal: Proposal, claim: Checked, is_the_first: bool) -> list[Proposal]:
    """Print supports a figure under any convention, so other digits first get the draft's.

    The same digits may only gain a minus.
    """
    old, new = claim["value"], proposal["value"]
    if claim["kind"] != "number" or new is None or same("number", old, new):
        return [proposal]
    kept, is_the_same = correction_of("number", old, new), has_the_same_digits(old, new)
    if kept is not None and (is_the_first or is_the_same):
        return [{**proposal, "value": kept}]
    return [] if is_the_same else [proposal]


def _proposal(doubt: Doubt, shape: Shape, entry: _Repair) -> Proposal | None:
    """None where the reply asks for nothing that could be done."""
    key, claim, row = doubt
    try:
        draft_text([said := plain(entry.value)])
    except InputError:
        return None
    if row:
        value = shape.from_row(said)
        is_usable = value is not None and isinstance(value, dict) == bool(shape.parts)
    elif claim["kind"] == "item":
        value, is_usable = None, str(said).strip().lower() == "remove"
    else:
        value = shape.of(said)
        is_usable = not isinstance(value, dict | list)
    region, is_wording = row.region if row else None, bool(entry.wording)
    proposal = Proposal(key=key, claim=claim["id"], value=value, region=region, wording=is_wording)
    return proposal if is_usable else None
