"""Counting the readings of a model that cannot be asked to judge between them and the draft."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from langgraph_reflect.claims import spoken
from langgraph_reflect.english.answers import contains, normalize, numbers_in
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.report import Step
from langgraph_reflect.report.claims import OBJECTS, StoredFinding

_SURE = 0.85
_TIE = 0.03
_ALIKE = 0.5

Votes = Sequence[StoredFinding]


def count_votes(findings: Votes, steps: Sequence[Step]) -> tuple[bool | None, Any]:
    """Whether the findings of one claim's steps bear it out, and if not, the value that wins.

    To win, a value needs two views, and more than the draft has.
    """
    views = [finding for finding in findings if finding["view"] != "votes"]
    agreeing = [view for view in views if view["supports"]]
    against = [view for view in views if view["supports"] is False]
    # The draft came from the whole picture, so that view can only count against it.
    backing = [view for view in agreeing if view["view"] != "whole"]

    def saying(answer: str) -> Votes:  # a reading of "3 May 10:15" backs "3 May"
        return [view for view in against if contains(_said(view), answer)]

    answers = dict.fromkeys(map(_said, against))
    ranked = sorted(answers, key=lambda answer: _strength(saying(answer)), reverse=True)
    winners, runners_up = (saying(ranked[n]) if ranked[n:] else [] for n in (0, 1))
    # Tiles alone see no context, so against them the whole picture does count.
    opposed = agreeing if all(view["view"] == "tiles" for view in winners) else backing
    leads = len(winners) >= max(2, len(opposed) + 1) and _strength(winners) > _strength(runners_up)
    is_text = parse_question(steps[0]["check"]).is_open
    if leads and (_text_holds if is_text else _answer_holds)(winners, views, steps):
        spelt = (view for view in winners if _said(view) == ranked[0])
        return False, max(spelt, key=lambda view: view["score"] or 0)["value"]
    by_chance = is_text and len(backing) < 2 < len(views)  # as one strip among many may agree
    if len(backing) <= len(winners) or by_chance:
        return None, None
    # A reading of 10.00 does not confirm "10.00 before tax, and 12.50 in all".
    drafted = numbers_in(steps[0]["expected"] or "") - numbers_in(normalize(steps[0]["check"]))
    read = numbers_in(" ".join(map(_said, backing)))
    return (True if not read or len(drafted) <= len(read) else None), None


def _answer_holds(winners: Votes, views: Votes, steps: Sequence[Step]) -> bool:
    """Whether a yes, a no or a count may win. Readings share the model's leaning to "yes" or 1."""
    is_measured = any(view["verifier"] == OBJECTS for view in views)
    if not is_measured or any(view["view"] == "marked" for view in winners):
        return True
    # A crop around what the grounder counted cannot show one that it missed.
    is_repeated = any(view["view"] == "whole" and view["supports"] for view in views)
    drafted, rival = steps[0]["expected"] or "", _said(winners[0])
    is_more = rival.isdecimal() and drafted.isdecimal() and int(rival) > int(drafted)
    if is_repeated and not is_more and parse_question(steps[0]["check"]).kind != "presence":
        return False
    return any(view["verifier"] == OBJECTS for view in winners)


def _text_holds(winners: Votes, views: Votes, steps: Sequence[Step]) -> bool:
    """Whether a text may win. A strip can be read well and yet be the wrong one."""
    agreeing = [view for view in views if view["supports"]]
    if any(view["view"] != "whole" and _is_sure(view, _SURE) for view in agreeing):
        return False
    others = (view for view in views if view["supports"] is not None and view not in winners)
    surest_other = max((view["score"] or 0 for view in others), default=0)
    if not any(_is_sure(view, max(_SURE, surest_other - _TIE)) for view in winners):
        return False
    if not agreeing:
        return True
    # The model repeats the draft. With no scores to go by, only a near miss is believed.
    rival = min(map(_said, winners), key=len)
    likeness = (SequenceMatcher(None, _said(view), rival).ratio() for view in agreeing)
    if all(view["score"] is None for view in winners) and min(likeness) < _ALIKE:
        return False
    # A closer look at a strip shows that it was read right, not that it holds the answer.
    closer = (step for step in steps if step["request"] and step["request"]["within"])
    halves = [reading["region"] for step in closer for reading in step["evidence"]]
    return sum(not view["region"] or view["region"] not in halves for view in winners) >= 2


def _said(view: StoredFinding) -> str:
    return "" if view["value"] is None else normalize(spoken(view["value"]))


def _is_sure(view: StoredFinding, least: float) -> bool:
    return view["score"] is None or view["score"] >= least


def _strength(views: Votes) -> tuple[int, float]:
    return len(views), sum(view["score"] or 0 for view in views)
