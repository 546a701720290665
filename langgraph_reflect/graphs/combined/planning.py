"""A capable model's plan: the claims of its prose, and where to read each claim or field."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict

from langgraph_reflect.checking.split import numbered, span_of
from langgraph_reflect.claims import POLAR, Claim, Kind
from langgraph_reflect.english.answers import normalize, read_yes_no
from langgraph_reflect.english.phrases import bare, head
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.statements import sentence_spans
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.combined.state import Place
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.mira.context_claims import lists_claims
from langgraph_reflect.graphs.mirror.critics.capable import is_critique
from langgraph_reflect.images.regions import rescale
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.limits import LONGEST_SENTENCE
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Text, parse_entries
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
_SCALE = 1000, 1000


class _Box(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    left: float
    top: float
    right: float
    bottom: float


def _as_box(value: Any) -> Any:
    is_list = isinstance(value, list) and len(value) == 4
    return dict(zip(_Box.model_fields, value, strict=True)) if is_list else value or None


class _Placed(BaseModel):
    question: str = ""
    picture: int | None = None
    box: Annotated[_Box | None, BeforeValidator(_as_box)] = None


class _Claim(_Placed):
    quote: Text
    statement: Text = None
    kind: Text = None
    value: Text
    thing: Text = None
    sentence: int | None = None


class _Field(_Placed):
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
        reply = self._ask(meter, "critique", Plan, template, context=context * bool(clipped))
        entries = [each for each in parse_entries(Plan, reply) if each.value]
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
        placed = {c.id: _place(meter, each, c.question, c.statement) for c, each in pairs}
        return Planned(claims, {id: place for id, place in placed.items() if place})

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

    def locate(self, meter: Meter, fields: Sequence[Checked], places: dict[str, Place]) -> None:
        """Adds to `places`."""
        for start in range(0, len(fields), _FIELDS_IN_A_CALL):
            batch = dict(enumerate(fields[start : start + _FIELDS_IN_A_CALL], 1))
            listed = json.dumps({n: each["at"] for n, each in batch.items()}, ensure_ascii=False)
            reply = self._ask(
                meter, "locate_fields", Fields, self.prompts.locate_fields, fields=listed
            )
            for each in parse_entries(Fields, reply):
                if field := batch.get(each.number):
                    tells = (
                        not each.question or _masked(each.question, field["value"]) != each.question
                    )
                    question = field["question"] if tells else each.question
                    if place := _place(meter, each, question, field["id"], whole=False):
                        places[field["id"]] = place

    def _is_short(self, meter: Meter) -> bool:
        is_short = len(meter.case["draft"].split()) <= _SHORT_ANSWER
        return is_short and len(meter.case["images"]) == 1 and self.prompts.plan == Prompts.plan

    def _ask(
        self, meter: Meter, purpose: str, schema: type[BaseModel], template: str, **parts: str
    ) -> Reply:
        count = len(meter.case["images"])
        prompt = template.format(pictures=f"{count} picture{'s' * (count > 1)}", **parts)
        turns = [*meter.conversation(), Turn("assistant", [meter.case["draft"] or "(no answer)"])]
        reply = self.chat.converse(purpose, [*turns, Turn("user", [prompt])], schema=schema)
        entries_of(schema, reply)
        return reply


def entries_of(schema: type[BaseModel], reply: Reply) -> list[Any]:
    """Of a reply that may be a model's first, and so in a form that no prompt here asks for."""
    try:
        return parse_entries(schema, reply)
    except UnreadableReply:
        if is_critique(reply) or lists_claims(reply):
            raise ReleasedForm(reply.text) from None
        raise


def affordable(calls: int) -> int:
    """How many fields can be placed and read with so many calls."""
    return max((calls - _CALLS_FOR_MISMATCHES) // _CALLS_FOR_THEM, 1) * _FIELDS_IN_A_CALL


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


def _place(
    meter: Meter, entry: _Placed, question: str, label: str, whole: bool = True
) -> Place | None:
    """With `whole`, one that has no box is read from all of the picture."""
    images = meter.case["images"]
    picture = meter.picture(images[min(max(entry.picture or 1, 1), len(images)) - 1])
    box = picture.bounds if whole else None
    if entry.box:
        corners = [value for _, value in entry.box]
        box = rescale(corners, (1, 1) if max(corners) <= 1 else _SCALE, picture.size)
    return Place(region=picture.region(label, box), question=question) if box and question else None
