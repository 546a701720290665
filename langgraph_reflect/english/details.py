"""The numbers and names in a sentence, each with a question that asks for it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from langgraph_reflect.english.answers import NUMBER_WORDS

_ONE = rf"(?:\d+(?:[.,]\d+)*|(?:{'|'.join(list(NUMBER_WORDS)[2:])})(?:-[a-z]+)?)"
NUMBER = re.compile(
    rf"(?<![\w.,-]){_ONE}(?:(?: to | or | ?[-\u2013] ?){_ONE})?(?:st|nd|rd|th|s)?\b"
)
"""Also a range."""
_NAME = re.compile(r"(?<=[a-z,;] )[A-Z][\w'-]+(?: (?:of |de |van |von |& )?[A-Z][\w'-]+)*")
_YEAR = re.compile(r"(?:1\d|20)\d\ds?")
_PRONOUN = re.compile(r"^(?:(?:It|They|He|She)|(Its|Their|His|Her))\b")


class Detail(NamedTuple):
    start: int
    end: int
    question: str


def details_in(sentence: str) -> Iterator[Detail]:
    """The question is the sentence, with "how many" or "what" in the detail's place."""
    for pattern, asking in (NUMBER, "how many"), (_NAME, "what"):
        for match in pattern.finditer(sentence):
            gap = "what year" if _YEAR.fullmatch(match[0]) else asking
            asked = f"{sentence[: match.start()]}{gap}{sentence[match.end() :]}"
            yield Detail(*match.span(), f"{asked.rstrip(' .!')}?")


def about(question: str, title: str) -> str:
    """With the title in place of an opening pronoun."""
    return (
        _PRONOUN.sub(lambda m: f"The {title}" + "'s" * bool(m[1]), question) if title else question
    )
