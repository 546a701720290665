"""Counting the views for and against the draft, on one check."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from langgraph_reflect.english.answers import contains, normalize, numbers_in
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.report import Step
from langgraph_reflect.report.evidence import Evidence, view_of

# Asked about a strip that lacks the answer, a model makes one up, but with less certainty.
_VOTES_FROM = 0.7
_SURE = 0.85
_TIE = 0.03
_ALIKE = 0.5


def supports_draft(step: Step, evidence: Evidence) -> bool:
    expected, says = step["expected"], evidence["says"]
    return expected is not None and (contains(expected, says) or contains(says, expected))


def is_vote(evidence: Evidence, is_text: bool) -> bool:
    return not is_text or _is_sure(evidence, _VOTES_FROM)


def best_reply(views: Sequence[Evidence], says: str) -> str | None:
    replies = [each for each in views if each["answer"] and each["says"] == says]
    return max(replies, key=_fullness)["answer"] if replies else None


class Tally:
    """`steps` are the looks that share one check."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._question = parse_question(steps[0]["check"])
        self._is_text = self._question.is_open
        evidence = [each for step in steps for each in step["evidence"]]
        self.views = list({view_of(e): e for e in evidence if e["source"] != "blind"}.values())
        votes = [each for each in self.views if is_vote(each, self._is_text)]
        self._agreeing = [each for each in votes if supports_draft(steps[0], each)]
        self._against = [each for each in votes if each not in self._agreeing]
        self.backing = [each for each in self._agreeing if each["source"] != "whole"]
        """The draft came from the whole picture, so that view can only count against it."""

        # What a model says with no picture at all, it did not get from the picture.
        self.guesses = {each["says"] for each in evidence if each["source"] == "blind"}
        candidates = dict.fromkeys(
            each["says"] for each in self._against if each["says"] not in self.guesses
        )
        ranked = sorted(candidates, key=lambda says: _strength(self._saying(says)), reverse=True)
        self.rival = ranked[0] if ranked else ""
        """The strongest answer other than the draft's."""
        self.for_rival = self._saying(self.rival) if ranked else []
        self._for_runner_up = self._saying(ranked[1]) if len(ranked) > 1 else []

    def revision(self) -> str | None:
        """The reply to give in the draft's place, if the rival has earned that."""
        # Tiles alone see no context, so against them the whole picture does count.
        tiles_alone = all(each["source"] == "tiles" for each in self.for_rival)
        opposed = self._agreeing if tiles_alone else self.backing
        wins = (
            len(self.for_rival) >= max(2, len(opposed) + 1)
            and _strength(self.for_rival) > _strength(self._for_runner_up)
            and (self._reading_holds() if self._is_text else self._finding_holds())
        )
        return best_reply(self.for_rival, self.rival) if wins else None

    def confirms(self) -> bool:
        if len(self.backing) <= len(self.for_rival):
            return False
        if self._is_text and len(self.backing) < 2 < len(self.views):
            return False  # one strip among many may agree by chance
        # A reading of 10.00 does not confirm "10.00 before tax, and 12.50 in all".
        step = self._steps[0]
        drafted = numbers_in(step["expected"] or "") - numbers_in(normalize(step["check"]))
        read = numbers_in(" ".join(each["says"] for each in self.backing))
        return not read or len(drafted) <= len(read)

    def _saying(self, says: str) -> list[Evidence]:
        """A reading of "3 May 10:15" backs "3 May"."""
        return [each for each in self._against if contains(each["says"], says)]

    def _finding_holds(self) -> bool:
        sources = {each["source"] for each in self.for_rival}
        if "marked" in sources or all(each["source"] != "grounder" for each in self.views):
            return True
        # A crop around what the grounder counted cannot show one that it missed.
        repeated = any(each["source"] == "whole" for each in self._agreeing)
        if repeated and self._question.kind != "presence" and not self._counts_more():
            return False
        # Bare readings share one model's leanings, to "yes" or to "1". A grounder does not.
        return "grounder" in sources

    def _counts_more(self) -> bool:
        drafted = self._steps[0]["expected"] or ""
        return self.rival.isdecimal() and drafted.isdecimal() and int(self.rival) > int(drafted)

    def _reading_holds(self) -> bool:
        """A strip can be read well and still be the wrong one, as without its chart's legend."""
        winners = self.for_rival
        if any(_is_sure(each, _SURE) for each in self.backing):
            return False
        others = [each for each in (*self._agreeing, *self._against) if each not in winners]
        surest_other = max((each["score"] or 0 for each in others), default=0)
        if not any(_is_sure(each, max(_SURE, surest_other - _TIE)) for each in winners):
            return False
        if not self._agreeing:
            return True
        # The model repeats the draft. With no scores to go by, only a near miss is believed.
        likeness = (SequenceMatcher(None, e["says"], self.rival).ratio() for e in self._agreeing)
        if all(each["score"] is None for each in winners) and min(likeness) < _ALIKE:
            return False
        # A closer look at a strip shows that it was read right, not that it holds the answer.
        closer = [step for step in self._steps if step["request"] and step["request"]["within"]]
        return sum(all(each not in step["evidence"] for step in closer) for each in winners) >= 2


def _is_sure(evidence: Evidence, least: float) -> bool:
    return evidence["score"] is None or evidence["score"] >= least


def _strength(views: Sequence[Evidence]) -> tuple[int, float]:
    return len(views), sum(each["score"] or 0 for each in views)


def _fullness(evidence: Evidence) -> tuple[bool, float]:
    """A reply that the model wrote for the user beats a bare reading."""
    is_reply = evidence["source"] in ("marked", "whole") and evidence["score"] is None
    return is_reply, evidence["score"] or 0
