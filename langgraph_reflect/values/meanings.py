"""What a printed amount comes to for one field, given its caption, its unit and its side."""

import re
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from langgraph_reflect.values.amount_tokens import Amount
from langgraph_reflect.values.amounts import amounts, token_of
from langgraph_reflect.values.durations import as_decimal, ratio, rough_ratios
from langgraph_reflect.values.forms import FieldForm

PER_SHARE = re.compile(
    r"\b(?:per|je|pro|par|por) (?:\w+ ){0,2}(?:share|unit|ads|aktie|action|acci[oó]n|azione)\b"
    r"|\b[ed]ps\b"
)
NO_MONEY = re.compile(
    r"\b(?:percent\w*|pct|ratio|count|number|num|anzahl|nombre|headcount|ftes?|quantity|qty"
    r"|(?:employees|staff|mitarbeiter|stores|units|rate|id|no|code|page|age|days)\W*$)\b|%"
)
"""In a key or a label, words for a figure that no caption scales."""
_A_REFERENCE = re.compile(
    r"\b(?:notes?|ref\w*|line|row|index|level|position|section|clause|number|no|id)$"
)
_SHARES = re.compile(r"\b(?:shares|aktien|actions|acciones)\b")
_OWED = re.compile(r"\b(?:due|owed?|owing|payable|pay)\b")
_OF_ONE_SIDE = re.compile(
    r"credit|debit|refund|payment|paid|overdra|deposit|withdraw|discount|guthaben"
)
_AN_OUTLAY = re.compile(
    r"^(?!.*(?:before|after|pre|net|profit|loss)\b).*(?:\btax|\bvat\b|cost|expense|deduct|steuer)"
)
"""Brackets show that it is taken off, or is a part of another amount. Its field may be positive."""
_UNSIGNED = re.compile(r"absolute|unsigned|always positive|without (?:\w+ )?sign|magnitude")


class Setting(NamedTuple):
    """What the print around an amount says of it."""

    power: int = 0
    """Of the caption that it stands under."""
    is_scaled: bool = True
    """False if that caption may not be meant for it."""
    label: str = ""
    """Its row's words, in small letters. They are given only under a caption."""
    is_on_a_bill: bool = False
    """Whether its page asks for a payment, so that a credit lessens what is owed."""
    is_in_brackets: bool = False
    is_an_aside: bool = False
    """Whether its brackets may be a sentence's, and no minus."""
    is_a_clause_number: bool = False


class Meaning(NamedTuple):
    """The values that a field may have for a print."""

    sure: frozenset[Decimal]
    possible: frozenset[Decimal] = frozenset()
    """Others, of which rules cannot tell."""
    amount: Amount | None = None

    def supports(self, value: Any) -> bool | None:
        """None if rules cannot tell. Text that copies the print is supported as a copy."""
        own, printed = token_of(value), self.amount
        if own and printed and own.unit and printed.unit:
            return lengths_of(own, own.unit) == lengths_of(printed, own.unit)
        is_a_copy = own and printed and (own.figure, own.signs) == (printed.figure, printed.signs)
        if own and printed and is_a_copy and own.scales == printed.scales and self.sure:
            is_turned = not (own.side or self.possible or self.sure & amounts(value))
            return own.side in ("", printed.side) and not (printed.is_side_sure and is_turned)
        if (readings := amounts(value)) & self.sure:
            return True
        return None if readings & self.possible else False


def meaning_of(
    amount: Amount, readings: Collection[Decimal], form: FieldForm, setting: Setting
) -> Meaning:
    """`readings` are what the token alone can be on its page."""
    if setting.is_a_clause_number and not _is_a_reference(form):
        return Meaning(frozenset())
    if amount.unit and form.unit:
        rough = (
            size * Fraction(n) for n in readings for size in rough_ratios(amount.unit, form.unit)
        )
        exact = lengths_of(amount, form.unit, readings)
        return Meaning(frozenset(exact), frozenset(map(as_decimal, rough)), amount)
    signs, other_signs = _signs(amount, form, setting)
    powers, other_powers = powers_of(amount, form, setting)
    sure = {sign * n.scaleb(power) for n in readings for sign in signs for power in powers}
    possible = {
        sign * n.scaleb(power)
        for n in readings
        for sign in (*signs, *other_signs)
        for power in (*powers, *other_powers)
    }
    if amount.unit:  # the key does not say in which it counts
        possible.update(*(lengths_of(amount, unit, readings) for unit in ("year", "month", "day")))
    return Meaning(frozenset(sure), frozenset(possible - sure), amount)


def lengths_of(
    amount: Amount, unit: str, readings: Collection[Decimal] | None = None
) -> set[Decimal]:
    """A length of time in a unit. There is none if the two do not convert exactly."""
    size, numbers = ratio(amount.unit, unit), amount.readings() if readings is None else readings
    if size == 1 and not amount.rest:
        return {*numbers}
    return {as_decimal((Fraction(n) + amount.rest) * size) for n in numbers} if size else set()


def powers_of(amount: Amount, form: FieldForm, setting: Setting) -> tuple[set[int], set[int]]:
    """The powers of ten that turn a print into the field's value: surely, and perhaps."""
    own, caption = form.scale or 0, setting.power
    is_bare = amount.scales == (0,) or amount.is_side_sure
    is_per_share = PER_SHARE.search(form.text) or (
        PER_SHARE.search(setting.label) and re.search(r"[.,]\d\d$", amount.figure)
    )
    if not (caption and is_bare) or is_per_share:
        return {-own} if own < 0 else {0, -own}, set()
    scaled = caption - own
    if _SHARES.search(f"{form.key} {setting.label}"):  # a caption often has another scale for them
        return {0, scaled}, {3, 6}
    is_a_year = re.fullmatch(r"(?:19|20)\d\d", amount.figure) and re.search("year|jahr", form.key)
    if is_a_year or NO_MONEY.search(form.key) or _is_a_reference(form):
        return {0}, set()
    if not setting.is_scaled or PER_SHARE.search(setting.label) or NO_MONEY.search(setting.label):
        return {0}, {scaled}
    if form.scale:
        return {scaled, caption} if form.may_be_in_full else {scaled}, set()
    if form.is_as_printed:
        return {0}, {scaled}
    if form.records_scale:
        return {caption - form.records_scale, scaled}, set()
    return {scaled}, {0} if form.may_be_as_printed else set()


def _is_a_reference(form: FieldForm) -> bool:
    """Whether its number points to something, as a note's does."""
    return bool(_A_REFERENCE.search(form.key))


def _signs(amount: Amount, form: FieldForm, setting: Setting) -> tuple[set[int], set[int]]:
    """What its reading is to be multiplied by: surely, and perhaps."""
    if not amount.side or amount.signs != (1,):
        is_deducted = setting.is_in_brackets and _AN_OUTLAY.search(form.key)
        return {1}, {-1} if is_deducted or setting.is_an_aside else set()
    is_owed = bool(_OWED.search(form.key))
    negative = form.negative_side or ("credit" if is_owed or setting.is_on_a_bill else "debit")
    sign = -1 if amount.side == negative else 1
    if not amount.is_side_sure:
        is_a_balance = is_owed or form.negative_side or re.search("balance|saldo|stand", form.key)
        return {1, sign} if is_a_balance else {1}, {-1} if is_a_balance else set()
    if _UNSIGNED.search(form.text):
        return {1}, set()
    if form.negative_side or (is_owed and not form.is_as_printed):
        return {sign}, set()
    if _OF_ONE_SIDE.search(form.key) or form.is_as_printed:
        return {1, -1}, set()
    return {sign}, {-sign}
