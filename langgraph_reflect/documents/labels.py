"""What a field's name asks for, and how well a printed label answers to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.terms import ROLE_PATTERNS, Vocabulary, roles_in, stems, terms
from langgraph_reflect.english.editing import is_english
from langgraph_reflect.english.lexicon import is_listed

_NET_TOTAL = re.compile(r"(?i)net.total|total.net")
"""On an invoice it is the sum before tax, and on a receipt what is left after discounts."""
_OF_DATES = frozenset(("due", "expiry", "birth"))
_OF_AMOUNTS = frozenset(ROLE_PATTERNS) - _OF_DATES - {"total", "date", "number"}
"""The roles that make a date or an amount another one than the plain date, or the total."""
_OTHER_DATES = stems("delivery order ship shipping service leistungs leistung start end value")
_THE_PAGE = re.compile(r"\b(?:on|in|of|from) (?:this|that|the) \w+(?=\W*$)", re.IGNORECASE)
_SHORT_WORD = re.compile(r"\b[^\W\d]{1,4}\b")
_WHEN = re.compile(r"\bwhen\b|\bwh(?:at|ich) day\b", re.IGNORECASE)
_COST = re.compile(r"\b(?:spen[dt]|owed?|cost|charged|(?<=\bI )pay|(?<=\bwe )pay)\b", re.IGNORECASE)
_BUYS = re.compile(
    r"\b(?:buy|bought|purchased?|(?:(?<=\bI )|(?<=\bwe ))shop(?:ped)?)\b", re.IGNORECASE
)
_EMPHASIS = re.compile(r"\b(?:altogether|in all|exactly|actually|please|tell)\b", re.IGNORECASE)
_CURRENCIES = stems("usd eur gbp chf cad aud inr jpy rm dollars euros pounds")
_GENERAL = _CURRENCIES | stems(
    "grand final overall gross price cost sum invoice receipt bill document transaction purchase "
    "expense sale issue issued cm mm km kg lb"
)
ISSUER = stems(
    "company business shop store merchant vendor seller supplier restaurant issuer issued"
)
_MONEY = re.compile(
    r"(?<![a-z])(?:amount|amt|value|sum|price|cost|money|payment|betrag|montant|importe)(?![a-z])"
)
_OF_MONEY = _CURRENCIES | stems(
    "price cost sum money betrag montant importe cents minor units final invoice receipt "
    "bill transaction purchase expense pay transfer charge refund reimbursement claim"
)
"""The words that leave an amount the document's own, as in `amount_eur` or `invoice_value`."""
_PAYING = re.compile(r"(?<![a-z])(?:payments?|paid)(?![a-z])", re.IGNORECASE)
_LEFT_TO_PAY = re.compile(r"\b(?:due|payable|to pay|zu zahlen|zahlbetrag|a pagar|[aà] payer)\b")
OWED = 2
"""The `directness` of a label such as "Amount due", which outranks a plain "Total"."""
_DOCUMENT = stems("invoice receipt bill document")
_OWNERS = _DOCUMENT | stems("order customer tax phone account delivery tracking serial terminal")
"""What an identifier can be that of."""
_IDENTIFIERS = stems("number iban reference code sku ean isbn zip postcode")
_SIGNED = re.compile(r"negative|minus|\bsign|debit|credit|withdraw|outflow", re.IGNORECASE)
_IN_CENTS = re.compile(
    r"^[a-z ]*(?<!and )(?<!not )\b(?:cents|minor)\.|(?<!not )\bin (?:\w+ )?(?:cents|pence)\b"
    r"|(?:minor|smallest) (?:\w+ )?unit"
)
_SCALES = {"thousand": 3, "million": 6, "billion": 9}


class Fit(IntEnum):
    OTHER = -1
    """The label is of something else, as "Cash" is to a total."""
    NONE = 0
    PARTLY = 1
    FULLY = 2


def speaks_of_money(label: str) -> bool:
    """Whether it says that one amount follows, as "Total" or "Price:" does."""
    is_named = _MONEY.search(_spaced(label)) or roles_in(label) - {"quantity", "number", "date"}
    return bool(is_named) or label.rstrip().endswith(":")


def _unless_it_only_asks(short: re.Match[str]) -> str:
    """In most languages the words that only ask are short. So are "SKU", "Zeit" and "unit"."""
    word = short[0]
    is_a_name = not word.islower() and (short.start() > 1 or word[1:].isupper())
    return word if is_a_name or roles_in(word) or is_listed(word.lower()) else ""


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", name).lower()


