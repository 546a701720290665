"""Which of a call's arguments the user has given in their own words.

A value counts only where its sentence asserts it and ties it to that argument. The rules list what
does count, so a wording that they do not know gives no support.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage

from langgraph_reflect.documents.exact import is_exact, words_of
from langgraph_reflect.documents.labels import roles_in
from langgraph_reflect.images.messages import ImageSource, is_users_own, parts_of
from langgraph_reflect.values.amounts import amount_spans
from langgraph_reflect.values.compare import kind_of, same
from langgraph_reflect.values.dates import date_spans, dates, yearless_spans


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_MONEY = _set("amount total sum value price cost payment share")
_CURRENCIES = _set("euro euros eur dollar dollars usd pound pounds gbp franc francs chf yen")
_OF_CODES = _set("id no nr num number code")
_ADDS_NOTHING = _set("correct right real actual new final full grand")
_LINKS = _set(
    "is was are be should must will comes of to as at only just now actually really ist est es è é"
)
_ORDERS = _set("pay book charge send transfer wire refund reimburse claim expense bill")
_CHANGES = _set("make change set correct round use enter put mean meant")
_PRONOUNS = _set("it this that them him her me us")
_SMALL_WORDS = _set(
    "a an the my our your his their its i we you d ll let can could would want like need go "
    "ahead please yes ok okay so then and also sorry instead today for on in from with "
    "under by thanks up down der die das le la el il"
)
_NO_LABEL = _LINKS | _ORDERS | _CHANGES | _PRONOUNS | _SMALL_WORDS
_MAY_FOLLOW = _set("for to from as on of in by with instead please now today only and not rather")

_SENTENCE = re.compile(r".+?(?:[.!?](?=\s+[^\d\s])|(?=\n)|$)")
_CONTRACTED = re.compile(r"(?:(?<=\bit)|(?<=\bthat)|(?<=\blet))['\u2019]s\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;()]|\s[-\u2013\u2014]\s|\bbut\b|:(?=.*[^\W\d])")
_IN_DOUBT = re.compile(
    r"\b(?:if|unless|whether|maybe|perhaps|suppose|might|wenn|falls)\b|^(?!.*\b(?:can|could|would"
    r"|will) you\b).*\?"
)
_NOT_ASSERTED = re.compile(
    r"\b(?:not|never|nor|neither|cannot|dont|instead of|rather than|ignore|forget|cancel|wrong"
    r"|over|above|below|than|up to|at (?:most|least)|(?<!\bi )sa(?:id|ys)|wrote|thought|already"
    r"|nicht|kein\w*|pas|non|não|niet)\b|n['\u2019]t\b|^\W*no (?!\W)"
)
_TAKEN_BACK = re.compile(
    r"^\W*(?:(?:but )?(?:that|which|this|it)\W*)?(?:(?:is|was|would be|seems|looks)\s+"
    r"(?:not|wrong|incorrect|too|a mistake|a typo)\b|(?:is|was)n['\u2019]t)"
)
_ADDS_ON = re.compile(r"\W*(?:and|also|plus)\b")
_IS_MONEY = re.compile(r"[.,]\d\d(?!\d)|[^\d\s.,'-]")
_TELLING = 6  # characters, from which a code cannot be there by chance
_NEAR = 200  # characters
_A_YEAR = 366  # days


class _Mention(NamedTuple):
    """A value in a sentence, with the rest of its clause. All is in lower case."""

    text: str
    before: str
    after: str
    is_asserted: bool


@dataclass(frozen=True)
class Argument:
    pointer: str
    value: Any
    call: str
    """The tool's name."""
    others: Sequence[tuple[str, Any]]
    """The pointers and values of the call's other arguments."""

    @property
    def name(self) -> frozenset[str]:
        return _name_of(self.pointer)

    @property
    def is_the_amount(self) -> bool:
        """Whether it is what "pay 20" would mean."""
        return kind_of(self.value) == "number" and _names_the_amount(self.name, self.call)


