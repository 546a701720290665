"""What kind of claim a short answer about a photo is: a position, a choice or a name."""

from dataclasses import replace

from langgraph_reflect.claims import Claim
from langgraph_reflect.documents.labels import ISSUER, FieldQuery
from langgraph_reflect.english.answers import denies, normalize
from langgraph_reflect.english.asking import asks_for_print, chosen, is_about_position, options_of
from langgraph_reflect.english.editing import is_english
from langgraph_reflect.english.phrases import mentions
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.tagging import things_in
from langgraph_reflect.english.things import is_thing


def as_seen(claim: Claim, on_a_page: bool) -> Claim:
    """An answer stays `text` if it is read off the picture. On a page, nearly every one is."""
    question = claim.question
    if not (isinstance(claim.at, list) and claim.kind in ("yes_no", "text")):
        return claim
    if on_a_page and not any(is_thing(each.words[-1]) for each in things_in(question)):
        return claim
    if claim.kind == "yes_no":
        return replace(claim, kind="position") if is_about_position(question) else claim
    if not parse_question(question).is_open:  # the draft declined to give a yes or a count
        return claim
    if choice := chosen(options_of(question), claim.value):
        start, end = (claim.at[0] + each for each in choice[1])
        return replace(claim, kind="choice", value=choice[0], at=[start, end])
    wanted = FieldQuery.asked(question)
    is_read = asks_for_print(question) or wanted.has_role or bool(wanted.words & ISSUER)
    is_read = is_read or any(map(str.isdecimal, claim.value)) or not is_english(question)
    if on_a_page or is_read:
        return claim
    new = [each.text for each in things_in(claim.value) if not mentions(question, each.text)]
    is_one_thing = len(new) == 1 and is_thing(new[0]) and not denies(normalize(claim.value))
    return replace(claim, kind="name", subject=new[0] if is_one_thing else "")
