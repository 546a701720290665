"""What a field's name asks for, and how well a printed label answers to it."""

import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from langgraph_reflect.english.editing import is_english

# In order: what one pattern has matched, a later one does not see.
_ROLES = {
    "carried": r"(?:carried|brought) (?:forward|over)|ubertrag|a reporter|suma y sigue",
    "subtotal": r"sub ?-?total\w*|zwischensumme|sous.total|(?:total|montant) ht|subtotaal|netto\w*"
    r"|imponibile"
    r"|(?:total|amount)\W+(?:\w+\W+)?(?:excl?\w*|before|without)\b.*|net amount|小[计計]",
    "total": r"(?:amount|balance|total) (?:due|payable)|to pay|zu zahlen|a pagar|a payer"
    r"|(?:rechnungs|end|zahl)betrag|invoice amount|montant ttc"
    r"|t[o0]ta[al]?l\w*|\w*summe|gesamt\w*|brutto\w*|jumlah|razem|summa"
    r"|итого|合[计計]|总[计額额]|합계",
    "change": r"change|ruckgeld|wechselgeld|rendu|cambio|resto|troco|kembali\w*|baki|お?釣り?|找零",
    "paid": r"cash|tender\w*|accepted|paid|payments?|received|bar|gegeben|especes|efectivo|contanti"
    r"|deposit|prepaid|anzahlung|acompte|tunai|visa|master ?card|[現现]金",
    "discount": r"disc(?:ount\w*)?|savings?|coupon|rabatt|remise|descuento|sconto"
    r"|desconto|diskon|割引",
    "rounding": r"round(?:ing|ed)?(?: off)?|adj\w*|rundung|arrondi|redondeo|pembulatan",
    "quantity": r"qty|quantit\w+|menge|anzahl|cantidad|数量",
    "tax": r"tax(?:es)?|vat|[ghps]st|mwst|ust|\w*steuer|tva|iva|btw|ppn|pajak|moms"
    r"|ндс|消費税|税[额額]",
    "tip": r"tip|gratuity|trinkgeld|pourboire|propina",
    "due": r"due|pay(?:able)? by|zahlbar|fae?llig\w*|date limite|echeance|vencim\w+|scadenza",
    "expiry": r"expir\w+|valid\w*|gultig\w*|return by",
    "birth": r"birth\w*|born|dob|geb(?:urt\w*|oren)|naissance|nacimiento|nascita",
    "date": r"dated?|\w*datum|fecha|data|tarikh|tanggal|дата|日[期付]",
    "number": r"no|nr|reg|num|number|numero|nummer|id",
}
_PATTERNS = {role: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for role, words in _ROLES.items()}
_OF_DATES = frozenset(("due", "expiry", "birth"))
_OF_AMOUNTS = frozenset(_ROLES) - _OF_DATES - {"total", "date", "number"}
"""The roles that make a date or an amount another one than the plain date, or the total."""
_COMPOUND = re.compile(r"(?<=[a-z]{2})(?=(?:datum|nummer|nr)\b)")
_IN_ENGLISH = {
    word: english
    for english, words in {
        "invoice": "rechnung facture factura fattura factuur",
        "customer": "client kunde kunden cliente klant",
        "order": "bestell bestellung auftrag commande pedido ordine",
        "delivery": "liefer lieferung livraison entrega consegna",
        "receipt": "bon beleg ticket",
    }.items()
    for word in words.split()
}
_ASIDE = re.compile(r"\b(?:incl?\w*|inkl\w*|with|after|not|never|rather)\b.*|\bttc\b")
_TURNED_ASIDE = re.compile(r"(?<=total)\W+\w+\W+in[ck]l\w*\W*$")
_THE_PAGE = re.compile(r"\b(?:on|in|of|from) (?:this|that|the) \w+(?=\W*$)", re.IGNORECASE)
_WHEN = re.compile(r"\bwhen\b|\bwh(?:at|ich) day\b", re.IGNORECASE)
_COST = re.compile(r"\b(?:spen[dt]|owed?|cost|charged|(?<=\bI )pay|(?<=\bwe )pay)\b", re.IGNORECASE)
_BUYS = re.compile(
    r"\b(?:buy|bought|purchased?|(?:(?<=\bI )|(?<=\bwe ))shop(?:ped)?)\b", re.IGNORECASE
)
_EMPHASIS = re.compile(r"\b(?:altogether|in all|exactly|actually|please|tell)\b", re.IGNORECASE)
_GENERAL = frozenset(
    "grand final overall gross price cost sum invoice receipt bill document transaction purchase "
    "sale issue issued usd eur gbp chf cm mm km kg lb".split()
)
ISSUER = frozenset(
    "company business shop store merchant vendor seller supplier restaurant issuer issued".split()
)
_FILLER = frozenset(
    "a an and amount amt are as at by for from how in is it much of on or printed shown that the "
    "this to value was what which who did do does here me my we you de du am bis".split()
)


