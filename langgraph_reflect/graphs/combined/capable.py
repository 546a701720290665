"""A capable model reads enlarged crops without the draft, and judges only a mismatch."""

import json
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from langgraph_reflect.checking.decide import decide
from langgraph_reflect.claims import POLAR, spoken
from langgraph_reflect.english.answers import read_presence, read_text
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.combined.crops import Sight, in_calls, sight_of
from langgraph_reflect.graphs.combined.gaps import until_answered
from langgraph_reflect.graphs.combined.planning import Planner, affordable, entries_of
from langgraph_reflect.graphs.combined.state import (
    ClaimState,
    Filed,
    Gap,
    Place,
    needs_knowledge,
    open_to_a_look,
)
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.mirror.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.graphs.state import next_round
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.regions import Box
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import Entries, Text
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step, new_step
from langgraph_reflect.report.claims import MODEL, Checked, Found, claim_of, found
from langgraph_reflect.report.evidence import Evidence
from langgraph_reflect.report.looks import look_at
from langgraph_reflect.values.compare import like, same, truth

NAME = "capable"
_SEARCHES = ("presence", "mention")
_TOKENS_FOR_AN_ANSWER = 50
_LEFT_OUT = "it left out some of the questions"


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
    parts: Sequence[tuple[str, Box]]
    """The crops that go with it."""
    told: dict[str, Any]
    """What the prompt says of it."""
    step: Step
    sight: Sight


@dataclass(frozen=True)
class CapableLooks:
    chat: Chat
    prompts: Prompts
    tool: VisualPromptGenerator

    def waiting(self, state: ClaimState, skipped: Sequence[str]) -> list[Checked]:
        """First every open claim that has or can get a place, then those that read otherwise."""
        claims = [
            each
            for each in open_to_a_look(state)
            if each["kind"] not in skipped
            and not (needs_knowledge(state) and each["origin"] == "draft")
        ]
        if state["rounds"] == 0:
            return [c for c in claims if c["id"] in state["places"] or isinstance(c["at"], str)]
        misread = [c for c in claims if [each["supports"] for each in _readings(c)] == [False]]
        return misread if state["rounds"] == 1 else []

    def ground_and_mark(self, state: ClaimState, meter: Meter, claims: Sequence[Checked]) -> Update:
        places = dict(state["places"])
        for claim in (each for each in claims if each["regions"] and each["id"] not in places):
            places[claim["id"]] = Place(region=claim["regions"][0], question=claim["question"])
        unplaced, most = (
            [c for c in claims if c["id"] not in places],
            affordable(meter.calls_left()),
        )
        gaps = Planner(self.chat, self.prompts).locate(meter, unplaced[:most], places)
        steps = [
            self._step(number, claim, places[claim["id"]], meter)
            for number, claim in enumerate(
                (c for c in claims if c["id"] in places), next_round(state)
            )
        ]
        settings = meter.settings
        # Drawing costs more than the rest of a check, so it waits for a mismatch or a request.
        if steps and (state["rounds"] or settings.mark or settings.color or settings.show_marks):
            self._mark(steps, meter)
        update = {
            "places": places,
            "gaps": [*state.get("gaps", []), *gaps],
            "steps": [*state["steps"], *steps],
            "rounds": state["rounds"] + 1,
        }
        return {**update, "unaffordable": True} if unplaced[most:] else update

    def look(self, state: ClaimState, meter: Meter) -> Update:
        steps, attempt = deepcopy(state["steps"]), state["rounds"] - 1
        filed: list[Filed] = []
        gaps = list(state.get("gaps", []))
        update = meter.salvage = {"steps": steps, "findings": filed, "gaps": gaps}
        by_id = {claim["id"]: claim for claim in state["claims"]}
        own: dict[str, list[Step]] = {}
        for step in steps:
            own.setdefault(step["claim"], []).append(step)
        now = [(by_id[id], each[-1]) for id, each in own.items() if len(each) == attempt + 1]
        questions = []
        for claim, step in now:
            sight = self._sight(meter, claim, step, attempt)
            questions.append(
                _Question(claim, sight.parts, {"question": step["check"]}, step, sight)
            )

        def take(question: _Question, entry: _Answer | None) -> None:
            claim, said = question.claim, entry.answer if entry else None
            filed.append(
                Filed(claim=claim["id"], finding=_reading(claim, said, question.sight, attempt))
            )
            _note(question.step, said, question.sight)

        def prompt(listed: str) -> str:
            return self.prompts.read_crops.format(questions=listed)

        gaps += self._ask(meter, "read_crops", Answers, prompt, questions, take)
        if attempt:
            read = [(by_id[e["claim"]], own[e["claim"]][-1], e["finding"]) for e in filed]
            gaps += self._judge(meter, read, filed)
        return update

    def _judge(
        self, meter: Meter, read: Sequence[tuple[Checked, Step, Found]], filed: list[Filed]
    ) -> list[Gap]:
        """`read` has each claim's second reading, which may settle it without a judgement."""
        disputes = []
        for claim, step, second in read:
            if decide(claim_of(claim), [*claim["evidence"], second]).settled:
                continue
            sights = [self._sight(meter, claim, step, attempt) for attempt in (0, 1)]
            parts = [part for sight in sights for part in sight.parts]
            if claim["kind"] in (*_SEARCHES, "count"):  # a crop cannot show what lies outside it
                plain = step["regions"][0]["image"]
                marked = dict(zip(meter.case["images"], step["pictures"], strict=True)).get(
                    plain, plain
                )
                parts.append((marked, meter.picture(marked).bounds))
            readings = [each["note"] for each in (*_readings(claim), second)]
            told = {"claim": claim["statement"], "question": step["check"], "readings": readings}
            disputes.append(_Question(claim, list(dict.fromkeys(parts)), told, step, sights[1]))
        seconds = {claim["id"]: second for claim, _, second in read}

        def take(dispute: _Question, entry: _Verdict | None) -> None:
            claim, second = dispute.claim, seconds[dispute.claim["id"]]
            verdict = entry.verdict.strip().lower() if entry else "unsure"
            if verdict == "same" and _is_a_matter_of_wording(claim, second):
                second["supports"] = True
            filed.append(Filed(claim=claim["id"], finding=_judgement(claim, second, verdict)))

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
            listed = _numbered([{"parts": parts, **each.told} for each, parts in batch])
            turn, room = Turn("user", [*shown, prompt(listed)]), _TOKENS_FOR_AN_ANSWER * len(batch)
            reply = self.chat.converse(purpose, [turn], schema=schema, room=room)
            if not (read := entries_of(schema, reply)).entries:
                raise UnreadableReply(f"it answered none of the questions: {reply.text[:80]!r}")
            return read

        gaps = []
        for shown, batch in in_calls([(each, each.parts) for each in questions], meter.picture):
            left, why = until_answered(
                batch,
                partial(ask, shown),
                lambda item, entry: take(item[0], entry),
                lambda: meter.calls_left() > 0,
            )
            for question, _ in left:
                take(question, None)
            if left:
                gaps.append(Gap(why=why or _LEFT_OUT, claims=[q.claim["id"] for q, _ in left]))
        return gaps

    def _sight(self, meter: Meter, claim: Checked, step: Step, attempt: int) -> Sight:
        [region] = step["regions"]
        return sight_of(meter.picture(region["image"]), region, claim["kind"] in _SEARCHES, attempt)

    def _step(self, number: int, claim: Checked, place: Place, meter: Meter) -> Step:
        mark, color = meter.settings.mark or "box", meter.settings.color or "red"
        step = new_step(number, NAME, claim["statement"], place["question"])
        step["claim"], step["expected"] = claim["id"], claim["answer"]
        step["request"] = look_at(
            claim["subject"] or place["region"]["label"], color=color, mark_type=mark
        )
        step["grounding"], step["grounder"], step["regions"] = (
            "found",
            self.chat.name,
            [place["region"]],
        )
        return step

    def _mark(self, steps: Sequence[Step], meter: Meter) -> None:
        request, marked = steps[0]["request"], []
        assert request
        for picture in meter.pictures:
            regions = [r for step in steps for r in step["regions"] if r["image"] == picture.hash]
            drawn, _ = self.tool.mark(picture, Grounding("found", self.chat.name, regions), request)
            marked.append(meter.keep(drawn))
        for step in steps:
            step["pictures"] = marked


