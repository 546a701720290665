"""A field that names a currency. One that the page names wins over the sign of its amounts."""

import re

from langgraph_reflect.claims import Finding
from langgraph_reflect.documents.field import Field
from langgraph_reflect.documents.reader import Part
from langgraph_reflect.documents.sheet import Span
from langgraph_reflect.values.characters import unaccented
from langgraph_reflect.values.currencies import currencies_named, currency_names

_CODE = re.compile(r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])")
_USUAL = frozenset(("USD", "GBP", "JPY"))
"""What a bare sign that several currencies have is taken for, where nothing names another."""


def is_a_currency(field: Field) -> bool:
    is_named = field.search.kind == "text" and "currency" in field.wanted.key
    return is_named and bool(currencies_named(field.search.value))


def finding_on_currency(field: Field) -> Finding | None:
    """By its label, or else by the amounts' signs and the codes that say what those stand for."""
    id, ours = field.claim.id, currencies_named(field.search.value)

    def finding(supports: bool, part: Part, span: Span, codes: frozenset[str]) -> Finding:
        note = f"{'printed in' if supports else 'the page has'} {part.quoted([span])!r}"
        value = None if supports or len(codes) > 1 else min(codes)
        return Finding(id, supports, value, 0.88, part.region(id, [span]), note)

    labelled = [(s.part, s.value, currencies_named(s.text)) for s in field.slots() if s.value]
    signs = [
        (part, printed.span, printed.amount.currencies)
        for part in field.parts
        for printed in part.contents.amounts
        if printed.amount and (printed.amount.is_money or printed.amount.currencies & ours)
    ]
    possible = frozenset[str]().union(*(codes for _, _, codes in signs))
    named = [
        (part, Span(row, *code.span()), frozenset([code[0]]))
        for part in field.parts
        for row, text in enumerate(part.sheet.texts)
        for code in _CODE.finditer(text)
        if code[0] in possible
    ]
    names = {name: code for code in possible for name in currency_names(code)}
    named += [
        (part, Span(row, at, at + len(name)), frozenset([code]))
        for part in field.parts
        for row, text in enumerate(map(unaccented, part.sheet.texts))
        for name, code in names.items()
        if " " in name and (at := text.find(name)) >= 0
    ]
    spelt = [(p.part, p.spans[0], ours) for p in field.search.found if p.is_whole]
    plain = [sign for sign in signs if len(sign[2]) == 1]
    for prints in (labelled, [*named, *spelt, *plain], signs):
        if not (prints := [printed for printed in prints if printed[2]]):
            continue
        if own := next((printed for printed in prints if printed[2] & ours), None):
            if len(own[2]) == 1 or ours & _USUAL or len(ours) > 1:
                return finding(True, *own)
            return Finding(id, None, note="the amounts' sign is that of several currencies")
        return finding(False, *prints[0])
    return None
