"""Rules that decide between the draft and what the looks found."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from langgraph_reflect.core.answers import contains, normalize, numbers_in
from langgraph_reflect.core.evidence import Evidence, view_of
from langgraph_reflect.core.questions import parse_question
from langgraph_reflect.core.report import Claim, Status, Step, looks

RuleName = Literal["weighed", "last"]

# Asked about a strip that lacks the answer, a model makes one up, but with less certainty.
_VOTES_FROM = 0.7
_SURE = 0.85
_TIE = 0.03
_ALIKE = 0.5


@dataclass(frozen=True)
class Decision:
    status: Status
    reason: str
    answer: str | None = None
    """None keeps the draft."""
    support: Sequence[Evidence] = ()
    final: bool = False
    """Whether more looks are needless."""


def weighed(steps: Sequence[Step]) -> Decision:
    """The draft stands unless two different views agree against it and outnumber those for it."""
    checks = [_weigh(group) for group in _by_check(steps)]
    for status in ("revised", "unsure", "confirmed"):
        if decision := next((each for each in checks if each.status == status), None):
            if status == "confirmed" and steps[0]["partial"] and steps[-1]["request"]:
                return Decision("unsure", "what was checked holds, but the answer says more")
            return decision
    return Decision("skipped", "")


def last(steps: Sequence[Step]) -> Decision:
    """The model's last answer, as in the paper."""
    step = next((step for step in reversed(steps) if step["answer"]), None)
    if step is None:
        return (
            Decision("unsure", "the look gave no answer")
            if looks(steps)
            else Decision("skipped", "")
        )
    support = [each for each in step["evidence"] if each["answer"] == step["answer"]]
    if support and all(supports_draft(step, each) for each in support):
        # The model may have come back to the draft, or be keeping an earlier round's correction.
        earlier = last(
            [other for other in steps[: steps.index(step)] if other["check"] != step["check"]]
        )
        if earlier.status != "revised":
            return Decision("confirmed", "the model kept its answer after looking", None, support)
    return Decision("revised", "the model's last answer differs", step["answer"], support)


RULES: dict[str, Callable[[Sequence[Step]], Decision]] = {"weighed": weighed, "last": last}


def claims(steps: Sequence[Step]) -> list[Claim]:
    """The verdict of the evidence on each thing that was checked."""
    found = []
    for group in _by_check(steps):
        claim = Claim(question=group[0]["check"], answer=group[0]["expected"], verdict="unsure")
        status = _weigh(group).status
        if status in ("confirmed", "revised"):
            claim["verdict"] = "supported" if status == "confirmed" else "rejected"
        found.append(claim)
    return found


def supports_draft(step: Step, evidence: Evidence) -> bool:
    expected, says = step["expected"], evidence["says"]
    return expected is not None and (contains(expected, says) or contains(says, expected))


def _by_check(steps: Sequence[Step]) -> list[list[Step]]:
    groups = defaultdict(list)
    for step in looks(steps):
        groups[step["check"]].append(step)
    return list(groups.values())


def _weigh(steps: Sequence[Step]) -> Decision:
    if steps[0]["expected"] is None:
        return Decision("unsure", "it is not clear what the draft says")
    evidence = [each for step in steps for each in step["evidence"]]
    is_text = parse_question(steps[0]["check"]).is_open
    views = {view_of(each): each for each in evidence if each["source"] != "blind"}
    votes = [each for each in views.values() if _is_sure(each, _VOTES_FROM if is_text else 0)]
    # The draft came from the whole picture, so that view can count against it but not for it.
    backing = [e for e in votes if supports_draft(steps[0], e) and e["source"] != "whole"]
    against = [each for each in votes if not supports_draft(steps[0], each)]
    # What a model says with no picture at all, it did not get from the picture.
    guesses = {each["says"] for each in evidence if each["source"] == "blind"}
    # "3 May 10:15" backs "3 May".
    rivals = {
        says: [each for each in against if contains(each["says"], says)]
        for says in dict.fromkeys(each["says"] for each in against if each["says"] not in guesses)
    }
    ranked = sorted(rivals, key=lambda says: _strength(rivals[says]), reverse=True)
    first, second = (rivals[ranked[n]] if n < len(ranked) else [] for n in (0, 1))
    replies = [each for each in first if each["answer"] and each["says"] == ranked[0]]
    # Tiles alone see no context, so against them the whole picture does count.
    opposed = (
        len(votes) - len(against) if all(e["source"] == "tiles" for e in first) else len(backing)
    )
    if (
        replies
        and len(first) >= max(2, opposed + 1)
        and _strength(first) > _strength(second)
        and (not is_text or _reading_holds(steps, first, votes))
    ):
        reason = f"{_count(first)} on {ranked[0]!r}, against the draft"
        return Decision("revised", reason, max(replies, key=_fullness)["answer"], first, final=True)
    # Most strips of a page do not hold the answer, so their stray readings are weak dissent.
    enough = len(backing) >= 2 or not is_text or len(views) <= 2
    # A reading of 10.00 does not confirm "10.00 before tax, and 12.50 in all".
    asked, drafted = (numbers_in(normalize(str(steps[0].get(k)))) for k in ("check", "expected"))
    read = numbers_in(" ".join(each["says"] for each in backing))
    if len(backing) > len(first) and enough and (not read or len(drafted - asked) <= len(read)):
        return Decision("confirmed", f"{_count(backing)} with the draft", None, backing, final=True)
    return Decision("unsure", "the views do not agree" if views else "no view gave an answer")


def _reading_holds(
    steps: Sequence[Step], winners: Sequence[Evidence], votes: Sequence[Evidence]
) -> bool:
    """A strip can be read well and still be the wrong strip, as when it lacks a chart's legend."""
    others = [each for each in votes if each not in winners]
    for_draft = [each for each in others if supports_draft(steps[0], each)]
    if any(each["source"] != "whole" and _is_sure(each, _SURE) for each in for_draft):
        return False
    surest_other = max((each["score"] or 0 for each in others), default=0)
    if not any(_is_sure(each, max(_SURE, surest_other - _TIE)) for each in winners):
        return False
    # With no scores to go by, a reading that the model repeats yields only to a near miss of it.
    if all(each["score"] is None for each in winners):
        reading = min((each["says"] for each in winners), key=len)
        if any(SequenceMatcher(None, each["says"], reading).ratio() < _ALIKE for each in for_draft):
            return False
    # A closer look at a strip shows that it was read right, not that it holds the answer.
    closer = [e for s in steps if s["request"] and s["request"]["within"] for e in s["evidence"]]
    return not for_draft or sum(each not in closer for each in winners) >= 2


def _is_sure(evidence: Evidence, least: float) -> bool:
    return evidence["score"] is None or evidence["score"] >= least


def _fullness(evidence: Evidence) -> tuple[bool, float]:
    """A reply that the model wrote for the user beats a bare reading."""
    is_reply = evidence["source"] in ("marked", "whole") and evidence["score"] is None
    return is_reply, evidence["score"] or 0


def _strength(views: Sequence[Evidence]) -> tuple[int, float]:
    return len(views), sum(each["score"] or 0 for each in views)


def _count(views: Sequence[Evidence]) -> str:
    return "1 view agrees" if len(views) == 1 else f"{len(views)} views agree"