def is_typed(argument: Argument, messages: Sequence[BaseMessage]) -> bool:
    """Whether the user's last word on this argument gives it this value.

    An amount or a date from before the latest picture was about something else.
    """
    is_a_figure = kind_of(argument.value) != "text" and argument.name.isdisjoint(_OF_CODES)
    for asked, text, has_picture in _said(messages):
        mentions = list(_mentions(text, argument.value))
        ours = [m for m in mentions if _gives(m.text, argument.value)]
        tied = {m for m in mentions if m.is_asserted and _is_tied(m, argument, asked)}
        if not tied.isdisjoint(ours):
            return True
        is_denied = any(not mention.is_asserted for mention in ours)
        if (
            is_denied
            or (tied and not _ADDS_ON.match(text.lower()))
            or (has_picture and is_a_figure)
        ):
            return False
    return False


def _said(messages: Sequence[BaseMessage]) -> Iterator[tuple[str, str, bool]]:
    """The user's messages, the latest first: the reply before, the text, and any picture."""
    for at, message in reversed([*enumerate(messages)]):
        parts = list(parts_of(message.content))
        has_picture = any(isinstance(p, ImageSource) and p.form != "other" for p in parts)
        if is_users_own(message):
            asked = messages[at - 1].text if at and messages[at - 1].type == "ai" else ""
            yield asked.lower(), "\n".join(p for p in parts if isinstance(p, str)), has_picture


def _mentions(text: str, value: Any) -> Iterator[_Mention]:
    """The values of this one's kind."""
    for sentence in _SENTENCE.findall(_CONTRACTED.sub(" is", text)):
        is_in_doubt = _IN_DOUBT.search(sentence.lower())
        for start, end in _spans(sentence, value):
            lead, rest = (
                sentence[max(start - _NEAR, 0) : start].lower(),
                sentence[end : end + _NEAR].lower(),
            )
            before, after = _CLAUSE_END.split(lead)[-1], _CLAUSE_END.split(rest)[0]
            is_denied = is_in_doubt or _NOT_ASSERTED.search(before) or _TAKEN_BACK.match(rest)
            yield _Mention(sentence[start:end], before, after, not is_denied)


def _spans(sentence: str, value: Any) -> list[tuple[int, int]]:
    days = list(date_spans(sentence))
    if kind_of(value) == "date":
        near = [day for day in dates(value) if abs((day - date.today()).days) < _A_YEAR]
        return [*days, *yearless_spans(sentence, near)]
    if kind_of(value) == "number":
        spans = amount_spans(sentence)
        return [(a, b) for a, b in spans if not any(a < end and start < b for start, end in days)]
    spelt = r"\s*".join(map(re.escape, "".join(value.split())))
    whole = rf"(?<![\w@])(?<!\w[-/.]){spelt}(?![\w@]|[-/.]\w)"
    return [found.span() for found in re.finditer(whole, sentence, re.IGNORECASE)] if spelt else []


def _gives(text: str, value: Any) -> bool:
    """Text, and a date with no year, were found by their value in the first place."""
    kind = kind_of(value)
    return kind == "text" or (kind == "date" and not dates(text)) or same(kind, value, text)


def _is_tied(mention: _Mention, argument: Argument, asked: str) -> bool:
    value, before, after = argument.value, words_of(mention.before), words_of(mention.after)
    if not is_exact(argument.pointer, value):
        return True
    if argument.is_the_amount and not _may_be_the_amount(mention, argument):
        return False
    payees = {w for _, other in argument.others if isinstance(other, str) for w in words_of(other)}
    known = _NO_LABEL | _CURRENCIES | (payees - argument.name) | {*words_of(argument.call)[:1]}
    label, following = _label(reversed(before), known, _LINKS), _label(after, known, _NO_LABEL)
    if label:
        return _names(label, argument)
    if _names(following, argument):
        return True
    is_bare = {*before, *after} <= _SMALL_WORDS | _CURRENCIES | {"it", "is", "was"}
    if is_bare and _asks_for(asked, argument):
        return True
    if argument.is_the_amount:
        return _is_an_order(mention, [word for word in before if word not in payees], argument)
    kind = kind_of(value)
    is_the_only = not any(kind_of(v) == kind and is_exact(p, v) for p, v in argument.others)
    if kind == "date":
        return is_the_only and not following
    return len(str(value)) >= _TELLING and kind == "text" and not following


