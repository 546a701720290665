"""A capable model reads enlarged crops without the draft, and judges only a mismatch."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from langgraph_reflect.claims import Claim
from langgraph_reflect.graphs.claims.state import ClaimState, Findings, Gap, Place
from langgraph_reflect.graphs.looks.capable.crops import Sight, in_calls, sight_of
from langgraph_reflect.graphs.looks.capable.fields import read_fields
from langgraph_reflect.graphs.looks.capable.findings import (
    add_judgement,
    needs_a_judge,
    note_in,
    reading_of,
)
from langgraph_reflect.graphs.looks.capable.gaps import LEFT_OUT, answers_in, until_answered
from langgraph_reflect.graphs.looks.capable.pages import Outline
from langgraph_reflect.graphs.looks.capable.planning import Planner, affordable
from langgraph_reflect.graphs.looks.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.graphs.runtime.state import next_round
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.regions import Box
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import Entries, Text
from langgraph_reflect.prompts import Prompts, numbered_lines
from langgraph_reflect.report import Step, new_step
from langgraph_reflect.report.claims import (
    Checked,
    StoredFinding,
    unchecked,
)
from langgraph_reflect.report.looks import look_at
from langgraph_reflect.values.compare import kind_of, same

_SEARCHES = ("presence", "mention")
_TOKENS_FOR_AN_ANSWER = 50


class _Answer(BaseModel):
    number: int
    answer: Text


class Answers(BaseModel):
    answers: list[_Answer]


class _Verdict(BaseModel):
    number: int
    verdict: str


class Verdicts(BaseModel):
    verdicts: list[_Verdict]


class _Question(NamedTuple):
    claim: Checked
    step: Step
    sight: Sight
    told: dict[str, Any]
    """What the prompt says of it."""


@dataclass(frozen=True)
class CapableLook:
    chat: Chat
    prompts: Prompts
    tool: VisualPromptGenerator

    def with_opinion(self, meter: Meter, claim: Claim, place: Place, answer: str) -> Update:
        """A second opinion, as a claim's first step and first reading."""
        step = self._step(1, unchecked(claim), place, meter)
        self._mark([step], meter, is_a_mismatch=False)
        finding = reading_of(unchecked(claim), step, answer, "second_opinion", place["region"], 1)
        return {"steps": [step], "readings": {claim.id: [finding]}}

    def ground_and_mark(self, state: ClaimState, meter: Meter, claims: Sequence[Checked]) -> Update:
        """A step for each claim, at the place where a verifier or else the model has found it.

        A field is first read on its page, so it needs a place only for a mark, or to tell its row.
        """
        places, outline = dict(state["places"]), Outline(state)
        for claim in claims:
            if claim["regions"] and claim["id"] not in places:
                places[claim["id"]] = Place(region=claim["regions"][0], question=claim["question"])
        unread = (
            c for c in claims if isinstance(c["at"], str) and c["id"] not in state["readings"]
        )
        on_a_page = (
            set()
            if _wants_marks(meter)
            else {c["id"] for c in unread if not outline.needs_a_place(c)}
        )
        unplaced = [c for c in claims if c["id"] not in places and c["id"] not in on_a_page]
        most = affordable(meter.calls_left())
        gaps = Planner(self.chat, self.prompts).locate(meter, unplaced[:most], places)
        taken = enumerate(
            (c for c in claims if c["id"] in places or c["id"] in on_a_page), next_round(state)
        )
        steps = [self._step(n, claim, places.get(claim["id"]), meter) for n, claim in taken]
        self._mark(steps, meter, is_a_mismatch=any(c["id"] in state["readings"] for c in claims))
        return {
            "places": places,
            "gaps": [*state["gaps"], *gaps],
            "steps": [*state["steps"], *steps],
            "rounds": state["rounds"] + 1,
            "unaffordable": state["unaffordable"] or bool(unplaced[most:]),
        }

    def look(self, state: ClaimState, meter: Meter) -> Update:
        """Read each new step, and judge the claims whose second reading leaves room for that."""
        steps, readings, gaps = deepcopy(state["steps"]), deepcopy(state["readings"]), state["gaps"]
        update = meter.salvage = {"steps": steps, "readings": readings, "gaps": [*gaps]}
        claims, taken = {c["id"]: c for c in state["claims"]}, Counter(s["claim"] for s in steps)
        latest, fields, questions = {step["claim"]: step for step in steps}, [], []
        for id, step in latest.items():
            if not (earlier := readings.get(id, [])) and isinstance(claims[id]["at"], str):
                fields.append(claims[id])
            elif len(earlier) < taken[id]:
                sight = _sight(meter, claims[id], step, earlier)
                questions.append(_Question(claims[id], step, sight, {"question": step["check"]}))

        def take(question: _Question, entry: _Answer | None) -> None:
            claim, step, sight, _ = question
            own = readings.setdefault(claim["id"], [])
            said, view = entry.answer if entry else None, sight.view
            own.append(reading := reading_of(claim, step, said, view, sight.region, len(own) + 1))
            # An empty field has no type to write a reading in, but the first reading has one.
            first = own[0]["value"]
            if claim["value"] is None and first is not None and same(kind_of(first), first, said):
                reading["value"] = first

        def take_field(field: Checked, reading: StoredFinding) -> None:
            readings[field["id"]] = [reading]
            note_in(latest[field["id"]], reading)

        def prompt(listed: str) -> str:
            return self.prompts.read_crops.format(questions=listed)

        update["gaps"] += read_fields(self.chat, self.prompts, state, meter, fields, take_field)
        update["gaps"] += self._ask(meter, "read_crops", Answers, prompt, questions, take)
        update["gaps"] += self._judge(meter, questions, readings)
        return update

    def _judge(self, meter: Meter, questions: Sequence[_Question], readings: Findings) -> list[Gap]:
        disputes = []
        for claim, step, sight, _ in questions:
            if not needs_a_judge(claim, own := readings[claim["id"]]):
                continue
            parts = [*_sight(meter, claim, step, []).parts, *sight.parts]
            if claim["kind"] in (*_SEARCHES, "count"):  # a crop cannot show what lies outside it
                plain = step["regions"][0]["image"]
                marked = dict(zip(meter.case["images"], step["pictures"], strict=True))
                whole = meter.picture(marked.get(plain, plain))
                parts.append((marked.get(plain, plain), whole.bounds))
            said = [finding["note"] for finding in own]
            told = {"claim": claim["statement"], "question": step["check"], "readings": said}
            shown = sight._replace(parts=list(dict.fromkeys(parts)))
            disputes.append(_Question(claim, step, shown, told))

        def take(dispute: _Question, entry: _Verdict | None) -> None:
            if entry:
                add_judgement(dispute.claim, readings[dispute.claim["id"]], entry.verdict)

        def prompt(listed: str) -> str:
            return self.prompts.judge.format(disputes=listed)

        return self._ask(meter, "judge", Verdicts, prompt, disputes, take)

    def _ask(
        self,
        meter: Meter,
        purpose: str,
        schema: type[BaseModel],
        prompt: Callable[[str], str],
        questions: Sequence[_Question],
        take: Callable[[_Question, Any], None],
    ) -> list[Gap]:
        """In as many calls as their crops need. `take` gets None for a question with no answer."""

        def ask(shown: Sequence[Any], batch: Sequence[tuple[_Question, list[int]]]) -> Entries:
            listed = numbered_lines({"parts": parts, **question.told} for question, parts in batch)
            turn, room = Turn("user", [*shown, prompt(listed)]), _TOKENS_FOR_AN_ANSWER * len(batch)
            return answers_in(schema, self.chat.converse(purpose, [turn], schema=schema, room=room))

        gaps = []
        for shown, batch in in_calls([(q, q.sight.parts) for q in questions], meter.picture):
            left, why = until_answered(
                batch,
                partial(ask, shown),
                lambda item, entry: take(item[0], entry),
                lambda: meter.calls_left() > 0,
            )
            for question, _ in left:
                take(question, None)
            if left:
                gaps.append(Gap(why=why or LEFT_OUT, claims=[q.claim["id"] for q, _ in left]))
        return gaps

    def _step(self, number: int, claim: Checked, place: Place | None, meter: Meter) -> Step:
        mark, color = meter.settings.mark or "box", meter.settings.color or "red"
        anchor = claim["subject"] or (place["region"]["label"] if place else claim["id"])
        step = new_step(number, "capable", claim["statement"], (place or claim)["question"])
        step["claim"], step["expected"] = claim["id"], claim["answer"]
        step["request"] = look_at(anchor, color=color, mark_type=mark)
        step["grounding"], step["grounder"] = "found", self.chat.name
        step["regions"] = [place["region"]] if place else []
        return step

    def _mark(self, steps: Sequence[Step], meter: Meter, is_a_mismatch: bool) -> None:
        """Drawing costs more than the rest of a check, so it waits for a mismatch or a request."""
        is_wanted, marked = is_a_mismatch or _wants_marks(meter), []
        if not (is_wanted and steps and (request := steps[0]["request"])):
            return
        for picture in meter.pictures:
            regions = [r for step in steps for r in step["regions"] if r["image"] == picture.hash]
            drawn, _ = self.tool.mark(picture, Grounding("found", self.chat.name, regions), request)
            marked.append(meter.keep(drawn))
        for step in steps:
            step["pictures"] = marked


def _wants_marks(meter: Meter) -> bool:
    return bool(meter.settings.mark or meter.settings.color or meter.settings.show_marks)


def _sight(meter: Meter, claim: Checked, step: Step, earlier: Sequence[StoredFinding]) -> Sight:
    """What the model is shown after the `earlier` readings."""
    [region], is_search = step["regions"], claim["kind"] in _SEARCHES
    picture = meter.picture(region["image"])
    if not (earlier and earlier[0]["view"] == "second_opinion"):
        return sight_of(picture, region, is_search, len(earlier))
    # The user's own question may need more than the box, such as a chart's legend.
    close = sight_of(picture, region, is_search=True, attempt=0)
    wholes: list[tuple[str, Box]] = [(whole.hash, whole.bounds) for whole in meter.pictures]
    return close._replace(parts=[*wholes, *close.parts])