def _numbered(entries: Sequence[dict[str, Any]]) -> str:
    numbered = ({"number": number, **each} for number, each in enumerate(entries, 1))
    return "\n".join(json.dumps(each, ensure_ascii=False) for each in numbered)


def _readings(claim: Checked) -> list[Found]:
    return [each for each in claim["evidence"] if each["verifier"] == MODEL]


def _reading(claim: Checked, said: str | None, sight: Sight, attempt: int) -> Found:
    kind, claimed = claim["kind"], claim["value"]
    supports, value = None, None
    if said and kind in (*POLAR, "mention"):
        value = read_presence(said, claim["subject"]) if truth(said) is None else truth(said)
        supports = None if value is None else value == (claimed if kind in POLAR else True)
    elif said and same(kind, claimed, said):
        supports, value = True, claimed
    elif said and (read_text(said) or truth(said) is not None) and said.strip().lower() != "null":
        read = said.strip() if str(claimed).endswith(".") else said.strip().removesuffix(".")
        # An empty field has no type or form to write a reading in, so it is only doubted.
        supports, value = False, None if claimed is None else like(kind, claimed, read)
    value = None if kind == "mention" else value
    view = "whole" if sight.is_whole else "crop"
    return found(
        MODEL, attempt + 1, supports, view=view, value=value, region=sight.region, note=said
    )


def _is_a_matter_of_wording(claim: Checked, reading: Found) -> bool:
    """Amounts and dates that code could compare are different, whatever a judge says."""
    is_uncompared = claim["kind"] in ("number", "date", "count") and reading["value"] is None
    return claim["kind"] == "text" or is_uncompared


def _judgement(claim: Checked, second: Found, verdict: str) -> Found:
    """The model only picks a side. It never restates a value, which is how 17,50 becomes 1750."""
    [first] = _readings(claim)
    is_close = "whole" not in (first["view"], second["view"])
    is_read = first["value"] is not None or claim["kind"] == "mention"
    wrong = False if verdict == "reading" and is_close and is_read else None
    supports = True if verdict in ("claim", "same") else wrong
    value = first["value"] if supports is False else None
    return found(MODEL, second["wave"], supports, view="judge", value=value, note=verdict)


def _note(step: Step, said: str | None, sight: Sight) -> None:
    if said:
        region, source = (None, "whole") if sight.is_whole else (sight.region, "crop")
        unscored: Any = {"source": source, "score": None, "score_source": None}
        step["answer"] = spoken(said)
        step["evidence"].append(Evidence(region=region, says=said, answer=None, **unscored))  # type: ignore[typeddict-item]
