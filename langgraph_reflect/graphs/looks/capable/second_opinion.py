"""A second opinion: the checker answers the user's own question, without seeing the draft."""

from typing import NamedTuple

from langgraph_reflect.claims import Claim
from langgraph_reflect.english.answers import read_text
from langgraph_reflect.english.phrases import bare
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.claims.state import Place
from langgraph_reflect.graphs.looks.capable.boxes import Placed, on_the_pictures
from langgraph_reflect.graphs.looks.capable.planning import Planner, typed_value
from langgraph_reflect.graphs.looks.capable.stance import FEW_WORDS, are_one_option, stance_of
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.models.structured import Text, parse_reply
from langgraph_reflect.values.compare import truth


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
    said, sentence, thing = answer.value, answer.sentence or "", bare(answer.thing or "")
    if not (said and (read_text(said) or truth(said) is not None)):
        return None
    kind = typed_value(answer.kind or "yes_no", said)[0]
    if not (stance := stance_of(draft, asked, said, kind, thing, sentence)):
        return None
    at, kind, value, covers = stance
    said = value if kind == "text" and are_one_option(value, said, asked) else said
    subject = thing if kind in ("presence", "count") else ""
    claim = Claim("", "draft", at, f"{asked} {draft.strip()}", kind, value, asked, subject)
    # Only the model can say what a follow-up means to someone who has not seen the conversation.
    is_a_follow_up = sum(turn.role == "user" for turn in turns) > 1
    question = answer.question if is_a_follow_up and answer.question else asked
    place = Place(region={**region, "label": claim.statement}, question=question)
    return Opinion(claim, said, place, covers)


def _answer_in(reply: Reply) -> Answer:
    """A model may give a short answer bare, though it was asked for JSON."""
    try:
        return parse_reply(Answer, reply)
    except UnreadableReply:
        is_bare = 0 < len(reply.text.split()) <= FEW_WORDS and "{" not in reply.text
        if reply.truncated or not is_bare:
            raise
        return Answer(value=reply.text.strip().removesuffix("."))
