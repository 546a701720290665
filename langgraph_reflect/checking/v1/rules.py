"""Rules that decide between the draft and what the looks found."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from langgraph_reflect.checking.v1.tally import Tally, supports_draft
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.report import Claim, Passage, Status, Step, looks
from langgraph_reflect.report.evidence import Evidence

RuleName = Literal["weighed", "last"]


@dataclass(frozen=True)
class Decision:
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
    claims: Sequence[Claim] | None = None
    """None for those that the looks checked."""


Rule = Callable[[Sequence[Step]], Decision]


def count_votes(steps: Sequence[Step]) -> Decision:
    """On one check: two different views must agree against the draft and outnumber those for it."""
    if steps[0]["expected"] is None:
        return Decision("unsure", "it is not clear what the draft says")
    tally = Tally(steps)
    if answer := tally.revision():
        reason = f"{_count(tally.for_rival)} on {tally.rival!r}, against the draft"
        return Decision("revised", reason, answer, tally.for_rival, final=True)
    if tally.confirms():
        reason = f"{_count(tally.backing)} with the draft"
        return Decision("confirmed", reason, None, tally.backing, final=True)
    return Decision("unsure", "the views do not agree" if tally.views else "no view gave an answer")


def weighed(steps: Sequence[Step], weigh: Rule = count_votes) -> Decision:
    """The draft stands unless `weigh` finds, on one of the checks, that the evidence beats it."""
    checks = [weigh(group) for group in by_check(steps)]
    for status in ("revised", "unsure", "confirmed"):
        if decision := next((each for each in checks if each.status == status), None):
            if status == "confirmed" and steps[0]["partial"] and steps[-1]["request"]:
                return Decision("unsure", "what was checked holds, but the answer says more")
            return decision
    return Decision("skipped", "")


def last(steps: Sequence[Step]) -> Decision:
    """The model's last answer, as in the paper."""
    if not looks(steps):
        return Decision("skipped", "")
    answered = [step for step in steps if step["answer"]]
    if not answered:
        return Decision("unsure", "the look gave no answer")
    # The last answer may also carry a correction from an earlier round's check.
    latest_of_each_check = {step["check"]: step for step in answered}.values()
    support = _behind_answer(answered[-1])
    if all(_kept_draft(step) for step in latest_of_each_check):
        return Decision("confirmed", "the model kept its answer after looking", None, support)
    return Decision("revised", "the model's last answer differs", answered[-1]["answer"], support)


def _behind_answer(step: Step) -> list[Evidence]:
    return [each for each in step["evidence"] if each["answer"] == step["answer"]]


def _kept_draft(step: Step) -> bool:
    if views := _behind_answer(step):
        return all(supports_draft(step, each) for each in views)
    return parse_question(step["check"]).stance(step["answer"] or "") == step["expected"]


RULES: dict[str, Rule] = {"weighed": weighed, "last": last}


def claims(steps: Sequence[Step], weigh: Rule = count_votes) -> list[Claim]:
    """The verdict of the evidence on each thing that was checked."""
    found = []
    for group in by_check(steps):
        claim = Claim(question=group[0]["check"], answer=group[0]["expected"], verdict="unsure")
        status = weigh(group).status
        if status in ("confirmed", "revised"):
            claim["verdict"] = "supported" if status == "confirmed" else "rejected"
        found.append(claim)
    return found


def by_check(steps: Sequence[Step]) -> list[list[Step]]:
    groups = defaultdict(list)
    for step in looks(steps):
        groups[step["check"]].append(step)
    return list(groups.values())


def _count(views: Sequence[Evidence]) -> str:
    return "1 view agrees" if len(views) == 1 else f"{len(views)} views agree"
