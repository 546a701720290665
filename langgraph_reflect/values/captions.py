"""Words that give the scale of other figures, such as "(in thousands)", "TEUR" and "£'000"."""

import re

from langgraph_reflect.values.characters import PlainLine
from langgraph_reflect.values.currencies import currencies_named, currency_name_at
from langgraph_reflect.values.number_words import spelled_number
from langgraph_reflect.values.scales import power_of

_SIGN = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF|SEK|NOK|DKK|PLN|CZK|CAD|AUD|JPY|INR|ZAR|HUF|kr)"
_LETTERS = {"t": 3, "k": 3, "m": 6, "mm": 6, "mn": 6, "b": 9, "bn": 9, "md": 9}
_FUSED = re.compile(
    rf"(?<![\w.,])(?<!\d )(?:(?i:(md|[tkm])\.?{_SIGN})"
    rf"|(?:US|[A-Z])?{_SIGN}(?: (?=[a-z]))?((?i:m[mn]?|k|bn?)))(?![^\W_]| ?\d+[.,]\d)"
)
_ZEROS = re.compile(
    rf"(?<![\d.,])(?<!\d[ '])(?:['(]|{_SIGN} ?|\bin |(?=000'?s)|(?:\(|{_SIGN} )[x*] ?1[,. ]?)"
    r"(000(?:[,']000)?)(?![.,]?\d|\)? ?-?\d)"
)
_EASTERN = re.compile(r"(?<![\d.,十百千万])(百万|百萬|백만|[千万萬億亿천])(?:円|元|원)")
_WORD = re.compile(r"[^\W\d_]+\.?|\d+|[^\w\s]")
_IN = frozenset(("in", "en", "em", "i", "w", "v", "в", "(", "["))
_ENDS = re.compile(r"$|[)\],;:.]|except|unless|but|sauf|excepto|salvo|au(?:ß|ss)er", re.IGNORECASE)
_NEXT_SIGN = re.compile(r" ?(?:of |de |di )?([^\s),;]+)")
_MAY_NAME_ONE = re.compile(r"[^\W\d_]{2}|000|[$€£¥₹]")


def scale_named_in(text: str, loosely: bool = False) -> int | None:
    """The power of ten that a caption gives. "$2 million" and "in thousands of shops" give none.

    `loosely` is for a schema's words, in which anything may follow "in thousands".
    """
    if not _MAY_NAME_ONE.search(text):
        return None
    text = PlainLine.of(text).text
    if fused := _FUSED.search(text):
        return _LETTERS[(fused[1] or fused[2]).lower()]
    if "000" in text and (zeros := _ZEROS.search(text)):
        return zeros[1].count("0")
    if not text.isascii() and (eastern := _EASTERN.search(text)):
        return len(str(spelled_number(eastern[1]))) - 1
    words = [*_WORD.finditer(text)]
    for at, word in enumerate(words):
        if (power := power_of(word[0], loosely=True)) and _is_a_caption(words, at, loosely):
            return power
    return None


def _is_a_caption(words: list[re.Match[str]], at: int, loosely: bool) -> bool:
    """Whether the word for a scale there counts nothing itself, and stands with money or alone."""
    word, text = words[at], words[at].string
    before = words[at - 1][0] if at else "("
    after = words[at + 1][0] if words[at + 1 :] else ""
    is_counted = before.lower() not in _IN and spelled_number(before) is not None
    is_wrapped = not at and word[0].islower() and not word[0].endswith(("s", "s."))  # from "$2"
    if is_counted or before.isdecimal() or before.lower() == "a" or (is_wrapped and words[3:]):
        return False
    follows_in = bool(at) and before.lower() in _IN
    if _is_a_currency(before):
        is_a_price = at > 1 and words[at - 2][0].isdecimal() and len(words[at - 2][0]) < 4
        return not is_a_price and (loosely or bool(_ENDS.match(after)))
    if (end := _end_of_currency(text, word.end())) is not None:
        return follows_in or bool(_ENDS.match(text[end:].lstrip()))
    is_sure = power_of(word[0]) and len(word[0]) > (2 if follows_in else 4)
    return bool(is_sure and before.lower() in _IN and (loosely or _ENDS.match(after)))


def _end_of_currency(text: str, at: int) -> int | None:
    """Of the name or the sign that follows there."""
    if name := currency_name_at(text, at):
        return name[1]
    sign = _NEXT_SIGN.match(text, at)
    return sign.end() if sign and _is_a_currency(sign[1]) else None


def _is_a_currency(word: str) -> bool:
    return (len(word) > 2 or not word.isalpha() or word == "RM") and bool(currencies_named(word))
