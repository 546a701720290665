"""How a capable model comes by the claims of prose: from a second opinion, or from its plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from langgraph_reflect.checking.calibration import same_model
from langgraph_reflect.checking.split import numbered, passed_over
from langgraph_reflect.claims import Claim
from langgraph_reflect.english.answers import declines
from langgraph_reflect.english.phrases import head
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.claims.state import Place, listing
from langgraph_reflect.graphs.looks.capable.planning import Planner, is_short
from langgraph_reflect.graphs.looks.capable.reading import CapableLook
from langgraph_reflect.graphs.looks.capable.second_opinion import Opinion, second_opinion
from langgraph_reflect.graphs.looks.capable.stance import (
    FEW_WORDS,
    new_words,
    options_in,
    takes_back_its_no,
)
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.values.compare import same


@dataclass(frozen=True)
class CapableSplitter:
    look: CapableLook
    detects: bool
    """Whether a detector goes before the first reading."""

    def split(
        self, meter: Meter, asked: str, statements: Sequence[str], by_grammar: Sequence[Claim]
    ) -> Update:
        """The claims with their places. `statements` are the context's, if it bears on them."""
        draft, planner = meter.case["draft"], Planner(self.look.chat, self.look.prompts)
        opinion = None
        if not statements and self._wants_an_opinion(meter, asked):
            opinion = second_opinion(planner, meter, asked)
        if opinion and opinion.covers_the_draft:
            [claim] = numbered([opinion.claim])
            return listing([claim]) | self._read_once(meter, claim, opinion, {})
        if not (statements or self.detects) and (places := _of_a_bare_denial(meter, by_grammar)):
            return {"places": places, "unplanned": True}
        claims, places = planner.split(meter, asked, statements)
        update: Update = {"places": places}
        for index, planned in enumerate(claims):
            if opinion and _is_the_same(planned, opinion.claim):
                claims[index] = replace(opinion.claim, id=planned.id, at=planned.at)
                update = self._read_once(meter, claims[index], opinion, places)
                break
        return update | listing([*claims, *passed_over(claims, draft)])

    def _wants_an_opinion(self, meter: Meter, asked: str) -> bool:
        """For a short answer, unless the model wrote it: it would repeat its mistake."""
        draft, drafter = meter.case["draft"], meter.case["drafted_by"]
        wants_few_words = options_in(asked) or parse_question(asked).kind != "free"
        is_an_answer = (len(draft.split()) <= FEW_WORDS or wants_few_words) and not declines(draft)
        is_anothers = not same_model(self.look.chat.name, drafter)
        return bool(asked.strip() and is_short(draft) and is_an_answer and is_anothers)

    def _read_once(
        self, meter: Meter, claim: Claim, opinion: Opinion, places: dict[str, Place]
    ) -> Update:
        """The opinion as the first round of looks at its claim."""
        update = self.look.with_opinion(meter, claim, opinion.place, opinion.answer)
        return update | {"places": places | {claim.id: opinion.place}, "rounds": 1}


def _is_the_same(planned: Claim, answer: Claim) -> bool:
    """Whether a claim of the plan is that answer: the same value, in the same words."""
    if not (isinstance(planned.at, list) and isinstance(answer.at, list)):
        return False
    overlaps = planned.at[0] < answer.at[1] and answer.at[0] < planned.at[1]
    return overlaps and same(answer.kind, planned.value, answer.value)


def _of_a_bare_denial(meter: Meter, claims: Sequence[Claim]) -> dict[str, Place]:
    """The place of a mere "No" to "Is there a …?", which can only be the whole picture."""
    if len(claims) != 1 or len(meter.pictures) != 1:
        return {}
    [claim], [picture] = claims, meter.pictures
    draft, asked = meter.case["draft"], claim.question
    is_bare = not (new_words(draft, asked, may_deny=True) or takes_back_its_no(draft, asked))
    is_plain = claim.subject and head(claim.subject) == claim.subject
    if not (claim.kind == "presence" and claim.value is False and is_bare and is_plain):
        return {}
    region = picture.region(claim.statement, picture.bounds)
    return {claim.id: Place(region=region, question=claim.question)}
