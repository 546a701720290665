"""The values in a user's message: whether each is asserted, and what it is said to be."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

from langgraph_reflect.values.amounts import amount_spans
from langgraph_reflect.values.compare import kind_of
from langgraph_reflect.values.dates import date_spans, dates, yearless_spans


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


MONEY = word_set("amount total sum value price cost payment share summe betrag montant importe")
CURRENCIES = word_set("euro euros eur dollar dollars usd pound pounds gbp franc francs chf yen")
_ORDERS = word_set(
    "pay book charge send transfer wire refund reimburse claim expense bill submit file record log "
    "enter use put assign add make change set correct round"
)
_LINKS = word_set(
    "is was are be should must will comes of to as at only just now actually really ist est es"
)
_DETERMINERS = word_set("a an the my our your its this that it die der das le la el il")
_PREPOSITIONS = word_set("for on in to from with under against into by")
_OPENINGS = word_set(
    "please yes no ok okay so then and also now just only actually sorry oops thanks"
)
_NO_LABEL = _ORDERS | _LINKS | _DETERMINERS | _PREPOSITIONS | _OPENINGS | CURRENCIES
_PAYEES = word_set("it this that them him her me us the vendor supplier shop merchant")
_MAY_FOLLOW = _PREPOSITIONS | word_set(
    "as of instead please now today tomorrow only and not rather thanks thank right via because"
)
_IS_SOMETHING_ELSE = word_set(
    "per each day note cash tip tax vat discount change limit budget deposit more less extra last"
)

_OPENING = (
    rf"(?:(?:{'|'.join(_OPENINGS)}|go ahead and|let us|(?:can|could|would|will) you"
    r"|i (?:only |just )?(?:want|would like|d like|need) to) )*"
)
_ORDER = re.compile(rf"{_OPENING}(\w+) ?(.*)")
_CORRECTION = re.compile(
    rf"{_OPENING}(?:i meant?|(?:it|that) (?:is|was|should be))(?: only| just| actually)?"
)
_SENTENCE = re.compile(r".+?(?:[.!?](?=\s+[^\d\s])|(?=\n)|$)")
_CLAUSE_END = re.compile(r"[,;()]|\s[-\u2013\u2014]\s|\bbut\b|\band(?= pay\b)|:(?=.*[^\W\d])")
_IN_DOUBT = re.compile(
    r"\b(?:if|unless|whether|maybe|perhaps|suppose|might|wenn|falls)\b|\b(?:not|never) ?,"
    r"|^(?!.*\b(?:can|could|would|will) you\b).*\?"
)
_NOT_ASSERTED = re.compile(
    r"\b(?:not|never|nor|neither|cannot|dont|instead of|rather than|ignore|forget|cancel|wrong"
    r"|(?<!\bi )sa(?:id|ys)|wrote|thought|already|nicht|kein\w*|pas|non|não|niet)\b|n't\b"
    r"|\b(?:over|above|under|below|than|up to|at most|at least)\W*$"
)
_TAKEN_BACK = re.compile(
    r"^\W*(?:(?:but )?(?:that|which|this|it)\W*)?(?:(?:is|was|would be|seems|looks)\s+"
    r"(?:not|wrong|incorrect|too|a mistake|a typo)\b|(?:is|was)n't)"
)
_TAKES_BACK = re.compile(
    r"^\W*(?:no|sorry|oops|wait|actually|stop)\b|\b(?:ignore|cancel|typo|mistake|never mind"
    r"|instead|forget|scratch that)\b",
    re.IGNORECASE,
)
_IS_MONEY = re.compile(r"[.,]\d\d(?!\d)|[^\d\s.,'-]")
_NEAR = 200  # characters
_A_YEAR = 366  # days


class Mention(NamedTuple):
    """A value in a sentence, with the words of its clause in lower case."""

    text: str
    before: tuple[str, ...]
    after: tuple[str, ...]
    """Up to the next value's label."""
    lead_in: tuple[str, ...]
    """The words of the clause before its own."""
    is_asserted: bool

    @property
    def words(self) -> tuple[str, ...]:
        return self.before + self.after

    @property
    def is_bare(self) -> bool:
        """Whether its clause has no more than "yes, on" or "it is"."""
        return (_OPENINGS | CURRENCIES | {"it", "is", "was", "on"}).issuperset(self.words)

    @property
    def label(self) -> list[str]:
        """The words right before it that say what it is."""
        ahead = dropwhile((_LINKS - {"to"} | CURRENCIES).__contains__, reversed(self.before))
        return [*takewhile(lambda word: word not in _NO_LABEL - {"no"}, ahead)][::-1]

    @property
    def following(self) -> list[str]:
        """The words right after it, as in "3 nights" or "2 as a tip"."""
        ahead = dropwhile(_NO_LABEL.__contains__, self.after)
        return [*takewhile(lambda word: word not in _NO_LABEL, ahead)]

    def stands_after(self, words: Collection[str]) -> bool:
        return bool(self.before) and self.before[-1] in words


