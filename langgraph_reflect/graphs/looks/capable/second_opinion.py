"""A second opinion: the checker answers the user's own question, without seeing the draft."""

import re
from typing import NamedTuple

from langgraph_reflect.checking.split import span_of
from langgraph_reflect.claims import POLAR, Claim
from langgraph_reflect.english.answers import read_count, read_presence, read_text
from langgraph_reflect.english.phrases import bare, singular
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.claims.state import Place
from langgraph_reflect.graphs.looks.capable.boxes import Placed, on_the_pictures
from langgraph_reflect.graphs.looks.capable.planning import Planner, typed_value
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Text, parse_reply
from langgraph_reflect.values.amounts import only_amount
from langgraph_reflect.values.compare import same, truth

FEW_WORDS = 3
"""A text of no more words is taken for one value."""

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:['\u2019][^\W\d_]+)?")
_FILLERS = (
    "a an the this that it it's i can see there there's is are was do does show shows shown "
    "visible of in image picture photo answer"
)
_DENIALS = "no not none any isn't aren't don't doesn't can't cannot"


class Answer(Placed):
    working: Text = None
    value: Text
    sentence: Text = None
    kind: Text = None
    thing: Text = None


class Opinion(NamedTuple):
    claim: Claim
    """What the draft says to the question."""
    answer: str
    """What the checker says."""
    place: Place
    covers_the_draft: bool
    """Whether the draft says nothing besides `claim`."""


def second_opinion(planner: Planner, meter: Meter, asked: str) -> Opinion | None:
    """None if the model has no short answer, or the draft has none to set beside it."""
    turns, draft = meter.conversation(), meter.case["draft"]
    prompt = planner.prompts.second_opinion
    reply, frames = planner.ask(meter, "second_opinion", turns, prompt, Answer)
    [(answer, region)] = on_the_pictures([_answer_in(reply)], frames)
    if not (answer.value and (read_text(answer.value) or truth(answer.value) is not None)):
        return None
    kind, thing = typed_value(answer.kind or "yes_no", answer.value)[0], bare(answer.thing or "")
    # The answer's own words do not count as known, or "New York" would differ in "York" alone.
    known = f"{asked} {(answer.sentence or '').replace(answer.value, ' ')}"
    new = new_words(draft, known, may_deny=kind in POLAR)
    if kind in POLAR:
        at, first = _trimmed(draft, ""), _WORD.search(draft)
        outright = truth(first[0]) if first else None
        said = read_presence(draft, thing)
        if (value := outright if said is None else said) is None:
            return None
        covers = all(first and word.start() == first.start() and outright == value for word in new)
    else:
        at = _place_of_value(draft, kind, answer.value, new)
        kind, value = typed_value(kind, draft[slice(*at)])
        covers = all(at[0] <= word.start() < at[1] for word in new)
    subject = thing if kind in ("presence", "count") else ""
    claim = Claim("", "draft", at, f"{asked} {draft.strip()}", kind, value, asked, subject)
    # Only the model can say what a follow-up means to someone who has not seen the conversation.
    is_a_follow_up = sum(turn.role == "user" for turn in turns) > 1
    question = answer.question if is_a_follow_up and answer.question else asked
    place = Place(region={**region, "label": claim.statement}, question=question)
    return Opinion(claim, answer.value, place, covers)


def new_words(draft: str, known: str, *, may_deny: bool) -> list[re.Match[str]]:
    """The words of a draft that say something which `known` does not."""

    def plain(word: str) -> str:
        return singular(word.lower().replace("\u2019", "'"))

    spared = f"{known} {_FILLERS} {_DENIALS if may_deny else ''}"
    old = set(map(plain, _WORD.findall(spared)))
    return [word for word in _WORD.finditer(draft) if plain(word[0]) not in old]


def _answer_in(reply: Reply) -> Answer:
    """A model may give a short answer bare, though it was asked for JSON."""
    try:
        return parse_reply(Answer, reply)
    except UnreadableReply:
        is_bare = 0 < len(reply.text.split()) <= FEW_WORDS and "{" not in reply.text
        if reply.truncated or not is_bare:
            raise
        return Answer(value=reply.text.strip().removesuffix("."))


def _place_of_value(draft: str, kind: str, answer: str, new: list[re.Match[str]]) -> list[int]:
    """The words of the draft that stand where the checker has `answer`."""
    if kind in ("count", "number"):
        if amount := only_amount(draft):
            return [amount.start, amount.end]
        counts = answer, read_count(draft)
        spelt = (word for word in new if any(same("count", word[0], count) for count in counts))
        if word := next(spelt, None):
            return list(word.span())
    if at := span_of(answer, "", draft):
        return at
    if new and len(draft.split()) > FEW_WORDS:
        return [new[0].start(), new[-1].end()]
    return _trimmed(draft, ".")


def _trimmed(draft: str, marks: str) -> list[int]:
    return [len(draft) - len(draft.lstrip()), len(draft.rstrip().rstrip(marks))]
