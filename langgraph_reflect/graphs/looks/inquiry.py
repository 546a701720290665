"""What a critic works on: a claim, the searches for it, and the findings that they give."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from langgraph_reflect.checking.decide import Decision
from langgraph_reflect.checking.short_answers import kind_asked, read_reply, typed
from langgraph_reflect.claims import Claim
from langgraph_reflect.english.answers import contains, normalize, plain_answer
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.errors import BudgetSpent
from langgraph_reflect.graphs.looks.visual_prompts import STRIPS
from langgraph_reflect.graphs.looks.votes import count_votes
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region, surround, union
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.tiles import TILES
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.report import Step
from langgraph_reflect.report.claims import MODEL, OBJECTS, StoredFinding, found
from langgraph_reflect.report.evidence import Evidence, Source
from langgraph_reflect.report.looks import LookRequest

TIGHT = 1.3, 0.15
WIDE = 2.0, 0.35
"""How much a window grows around its region, and its least share of the picture's shorter side."""
_TELLS_FROM = 0.7
"""Asked about a strip that lacks the answer, a model makes one up, but with less certainty."""


@dataclass(frozen=True)
class Critique:
    """What a critic doubts, and the look that it asks for."""

    critic: str
    text: str
    request: LookRequest | None
    """None ends the looks."""
    check: str | None = None
    """A narrower question than the user's, for the look to answer."""
    expected: str | None = None
    """The draft's answer to `check`, as text."""
    partial: bool = False
    """Whether the answer says more than `check` tests."""


class Critic(Protocol):
    def critique(self, inquiry: "Inquiry") -> Critique: ...

    def revise(self, inquiry: "Inquiry") -> None:
        """Note each reading of the last step as it comes, since the budget may run out."""


def agrees(expected: str | None, says: str | None) -> bool:
    """Whether two normalised answers say the same, one perhaps in more words."""
    return bool(expected and says and (contains(expected, says) or contains(says, expected)))


def finding_of(step: Step, reading: Evidence, wave: int, words: str | None = None) -> StoredFinding:
    """What one reading makes of the draft. `words` are those of a text, as the model wrote them."""
    question, score = parse_question(step["check"]), reading["score"]
    tells = not question.is_open or score is None or score >= _TELLS_FROM
    is_by_grounder = reading["source"] == "grounder"
    return found(
        OBJECTS if is_by_grounder else MODEL,
        wave,
        agrees(step["expected"], reading["says"]) if tells else None,
        view=None if is_by_grounder else reading["source"],
        value=typed(kind_asked(question), (question.is_open and words) or reading["says"]),
        score=score,
        region=reading["region"],
    )


@dataclass
class Inquiry:
    meter: Meter
    claim: Claim
    steps: list[Step]
    """The searches for this claim. The last is under way."""
    history: list[Step]
    """Those for every claim."""
    findings: list[StoredFinding]
    measured: Sequence[StoredFinding]
    """What the verifiers found before the looks."""
    rule: Callable[[Sequence[StoredFinding]], Decision]
    wave: int
    """The looks could have stopped after each wave, which is how a calibration replays them."""
    pending_turn: str | None
    """A tuned model's last reply, which holds its next critique."""

    @property
    def step(self) -> Step:
        return self.steps[-1]

    def decision(self) -> Decision:
        return self.rule([*self.measured, *self.findings])

    def votes(self) -> StoredFinding | None:
        return next((f for f in reversed(self.findings) if f["view"] == "votes"), None)

    def note(
        self, source: Source, reply: Reply, region: Region | None = None, answer: str | None = None
    ) -> None:
        """Record a short reply to the check. `answer` is the reply to the user, if it differs."""
        check = self.step["check"]
        says, score = read_reply(check, reply.text, reply.yes, reply.probability, reply.truncated)
        if says is None:
            return
        if answer is None and check == self.claim.question:
            answer = reply.text if parse_question(check).is_open else plain_answer(says)
        reading = Evidence(
            source=source,
            region=region,
            says=says,
            answer=answer,
            score=score,
            score_source=None if score is None else "logprobs",
        )
        self.step["evidence"].append(reading)
        self.add(reading, reply.text)

    def add(self, reading: Evidence, words: str | None = None) -> None:
        """Make a finding of a reading, in place of any on the same view, and count again."""
        if self.step["expected"] is None:  # nothing can be held against a draft that is unclear
            return
        new = finding_of(self.step, reading, self.wave, words)
        if self.claim.kind == "mention":
            new["value"] = None
        if reading["source"] == "blind":  # it did not get this answer from the picture
            says = reading["says"]
            for finding in self.findings:
                if finding["view"] != "votes" and normalize(str(finding["value"])) == says:
                    finding["supports"] = None
        else:
            self.findings[:] = [f for f in self.findings if _view(f) != _view(new)] + [new]
        self._count()

    def _count(self) -> None:
        self.findings[:] = [
            f for f in self.findings if f["view"] != "votes" or f["wave"] < self.wave
        ]
        supports, value = count_votes(self.findings, self.steps)
        before, is_text = self.votes(), parse_question(self.step["check"]).is_open
        if before:
            is_news = (supports, value) != (before["supports"], before["value"])
        else:
            is_news = is_text or supports is not None
        if is_news and any(finding["verifier"] == MODEL for finding in self.findings):
            self.findings.append(found(MODEL, self.wave, supports, view="votes", value=value))

    @contextmanager
    def vetted(self, chat: Chat, prompt: str, max_tokens: int | None = None) -> Iterator[None]:
        """Before a text replaces the draft, see whether the model says the same with no picture.

        A server that drops pictures, or replies the same to everything, makes all views agree.
        """

        def would_revise() -> bool:
            is_text = parse_question(self.step["check"]).is_open
            return is_text and self.decision().value is not None

        first_wave = self.wave
        try:
            yield
            if would_revise():
                self.note("blind", chat.ask("read_blind", prompt, max_tokens=max_tokens))
        except BudgetSpent:
            if would_revise():  # with no call left to vet them, the readings must not win
                self.findings[:] = [f for f in self.findings if f["wave"] < first_wave]
            raise

    def windows(self, shape: tuple[float, float], *, best_only: bool = False) -> list[Region]:
        """For each picture, a window on what was found or nearly found, if that is not all."""
        step, windows = self.step, []
        missed = [
            e["region"] for e in step["evidence"] if e["source"] == "grounder" and e["region"]
        ]
        found = missed if step["grounding"] == "absent" else step["regions"]
        for picture in self.meter.pictures:
            if not (regions := [region for region in found if region["image"] == picture.hash]):
                continue
            box = union(Box(*region["box"]) for region in regions[: 1 if best_only else None])
            if step["grounder"] not in (TILES, STRIPS):
                box = surround(box, picture.size, *(WIDE if box.is_point else shape))
            if box != picture.bounds:
                windows.append(picture.region(regions[0]["label"], box))
        return windows

    def crop(self, region: Region) -> Picture:
        return self.meter.picture(region["image"]).crop(Box(*region["box"]))


def _view(finding: StoredFinding) -> object:
    region = finding["region"]
    return (region["image"], region["box"]) if region else (finding["verifier"], finding["view"])
