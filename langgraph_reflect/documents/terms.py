"""The words of a label or a field's name, with those of a known role under that role's name."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache


def _stem(word: str) -> str:
    """Without an English plural's ending. "Business" has none."""
    return re.sub(r"(?<=ss)es$|(?<=\w[^s])s$", "", re.sub(r"(?<=\w\w)ies$", "y", word))


def stems(words: str) -> frozenset[str]:
    """A list of words as `terms` gives them, so that the two can be compared."""
    return frozenset(map(_stem, words.split()))


# In order: what one pattern has matched, a later one does not see.
_ROLES = {
    "carried": r"(?:carried|brought) (?:forward|over)|ubertrag|a reporter|suma y sigue",
    "subtotal": r"sub ?-?total\w*|zwischensumme|sous.total|(?:total|montant) ht|subtotaal"
    r"|netto(?!preis)\w*|imponibile|net.total|total.net|\w*(?:summe|betrag) ohne\b.*"
    r"|(?:total|amount)\W+(?:\w+\W+)?(?:excl?\w*|before|without)\b.*|net amount|小[计計]",
    "total": r"(?:amount|balance|total) (?:due|payable)|to pay|zu zahlen|a pagar|a payer"
    r"|(?:rechnungs|end|zahl)betrag|invoice amount|montant ttc"
    r"|t[o0]ta[al]?l\w*|\w*summe|gesamt\w*|brutto(?!preis)\w*|jumlah|razem|summa"
    r"|итого|合[计計]|总[计額额]|합계",
    "change": r"change|ruckgeld|wechselgeld|rendu|cambio|resto|troco|kembali\w*|baki|お?釣り?|找零",
    "paid": r"cash|tender\w*|accepted|paid|payments?|received|bar|gegeben|especes|efectivo|contanti"
    r"|deposit|prepaid|anzahlung|acompte|tunai|visa|master ?card|[現现]金",
    "discount": r"disc(?:ount\w*)?|savings?|coupon|rabatt|remise|descuento|sconto"
    r"|desconto|diskon|割引",
    "rounding": r"round(?:ing|ed)?(?: off)?|adj\w*|rundung|arrondi|redondeo|pembulatan",
    "quantity": r"qty|quantit\w+|menge|anzahl|cantidad|数量",
    "tax": r"tax(?:es)?|vat|[ghps]st|mwst|ust|\w*steuer(?:betrag)?|tva|iva|btw|ppn|pajak|moms"
    r"|ндс|消費税|税[额額]",
    "tip": r"tip|gratuity|trinkgeld|pourboire|propina",
    "due": r"due|pay(?:able)? by|zahlbar|fae?llig\w*|date limite|echeance|vencim\w+|scadenza",
    "expiry": r"expir\w+|valid\w*|gultig\w*|return by",
    "birth": r"birth\w*|born|dob|geb(?:urt\w*|oren)|naissance|nacimiento|nascita",
    "date": r"dated?|\w*datum|fecha|data|tarikh|tanggal|дата|日[期付]",
    "number": r"no|nr|reg|num|number|numero|nummer|id",
}
ROLE_PATTERNS = {
    role: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for role, words in _ROLES.items()
}
_WORD = re.compile(r"[^\W\d]{2,}")
_COMPOUND = re.compile(r"(?<=[a-z]{2})(?=(?:datum|nummer|nr)\b)")
_IN_ENGLISH = {
    word: english
    for english, words in {
        "invoice": "inv rechnung facture factura fattura factuur",
        "customer": "cust client kunde kunden cliente klant",
        "order": "po bestell bestellung auftrag commande pedido ordine",
        "delivery": "liefer lieferung livraison entrega consegna",
        "receipt": "bon beleg ticket",
        "account": "acct acc konto compte cuenta",
        "phone": "tel telephone telefon fax",
        "reference": "ref referenz",
    }.items()
    for word in stems(words)
}
_ASIDE = re.compile(r"\b(?:incl?\w*|inkl\w*|with|after|not|never|rather)\b.*|\bttc\b")
_TURNED_ASIDE = re.compile(r"(?<=total)\W+\w+\W+in[ck]l\w*\W*$")
_FILLER = frozenset(
    "a an and amount amt are as at by for from how in is it much of on or printed shown that the "
    "this to value was what which who did do does here me my we you de du am bis".split()
)


@lru_cache(4096)
def terms(text: str) -> frozenset[str]:
    """Its words, with those of a known role under that role's name, whatever their language."""
    plain, found = _ASIDE.sub("", _TURNED_ASIDE.sub("", _plain(text))), set()
    plain = _COMPOUND.sub(" ", plain)
    for role, pattern in ROLE_PATTERNS.items():
        plain, count = pattern.subn(" ", plain)
        found |= {role} if count else set()
    if "total" in found:  # "Rounded total" is the total, and "Total tax" the tax
        found -= {"rounding", "due"} | (
            {"total"} if found & {"tax", "discount", "quantity", "subtotal"} else set()
        )
    return frozenset((*found, *filter(None, map(_term, _WORD.findall(plain)))))


def _plain(text: str) -> str:
    """Without case or accents, and with the words of a key apart."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", text).replace("#", " no ")
    spaced = re.sub(r"\b[Nn]°", " no ", spaced)
    decomposed = unicodedata.normalize("NFKD", spaced.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))


@lru_cache(2**14)
def _term(word: str) -> str:
    """Empty for a word that only fills."""
    stem = _stem(word)
    return _IN_ENGLISH.get(stem, stem) if _FILLER.isdisjoint((word, stem)) else ""


def roles_in(text: str) -> frozenset[str]:
    return terms(text).intersection(_ROLES)


class Vocabulary:
    """The rows of a page, by the terms that any label in them could have."""

    def __init__(self, rows: Sequence[str]) -> None:
        self._rows = _COMPOUND.sub(" ", _plain("\n".join(rows))).split("\n")
        self._by_pattern: dict[re.Pattern[str], set[int]] = {}
        self._by_term: dict[str, set[int]] = {}
        for number, row in enumerate(self._rows):
            for word in _WORD.findall(row):
                self._by_term.setdefault(_term(word), set()).add(number)

    def rows_for(self, words: Collection[str], *more: re.Pattern[str]) -> set[int]:
        """All that may have one of these terms, or match one of those patterns."""
        patterns = [ROLE_PATTERNS[word] for word in words if word in ROLE_PATTERNS]
        found = set[int]().union(*(self._by_term.get(word, ()) for word in words))
        for pattern in (*patterns, *more):
            if pattern not in self._by_pattern:
                rows = enumerate(self._rows)
                self._by_pattern[pattern] = {n for n, row in rows if pattern.search(row)}
            found |= self._by_pattern[pattern]
        return found
