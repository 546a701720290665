"""Which of a call's arguments the user has given in their own words.

A value counts only where its sentence asserts it and ties it to that argument. The rules list what
does count, so a wording that they do not know gives no support.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from langchain_core.messages import BaseMessage

from langgraph_reflect.documents.exact import is_exact, name_of, words_of
from langgraph_reflect.documents.terms import roles_in
from langgraph_reflect.english.orders import (
    CURRENCIES,
    MONEY,
    Mention,
    adds_on,
    is_an_order,
    mentions_in,
    orders_the_amount,
    sentences_of,
    takes_back,
    word_set,
)
from langgraph_reflect.images.messages import ImageSource, is_users_own, parts_of
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import kind_of, same
from langgraph_reflect.values.dates import dates

_OF_CODES = word_set("id no nr num number code")
_OF_ACCOUNTS = word_set("account iban bank")
_OF_A_BILL = word_set("invoice receipt bill expense gross grand due paid payable to pay refund")
_IN_CENTS = re.compile(r"(?i)(?<![a-z])(?:cents?|pence|minor)(?![a-z])")
_TELLING = 4  # characters, from which a code cannot be there by chance


@dataclass(frozen=True)
class Argument:
    pointer: str
    value: Any
    call: str
    """The tool's name."""
    others: Sequence[tuple[str, Any]]
    """The pointers and values of the call's other arguments."""
    description: str = ""

    @property
    def name(self) -> frozenset[str]:
        return _singular(name_of(self.pointer))

    @property
    def is_the_amount(self) -> bool:
        """Whether it is what "pay 20" would mean, as `amount` and `invoice_total_eur` are."""
        rest = self.name - CURRENCIES - _OF_A_BILL - {*words_of(self.call), "cent", "in"}
        return kind_of(self.value) == "number" and bool(rest) and rest <= MONEY

    def is_given_by(self, text: str) -> bool:
        """Whether a mention has this value. Text, and a date with no year, were found by it."""
        if (kind := kind_of(self.value)) != "number":
            return kind == "text" or not dates(text) or same(kind, self.value, text)
        if _IN_CENTS.search(f"{' '.join(name_of(self.pointer))} {self.description}"):
            return not amounts(self.value).isdisjoint(n * Decimal(100) for n in amounts(text))
        return same(kind, self.value, text)


def is_typed(argument: Argument, messages: Sequence[BaseMessage]) -> bool:
    """Whether the user's last word on this argument, since the latest picture, gives this value."""
    for asked, text in _said(messages):
        gives_another = False
        for sentence in reversed(sentences_of(text)):
            mentions = list(mentions_in(sentence, argument.value))
            ours = [mention for mention in mentions if argument.is_given_by(mention.text)]
            tied = {m for m in mentions if m.is_asserted and _is_tied(m, argument, asked)}
            if not tied.isdisjoint(ours):
                return True
            is_about_it = argument.is_the_amount or not re.search(r"\d", sentence) or bool(tied)
            if any(not m.is_asserted for m in ours) or (takes_back(sentence) and is_about_it):
                return False
            gives_another |= bool(tied)
        if gives_another and not adds_on(text):
            return False
    return False


def _said(messages: Sequence[BaseMessage]) -> Iterator[tuple[str, str]]:
    """The user's texts, the latest first, each after the agent's reply before it."""
    has_picture = False
    for at, message in reversed([*enumerate(messages)]):
        if not is_users_own(message):
            if has_picture:
                return
            continue
        parts = list(parts_of(message.content))
        has_picture |= any(isinstance(p, ImageSource) and p.form != "other" for p in parts)
        asked = messages[at - 1].text if at and messages[at - 1].type == "ai" else ""
        yield asked.lower(), "\n".join(part for part in parts if isinstance(part, str))


def _is_tied(mention: Mention, argument: Argument, asked: str) -> bool:
    row = argument.pointer.rpartition("/")[0] + "/"
    texts = [(at, value) for at, value in argument.others if isinstance(value, str)]
    payees = {word for _, value in texts for word in words_of(value)} - argument.name
    own = {word for at, value in texts if at.startswith(row) for word in words_of(value)}
    if not (payees - own).isdisjoint(mention.words) and own.isdisjoint(mention.words):
        return False  # it is said of another item of the list
    if mention.is_bare and _asks_for(asked, argument):
        return True
    if argument.is_the_amount:
        figures = (name_of(at) for at, value in argument.others if kind_of(value) == "number")
        others = {word for name in figures for word in _singular(name)} - MONEY - _OF_A_BILL
        return orders_the_amount(
            mention, argument.name, words_of(argument.call)[:1], payees, others
        )
    label, following = mention.label, mention.following
    if _names(label, argument) or (not label and _names(following, argument)):
        return True
    kind = kind_of(argument.value)
    if not is_exact(argument.pointer, argument.value):
        return is_an_order(mention.before) and mention.stands_after(
            ("to", "as", "in", "for", "pay")
        )
    is_unlabelled = not (label or following) and (is_an_order(mention.before) or mention.is_bare)
    if kind == "date":
        return is_unlabelled and not any(kind_of(value) == kind for _, value in argument.others)
    return is_unlabelled and kind == "text" and len(argument.value) >= _TELLING


def _names(label: Sequence[str], argument: Argument) -> bool:
    """Whether a label ends in the argument's name: "the order number" is not the invoice's."""
    name = argument.name | (_OF_ACCOUNTS if argument.name & _OF_ACCOUNTS else set())
    telling = name - _OF_CODES - MONEY or name
    words = [word for word in label if word not in _OF_CODES - telling]
    is_anothers = roles_in(" ".join(words)) - roles_in(" ".join(name)) - {"number"}
    return (
        bool(words)
        and _singular(words[-1:]) <= name
        and not telling.isdisjoint(_singular(words))
        and not is_anothers
    )


def _asks_for(asked: str, argument: Argument) -> bool:
    """Whether the agent's reply asks for this argument, and offers no choices by number."""
    if re.search(r"\boptions?\b|\d\)", asked):
        return False
    if argument.is_the_amount and "how much" in asked:
        return True
    found = re.search(
        r"\b(?:what|which|how many|tell me|confirm)(?: is| was)?(?: the| your)? (\w+)", asked
    )
    names = MONEY if argument.is_the_amount else argument.name
    return bool(found and _singular([found[1]]) <= names)


def _singular(words: Sequence[str]) -> frozenset[str]:
    return frozenset(re.sub(r"(?<=\w\w[^s])s$", "", word) for word in words)
