"""Numbers and yes or no, as words in many languages."""

from functools import cache

_LANGUAGES = "en de fr es it pt nl sv da pl cs ru uk el tr ar he hi id vi ja zh ko".split()
_LARGEST = 100
_YES = "yes true ja oui sí si sì sim tak ano да так ναι evet نعم כן हाँ ya có はい 是 是的 네 예"
_NO = (
    "no false nein non não nee nej nie ne нет ні όχι hayır لا לא नहीं tidak không "
    "いいえ 否 不是 아니요"
)
_AROUND = " \n.,!*\"'。"


def yes_or_no(text: str) -> bool | None:
    """If it is that one word."""
    word = text.strip(_AROUND).casefold()
    return True if word in _YES.split() else False if word in _NO.split() else None


def spelled_number(text: str) -> int | None:
    """If all of it is one, up to a hundred."""
    word = text.strip(_AROUND).casefold()
    if not word or len(word) > 30 or word.count(" ") > 2 or any(map(str.isdecimal, word)):
        return None
    return next((n for each in _LANGUAGES if (n := _numbers(each).get(word)) is not None), None)


@cache
def _numbers(language: str) -> dict[str, int]:
    """From Unicode's CLDR, in every gender and case."""
    from unicode_rbnf import RbnfEngine

    spell = RbnfEngine.for_language(language).format_number
    return {
        word.casefold(): number
        for number in range(_LARGEST + 1)
        for word in spell(number).text_by_ruleset.values()
    }
