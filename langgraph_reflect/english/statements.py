"""Telling what a message states from what it asks, and turning a statement into a check."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from langgraph_reflect.english.answers import denies, normalize
from langgraph_reflect.english.phrases import COLOURS, head, singulars
from langgraph_reflect.english.questions import asks_something, parse_question, put_to_the_test
from langgraph_reflect.english.sentences import sentence_spans, sentences
from langgraph_reflect.limits import LONGEST_SENTENCE

# A comma or an "and" within a list, as in "no cat, dog or bird", ends no clause.
_CLAUSE_END = re.compile(
    r";| (?:but|while|although|though|whereas) |(?:,| and) (?=(?:there|it|i|an?|the|no)\b)"
)
_OPTION = re.compile(
    r"^[ \t]*\(?[A-Ea-e1-9][.)] |(?<!\S)\(?A[.):] .{1,200}? \(?B[.):] ", re.MULTILINE
)
_ABOUT_THE_REPLY = re.compile(
    r"(?:(?:please|just|only) )*(?:answer|reply|respond|say|give|use|keep|be|briefly|thank\w*"
    r"|please|yes or no|yes/no|(?:one|a|a single|the) (?:word|number|digit)\b(?! of| is))\b",
    re.IGNORECASE,
)
_COMMAND = re.compile(
    r"(?:(?:please|just|only) )*(?:exclude|include|ignore|skip|leave|consider|focus|look|don't|put"
    r"|count|assume|suppose|imagine|choose|pick|select|place|move|explain|write)\b",
    re.IGNORECASE,
)
_DENIES_WHAT_FOLLOWS = re.compile(
    r"\b(?:no(?! doubt)|not|never|none|without(?= (?:\w+ )?$)|lacks?|lacking|free of|devoid|0"
    r"|neither|nowhere|nothing|nobody|cannot|unable|fail\w*|false|untrue|den(?:y|ies|ied)"
    r"|absence|rules? out|ruled out)\b|n't\b"
)
_DENIES_WHAT_PRECEDES = re.compile(
    r"\b(?:absent|missing|nowhere|none)\b|^ (?:\w+ )?(?:0|no|false|free)$"
    r"|(?:\bnot|n't|\bcannot|\bnever) "
    r"(?:be )?(?:present|there|here|visible|shown|seen|found|pictured|detected|appear\w*|in|part)\b"
)
_SOMETHING_IS = re.compile(
    r"\b(?:there(?:'s| is| are)|shows?|contains?|see|(?:photo|picture|image) of) "
    r"(?P<many>no|not any|an?|\d{1,3}) (?P<it>[a-z].*)"
)
_HAS_COLOUR = re.compile(rf"\bthe (?P<it>[a-z ]{{1,40}}?) (?P<be>is|are) (?P<colour>{COLOURS})\b")
_FILLERS = frozenset(
    "is are was were be it its this that these those there in on of to for with and or not no yes "
    "what which who how many do does can you i image picture photo".split()
)


class Check(NamedTuple):
    question: str
    expected: str
    """The statement's answer to it."""


def divide(message: str) -> tuple[str, list[str]]:
    """What it asks, and the sentences that it states besides. Commands and options are asked."""
    found = sentences(message)
    if not any(map(asks_something, found)) or _OPTION.search(message) or put_to_the_test(message):
        return message, []
    stated = [
        s for s in found if not (asks_something(s) or about_the_reply(s) or _COMMAND.match(s))
    ]
    return (without(message, stated), stated) if stated else (message, [])


def about_the_reply(sentence: str) -> bool:
    return bool(_ABOUT_THE_REPLY.match(sentence))


def without(text: str, statements: Sequence[str]) -> str:
    """The text less those of its sentences, each with the space before it."""
    spans, dropped = sentence_spans(text), set(statements)
    kept = (
        text[earlier:end]
        for (_, earlier), (start, end) in pairwise([(0, 0), *spans])
        if text[start:end] not in dropped
    )
    return "".join(kept).strip()


def bearing_on(statements: Sequence[str], text: str) -> list[str]:
    """Those that share a word with it that names something."""
    words = _words(text)
    return [each for each in statements if not words.isdisjoint(_words(each[:LONGEST_SENTENCE]))]


def restates(text: str, statement: str) -> bool:
    """Whether one of its sentences has all of the statement's words, and denies if that does."""
    wanted, is_denial = _words(statement) - {"see", "that", "answer"}, denies(normalize(statement))
    return any(
        wanted <= _words(each) and denies(normalize(each)) == is_denial for each in sentences(text)
    )


def check_of(statement: str, asked: str, draft: str) -> Check | None:
    """By grammar alone. Where the statement answers `asked`, that is the check."""
    question = parse_question(asked)
    if question.is_open:
        taken = _words(draft) - _words(asked)
        if taken and taken <= _words(statement):
            return Check(asked, draft)
    elif around := _around(statement, question.subject):
        before, after = around
        negations = len(_DENIES_WHAT_FOLLOWS.findall(before)) + bool(
            _DENIES_WHAT_PRECEDES.search(after)
        )
        number = re.search(r"(?<!\S)(\d{1,6})(?: [a-z]+){0,2} $", before)
        count = "0" if negations % 2 else number[1] if number else None
        if question.kind == "presence":
            return Check(asked, "No." if negations % 2 else "Yes.")
        if count and question.kind == "count":
            return Check(asked, count)
        if count and question.counts is not None:
            return Check(f"How many {question.subject} are there?", count)
    return _general_check(statement)


def _general_check(statement: str) -> Check | None:
    text = " ".join(normalize(w) if w.isalpha() else w for w in statement.lower().split())
    if match := _HAS_COLOUR.search(text):
        return Check(f"What colour {match['be']} the {match['it']}?", match["colour"])
    match = _SOMETHING_IS.search(
        text.replace("there isn't", "there is not").replace("not a ", "no ")
    )
    if not match or _DENIES_WHAT_FOLLOWS.search(text[: match.start()]):
        return None
    it = head(re.split(r"[^a-z -]", match["it"])[0])
    if match["many"].isdecimal():
        return Check(f"How many {it} are there?", match["many"])
    return Check(f"Can you see any {it}?", "Yes." if match["many"][0] == "a" else "No.")


def _around(statement: str, subject: str) -> tuple[str, str] | None:
    """What comes before and after the subject, in the clause that names it."""
    *front, noun = normalize(subject).split() or [""]
    for clause in _CLAUSE_END.split(statement.lower()) if noun else []:
        words = normalize(clause).split()
        for index, word in enumerate(words):
            start = index - len(front)
            if words[start:index] == front and {*singulars(word)} & {*singulars(noun)}:
                return " ".join([*words[:start], ""]), " ".join(["", *words[index + 1 :]])
    return None


def _words(text: str) -> set[str]:
    return {min(singulars(word), key=len) for word in {*normalize(text).split()} - _FILLERS}
