"""The words after a figure that multiply it, such as "million", "Mio." and "%"."""

import re

from langgraph_reflect.values.locales import plain_word, scale_words

_SURE = {"thousand": 3, "lakh": 5, "crore": 7, "million": 6, "billion": 9, "trillion": 12}
_SURE |= {f"{word}s": power for word, power in _SURE.items()}
_SURE |= {"mn": 6, "mio": 6, "mln": 6, "bn": 9, "mrd": 9, "mld": 9}
_LETTERS = {"k": 3, "m": 6, "b": 9}
_SHORT = 4
_IN_CAPTIONS = dict.fromkeys(("milliers", "migliaia", "milhares", "duizenden", "tusental"), 3)
_IN_CAPTIONS |= {"tsd": 3, "tausend": 3, "tysiącach": 3, "тысячах": 3, "miljoenen": 6, "lacs": 5}
_IN_CAPTIONS |= {"millionen": 6, "millones": 6, "milioni": 6, "milhões": 6, "milliards": 9}


def power_of(word: str, loosely: bool = False) -> int | None:
    """The power of ten that a word names. With `loosely`, also if it has other meanings."""
    plain = word.lower().removesuffix(".")
    others = scale_words().get(plain) or {"miles": 3, "mm": 6, "mill": 6}.get(plain)
    return _SURE.get(plain) or _IN_CAPTIONS.get(plain) or (others if loosely else None)


def scales_of(word: str, figure: str, has_currency: bool) -> tuple[int, ...]:
    """The powers of ten that a word can give a figure. `word` includes any space before it.

    0 is among them if the word may mean something else, as "mi" means miles and "B" is a tax code.
    """
    plain = plain_word(word)
    if plain == "%":  # a field may hold 19 % as 19 or as 0.19
        return 0, -2
    if plain in _SURE:
        return (_SURE[plain],)
    if len(plain) == 1 and plain.isascii():
        return _of_a_letter(word, figure, has_currency)
    if not (power := scale_words().get(plain)):
        return (0,)
    is_short = plain.isascii() and len(plain) <= _SHORT
    is_sure = not is_short or (has_currency and plain != "cr")  # a crore, or a credit
    return (power,) if is_sure else (0, power)


def _of_a_letter(word: str, figure: str, has_currency: bool) -> tuple[int, ...]:
    power, is_apart = _LETTERS.get(plain_word(word)), word[0].isspace()
    if not power or (is_apart and not has_currency):
        return (0,)
    may_be_another = word[0] == "m" or re.search(r"[.,]\d\d$", figure)  # metres, or a tax code
    return (0, power) if is_apart or (may_be_another and not has_currency) else (power,)
