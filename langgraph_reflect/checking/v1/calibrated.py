"""The `weighed` rule with fitted weights and a margin in place of counted votes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from langgraph_reflect.checking.v1.calibration import Calibration, Situation
from langgraph_reflect.checking.v1.candidates import candidates, kind_of, situation_of
from langgraph_reflect.checking.v1.rules import Outcome, count_votes, weighed
from langgraph_reflect.checking.weights import log_odds, probabilities
from langgraph_reflect.english.questions import Question
from langgraph_reflect.report import Status, Step, looks

_UNSEEN = Situation(rows=0)
_CONFIRMS_FROM = 0.7


@dataclass(frozen=True)
class Calibrated:
    """It never takes a look that counted votes would not, so their record can be replayed."""

    calibration: Calibration

    def __call__(self, steps: Sequence[Step]) -> Outcome:
        decision = weighed(self.worth_seeing(steps) or steps, self.weigh)
        return replace(decision, final=decision.final or weighed(steps).final)

    def worth_seeing(self, steps: Sequence[Step]) -> list[Step] | None:
        """The record up to where more looks stop being worth their cost, if it gets there."""
        return next((each for each in stages(steps) if weighed(each, self.weigh).final), None)

    def has_enough(self, steps: Sequence[Step]) -> bool:
        return self.worth_seeing(steps) is not None

    def skips(self, question: Question) -> bool:
        return kind_of(question) in self.calibration.skipped_kinds

    def weigh(self, steps: Sequence[Step]) -> Outcome:
        """`steps` are the looks that share one check."""
        margin = self.calibration.margin
        situation = self.calibration.situations.get(situation_of(steps), _UNSEEN)
        if not situation.weights or steps[0]["expected"] is None:
            voted = replace(count_votes(steps), final=False)
            if voted.status == "revised" and (margin is None or margin >= situation.lead_of_votes):
                return Outcome("unsure", f"{voted.reason}, which is within the margin")
            return voted
        draft, *rivals = found = candidates(steps)
        chances = probabilities([each.features for each in found], situation.weights)

        def lead(index: int) -> float:
            rival, drafted = (log_odds(found[n].features, situation.weights) for n in (index, 0))
            return rival - drafted

        best = max((n for n, each in enumerate(rivals, 1) if each.reply), key=lead, default=0)
        if not best or margin is None or lead(best) <= margin:
            best = 0
        chosen, chance = found[best], chances[best]
        status: Status
        if best:
            status, reason = "revised", f"{chosen.says!r} has {chance:.2f} to the draft's"
            reason += f" {chances[0]:.2f}"
        elif draft.views and chance >= _CONFIRMS_FROM:
            status, reason = "confirmed", f"the draft is right with a probability of {chance:.2f}"
        else:
            status, reason = "unsure", f"the draft has {chance:.2f}, and no clearly better rival"
        # Only keeping the draft can be decided early: a revision waits for every look.
        enough = not best and situation.enough is not None and chance >= situation.enough
        return Outcome(status, reason, chosen.reply, chosen.views, enough, chance)


def stages(steps: Sequence[Step]) -> Iterator[list[Step]]:
    """The record as it stood at each point where the graph could have stopped looking."""
    for index, step in enumerate(steps):
        evidence = step["evidence"]
        for end, reading in enumerate(evidence[:-1], 1):
            # The small critic can stop before any crop, but reads a set of strips to its end.
            among_strips = step["grounder"] == "strips" and reading["source"] == "crop"
            pauses = step["critic"] == "small" and evidence[end]["source"] == "crop"
            if pauses and not among_strips:
                yield [*steps[:index], {**step, "evidence": evidence[:end]}]
        if looks([step]):
            yield list(steps[: index + 1])
