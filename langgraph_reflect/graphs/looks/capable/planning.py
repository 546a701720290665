"""A capable model's plan: the claims of its prose, and where to read each claim or field."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from langgraph_reflect.checking.split import numbered, span_of
from langgraph_reflect.claims import POLAR, Claim, Kind
from langgraph_reflect.english.answers import read_yes_no
from langgraph_reflect.english.phrases import bare
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.claims.state import Gap, Place
from langgraph_reflect.graphs.looks.capable.boxes import (
    Located,
    Placed,
    about_frames,
    on_the_pictures,
)
from langgraph_reflect.graphs.looks.capable.gaps import fault_of, until_answered
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.regions import Region
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.limits import LONGEST_SENTENCE, MAX_IMAGES
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.frames import Frame, framed, pixel_size_for
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Entries, Text, read_entries
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.claims import Checked
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import kind_of, truth

_FIELDS_IN_A_CALL = 48
_CALLS_FOR_THEM = 4
_CALLS_FOR_MISMATCHES = 2
_SHORT_ANSWER = 12  # words
_TOKENS_FOR_A_FIELD = 85
_TOKENS_FOR_A_WORD = 40  # of the draft: a claim takes about 120, and may need only three words


class _Claim(Placed):
    quote: Text
    statement: Text = None
    kind: Text = None
    value: Text
    thing: Text = None
    sentence: int | None = None


class _Field(Placed):
    number: int


class Plan(BaseModel):
    claims: list[_Claim]


class Fields(BaseModel):
    fields: list[_Field]


class Planned(NamedTuple):
    claims: list[Claim]
    places: dict[str, Place]


@dataclass(frozen=True)
class Planner:
    chat: Chat
    prompts: Prompts

    def split(self, meter: Meter, asked: str, statements: Sequence[str]) -> Planned:
        """`statements` are the context's, if it bears on the answer."""
        draft, most = meter.case["draft"], meter.settings.max_claims
        clipped = {n: text[:LONGEST_SENTENCE] for n, text in enumerate(statements, 1)}
        listed = json.dumps(clipped, ensure_ascii=False)
        context = self.prompts.plan_context.format(statements=listed, most=most)
        # The long prompt alone would cost as much as the draft did.
        is_brief = is_short(draft) and len(meter.case["images"]) == 1 and not clipped
        is_replaced = self.prompts.plan != Prompts.plan
        template = self.prompts.plan_short if is_brief and not is_replaced else self.prompts.plan
        located = self._listed(meter, template, context if clipped else "")
        regions = {id(entry): region for entry, region in located}
        entries = [entry for entry, _ in located if entry.value]
        theirs = [entry for entry in entries if entry.sentence in clipped][:most]
        ours = [entry for entry in entries if entry.sentence not in clipped]
        claims = [_claim(entry, None, statements[entry.sentence - 1]) for entry in theirs]
        for entry in ours:
            hint, taken = f"{entry.statement} {entry.question}", [claim.at for claim in claims]
            spans = (span_of(text or "", hint, draft, taken) for text in (entry.quote, entry.value))
            claim = _claim(entry, next(filter(None, spans), None), None)
            claims.append(_in_its_role(claim, draft, asked, entry is ours[0], len(ours) == 1))
        claims = numbered(claims)
        pairs = zip(claims, [*theirs, *ours], strict=True)
        places_by_id = {
            claim.id: _place(regions[id(entry)], claim.statement, claim.question)
            for claim, entry in pairs
            if claim.question
        }
        return Planned(claims, places_by_id)

    def _listed(self, meter: Meter, template: str, context: str) -> list[Located]:
        """The plan's entries, over as many calls as cut replies make it take.

        What stays unlisted is noted in `meter.salvage`, which is the node's update.
        """
        room = _TOKENS_FOR_A_WORD * len(f"{meter.case['draft']} {context}".split())
        listed: list[Located] = []
        fault = None
        while True:
            known = [[entry.quote, entry.question] for entry, _ in listed]
            begun = self.prompts.plan_rest.format(listed=json.dumps(known, ensure_ascii=False))
            parts = {"begun": begun if known else "", "context": context}
            try:
                reply = self._about_the_draft(
                    meter, "critique", "{begun}" + template, Plan, room, **parts
                )
            except UnreadableReply:
                if listed:
                    break
                raise
            new = [e for e in reply.entries if [e.entry.quote, e.entry.question] not in known]
            listed, fault = [*listed, *new], fault_of(reply)
            if not (reply.is_cut and new and _may_ask_again(meter, len(listed))):
                break
        if fault:
            meter.salvage["gaps"] = [Gap(why=fault, claims="unlisted")]
        return listed

    def locate(
        self, meter: Meter, fields: Sequence[Checked], places: dict[str, Place]
    ) -> list[Gap]:
        """Adds to `places`, and gives the fields that a faulty reply has left without one."""

        def ask(batch: Sequence[Checked]) -> Entries:
            listed = json.dumps({n: f["at"] for n, f in enumerate(batch, 1)}, ensure_ascii=False)
            template, room = self.prompts.locate_fields, _TOKENS_FOR_A_FIELD * len(batch)
            return self._about_the_draft(
                meter, "locate_fields", template, Fields, room, fields=listed
            )

        def take(field: Checked, located: Located) -> None:
            asked = located.entry.question
            tells = not asked or _masked(asked, field["value"]) != asked
            if located.entry.box and (question := field["question"] if tells else asked):
                places[field["id"]] = _place(located.region, field["id"], question)

        gaps = []
        for start in range(0, len(fields), _FIELDS_IN_A_CALL):
            batch = fields[start : start + _FIELDS_IN_A_CALL]
            left, why = until_answered(batch, ask, take, lambda: _may_ask_again(meter, len(places)))
            if why:  # a whole reply leaves out the fields that the picture does not show
                gaps.append(Gap(why=why, claims=[field["id"] for field in left]))
        return gaps

    def ask(
        self,
        meter: Meter,
        purpose: str,
        history: Sequence[Turn],
        template: str,
        schema: type[BaseModel],
        room: int = 0,
        **parts: str,
    ) -> tuple[Reply, list[Frame]]:
        """Ask for boxes in the model's own coordinates, after these turns.

        Returns the reply, and for each picture the frame that its boxes are in.
        """
        pixel_size = pixel_size_for(self.chat) if "{scale}" in template else None
        frames: list[Frame] = []

        def arrange(most_pictures: int | None) -> list[Turn]:
            turns, frames[:] = framed(history, meter.pictures, most_pictures, pixel_size)
            about = about_frames(self.prompts, frames, bool(pixel_size))
            asked = turns.pop().parts if turns[-1].role == "user" else []
            return [*turns, Turn("user", [*asked, template.format(**about, **parts)])]

        reply = self.chat.converse(purpose, arrange, schema=schema, room=room)
        for frame in frames:
            if frame.picture.hash not in meter.case["images"]:  # a collage, to be cropped later
                meter.keep(frame.picture)
        return reply, frames

    def _about_the_draft(
        self,
        meter: Meter,
        purpose: str,
        template: str,
        schema: type[BaseModel],
        room: int,
        **parts: str,
    ) -> Entries:
        """The entries of the reply, each of them `Located`."""
        history = [*meter.conversation(), Turn("assistant", [meter.case["draft"] or "(no answer)"])]
        reply, frames = self.ask(meter, purpose, history, template, schema, room, **parts)
        read = read_entries(schema, reply)
        return read._replace(entries=on_the_pictures(read.entries, frames))


