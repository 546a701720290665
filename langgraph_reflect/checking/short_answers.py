"""The answer to a short question as a claim, and a model's reply to that question as a value."""

from dataclasses import replace

from langgraph_reflect.claims import POLAR, Claim, Kind, Origin
from langgraph_reflect.documents.labels import ISSUER, FieldQuery
from langgraph_reflect.english.answers import contains, denies, normalize, read_count
from langgraph_reflect.english.asking import asks_for_print, chosen, is_about_position, options_of
from langgraph_reflect.english.editing import is_english
from langgraph_reflect.english.phrases import mentions
from langgraph_reflect.english.questions import Question, parse_question
from langgraph_reflect.english.tagging import things_in
from langgraph_reflect.english.things import is_thing


def kind_asked(question: Question) -> Kind:
    return "text" if question.kind in ("short", "free") else question.kind


def typed(kind: Kind, key: str | None) -> object:
    """A normalised answer as a claim of that kind has it: a bool, a count or words."""
    if kind in POLAR:
        return {"yes": True, "no": False}.get(key or "")
    return (int(key) if key and key.isdecimal() else None) if kind == "count" else key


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


def read_reply(
    question: str, text: str, yes: float | None, score: float | None, is_cut: bool
) -> tuple[str | None, float | None]:
    """What a short reply says, normalised, and how sure it is. `yes` is the chance of a yes."""
    asked, words = parse_question(question), normalize(question)
    says, count = asked.key(text), read_count(text, asked.subject)
    if asked.counts is not None and says is None and count is not None:
        says = "yes" if count in asked.counts else "no"
    elif asked.kind in POLAR and yes is not None:
        says, score = ("yes", yes) if yes > 0.5 else ("no", 1 - yes)
    # "Total" is no answer to "What is the total?", though "red" is one to "Red or blue?".
    elif says and asked.is_open and (is_cut or (contains(words, says) and " or " not in words)):
        says = None
    return says, None if score is None else round(score, 5)


def as_seen(claim: Claim, on_a_page: bool) -> Claim:
    """A short answer about a photo as a position, a choice or a name, if it is one of those.

    It stays `text` if it is read off the picture. On a page, nearly every one is.
    """
    question = claim.question
    if not (isinstance(claim.at, list) and claim.kind in ("yes_no", "text")):
        return claim
    if on_a_page and not any(is_thing(thing.words[-1]) for thing in things_in(question)):
        return claim
    if claim.kind == "yes_no":
        return replace(claim, kind="position") if is_about_position(question) else claim
    if not parse_question(question).is_open:  # the draft declined to give a yes or a count
        return claim
    if choice := chosen(options_of(question), claim.value):
        start, end = (claim.at[0] + offset for offset in choice[1])
        return replace(claim, kind="choice", value=choice[0], at=[start, end])
    wanted = FieldQuery.asked(question)
    is_read = asks_for_print(question) or wanted.has_role or bool(wanted.words & ISSUER)
    is_read = is_read or any(map(str.isdecimal, claim.value)) or not is_english(question)
    if on_a_page or is_read:
        return claim
    new = [thing.text for thing in things_in(claim.value) if not mentions(question, thing.text)]
    is_one_thing = len(new) == 1 and is_thing(new[0]) and not denies(normalize(claim.value))
    return replace(claim, kind="name", subject=new[0] if is_one_thing else "")
