"""The answers that a check could end in, with the features that a calibration weighs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_reflect.checking.v1.tally import Tally, best_reply, supports_draft
from langgraph_reflect.checking.weights import Features, odds_of
from langgraph_reflect.english.answers import contains
from langgraph_reflect.english.questions import Question, parse_question
from langgraph_reflect.report import Step
from langgraph_reflect.report.evidence import Evidence


@dataclass(frozen=True)
class Candidate:
    says: str
    reply: str | None
    """What to tell the user. None for the draft, and for an answer that no view put in words."""
    views: Sequence[Evidence]
    features: Features


def kind_of(question: Question) -> str:
    return "quantity" if question.counts is not None else question.kind


def situation_of(steps: Sequence[Step]) -> str:
    """Evidence is weighed alike only where critic, kind of question and way of looking match."""
    last = steps[-1]
    if any(each["source"] == "grounder" for step in steps for each in step["evidence"]):
        looked = "measured"
    else:
        looked = str(last["grounder" if last["grounder"] in ("strips", "tiles") else "grounding"])
    return f"{last['critic']}/{kind_of(parse_question(last['check']))}/{looked}"


def candidates(steps: Sequence[Step]) -> list[Candidate]:
    """The draft comes first. `steps` are the looks that share one check."""
    tally, drafted = Tally(steps), steps[0]["expected"] or ""
    for_draft = [each for each in tally.views if supports_draft(steps[0], each)]
    against = [each for each in tally.views if each not in for_draft]
    is_polar = parse_question(steps[0]["check"]).kind in ("presence", "yes_no")
    rivals = [*(each["says"] for each in against), *(("yes", "no") if is_polar else ())]
    # One of yes and no is right. Of other answers, perhaps none that was offered.
    common = {} if is_polar else {"offered": 1.0}
    by_votes = tally.rival if tally.revision() else None

    def candidate(says: str, views: list[Evidence]) -> Candidate:
        flags = {
            "draft": says == drafted,
            "yes": says == "yes",
            "majority": says == by_votes and not is_polar,
        }
        features = {
            **common,
            **{name: 1.0 for name in flags if flags[name]},
            **_strengths(views, is_polar),
        }
        reply = None if says == drafted else best_reply(views, says)
        return Candidate(says, reply, views, features)

    return [candidate(drafted, for_draft)] + [
        candidate(says, [each for each in against if contains(each["says"], says)])
        for says in dict.fromkeys(rivals)
        if says != drafted and says not in tally.guesses
    ]


def _strengths(views: Sequence[Evidence], is_polar: bool) -> dict[str, float]:
    """For each source its votes and, if it has scores, the log-odds of its surest view."""
    by_source = defaultdict(list)
    for view in views:
        by_source[view["source"]].append(view["score"])
    strengths = {}
    for source, scores in by_source.items():
        known = [score for score in scores if score is not None]
        if not (known and is_polar):  # between yes and no, the odds say all that a vote does
            strengths[f"{source}.votes"] = float(len(scores))
        if known:
            # A detector's "no" is less sure than its "yes" at the same score.
            side = f".{views[0]['says']}" if source == "grounder" and is_polar else ""
            strengths[f"{source}.odds{side}"] = odds_of(known)
    return strengths
