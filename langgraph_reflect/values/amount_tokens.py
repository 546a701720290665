"""The tokenizer for amounts: a line's numbers, each whole, with its sign, currency and scale."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from langgraph_reflect.values.characters import PlainLine
from langgraph_reflect.values.currencies import (
    Sign,
    has_thousandths,
    sign_ending_at,
    sign_starting_at,
)
from langgraph_reflect.values.durations import ratio, unit_at
from langgraph_reflect.values.figures import DIGITS, readings_of
from langgraph_reflect.values.number_words import numbers_in_words
from langgraph_reflect.values.scales import scales_of

_SPACES = " \u00a0"
_PLUS, _MINUS, _EITHER = (1,), (-1,), (1, -1)
# A time, a range, a fraction or a date; or a number that is spelt in several parts, as 3万5000 is.
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"\d[/:万億亿千-]$"), re.compile(r"[/:万億亿千-]\d")
_CODE_BEFORE = re.compile(r"(?<![A-Za-z])(?!N[OoRr]$|[Xx]$)(?:[A-Za-z]+|[A-Za-z]{1,4}-)$")
_WORD_AFTER = re.compile(r"[ \u00a0]?(?:%|[万億亿千만억]|[^\W\d_]+\.?(?!\w))")
_MINUS_AFTER = re.compile(r"-(?=$|[\s;,]|\.(?!\d)|[A-Z]\b)")
_CELL_START, _CELL_END = re.compile(r"(?:^ ?|\s\s|\t|: )$"), re.compile(r" ?$|\s\s|\t")
_CLOSE = re.compile(r"[ \u00a0]?\)")
_INNER, _OUTER = re.compile(r"(?:\(|-[ \u00a0]?|\(-)?$"), re.compile(r"\( ?$")
_AROUND = 24
_SIDES = {"cr": "credit", "in credit": "credit", "dr": "debit", "in debit": "debit", "od": "debit"}
_SIDES |= {"haben": "credit", "guthaben": "credit", "soll": "debit", "overdrawn": "debit"}
_UNSURE_SIDES = {"h": "credit", "c": "credit", "s": "debit", "d": "debit"}
_UNSURE_SIDES |= {"credit": "credit", "debit": "debit"}
_SIDE_BEFORE = re.compile(r"(?:^|[^\d\s]\s+)(CR|DR) ?$")
_SIDE_AFTER = re.compile(r"[ \u00a0]{0,2}\(?((?:in )?[A-Za-z]+)\.?\)?(?= ?$|\s\s|[,;]| \W?\d)")
_BEFORE_A_REST = re.compile(r"[ -]?[^\W\d_]+\.?,? (?:[^\W\d_]{1,3} )?")
_NAMES_BEFORE = re.compile(r"(?:[ /.,-]+(?:[^\W\d_]+|\d\d/100)){0,6} ?")


@dataclass(frozen=True)
class Amount:
    """One number in a line, with all that belongs to it."""

    start: int
    end: int
    figure: str
    """Its digits and their marks, as in a `PlainLine`."""
    figure_start: int
    figure_end: int
    signs: tuple[int, ...] = _PLUS
    """Both 1 and -1 where a dash or a bracket may be mere punctuation."""
    scales: tuple[int, ...] = (0,)
    """The powers of ten that it can have: 6 for "2 million", and 0 or -2 for "19 %"."""
    currencies: frozenset[str] = frozenset()
    """The codes that its sign can stand for."""
    is_money: bool = False
    """Whether it has a sign that can only be a currency's."""
    side: str = ""
    """`credit` or `debit`, if a mark such as "CR" follows it. Which is negative varies."""
    is_side_sure: bool = False
    """False for a letter, which may be a tax code, and for "Credit", which may be a card."""
    unit: str = ""
    """One of `durations.UNITS`, if its word follows."""
    rest: Fraction = Fraction(0)
    """What a smaller unit adds: a half in "2 years and 6 months"."""

    def readings(self, decimal_mark: str | None = None) -> set[Decimal]:
        """The values that it can have, on a page with this decimal mark if that is known."""
        in_thousandths = self.figure.endswith("000") and has_thousandths(self.currencies)
        return {
            sign * size.scaleb(scale)
            for size in readings_of(self.figure, decimal_mark, in_thousandths)
            for sign in self.signs
            for scale in self.scales
        }