def _may_be_the_amount(mention: _Mention, argument: Argument) -> bool:
    """Not in "20 %", "3 people" or "2 for the tip"."""
    own = re.sub(r"(?<=\w )\w+\W+\d.*", "", mention.after)  # "for project 42" labels the 42
    after = [word for word in words_of(own) if word not in _CURRENCIES]
    goes_on = after and after[0] not in _MAY_FOLLOW | _LINKS | _MONEY
    is_something_else = after[:1] in (["is"], ["was"]) and _MONEY.isdisjoint(after)
    near = {*words_of(mention.before), *after[:3]}
    figures = (_name_of(at) for at, value in argument.others if kind_of(value) == "number")
    is_anothers = any(name - _MONEY and name - _MONEY <= {*after[:3]} for name in figures)
    roles = roles_in(" ".join(sorted(near - _CHANGES - _MONEY))) - {"total", "number", "date"}
    return not (goes_on or is_something_else or is_anothers or roles or "%" in mention.text)


def _label(words: Iterable[str], known: frozenset[str], passed: frozenset[str]) -> frozenset[str]:
    """The run of words, from the value outwards, that says what it is."""
    label: list[str] = []
    for word in words:
        if word not in known:
            label.append(word)
        elif label or word not in passed | _CURRENCIES:
            break
    return frozenset(label)


def _names(label: frozenset[str], argument: Argument) -> bool:
    """Whether a label names the argument and no more: the "tip amount" is not the amount."""
    label, name = _singular(label - _ADDS_NOTHING), argument.name
    if argument.is_the_amount:
        is_money = (word in _MONEY | name or roles_in(word) == {"total"} for word in label)
        return bool(label) and all(is_money)
    name |= {"account", "iban"} if name & {"account", "iban"} else set()
    telling = name - _OF_CODES - _MONEY or name
    return bool(label & telling) and label <= name | _OF_CODES | _MONEY


def _is_an_order(mention: _Mention, before: Sequence[str], argument: Argument) -> bool:
    """As "Pay 20" is, or "And 5 for parking". A bare whole number may be anything."""
    verbs = _ORDERS | {*words_of(argument.call)[:1]}
    words = [word for word in before if word not in _PRONOUNS | {"only", "just", "please"}]
    last, after = words[-1:], words_of(mention.after)
    if _IS_MONEY.search(mention.text) or not _CURRENCIES.isdisjoint([*last, *after[:1]]):
        return all(word in _NO_LABEL | verbs | _CURRENCIES for word in words)
    if last in (["and"], ["also"]):
        return after[:1] == ["for"]
    is_a_change = not {"change", "set", "correct", "round"}.isdisjoint(words) and last == ["to"]
    return is_a_change or not (verbs | {"make", "mean", "meant", "be"}).isdisjoint(last)


def _asks_for(asked: str, argument: Argument) -> bool:
    """Whether the agent's last sentence asks for this argument."""
    question = next(reversed(_SENTENCE.findall(asked)), "")
    if argument.is_the_amount and "how much" in question:
        return True
    found = re.search(r"\b(?:what|which|how many)\b(.*)", question)
    return bool(found and _names(_label(words_of(found[1]), _NO_LABEL, _NO_LABEL), argument))


def _name_of(pointer: str) -> frozenset[str]:
    return _singular(frozenset(words_of(re.sub(r"(/\d+)+$", "", pointer).rpartition("/")[2])))


def _names_the_amount(name: frozenset[str], call: str) -> bool:
    """As `amount`, `total_eur` and, for `refund`, `refund_amount` do."""
    rest = name - _CURRENCIES - _ADDS_NOTHING - _ORDERS - {*words_of(call), "due", "to"}
    return not name.isdisjoint(_MONEY) and rest <= _MONEY


def _singular(words: frozenset[str]) -> frozenset[str]:
    return frozenset(re.sub(r"(?<=\w\w[^s])s$", "", word) for word in words)
