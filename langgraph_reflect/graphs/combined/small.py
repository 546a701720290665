"""A small model's looks: MIRROR's small critic, on one claim at a time."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from langgraph_reflect.checking.calibration import Calibration
from langgraph_reflect.checking.looks import OBJECTS, ByClaim
from langgraph_reflect.claims import spoken
from langgraph_reflect.english.asking import word_sought
from langgraph_reflect.graphs.combined.state import ClaimState, needs_knowledge, open_claims
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.mirror.critics.protocol import Critique, step_for
from langgraph_reflect.graphs.mirror.critics.small import NAME, SmallCritic, next_doubt
from langgraph_reflect.graphs.mirror.inquiry import Inquiry
from langgraph_reflect.graphs.mirror.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.graphs.state import next_round
from langgraph_reflect.report import Step, looks
from langgraph_reflect.report.claims import TEXT, Checked
from langgraph_reflect.report.looks import same_look


def answers_a_question(claim: Checked, asked: str) -> bool:
    """Only these are put to a small model. It does not look at a record's fields or at mentions."""
    return claim["origin"] == "context" or claim["question"] == asked


def steps_for(claim: Checked, state: ClaimState) -> list[Step]:
    """A draft that repeats its context's claim shares that claim's looks."""
    alike = {
        each["id"]
        for each in state["claims"]
        if (each["question"], each["value"]) == (claim["question"], claim["value"])
    }
    return [step for step in state["steps"] if step["critic"] == NAME and step["claim"] in alike]


def _is_located(claim: Checked, state: ClaimState) -> bool:
    """Whether a tool has done the search, which tiles or strips would repeat at four encodes."""
    if claim["origin"] == "context":
        return False
    if word_sought(claim["question"]) or (claim["kind"] == "text" and not state["on_a_page"]):
        told = (each for each in claim["evidence"] if each["supports"] is not None)
        return any(each["verifier"] == TEXT for each in told) and not state["steps"]
    scored = (each for each in claim["evidence"] if each["score"] is not None)
    return claim["kind"] == "presence" and any(each["verifier"] == OBJECTS for each in scored)


def doubt_about(claim: Checked, steps: Sequence[Step]) -> Critique:
    return next_doubt(claim["question"], spoken(claim["value"]), steps)


@dataclass(frozen=True)
class SmallLooks:
    critic: SmallCritic
    tool: VisualPromptGenerator

    def waiting(self, state: ClaimState, skipped: Sequence[str]) -> list[Checked]:
        def has_a_look(claim: Checked) -> bool:
            steps = steps_for(claim, state)
            if len(looks(steps)) < len(steps):  # nothing was able to look for it
                return False
            if claim["kind"] in ("position", "choice", "name") or _is_located(claim, state):
                return False
            request = doubt_about(claim, steps).request
            taken = (step["request"] for step in steps if step["request"])
            return request is not None and not any(same_look(each, request) for each in taken)

        return [
            claim
            for claim in open_claims(state)
            if answers_a_question(claim, state["asked"]) and claim["kind"] not in skipped
            if not (needs_knowledge(state) and claim["origin"] == "draft") and has_a_look(claim)
        ]

    def ground_and_mark(self, state: ClaimState, meter: Meter, claims: Sequence[Checked]) -> Update:
        claim = claims[0]
        said, question = doubt_about(claim, steps_for(claim, state)), claim["question"]
        step = step_for(said, next_round(state), question, spoken(claim["value"]), meter.settings)
        step["claim"] = claim["id"]
        update = meter.salvage = {"steps": [*state["steps"], step]}
        if unable := self.tool.look_for_answer(step, question, meter.pictures, meter.keep):
            update["reasons"] = {**state["reasons"], claim["id"]: unable}
        return {**update, "rounds": state["rounds"] + 1}

    def look(self, state: ClaimState, meter: Meter, calibration: Calibration | None) -> Update:
        *earlier, step = state["steps"]
        if not looks([step]):
            return {}
        step, claim = deepcopy(step), next(c for c in state["claims"] if c["id"] == step["claim"])
        update = meter.salvage = {"steps": [*earlier, step]}
        measured = [each["finding"] for each in state["findings"] if each["claim"] == claim["id"]]
        steps, draft = [*steps_for(claim, state)[:-1], step], spoken(claim["value"])
        rule = ByClaim(calibration, measured, sparing=True)
        self.critic.revise(Inquiry(meter, claim["question"], draft, steps, rule))
        return update