class Fit(IntEnum):
    OTHER = -1
    """The label is of something else, as "Cash" is to a total."""
    NONE = 0
    PARTLY = 1
    FULLY = 2


@lru_cache(4096)
def terms(text: str) -> frozenset[str]:
    """Its words, with those of a known role under that role's name, whatever their language."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", text).replace("#", " no ")
    spaced = re.sub(r"\b[Nn]°", " no ", spaced)
    decomposed = unicodedata.normalize("NFKD", spaced.casefold())
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))
    plain, found = _ASIDE.sub("", _TURNED_ASIDE.sub("", plain)), set()
    plain = _COMPOUND.sub(" ", plain)
    for role, pattern in _PATTERNS.items():
        plain, count = pattern.subn(" ", plain)
        found |= {role} if count else set()
    if "total" in found:  # "Rounded total" is the total, and "Total tax" the tax
        found -= {"rounding", "due"} | (
            {"total"} if found & {"tax", "discount", "quantity", "subtotal"} else set()
        )
    words = (
        word.removesuffix("s") for word in re.findall(r"[^\W\d]{2,}", plain) if word not in _FILLER
    )
    return frozenset((*found, *(_IN_ENGLISH.get(word, word) for word in words)))


def roles_in(text: str) -> frozenset[str]:
    return terms(text).intersection(_ROLES)


@dataclass(frozen=True)
class Wanted:
    """A field, by its name and its schema's description."""

    name: str
    description: str = ""

    @classmethod
    def asked(cls, question: str) -> "Wanted":
        """Only a label with all of a question's words answers it: some totals are not printed."""
        if not is_english(question):  # in most languages, the words that only ask are short
            return cls(re.sub(r"\b\w{1,4}\b", lambda it: it[0] * bool(roles_in(it[0])), question))
        if _BUYS.search(question):
            question = _BUYS.sub("", re.sub(r"(?i)\bwhere\b", "store", question))
        question = _EMPHASIS.sub("", question)
        question = _THE_PAGE.sub(lambda it: it[0] * bool(terms(it[0]) & ISSUER), question)
        return cls(_COST.sub("total", _WHEN.sub("date", question)))

    @property
    def has_role(self) -> bool:
        return not self.words.isdisjoint(_ROLES)

    @property
    def words(self) -> frozenset[str]:
        return terms(self.name) | terms(self.description)

    @property
    def is_an_identifier(self) -> bool:
        is_a_count = re.match("num(?:ber)?[ _-]?of", self.name, re.IGNORECASE)
        return "number" in terms(self.name) and not is_a_count

    @property
    def is_the_plain_date(self) -> bool:
        """The day on which the document was made, and not one that it speaks of."""
        return terms(self.name) <= _GENERAL | {"date", "time", "datetime", "timestamp"}

    def fit(self, label: str) -> Fit:
        printed, named = terms(label), terms(self.name)
        key = named if roles_in(self.name) else roles_in(self.description) or named
        # A "VAT No." is no tax.
        rivals = _OF_DATES if self.words & {"date", *_OF_DATES} else _OF_AMOUNTS | {"number"}
        if self.has_role and "number" not in key and (printed & rivals) - self.words:
            is_a_total = "total" in printed & self.words and "carried" not in printed
            return Fit.PARTLY if is_a_total else Fit.OTHER
        if not printed & self.words:
            # "Total includes VAT" stands before either of the two.
            return (
                Fit.PARTLY
                if "tax" in self.words and _PATTERNS["tax"].search(label.lower())
                else Fit.NONE
            )
        if key & _OF_DATES and printed - {"date", "paid"} == key - {"date"}:  # a bare "Due:"
            return Fit.FULLY
        # An "invoice_date" is the plain "Date", but not the "Order date".
        is_plain = key - _GENERAL <= printed and (
            printed <= key or key.isdisjoint(("date", "number"))
        )
        is_described = printed <= terms(self.description) and roles_in(self.description) <= printed
        return (
            Fit.FULLY
            if (key - _GENERAL and is_plain) or (key and key <= printed) or is_described
            else Fit.PARTLY
        )
