"""Amounts in words as tokens, with their currency, their cents or their unit of time."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from langgraph_reflect.values.amount_tokens import Amount, with_rests
from langgraph_reflect.values.currencies import currency_name_at
from langgraph_reflect.values.durations import unit_at
from langgraph_reflect.values.number_words import NumberInWords, is_a_multiplier, numbers_in_words

_FRACTION = re.compile(r" (?:and|&|con|und) (?:(\d\d?|no|xx)/100|(?:a|one)[ -]half\b)", re.I)
_BEFORE_CENTS = re.compile(r",? (?:(?:and|und|et|con|y|e) )?", re.IGNORECASE)
_CENTS = re.compile(r" (?:c[eé]nt(?:s|imes?|imos?|avos?|esimi)?|pence|paise|rappen)\b", re.I)
_PER_CENT = re.compile(r" (?:per ?cent[o]?|prozent|pour ?cent|por c?i?ento|procent)\b", re.I)
_NO_COUNT_BEFORE = re.compile(r"(?:\d ?|\b(?:in|en|em|per|par|por|pour|pro|of) |[(/])$", re.I)
_CELL_START, _CELL_END = re.compile(r"(?:^|\s\s|: )$"), re.compile(r"(?i)(?: only)?\.?(?:$|\s\s)")
_CURRENCY_BEFORE = re.compile(r"[^\W\d_]+ $")


@lru_cache(4096)
def spelled_tokens(line: str) -> tuple[Amount, ...]:
    """The amounts that a line has in words, from left to right."""
    return tuple(with_rests(_tokens(line), line))


def stands_out(token: Amount, line: str) -> bool:
    """Whether it is surely meant as an amount, unlike the "two" of "two-way radio"."""
    is_alone = _CELL_START.search(line, 0, token.start) and _CELL_END.match(line, token.end)
    return bool(token.unit or token.currencies or token.scales != (0,) or is_alone)


def _tokens(line: str) -> Iterator[Amount]:
    numbers, floor = numbers_in_words(line), 0
    for words, following in zip(numbers, (*numbers[1:], None), strict=False):
        if words.start >= floor and not _is_a_scale(words, line):
            token = _token(line, words, following)
            if _is_a_number(token, words, line):
                floor = token.end
                yield token


def _token(line: str, words: NumberInWords, following: NumberInWords | None) -> Amount:
    start, end, size = words.start, words.end, Decimal(words.number)
    codes = frozenset[str]()
    for _ in range(2):  # "and 50/100" stands before the currency, or after it
        if part := _FRACTION.match(line, end):
            cents = int(part[1]) if (part[1] or "").isdecimal() else 0 if part[1] else 50
            size, end = size + Decimal(cents) / 100, part.end()
        elif not codes and (name := currency_name_at(line, end)):
            codes, end = name
    word = _CENTS.match(line, following.end) if following else None
    if following and word and _BEFORE_CENTS.fullmatch(line, end, following.start):
        size, end = size + Decimal(following.number) / 100, word.end()
    if not codes and (before := _CURRENCY_BEFORE.search(line, max(start - 12, 0), start)):
        name = currency_name_at(f" {before[0]}", 0)  # "Rupees Five Lakh Only"
        codes = name[0] if name else codes
    share, unit = _PER_CENT.match(line, end), unit_at(line, end)
    is_a_length = unit and not codes and not unit.languages.isdisjoint(words.languages)
    return Amount(
        start,
        share.end() if share else end,
        f"{size:.2f}" if size % 1 else f"{size:.0f}",
        start,
        words.end,
        scales=(0, -2) if share else (0,),
        currencies=codes,
        unit=unit.name if unit and is_a_length else "",
    )


def _is_a_scale(words: NumberInWords, line: str) -> bool:
    """As "million" is in "$2 million" and "in million euros"."""
    is_one_word = is_a_multiplier(words.number) and line[words.start : words.end].isalpha()
    is_counted = line[: words.start].lower().split()[-1:] == ["a"]
    is_a_plural = words.number > 1000 and not is_counted
    return is_one_word and bool(is_a_plural or _NO_COUNT_BEFORE.search(line, 0, words.start))


def _is_a_number(token: Amount, words: NumberInWords, line: str) -> bool:
    if not words.may_be_another_word or token.unit or token.scales != (0,):
        return True
    if "en" in words.languages:
        return stands_out(token, line)
    # "Due euro" is two of them, but "Amount due Euro 12.00" is not.
    return token.end > words.end and not re.match(r"\W*\d|\s\s|:", line[token.end :])