@dataclass(frozen=True)
class FieldQuery:
    """What is sought on a page: a field, by its name and its schema's description."""

    name: str
    description: str = ""
    is_plain_money: bool = False
    """Whether it stands for a field that is named no more than `amount`, `value` or `price`."""

    @classmethod
    def amount_at(
        cls, steps: Sequence[str], description: str, is_an_argument: bool
    ) -> "FieldQuery":
        """For an amount outside a list. A tool's is the total, unless it says more."""
        name, about = _PAYING.sub(" ", _spaced(steps[-1])), _PAYING.sub(" ", description)
        if not (_MONEY.search(_spaced(steps[-1])) and terms(name) <= _OF_MONEY):
            return cls(steps[-1], description)
        if roles_in(_PAYING.sub(" ", " ".join(steps[-2:-1]))):  # as in /tax/amount
            return cls(" ".join(steps[-2:]), description)
        is_another_figure = name == "value" and about and not speaks_of_money(about)
        if roles_in(about) - {"total", "number"} or is_another_figure:
            return cls(steps[-1], description)
        if is_an_argument:
            unit = "In cents. " if cls(name).scales == (-2,) else ""
            return cls("total", unit + about, is_plain_money=True)
        return cls(steps[-1], description, is_plain_money=len(steps) == 1)

    @classmethod
    def asked(cls, question: str) -> "FieldQuery":
        """Only a label with all of a question's words answers it: some totals are not printed."""
        if not is_english(question):
            return cls(_SHORT_WORD.sub(_unless_it_only_asks, question))
        if _BUYS.search(question):
            question = _BUYS.sub("", re.sub(r"(?i)\bwhere\b", "store", question))
        question = _EMPHASIS.sub("", question)
        question = _THE_PAGE.sub(lambda it: it[0] * bool(terms(it[0]) & ISSUER), question)
        return cls(_COST.sub("total", _WHEN.sub("date", question)))

    @cached_property
    def has_role(self) -> bool:
        return not self.words.isdisjoint(ROLE_PATTERNS)

    @cached_property
    def words(self) -> frozenset[str]:
        return terms(self.name) | terms(self.description)

    @cached_property
    def is_an_identifier(self) -> bool:
        is_a_count = re.match("num(?:ber)?[ _-]?of", self.name, re.IGNORECASE)
        named = terms(self.name) & (
            {"number"} if _MONEY.search(_spaced(self.name)) else _IDENTIFIERS
        )
        return bool(named) and not is_a_count

    @property
    def speaks_of_signs(self) -> bool:
        """Whether its minus may come from a heading, as with "Negative for debits"."""
        return bool(_SIGNED.search(f"{self.name} {self.description}"))

    @cached_property
    def scales(self) -> tuple[int, ...]:
        """The powers of ten that turn its value into what may be printed."""
        if _IN_CENTS.search(f"{_spaced(self.name)}. {self.description.lower()}"):
            return (-2,)
        return 0, *(power for word, power in _SCALES.items() if word in self.words)

    def is_own(self, label: str) -> bool:
        """Whether a label says no more than "Amount" or "Amount paid" does."""
        says_more = terms(_PAYING.sub(" ", label)) - _OF_MONEY
        return bool(_MONEY.search(label.lower())) and not says_more

    def directness(self, label: str) -> int:
        """Of a label that fits: 0 if it says more than the field's name, else 1 or `OWED`."""
        if terms(label) - self.words - _GENERAL:
            return 0
        return OWED if self.is_plain_money and _LEFT_TO_PAY.search(label.lower()) else 1

    def is_anothers(self, label: str, strictly: bool = False) -> bool:
        """Whether a label names another identifier, as "Order no" does beside `invoice_number`.

        With `strictly`, so does one of unknown words, and one that names an owner besides ours.
        """
        printed, words = terms(label), self.words | ({"account"} if "iban" in self.words else set())
        own = (words | _DOCUMENT if words & _DOCUMENT else words) - {"number", "reference", "code"}
        if not self.is_an_identifier or not own & (_OWNERS | terms(self.name)):
            return False
        if printed & own:
            return strictly and bool(printed & _OWNERS - own - _DOCUMENT)
        is_named = printed & _IDENTIFIERS or label.rstrip().endswith(":")
        others = printed - {"number", "reference"} if strictly else printed & _OWNERS
        return bool(is_named and others and (strictly or own & _OWNERS))

    @property
    def is_the_plain_date(self) -> bool:
        """The day on which the document was made, and not one that it speaks of."""
        return terms(self.name) <= _GENERAL | {"date", "time", "datetime", "timestamp"}

    def fit(self, label: str) -> Fit:
        printed, named = terms(label), terms(self.name)
        if self.is_plain_money and self.is_own(label):
            return Fit.PARTLY
        if self.is_plain_money and "total" not in printed and printed & _OF_AMOUNTS - self.words:
            return Fit.OTHER
        key = named if roles_in(self.name) else roles_in(self.description) or named
        # A "VAT No." is no tax.
        rivals = _OF_DATES if self.words & {"date", *_OF_DATES} else _OF_AMOUNTS | {"number"}
        if self.has_role and "number" not in key and (printed & rivals) - self.words:
            named_so = printed | ({"total"} if _NET_TOTAL.search(label) else set())
            is_a_total = "total" in named_so & self.words and "carried" not in printed
            return Fit.PARTLY if is_a_total else Fit.OTHER
        if not printed & self.words:
            # "Total includes VAT" stands before either of the two.
            return (
                Fit.PARTLY
                if "tax" in self.words and ROLE_PATTERNS["tax"].search(label.lower())
                else Fit.NONE
            )
        if key & _OF_DATES and printed - {"date", "paid"} == key - {"date"}:  # a bare "Due:"
            return Fit.FULLY
        # An "invoice_date" is the plain "Date", but not the "Order date".
        is_plain = key - _GENERAL <= printed and (
            printed <= key or key.isdisjoint(("date", "number"))
        )
        is_described = printed <= terms(self.description) and roles_in(self.description) <= printed
        # The "Delivery date" is not the plain date.
        names_another = key == {"date"} and not printed.isdisjoint(_OTHER_DATES)
        is_named = (key - _GENERAL and is_plain) or (key and key <= printed and not names_another)
        return Fit.FULLY if is_named or is_described else Fit.PARTLY

    def rows_in(self, vocabulary: Vocabulary) -> set[int]:
        """All in which a label may fit, even partly."""
        return vocabulary.rows_for(self.words, *[_MONEY] * self.is_plain_money)
