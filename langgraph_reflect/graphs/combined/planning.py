"""A capable model's plan: the claims of its prose, and where to read each claim or field."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from langgraph_reflect.checking.split import numbered, span_of
from langgraph_reflect.claims import POLAR, Claim, Kind
from langgraph_reflect.english.answers import normalize, read_yes_no
from langgraph_reflect.english.phrases import bare, head
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.combined.boxes import Located, Placed, about_frames, on_the_pictures
from langgraph_reflect.graphs.combined.gaps import fault_of, until_answered
from langgraph_reflect.graphs.combined.state import Gap, Place
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.mira.context_claims import lists_claims
from langgraph_reflect.graphs.mirror.critics.capable import is_critique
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
_DENYING = frozenset(
    normalize(
        "no not none any isn't aren't don't can't do cannot I see there is are it does doesn't "
        "show visible in this image picture photo"
    ).split()
)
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


class ReleasedForm(UnreadableReply):
    """The reply is one that MIRROR's or MIRA's own loop asks for."""

    def __init__(self, reply: str) -> None:
        super().__init__(f"it is in the form of another prompt: {reply[:80]!r}")
        self.reply = reply


@dataclass(frozen=True)
class Planner:
    chat: Chat
    prompts: Prompts

    def split(self, meter: Meter, asked: str, statements: Sequence[str]) -> Planned:
        """`statements` are the context's, if it bears on the answer."""
        draft, most = meter.case["draft"], meter.settings.max_claims
        clipped = {n: each[:LONGEST_SENTENCE] for n, each in enumerate(statements, 1)}
        listed = json.dumps(clipped, ensure_ascii=False)
        context = self.prompts.plan_context.format(statements=listed, most=most)
        # The long prompt alone would cost as much as the draft did.
        is_short = self._is_short(meter) and not clipped
        template = self.prompts.plan_short if is_short else self.prompts.plan
        located = self._listed(meter, template, context if clipped else "")
        regions = {id(entry): region for entry, region in located}
        entries = [entry for entry, _ in located if entry.value]
        theirs = [each for each in entries if clipped and each.sentence in clipped][:most]
        ours = [each for each in entries if not (clipped and each.sentence in clipped)]
        claims = [_claim(each, None, statements[each.sentence - 1]) for each in theirs]
        for each in ours:
            hint, taken = f"{each.statement} {each.question}", [claim.at for claim in claims]
            places = (
                span_of(words or "", hint, draft, taken) for words in (each.quote, each.value)
            )
            claim = _claim(each, next(filter(None, places), None), None)
            claims.append(_in_its_role(claim, draft, asked, each is ours[0], len(ours) == 1))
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
            try:
                reply = self._ask(
                    meter, "critique", Plan, template, room, begun if known else "", context=context
                )
            except UnreadableReply as error:
                if listed:
                    break
                meter.salvage["gaps"] = [Gap(why=str(error), claims="any")]
                raise
            new = [e for e in reply.entries if [e.entry.quote, e.entry.question] not in known]
            listed, fault = [*listed, *new], fault_of(reply)
            if not (reply.is_cut and new and _may_ask_again(meter, len(listed))):
                break
        if fault:
            meter.salvage["gaps"] = [Gap(why=fault, claims="unlisted")]
        return listed

    def without_asking(self, meter: Meter, claims: Sequence[Claim]) -> dict[str, Place] | None:
        """The place of a bare denial that a thing is there, which can only be the whole picture."""
        if len(claims) != 1 or not self._is_short(meter):
            return None
        [claim], [picture] = numbered(claims), meter.pictures
        said = set(normalize(meter.case["draft"]).split())
        is_bare = said <= {*normalize(claim.question).split(), *_DENYING}
        is_plain = claim.subject and head(claim.subject) == claim.subject
        if not (claim.kind == "presence" and claim.value is False and is_bare and is_plain):
            return None
        region = picture.region(claim.statement, picture.bounds)
        return {claim.id: Place(region=region, question=claim.question)}

    def locate(
        self, meter: Meter, fields: Sequence[Checked], places: dict[str, Place]
    ) -> list[Gap]:
        """Adds to `places`, and gives the fields that a faulty reply has left without one."""

        def ask(batch: Sequence[Checked]) -> Entries:
            listed = json.dumps({n: f["at"] for n, f in enumerate(batch, 1)}, ensure_ascii=False)
            template, room = self.prompts.locate_fields, _TOKENS_FOR_A_FIELD * len(batch)
            return self._ask(meter, "locate_fields", Fields, template, room, fields=listed)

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

    def _is_short(self, meter: Meter) -> bool:
        is_short = len(meter.case["draft"].split()) <= _SHORT_ANSWER
        return is_short and len(meter.case["images"]) == 1 and self.prompts.plan == Prompts.plan

    def _ask(
        self,
        meter: Meter,
        purpose: str,
        schema: type[BaseModel],
        template: str,
        room: int,
        opening: str = "",
        **parts: str,
    ) -> Entries:
        """Asks for boxes in the model's own frame. The entries are `Located`."""
        pixel_size = pixel_size_for(self.chat) if "{scale}" in template else None
        history = [*meter.conversation(), Turn("assistant", [meter.case["draft"] or "(no answer)"])]
        frames: list[Frame] = []

        def arrange(most_pictures: int | None) -> list[Turn]:
            turns, frames[:] = framed(history, meter.pictures, most_pictures, pixel_size)
            prompt = template.format(
                **about_frames(self.prompts, frames, bool(pixel_size)), **parts
            )
            return [*turns, Turn("user", [opening + prompt])]

        reply = entries_of(schema, self.chat.converse(purpose, arrange, schema=schema, room=room))
        for frame in frames:
            if frame.picture.hash not in meter.case["images"]:  # a collage, to be cropped later
                meter.keep(frame.picture)
        return reply._replace(entries=on_the_pictures(reply.entries, frames))


def entries_of(schema: type[BaseModel], reply: Reply) -> Entries:
    """Of a reply that may be a model's first, and so in a form that no prompt here asks for."""
    try:
        return read_entries(schema, reply)
    except UnreadableReply:
        if is_critique(reply) or lists_claims(reply):
            raise ReleasedForm(reply.text) from None
        raise


def affordable(calls: int) -> int:
    """How many fields can be placed and read with so many calls."""
    return max((calls - _CALLS_FOR_MISMATCHES) // _CALLS_FOR_THEM, 1) * _FIELDS_IN_A_CALL


def _may_ask_again(meter: Meter, placed: int) -> bool:
    """Whether a call is to spare, beside those that will read the claims that have a place."""
    return meter.calls_left() > placed // MAX_IMAGES + 2


def _claim(entry: _Claim, at: list[int] | None, sentence: str | None) -> Claim:
    kind, value = _typed(entry.kind or "text", entry.value or "")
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


def _typed(kind: str, text: str) -> tuple[Kind, Any]:
    """What cannot be read as the kind that the model named is text."""
    said = read_yes_no(text) if truth(text) is None else truth(text)
    if kind in POLAR and said is not None:
        return "presence" if kind == "presence" else "yes_no", said
    if kind == "count" and (whole := [each for each in amounts(text) if each == int(each)]):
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