def is_short(draft: str) -> bool:
    return len(draft.split()) <= _SHORT_ANSWER


def affordable(calls: int) -> int:
    """How many fields can be placed and read with so many calls."""
    return max((calls - _CALLS_FOR_MISMATCHES) // _CALLS_FOR_THEM, 1) * _FIELDS_IN_A_CALL


def _may_ask_again(meter: Meter, placed: int) -> bool:
    """Whether a call is to spare, beside those that will read the claims that have a place."""
    return meter.calls_left() > placed // MAX_IMAGES + 2


def _claim(entry: _Claim, at: list[int] | None, sentence: str | None) -> Claim:
    kind, value = typed_value(entry.kind or "text", entry.value or "")
    question = entry.question if kind in POLAR else _masked(entry.question, entry.value)
    statement = sentence or entry.statement or f"{entry.question} {entry.value}"
    subject = bare(entry.thing or "") if kind in ("presence", "count") else ""
    return Claim(
        "", "context" if sentence else "draft", at, statement, kind, value, question, subject
    )


def _in_its_role(claim: Claim, draft: str, asked: str, is_first: bool, is_alone: bool) -> Claim:
    """A yes or no that answers the question is turned round. Any other thing is only mentioned."""
    if claim.kind not in POLAR or not isinstance(claim.at, list):
        return claim
    [(start, end), *_] = sentence_spans(draft)
    if is_first and claim.at[1] <= end and read_yes_no(draft) == claim.value:
        return replace(claim, at=[start, claim.at[1]])
    kind = parse_question(asked).kind
    answers = (is_alone and kind != "free") or (is_first and kind == "presence")
    if claim.kind == "presence" and claim.value and not answers:
        return replace(claim, kind="mention", value=draft[slice(*claim.at)])
    return claim


def typed_value(kind: str, text: str) -> tuple[Kind, Any]:
    """A model's value with its kind. What cannot be read as the kind that it named is text."""
    said = read_yes_no(text) if truth(text) is None else truth(text)
    if kind in POLAR and said is not None:
        return "presence" if kind == "presence" else "yes_no", said
    if kind == "count" and (whole := [n for n in amounts(text) if n == int(n)]):
        return "count", int(max(whole))
    if kind == "number" and amounts(text):
        return "number", text
    return kind_of(text), text


def _masked(question: str, value: Any) -> str:
    """A question that holds its own answer would only get it back. A choice gives nothing away."""
    if isinstance(value, bool | None) or re.search(r"\bor\b", question):
        return question
    spelt = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    for words in (spelt, f"{value:.2f}" if isinstance(value, float) else ""):
        while at := span_of(words.replace("…", ""), "", question):
            question = f"{question[: at[0]]}…{question[at[1] :]}"
    return question


def _place(region: Region, label: str, question: str) -> Place:
    return Place(region={**region, "label": label}, question=question)
