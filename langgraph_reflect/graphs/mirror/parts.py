"""What MIRROR's loop is built from, and the rule by which it stops and reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from langgraph_reflect.checking.calibration import AnyCalibration, Calibration
from langgraph_reflect.checking.looks import STATUSES, ByClaim, claim_in, findings_in
from langgraph_reflect.checking.v1.calibrated import Calibrated
from langgraph_reflect.checking.v1.rules import Outcome, by_check, count_votes, last, weighed
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.ability import CriticName, speaker_for
from langgraph_reflect.graphs.calibrations import CalibrationLike, choose_calibration, models_of
from langgraph_reflect.graphs.mirror.critics.choose import choose_critic
from langgraph_reflect.graphs.mirror.critics.protocol import Critic
from langgraph_reflect.graphs.mirror.inquiry import Fitted
from langgraph_reflect.graphs.mirror.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.state import Case, Progress, Stop, done, out_of_rounds, rounds_in
from langgraph_reflect.graphs.terminate import loop_report
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.named import GrounderLike
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report, Step
from langgraph_reflect.report.claims import Checked, unchecked

NOT_WORTH_IT = "by the calibration, a look at this kind of question is not worth its cost"


@dataclass(frozen=True)
class Mirror:
    critic: Critic
    tool: VisualPromptGenerator
    calibration: AnyCalibration | None

    @classmethod
    def build(
        cls,
        chat: Chat,
        prompts: Prompts,
        critic: CriticName,
        preset: str | None,
        grounder: GrounderLike | None,
        segmenter: Any,
        calibration: CalibrationLike,
    ) -> Self:
        chat = speaker_for("mirror", critic, chat)
        plain = chat.speaking(None).model
        tool = VisualPromptGenerator.build(plain, preset, grounder, segmenter, prompts)
        fitted = choose_calibration(calibration, preset, models_of(chat, tool.grounder, prompts), 1)
        return cls(choose_critic(critic, chat, prompts), tool, fitted)

    def fitted(self, case: Case) -> Fitted | None:
        calibration = self.calibration if case["settings"]["rule"] == "weighed" else None
        if isinstance(calibration, Calibration):
            return ByClaim(calibration) if calibration.is_for(case["drafted_by"]) else None
        return Calibrated(calibration) if calibration else None

    def outcome(self, case: Case, steps: Sequence[Step]) -> Outcome:
        return (self.fitted(case) or (last if case["settings"]["rule"] == "last" else weighed))(
            steps
        )

    def reason_to_stop(self, case: Case, steps: Sequence[Step]) -> Stop | None:
        if (fitted := self.fitted(case)) and fitted.skips(parse_question(case["question"])):
            return done(NOT_WORTH_IT)
        if self.outcome(case, steps).final:
            return done("the evidence settled it")
        return out_of_rounds(rounds_in(steps), case["settings"]["max_rounds"])

    def report(self, state: Progress) -> Report:
        case, steps = state["case"], state["steps"]
        outcome, fitted = self.outcome(case, steps), self.fitted(case)
        claims = [
            _claim(number, group, (fitted.weigh if fitted else count_votes)(group), outcome, case)
            for number, group in enumerate(by_check(steps), 1)
        ]
        return loop_report(state, "mirror", outcome, claims)


def _claim(number: int, steps: Sequence[Step], own: Outcome, whole: Outcome, case: Case) -> Checked:
    claim = unchecked(claim_in(steps, f"c{number}"))
    claim["answer"], claim["evidence"] = steps[0]["expected"], findings_in(steps)
    claim["verdict"] = next((v for v, status in STATUSES.items() if status == own.status), "unsure")
    claim["confidence"] = own.probability and round(own.probability, 4)
    claim["regions"] = next((step["regions"] for step in steps[::-1] if step["regions"]), [])
    if steps[0]["check"] == case["question"]:
        claim["at"] = [0, len(case["draft"])]
    given = (view for step in steps for view in step["evidence"] if view["answer"] == whole.answer)
    if whole.answer and (view := next(given, None)):
        read = (
            f["value"]
            for f in claim["evidence"]
            if f["region"] == view["region"] and not f["supports"]
        )
        claim["correction"] = next(read, None)
    return claim
