"""The signs and codes by which an amount shows its currency."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from langgraph_reflect.values.characters import unaccented
from langgraph_reflect.values.locales import table

_LONGEST = 10
_SYMBOL = "[$¢-¥\u0e3f\u20a0-\u20c0]"
_UNLISTED = re.compile(rf"(?:[A-Z]{{1,3}})?{_SYMBOL}")
_IN_ANY_CASE = "USD EUR GBP CHF RM Rp Rs kr Ksh".split()
_NOT_IN_CLDR = {"円": "JPY", "원": "KRW", "บาท": "THB", "đ": "VND", "грн": "UAH"}
_NOT_IN_CLDR |= {"lei": "RON", "TL": "TRY", "RMB": "CNY", "元": "TWD", "R": "ZAR", "Fr": "CHF"}
_NOT_IN_CLDR |= {"руб": "RUB"}  # noqa: RUF001
_NAME_AHEAD = re.compile(r" (?:de |di |of |d')?((?:[^\W\d_]|[.-])+(?: (?:[^\W\d_]|[.-])+){0,3})")
_OTHER_MEANINGS = re.compile(r"(?!RM)[A-Z]{1,2}|Kg|den|ALL|TOP|CUP|PEN|GEL|MOP")


class Sign(NamedTuple):
    """A currency's sign or code, where it stands in a line."""

    start: int
    end: int
    codes: frozenset[str]
    """What it can stand for: "$" is several."""
    is_sure: bool
    """False if it is as often something else, as "SR" is a tax code and "CUP" a word."""


def sign_ending_at(text: str, end: int, floor: int = 0) -> Sign | None:
    """The longest that ends there, in a `PlainLine`'s text. It starts at `floor` or later."""
    if text[end - 1 : end].isdecimal():
        return None
    signs = (_sign(text, start, end) for start in range(max(end - _LONGEST, floor), end))
    return next(filter(None, signs), None)


def sign_starting_at(text: str, start: int) -> Sign | None:
    """The longest that starts there, in a `PlainLine`'s text."""
    if text[start : start + 1].isdecimal():
        return None
    ends = range(min(start + _LONGEST, len(text)), start, -1)
    return next(filter(None, (_sign(text, start, end) for end in ends)), None)


def currencies_named(text: str) -> frozenset[str]:
    """The codes that a currency's field can mean, such as "usd", "€", "Euro" or "RM (MYR)"."""
    if codes := _names().get(_plain_name(text)):
        return codes
    words = re.findall(r"[^\s(),]+", unicodedata.normalize("NFKC", text))
    listed = _listed()
    found = (listed.get(word.rstrip(".")) or listed.get(word.upper()) for word in words)
    return frozenset().union(*filter(None, found))


def currency_name_at(text: str, at: int) -> tuple[frozenset[str], int] | None:
    """The codes and the end of a name that follows a space there, as in "ten Swiss francs"."""
    if not (ahead := _NAME_AHEAD.match(text, at)):
        return None
    for word in reversed([*re.finditer(r"[^ ]+", ahead[1])]):
        name = ahead[1][: word.end()].removesuffix(".")
        is_a_code = len(name) == 3 and name.isupper() and not _OTHER_MEANINGS.fullmatch(name)
        if codes := _names().get(_plain_name(name)) or (is_a_code and _listed().get(name)):
            return codes, ahead.start(1) + len(name)
    return None


@cache
def currency_names(code: str) -> tuple[str, ...]:
    """The names that are this currency's alone."""
    return tuple(name for name, codes in _names().items() if codes == {code})


def are_different(a: frozenset[str], b: frozenset[str]) -> bool:
    """Whether both name a currency or a unit, and cannot name the same one."""
    return bool(a and b and a.isdisjoint(b))


def has_thousandths(codes: frozenset[str]) -> bool:
    """Whether its amounts have three decimals, as a dinar's do."""
    from babel.numbers import get_currency_precision

    return bool(codes) and all(get_currency_precision(code) == 3 for code in codes)


def _sign(text: str, start: int, end: int) -> Sign | None:
    written = text[start:end].replace("\u00a0", " ").removesuffix(".")
    codes = _listed().get(written)
    if codes is None and _UNLISTED.fullmatch(written):
        codes = _listed().get(written[-1], frozenset())
    if codes is None or _joins(text, start) or _joins(text, start + len(written)):
        return None
    return Sign(start, end, codes, not _OTHER_MEANINGS.fullmatch(written))


def _joins(text: str, at: int) -> bool:
    """Whether a word goes on across this place. Chinese and Japanese have no spaces to end one."""
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isalpha() and max(pair) < "\u2e80"


def _plain_name(name: str) -> str:
    return unaccented(name.replace(".", "").strip())


@cache
def _names() -> dict[str, frozenset[str]]:
    return {name: frozenset(codes.split()) for name, codes in table("currency_names").items()}


@cache
def _listed() -> dict[str, frozenset[str]]:
    """The codes for each sign."""
    listed = {sign: frozenset(codes.split()) for sign, codes in table("currency_signs").items()}
    for sign, code in _NOT_IN_CLDR.items():
        listed[sign] = listed.get(sign, frozenset()) | {code}
    for code in frozenset().union(*listed.values()):
        listed[code] = listed.get(code, frozenset()) | {code}
    for sign in _IN_ANY_CASE:
        listed |= dict.fromkeys((sign.lower(), sign.upper(), sign.title()), listed[sign])
    return listed
