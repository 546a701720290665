"""What an amount is to a bill or a statement, by its field's name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from langgraph_reflect.documents.terms import stems, terms

ADDED = ("tax", "discount", "rounding", "charges")
"""What stands between a subtotal and a total."""
CHARGES = stems(
    "shipping delivery freight postage service fee surcharge charge tip packaging handling "
    "versand versandkosten fracht porto zuschlag zuschlage gebuhr pfand frais envio"
)
DEBIT = stems("debit dr withdrawal withdrawn out outflow soll belastung ausgang cargo addebito")
CREDIT = stems("credit cr deposit in inflow haben gutschrift eingang abono accredito")
_BALANCE = stems("balance saldo solde kontostand")
_OPENING = stems("opening open beginning starting start previous prior initial old alter ancien")
_CLOSING = stems("closing close ending end new final neuer nouveau")
_RATE = stems("rate percent percentage pct")
_NO_AMOUNT = _RATE | {"number", "date", "code", "quantity", "count", "item", "carried"}
_UNIT = stems("unit each rate einzelpreis stuckpreis unitaire unitario")
_AMOUNT = stems("total subtotal price cost value sum net preis betrag montant prix precio importe")
_OF_A_LINE = stems("line item extended")
_OF_THE_WHOLE = _AMOUNT | stems(
    "grand final overall gross invoice bill order receipt purchase sale payable owed line item "
    "current usd eur gbp"
)
_LINES = stems("line item product position positionen article ligne")
_TENDERED = stems("card creditcard")


@lru_cache(4096)
def head_role(names: tuple[str, ...]) -> str | None:
    """Of a field outside the lines, by its name or, if that is only "amount", by its parent's."""
    words = next((words for name in reversed(names) if (words := terms(name)) - {"value"}), None)
    if not words:
        return None
    if words - {"total", "item"} == {"quantity"} or words == {"item", "count"}:
        return "count"
    if len(words) == 2 and words & _RATE and "tax" in words:
        return "tax rate"
    if words & _NO_AMOUNT:
        return None
    if "change" in words:
        return "change"
    if "paid" in words or words <= _TENDERED:
        return "paid"
    if words & CHARGES and "tax" not in words:
        return "charges"
    return next((role for role in (*ADDED, "subtotal", "total") if role in words), None)


@lru_cache(4096)
def line_role(listed: str | None, names: tuple[str, ...]) -> str | None:
    """Of a field in a list's item. `listed` is the role of the list, such as one of taxes."""
    words = terms(name := " ".join(names))
    if listed in ADDED:
        return listed if words <= {listed, "value", "total"} else None
    if "quantity" in words or words == {"count"}:
        return "quantity"
    if words & _RATE and len(words) == 2 and (of := words & {"discount", "tax"}):
        return f"{min(of)} rate"
    if words & _UNIT and words <= _UNIT | _AMOUNT and words != {"unit"}:
        return "unit_price"
    if (role := head_role(names)) in ADDED:
        return role
    is_named = "amount" in name.lower() or words & _AMOUNT
    return "items" if is_named and words - _OF_A_LINE <= _AMOUNT else None


@lru_cache(4096)
def account_role(names: tuple[str, ...]) -> str | None:
    """Of a field of a statement: a balance, or money that moves."""
    words = plain_words(names)
    if any(word.endswith(tuple(_BALANCE)) for word in words):
        joined = "".join(sorted(words))
        if words & _OPENING or "anfang" in joined or "brought" in words:
            return "opening"
        return "closing" if words & _CLOSING or "endsaldo" in joined else "balance"
    rest = words - _AMOUNT - {"amount", "money", "paid", "transaction", "signed"}
    if rest and (rest <= DEBIT or rest <= CREDIT):
        return "debit" if rest <= DEBIT else "credit"
    return "movement" if words and not rest else None


def is_the_bills(name: str) -> bool:
    """Whether a total is that of the whole bill, as `total_assets` or `total_hours` is not."""
    return terms(name) <= _OF_THE_WHOLE


def names_lines(name: str) -> bool:
    """Whether a list of this name holds a bill's lines."""
    return bool(terms(name)) and terms(name) <= _LINES | {"invoice", "order", "receipt"}


def names_one_side(*texts: str) -> bool:
    """Whether they speak of debits or of credits, and not of both."""
    words = plain_words([re.sub(r"(?i)(?:credit|debit)\W?(?:card|note)", "", t) for t in texts])
    return bool(words & {"debit", "withdrawal"}) != bool(words & {"credit", "deposit"})


def plain_words(names: Sequence[str]) -> frozenset[str]:
    """In lower case and in the singular. Unlike `terms`, it keeps "in" and "deposit"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", " ".join(names))
    return stems(spaced.casefold())
