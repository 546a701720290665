"""`arithmetic`: whether a record's amounts add up, and its identifiers' check digits hold."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import ClassVar

from langgraph_reflect.checking.records import checked_pointers
from langgraph_reflect.checking.sums import Bill, sums_of
from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.labels import terms
from langgraph_reflect.report.claims import ARITHMETIC
from langgraph_reflect.values.check_digits import ean_holds, iban_holds, luhn_holds
from langgraph_reflect.verifiers.protocol import Scene

# The words of a field's name that make it certain, and those that only make it likely.
_CHECKS = {
    "an IBAN": (iban_holds, {"iban"}, {"account", "bank", "konto"}),
    "an EAN": (ean_holds, {"ean", "gtin", "isbn"}, {"barcode", "upc"}),
    "a card number": (luhn_holds, {"imei"}, {"card"}),
}


@dataclass(frozen=True, kw_only=True)
class Arithmetic:
    """The `arithmetic` verifier.

    It finds each amount's role from its field's name. An argument is a JSON Pointer that says
    otherwise, in which `*` is any item, as in `Arithmetic(total="/sum", items="/rows/*/net")`.
    """

    name: ClassVar[str] = ARITHMETIC
    items: str | None = None
    """The amount of each line."""
    quantity: str | None = None
    unit_price: str | None = None
    subtotal: str | None = None
    tax: str | None = None
    discount: str | None = None
    rounding: str | None = None
    charges: str | None = None
    """What else is added, such as shipping or a tip."""
    total: str | None = None

    def __post_init__(self) -> None:
        checked_pointers(list(self._told.values()), "Arithmetic")

    def verify(self, claims: list[Claim], scene: Scene) -> Iterator[Finding]:
        """Findings on the record's sums and check digits."""
        by_pointer = {claim.at: claim for claim in claims if isinstance(claim.at, str)}
        for bill in Bill.all_in(scene.record, self._told) if by_pointer else ():
            for holds, pointers, weight, note in sums_of(bill):
                for claim in (by_pointer[each] for each in pointers if each in by_pointer):
                    yield Finding(claim.id, holds, score=weight, note=note)
        for pointer, claim in by_pointer.items():
            yield from _check_digits(pointer, claim)

    @property
    def _told(self) -> dict[str, str]:
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        return {role: pointer for role, pointer in given.items() if pointer is not None}


def _check_digits(pointer: str, claim: Claim) -> Iterator[Finding]:
    """One that holds may still be somebody else's, so only one that fails settles anything."""
    named = terms(f"{pointer} {claim.description}")
    for what, (check, certain, likely) in _CHECKS.items():
        if named & (certain | likely) and (holds := check(str(claim.value))) is not None:
            note = f"its check digit is {'right' if holds else 'wrong'} for {what}"
            decisive = not holds and bool(terms(pointer.rpartition("/")[2]) & certain)
            yield Finding(claim.id, holds, note=note, decisive=decisive)