class _Lead(NamedTuple):
    """What stands before a figure."""

    start: int
    """Of all but `bracket`."""
    signs: tuple[int, ...]
    currency: Sign | None
    bracket: int | None
    """Where one opens."""


@lru_cache(4096)
def amount_tokens(line: str) -> tuple[Amount, ...]:
    """The amounts in a line, from left to right. None is a part of another, or of a code."""
    if line.isascii():
        return tuple(with_rests(_tokens(line), line))
    plain = PlainLine.of(line)
    return tuple(_in_line(token, plain) for token in with_rests(_tokens(plain.text), plain.text))


def with_rests(tokens: Iterable[Amount], line: str) -> list[Amount]:
    """The tokens, of which a length of time has what the next one adds to it."""
    found = list(tokens)
    for at, (token, smaller) in enumerate(pairwise(found)):
        share = ratio(smaller.unit, token.unit) if smaller.figure.isdecimal() else None
        if share and share < 1 and _BEFORE_A_REST.fullmatch(line, token.end, smaller.start):
            found[at] = replace(token, rest=share * int(smaller.figure))
    return found


def _in_line(token: Amount, plain: PlainLine) -> Amount:
    start, end = plain.span(token.start, token.end)
    first, last = plain.span(token.figure_start, token.figure_end)
    return replace(token, start=start, end=end, figure_start=first, figure_end=last)


def _tokens(text: str) -> Iterator[Amount]:
    floor = 0
    for figure in DIGITS.finditer(text):
        start, end = figure.span()
        if _JOINED_BEFORE.search(text, max(start - 2, 0), start) or _JOINED_AFTER.match(text, end):
            continue
        lead = _lead(text, start, floor)
        is_money = lead.currency and (lead.currency.is_sure or text[start - 1] in _SPACES)
        if figure[0].isdecimal() and not is_money and _CODE_BEFORE.search(_before(text, start)):
            continue
        yield (token := _token(text, figure, lead))
        floor = token.end


def _token(text: str, figure: re.Match[str], lead: _Lead) -> Amount:
    start, signs, currency = lead.start, lead.signs, lead.currency
    scales, end = _scales(text, figure, currency is not None)
    if not currency and (after := _currency_after(text, end, figure[0])):
        is_in_brackets = lead.bracket is not None and _CLOSE.match(text, after.end)
        currency = after if after.is_sure or len(text[after.start : after.end]) > 2 else None
        end = after.end if currency or is_in_brackets else end
    if lead.bracket is not None and (close := _CLOSE.match(text, end)):
        start, end = min(start, lead.bracket), close.end()
        # A count or a rate after a word is as often an aside: "Boxes (30)", "VAT (19 %)".
        is_aside = -2 in scales or (figure[0].isdecimal() and not currency)
        is_aside &= signs == _PLUS and not _CELL_START.search(_before(text, start))
        signs = _EITHER if is_aside else _MINUS
        if lead.signs == _PLUS and _repeats_words(text, start, figure[0]):
            signs = _PLUS
    elif _MINUS_AFTER.match(text, end):
        signs, end = _MINUS, end + 1
    elif text[start - 2 : start] == "- " and _CELL_START.search(_before(text, start - 2)):
        # Before more words it is a bullet, and after them it only leads the eye to the amount.
        start, signs = (start - 2, _MINUS) if _CELL_END.match(text, end) else (start, signs)
    if not currency and (after := _currency_after(text, end, figure[0])) and after.is_sure:
        currency, end = after, after.end
    codes, is_money = (currency.codes, currency.is_sure) if currency else (frozenset[str](), False)
    token = Amount(start, end, figure[0], *figure.span(), signs, scales, codes, is_money)
    return _with_next_word(token, text)


