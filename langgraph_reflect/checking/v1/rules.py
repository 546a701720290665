"""Rules that decide between the draft and what the looks found."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from langgraph_reflect.checking.v1.tally import Tally, supports_draft
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.report import Passage, Status, Step, looks
from langgraph_reflect.report.evidence import Evidence

RuleName = Literal["weighed", "last"]
RULES: tuple[RuleName, ...] = get_args(RuleName)


@dataclass(frozen=True)
class Outcome:
    """What one of the papers' loops comes to."""

    status: Status
    reason: str
    answer: str | None = None
    """None keeps the draft."""
    support: Sequence[Evidence] = ()
    final: bool = False
    """Whether more looks are needless."""
    probability: float | None = None
    """That the answer is right, by a calibration."""
    passages: Sequence[Passage] = ()
    """Those that say so, the best first."""


Rule = Callable[[Sequence[Step]], Outcome]


def count_votes(steps: Sequence[Step]) -> Outcome:
    """On one check: two different views must agree against the draft and outnumber those for it."""
    if steps[0]["expected"] is None:
        return Outcome("unsure", "it is not clear what the draft says")
    tally = Tally(steps)
    if answer := tally.revision():
        reason = f"{_count(tally.for_rival)} on {tally.rival!r}, against the draft"
        return Outcome("revised", reason, answer, tally.for_rival, final=True)
    if tally.confirms():
        reason = f"{_count(tally.backing)} with the draft"
        return Outcome("confirmed", reason, None, tally.backing, final=True)
    return Outcome("unsure", "the views do not agree" if tally.views else "no view gave an answer")


def weighed(steps: Sequence[Step], weigh: Rule = count_votes) -> Outcome:
    """The draft stands unless `weigh` finds, on one of the checks, that the evidence beats it."""
    checks = [weigh(group) for group in by_check(steps)]
    for status in ("revised", "unsure", "confirmed"):
        if decision := next((each for each in checks if each.status == status), None):
            if status == "confirmed" and steps[0]["partial"] and steps[-1]["request"]:
                return Outcome("unsure", "what was checked holds, but the answer says more")
            return decision
    return Outcome("skipped", "")


def last(steps: Sequence[Step]) -> Outcome:
    """The model's last answer, as in the paper."""
    if not looks(steps):
        return Outcome("skipped", "")
    answered = [step for step in steps if step["answer"]]
    if not answered:
        return Outcome("unsure", "the look gave no answer")
    # The last answer may also carry a correction from an earlier round's check.
    latest_of_each_check = {step["check"]: step for step in answered}.values()
    support = _behind_answer(answered[-1])
    if all(_kept_draft(step) for step in latest_of_each_check):
        return Outcome("confirmed", "the model kept its answer after looking", None, support)
    return Outcome("revised", "the model's last answer differs", answered[-1]["answer"], support)


def _behind_answer(step: Step) -> list[Evidence]:
    return [each for each in step["evidence"] if each["answer"] == step["answer"]]


def _kept_draft(step: Step) -> bool:
    if views := _behind_answer(step):
        return all(supports_draft(step, each) for each in views)
    return parse_question(step["check"]).stance(step["answer"] or "") == step["expected"]


def by_check(steps: Sequence[Step]) -> list[list[Step]]:
    groups = defaultdict(list)
    for step in looks(steps):
        groups[step["check"]].append(step)
    return list(groups.values())


def _count(views: Sequence[Evidence]) -> str:
    return "1 view agrees" if len(views) == 1 else f"{len(views)} views agree"
