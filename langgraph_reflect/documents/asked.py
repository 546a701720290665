"""The words of a question that a label must have to answer it."""

import re

from langgraph_reflect.documents.terms import hinted, roles_in, terms
from langgraph_reflect.english.editing import is_english
from langgraph_reflect.english.lexicon import is_listed

_THE_PAGE = re.compile(r"\b(?:on|in|of|from) (?:this|that|the) \w+(?=\W*$)", re.IGNORECASE)
_SHORT_WORD = re.compile(r"\b[^\W\d]{1,4}\b")
_WHEN = re.compile(r"\bwhen\b|\bwh(?:at|ich) day\b", re.IGNORECASE)
_COST = re.compile(r"\b(?:spen[dt]|owed?|cost|charged|(?<=\bI )pay|(?<=\bwe )pay)\b", re.IGNORECASE)
_BUYS = re.compile(
    r"\b(?:buy|bought|purchased?|(?:(?<=\bI )|(?<=\bwe ))shop(?:ped)?)\b", re.IGNORECASE
)
_EMPHASIS = re.compile(r"\b(?:altogether|in all|exactly|actually|please|tell)\b", re.IGNORECASE)
_ISSUER = hinted("issuers")


def as_a_key(question: str) -> str:
    """With "date" for "when" and "total" for "spend", and without the words that only ask."""
    if not is_english(question):
        return _SHORT_WORD.sub(_unless_it_only_asks, question)
    if _BUYS.search(question):
        question = _BUYS.sub("", re.sub(r"(?i)\bwhere\b", "store", question))
    question = _EMPHASIS.sub("", question)
    question = _THE_PAGE.sub(lambda page: page[0] if terms(page[0]) & _ISSUER else "", question)
    return _COST.sub("total", _WHEN.sub("date", question))


def _unless_it_only_asks(short: re.Match[str]) -> str:
    """In most languages the words that only ask are short. So are "SKU", "Zeit" and "unit"."""
    word = short[0]
    is_a_name = not word.islower() and (short.start() > 1 or word[1:].isupper())
    return word if is_a_name or roles_in(word) or is_listed(word.lower()) else ""