def sentences_of(text: str) -> list[str]:
    text = re.sub(r"(?i)\b(it|that)'s\b", r"\1 is", text.replace("\u2019", "'"))
    return _SENTENCE.findall(re.sub(r"(?i)\blet's\b", "let us", text))


def mentions_in(sentence: str, value: Any) -> Iterator[Mention]:
    """The amounts or dates of a sentence, if the value is one, and otherwise the value itself."""
    is_in_doubt = _IN_DOUBT.search(sentence.lower())
    for start, end in _spans(sentence, value):
        lead, rest = (
            sentence[max(start - _NEAR, 0) : start].lower(),
            sentence[end : end + _NEAR].lower(),
        )
        *_, lead_in, before = ["", *_CLAUSE_END.split(lead)]
        after = re.sub(r"(?<=\w )\w+\W+\d.*", "", _CLAUSE_END.split(rest)[0])
        is_denied = is_in_doubt or _NOT_ASSERTED.search(before) or _TAKEN_BACK.match(rest)
        yield Mention(
            sentence[start:end], _words(before), _words(after), _words(lead_in), not is_denied
        )


def takes_back(sentence: str) -> bool:
    """Whether it withdraws what was said before."""
    return bool(_TAKES_BACK.search(sentence))


def adds_on(text: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:and|also|plus)\b", text))


def is_an_order(words: Sequence[str], verbs: Collection[str] = ()) -> bool:
    found = _ORDER.fullmatch(" ".join(words))
    return bool(found and (found[1] in _ORDERS or found[1] in verbs))


def orders_the_amount(
    mention: Mention,
    name: Collection[str],
    verbs: Collection[str],
    payees: Collection[str],
    others: Collection[str],
) -> bool:
    """Whether it is the amount to pay, as in "Pay 20" or "The total is 20".

    `name` has the words of the argument's name, and `others` those of the call's other figures.
    """
    before = [word for word in mention.before if word not in CURRENCIES]
    after = [word for word in mention.after if word not in CURRENCIES]
    is_money = bool(_IS_MONEY.search(mention.text)) or len(before + after) < len(mention.words)
    if "%" in mention.text or not {*_IS_SOMETHING_ELSE, *others}.isdisjoint(after[:4]):
        return False
    if after[:1] in (["is"], ["was"]):
        return not before and not {*MONEY, "correct", "right"}.isdisjoint(after[1:3])
    if after and after[0] not in _MAY_FOLLOW:
        return False
    rest = [word for word in before if word not in _LINKS | _DETERMINERS | _OPENINGS | _ORDERS]
    if rest and {*MONEY, *name, "correct", "right", "real", "actual", "new", "final"}.issuperset(
        rest
    ):
        return not {*MONEY, *name}.isdisjoint(rest)
    if _CORRECTION.fullmatch(" ".join(before)):
        return True
    if _OPENINGS.issuperset(before):  # as in "No, 7.90", or "And 5 for parking"
        is_led_in = _OPENINGS.issuperset(mention.lead_in) or is_an_order(mention.lead_in, verbs)
        return is_led_in and (
            is_money or (before[-1:] in (["and"], ["also"]) and after[:1] == ["for"])
        )
    if not is_an_order(before, verbs) or not (order := _ORDER.fullmatch(" ".join(before))):
        return False
    between = [word for word in order[2].split() if word not in {*_PAYEES, *payees, "only", "just"}]
    if order[1] in ("change", "set", "correct", "round"):
        return between[-1:] == ["to"]
    is_a_claim = between[-2:] == ["expense", "for"] or between in (["for"], ["as"])
    return order[1] != "add" and (not between or (is_money and is_a_claim))


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", text))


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
