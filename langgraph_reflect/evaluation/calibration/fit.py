"""From the recorded runs of an uncalibrated graph to a calibration. No model is called."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langgraph_reflect.checking.v1.calibrated import Calibrated, stages
from langgraph_reflect.checking.v1.calibration import Calibration, Certificate, Models, Situation
from langgraph_reflect.checking.v1.candidates import candidates, kind_of, situation_of
from langgraph_reflect.checking.v1.rules import by_check
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.evaluation.calibration.bound import break_bound
from langgraph_reflect.evaluation.calibration.logit import Choice, fit_weights
from langgraph_reflect.evaluation.calibration.split import split
from langgraph_reflect.evaluation.metrics import Metric, answers_row
from langgraph_reflect.evaluation.summary import Scored
from langgraph_reflect.report import Step

Weighted = Sequence[tuple[Scored, float]]

_FEWEST_ROWS = 20
_FEWEST_RIGHT_DRAFTS = 10
_ENOUGH = (None, 0.99, 0.98, 0.95, 0.9, 0.8, 0.7)
_MARGINS = [tenths / 10 for tenths in range(100, -1, -1)]


@dataclass(frozen=True)
class Fitter:
    models: Models
    metric: Metric
    look_cost: float
    """The share of answers that a look must fix to be worth taking."""

    def fit(self, runs: Sequence[Scored], max_break_rate: float) -> Calibration:
        parts = split(runs, max_break_rate)
        calibration = Calibration(made_for=self.models, situations={}, margin=0)
        met = self._by_situation(parts.fitted)
        for name, (fitted, choices) in met.items():
            calibration = _with_situation(calibration, name, _situation(fitted, choices))
        for name, (fitted, _) in met.items():
            if calibration.situations[name].weights:
                calibration = self._with_stopping(calibration, name, fitted)
        skipped = list(self._kinds_to_skip(calibration, parts.fitted))
        calibration = calibration.model_copy(update={"skipped_kinds": skipped})
        return self._with_margin(calibration, parts.held_out, max_break_rate)

    def replay(self, calibration: Calibration, run: Scored) -> tuple[bool, int]:
        """Whether the calibrated graph would have answered right, and after how many looks."""
        if kind_of(parse_question(run.row.question)) in calibration.skipped_kinds:
            return run.draft_right, 0
        rule, steps = Calibrated(calibration), run.report["steps"]
        seen = rule.worth_seeing(steps) or steps
        answer = rule(seen).answer
        return run.draft_right if answer is None else self._right(run, answer), _looks(seen)

    def _right(self, run: Scored, answer: str) -> bool:
        return answers_row(run.row, answer, self.metric)

    def _by_situation(self, fitted: Weighted) -> dict[str, tuple[Weighted, list[Choice]]]:
        """Every stage of a run is an example, since the weights also decide when to stop."""
        rows = defaultdict(list)
        choices: dict[str, list[Choice]] = defaultdict(list)
        for run, weight in fitted:
            met = defaultdict(list)
            for stage in stages(run.report["steps"]):
                steps = next(g for g in by_check(stage) if g[-1] is stage[-1])
                if steps[0]["expected"] is not None:
                    met[situation_of(steps)].append(steps)
            for name, examples in met.items():
                rows[name].append((run, weight))
                choices[name] += [self._choice(run, e, weight / len(examples)) for e in examples]
        return {n: (rows[n], choices[n]) for n in sorted(rows) if len(rows[n]) >= _FEWEST_ROWS}

    def _choice(self, run: Scored, steps: Sequence[Step], weight: float) -> Choice:
        _, *rivals = found = candidates(steps)
        right = [run.draft_right, *(self._right(run, c.reply or c.says) for c in rivals)]
        return Choice([each.features for each in found], right, weight)

    def _with_stopping(self, calibration: Calibration, name: str, fitted: Weighted) -> Calibration:
        fitted_one = calibration.situations[name]
        options = [
            _with_situation(calibration, name, fitted_one.model_copy(update={"enough": enough}))
            for enough in _ENOUGH
        ]
        return max(options, key=lambda option: self._worth(option, fitted))

    def _kinds_to_skip(self, calibration: Calibration, fitted: Weighted) -> Iterator[str]:
        kinds = defaultdict(list)
        for run, weight in fitted:
            if _looks(run.report["steps"]):
                kinds[kind_of(parse_question(run.row.question))].append((run, weight))
        for kind, runs in sorted(kinds.items()):
            unchecked = sum(weight * run.draft_right for run, weight in runs)
            if len(runs) >= _FEWEST_ROWS and self._worth(calibration, runs) < unchecked:
                yield kind

    def _worth(self, calibration: Calibration, fitted: Weighted) -> float:
        outcomes = ((self.replay(calibration, run), weight) for run, weight in fitted)
        return sum(weight * (right - self.look_cost * n) for (right, n), weight in outcomes)

    def _with_margin(
        self, calibration: Calibration, pictures: Sequence[Sequence[Scored]], limit: float
    ) -> Calibration:
        """Lower the margin until the bound first fails. In a fixed order, the tries add no risk."""
        right = [[run for run in picture if run.draft_right] for picture in pictures]
        # What a margin of zero does not revise, no wider one does.
        rule = Calibrated(calibration)
        revised = [[run for run in runs if rule(run.report["steps"]).answer] for runs in right]
        for margin in (None, *_MARGINS):
            option = calibration.model_copy(update={"margin": margin})
            broken = [sum(not self.replay(option, run)[0] for run in runs) for runs in revised]
            bound = break_bound(broken, list(map(len, right)))
            if margin is not None and bound > limit:
                break
            certificate = Certificate(
                max_break_rate=limit,
                bound=round(bound, 4),
                pictures=len(pictures),
                right_drafts=sum(map(len, right)),
                broken=sum(broken),
            )
            certified = option.model_copy(update={"certificate": certificate})
        return certified


def _situation(fitted: Weighted, choices: Sequence[Choice]) -> Situation:
    """With few right drafts there is no learning how to spare one, and votes are the safer rule."""
    if sum(run.draft_right for run, _ in fitted) >= _FEWEST_RIGHT_DRAFTS:
        return Situation(rows=len(fitted), weights=fit_weights(choices))
    fixed, broken = (sum(w for run, w in fitted if run.change == change) for change in (1, -1))
    return Situation(rows=len(fitted), lead_of_votes=round(math.log((fixed + 1) / (broken + 1)), 3))


def _with_situation(calibration: Calibration, name: str, situation: Situation) -> Calibration:
    return calibration.model_copy(update={"situations": calibration.situations | {name: situation}})


def _looks(steps: Sequence[Step]) -> int:
    """The views that cost a search or an encode. The whole picture was encoded for the draft."""
    sources = [each["source"] for step in steps for each in step["evidence"]]
    searches = sum(step["grounding"] is not None for step in steps)
    return searches + sum(source in ("crop", "marked") for source in sources)
