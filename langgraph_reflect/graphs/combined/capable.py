"""A capable model reads enlarged crops without the draft, and judges only a mismatch."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from langgraph_reflect.checking.decide import decide
from langgraph_reflect.claims import POLAR, spoken
from langgraph_reflect.english.answers import read_presence, read_text
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.combined.crops import Sight, in_calls, sight_of
from langgraph_reflect.graphs.combined.planning import Planner, affordable, entries_of
from langgraph_reflect.graphs.combined.state import (
    ClaimState,
    Filed,
    Place,
    needs_knowledge,
    open_claims,
)
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.mirror.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.graphs.state import next_round
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import Text
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step, new_step
from langgraph_reflect.report.claims import MODEL, Checked, Found, claim_of, found
from langgraph_reflect.report.evidence import Evidence
from langgraph_reflect.report.looks import look_at
from langgraph_reflect.values.compare import like, same, truth

NAME = "capable"
_SEARCHES = ("presence", "mention")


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


@dataclass(frozen=True)
class CapableLooks:
    chat: Chat
    prompts: Prompts
    tool: VisualPromptGenerator

    def waiting(self, state: ClaimState, skipped: Sequence[str]) -> list[Checked]:
        """First every open claim that has or can get a place, then those that read otherwise."""
        claims = [
            each
            for each in open_claims(state)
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
        Planner(self.chat, self.prompts).locate(meter, unplaced[:most], places)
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
            "steps": [*state["steps"], *steps],
            "rounds": state["rounds"] + 1,
        }
        return {**update, "unaffordable": True} if unplaced[most:] else update

    def look(self, state: ClaimState, meter: Meter) -> Update:
        steps, attempt = deepcopy(state["steps"]), state["rounds"] - 1
        filed: list[Filed] = []
        update = meter.salvage = {"steps": steps, "findings": filed}
        by_id = {claim["id"]: claim for claim in state["claims"]}
        own: dict[str, list[Step]] = {}
        for step in steps:
            own.setdefault(step["claim"], []).append(step)
        now = [(by_id[id], each[-1]) for id, each in own.items() if len(each) == attempt + 1]
        sights = [(pair, self._sight(meter, *pair, attempt)) for pair in now]
        for shown, asked in in_calls([((*p, s), s.parts) for p, s in sights], meter.picture):
            questions = [
                {"parts": parts, "question": step["check"]} for (_, step, _), parts in asked
            ]
            prompt = self.prompts.read_crops.format(questions=_numbered(questions))
            replies = self._ask("read_crops", Answers, shown, prompt)
            for number, ((claim, step, sight), _) in enumerate(asked, 1):
                said = replies[number].answer if number in replies else None
                filed.append(
                    Filed(claim=claim["id"], finding=_reading(claim, said, sight, attempt))
                )
                _note(step, said, sight)
        if attempt:
            read = [(by_id[e["claim"]], own[e["claim"]][-1], e["finding"]) for e in filed]
            self._judge(meter, read, filed)
        return update

    def _judge(
        self, meter: Meter, read: Sequence[tuple[Checked, Step, Found]], filed: list[Filed]
    ) -> None:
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
            disputes.append(((claim, step, second), list(dict.fromkeys(parts))))
        for shown, asked in in_calls(disputes, meter.picture):
            listed = [
                {
                    "parts": parts,
                    "claim": claim["statement"],
                    "question": step["check"],
                    "readings": [each["note"] for each in (*_readings(claim), second)],
                }
                for (claim, step, second), parts in asked
            ]
            prompt = self.prompts.judge.format(disputes=_numbered(listed))
            replies = self._ask("judge", Verdicts, shown, prompt)
            for number, ((claim, _, second), _) in enumerate(asked, 1):
                verdict = replies[number].verdict.strip().lower() if number in replies else "unsure"
                if verdict == "same" and _is_a_matter_of_wording(claim, second):
                    second["supports"] = True
                filed.append(Filed(claim=claim["id"], finding=_judgement(claim, second, verdict)))

    def _ask(
        self, purpose: str, schema: type[BaseModel], shown: Sequence[Any], prompt: str
    ) -> dict[int, Any]:
        reply = self.chat.converse(purpose, [Turn("user", [*shown, prompt])], schema=schema)
        if not (entries := entries_of(schema, reply)):
            raise UnreadableReply(f"it answered none of the questions: {reply.text[:80]!r}")
        return {each.number: each for each in entries}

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