def _with_next_word(token: Amount, text: str) -> Amount:
    """With the side that stands next to it, or the unit that follows it."""
    may_be_crores = 7 in token.scales and 0 in token.scales
    if mark := _SIDE_AFTER.match(text, token.figure_end if may_be_crores else token.end):
        if side := _SIDES.get(mark[1].lower()):
            is_in_rupees = not token.currencies or "INR" in token.currencies
            scales = token.scales if is_in_rupees or not may_be_crores else (0,)
            return replace(token, scales=scales, side=side, is_side_sure=True)
        if side := _UNSURE_SIDES.get(mark[1].lower()):
            return replace(token, side=side)
    if (mark := _SIDE_BEFORE.search(_before(text, token.start))) and not token.figure.isdecimal():
        return replace(token, side=_SIDES[mark[1].lower()], is_side_sure=True)
    unit = None if token.currencies or token.scales != (0,) else unit_at(text, token.end)
    return replace(token, unit=unit.name) if unit else token


def _repeats_words(text: str, bracket: int, figure: str) -> bool:
    """Whether the words before a bracket spell its figure, as in "ten dollars ($10)"."""
    if not text[max(bracket - 2, 0) : bracket].strip()[-1:].isalpha():
        return False
    wholes = {int(size) for size in readings_of(figure)}
    return any(
        words.number in wholes and _NAMES_BEFORE.fullmatch(text, words.end, bracket)
        for words in numbers_in_words(text)
    )


def _lead(text: str, start: int, floor: int) -> _Lead:
    """A dash or a bracket may stand before the currency's sign, or after it."""
    before = _before(text, start, floor)
    inner = _INNER.search(before, max(len(before) - 2, 0))
    assert inner
    sign_end = start - len(inner[0])
    gap = len(stem := before[: inner.start()]) - len(stem.rstrip(_SPACES))
    currency = sign_ending_at(text, sign_end - gap, floor) if gap <= 2 else None
    is_a_leader = gap and re.fullmatch("-.", inner[0])
    if currency and (is_a_leader or (not currency.is_sure and gap > 1)):
        currency = None
    at = currency.start if currency else start
    signs: tuple[int, ...] = _MINUS if currency and "-" in inner[0] else _PLUS
    if at > floor and text[at - 1] == "-" and (dashed := _signs_of_dash(text, at - 1)) != _PLUS:
        at, signs = at - 1, dashed
    outer = _OUTER.search(text, max(at - 2, 0), at)
    bracket = sign_end if "(" in inner[0] else at - len(outer[0]) if outer else None
    return _Lead(at, signs, currency, bracket)


def _signs_of_dash(text: str, at: int) -> tuple[int, ...]:
    """Among dashes it only leads the eye, and straight after a label it may."""
    last = text[at - 1 : at]
    if last == "-" or last.isdecimal():
        return _PLUS
    return _EITHER if last == ":" or (last.isascii() and last.isalpha()) else _MINUS


def _scales(text: str, figure: re.Match[str], has_currency: bool) -> tuple[tuple[int, ...], int]:
    """The powers of ten that the next word gives a figure, and where the two end."""
    word = _WORD_AFTER.match(text, figure.end())
    scales = scales_of(word[0], figure[0], has_currency) if word else (0,)
    return scales, word.end() if word and scales != (0,) else figure.end()


def _currency_after(text: str, end: int, figure: str) -> Sign | None:
    """The sign that follows an amount, unless it is the next amount's."""
    gap = _spaces_at(text, end)
    sign = sign_starting_at(text, end + gap) if gap <= 2 else None
    if not sign or (gap == 2 and text[sign.start].isalpha()):
        return None
    if text[sign.end - 1] == "." and not text[sign.end - 2].isalpha():  # the sentence's own
        sign = sign._replace(end=sign.end - 1)
    beyond = _spaces_at(text, sign.end)
    following = DIGITS.match(text, sign.end + beyond + text.startswith("-", sign.end + beyond))
    if not following or beyond > gap:
        return sign
    has_its_own = sign_starting_at(text, following.end() + _spaces_at(text, following.end()))
    return sign if beyond == gap and (has_its_own or not figure.isdecimal()) else None


def _spaces_at(text: str, at: int) -> int:
    return len(ahead := text[at : at + 3]) - len(ahead.lstrip(_SPACES))


def _before(text: str, at: int, floor: int = 0) -> str:
    return text[max(at - _AROUND, floor) : at]
