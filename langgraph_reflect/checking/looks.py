"""The steps of MIRROR's looks, read as a claim and its findings."""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_reflect.checking.calibration import Calibration
from langgraph_reflect.checking.decide import decide
from langgraph_reflect.checking.v1.calibrated import stages
from langgraph_reflect.checking.v1.rules import Outcome, weighed
from langgraph_reflect.checking.v1.tally import Tally, best_reply, is_vote, supports_draft
from langgraph_reflect.claims import POLAR, Claim, Kind, Origin, spoken
from langgraph_reflect.english.answers import normalize
from langgraph_reflect.english.questions import Question, parse_question
from langgraph_reflect.report import Status, Step, looks
from langgraph_reflect.report.claims import MODEL, Found, Verdict, found
from langgraph_reflect.report.evidence import Evidence

OBJECTS = "objects"
"""A grounder's name as a verifier."""

_SURE = 0.9

STATUSES: dict[Verdict, Status] = {
    "supported": "confirmed",
    "rejected": "revised",
    "unsure": "unsure",
}


def kind_asked(question: Question) -> Kind:
    return "text" if question.kind in ("short", "free") else question.kind


def answer_claim(
    id: str, question: str, answer: str, at: list[int] | None = None, origin: Origin = "draft"
) -> Claim:
    """That `answer` is the answer to a short question. It is a `statement` if it gives none."""
    asked = parse_question(question)
    kind = kind_asked(asked)
    value = typed(kind, answer if asked.is_open else asked.key(answer))
    if value is None:
        kind, value = ("text" if asked.stance(answer) else "statement"), answer
    subject = asked.subject if kind in ("presence", "count") else ""
    return Claim(id, origin, at, f"{question} {answer}", kind, value, question, subject)


def claim_in(steps: Sequence[Step], id: str = "c1") -> Claim:
    """Here and below, `steps` are the looks that share one check."""
    return answer_claim(id, steps[0]["check"], steps[0]["expected"] or "")


def findings_in(steps: Sequence[Step], first_wave: int = 1) -> list[Found]:
    """A wave for each point at which the looks could have stopped.

    A model that cannot be asked to judge has its readings counted, and that is its judgement.
    """
    if not looks(steps) or steps[0]["expected"] is None:
        return []
    question, whole = parse_question(steps[0]["check"]), Tally(steps)
    kind, findings, seen = kind_asked(question), list[Found](), list[Evidence]()

    def value_of(says: str) -> object:
        replies = [e["answer"] or "" for e in whole.views if normalize(e["answer"] or "") == says]
        best = best_reply(whole.views, says)
        return typed(kind, (best if best in replies else says) if question.is_open else says)

    def finding(view: Evidence, wave: int) -> Found:
        says = whole.rival if view in whole.for_rival else view["says"]
        tells = is_vote(view, question.is_open) and says not in whole.guesses
        by_tool = view["source"] == "grounder"
        return found(
            OBJECTS if by_tool else MODEL,
            wave,
            supports_draft(steps[0], view) if tells else None,
            view=None if by_tool else view["source"],
            value=value_of(says),
            score=view["score"],
            region=view["region"],
        )

    judged: tuple[bool | None, object] | None = None
    for wave, stage in enumerate(stages(steps), first_wave):
        tally = Tally(stage)
        findings += [finding(view, wave) for view in tally.views if view not in seen]
        seen += tally.views
        judgement: tuple[bool | None, object] | None
        if tally.revision():
            judgement = False, value_of(tally.rival)
        elif tally.confirms():
            judgement = True, None
        else:
            judgement = (None, None) if question.is_open or judged else None
        if judgement and judgement != judged and any(e["verifier"] == MODEL for e in findings):
            findings.append(found(MODEL, wave, judgement[0], view="judge", value=judgement[1]))
            judged = judgement
    return findings


@dataclass(frozen=True)
class ByClaim:
    """The rule for claims, in the form that MIRROR's loop and its small critic take."""

    calibration: Calibration | None
    earlier: Sequence[Found] = ()
    """What verifiers found before the looks."""
    sparing: bool = False
    """Whether to take no crop once a sure detector and the whole picture say the same."""

    def __call__(self, steps: Sequence[Step]) -> Outcome:
        return weighed(steps, self.weigh)

    def has_enough(self, steps: Sequence[Step]) -> bool:
        own = [step for step in looks(steps) if step["check"] == steps[-1]["check"]]
        evidence = self._evidence(own)
        if self.sparing and _is_plain(evidence):
            return True
        return decide(claim_in(own), evidence, self.calibration).enough

    def skips(self, question: Question) -> bool:
        return bool(self.calibration and kind_asked(question) in self.calibration.skipped_kinds)

    def weigh(self, steps: Sequence[Step]) -> Outcome:
        decision = decide(claim_in(steps), self._evidence(steps), self.calibration)
        views, says = Tally(steps).views, steps[0]["expected"]
        status, answer = STATUSES[decision.verdict], None
        if status == "revised":
            says = None if decision.value is None else normalize(spoken(decision.value))
            answer = best_reply(views, says or "")
            status = "revised" if answer else "unsure"
        support = [each for each in views if each["says"] == says]
        chance = decision.confidence if decision.calibrated else None
        return Outcome(status, decision.reason, answer, support, decision.settled, chance)

    def _evidence(self, steps: Sequence[Step]) -> list[Found]:
        return [*self.earlier, *findings_in(steps)]


def _is_plain(evidence: Sequence[Found]) -> bool:
    detected = [
        e["value"] for e in evidence if e["verifier"] == OBJECTS and (e["score"] or 0) > _SURE
    ]
    return any(each["view"] == "whole" and each["value"] in detected for each in evidence)


def typed(kind: Kind, key: str | None) -> object:
    if kind in POLAR:
        return {"yes": True, "no": False}.get(key or "")
    return (int(key) if key and key.isdecimal() else None) if kind == "count" else key
