"""Month names, currency signs and words for large numbers, from Unicode's CLDR through Babel."""

import re
from collections import defaultdict
from functools import cache
from typing import Any

# Where two of them use one word differently, as with "billion", the earlier one holds.
_LOCALES = (
    "en_US en_GB en_IN en_AU en_CA en_SG en_NZ en_ZA en_HK de_DE de_CH fr_FR es_ES es_MX es_AR "
    "es_CO es_CL it_IT pt_BR nl_NL sv_SE da_DK nb_NO fi_FI pl_PL cs_CZ hu_HU ro_RO ru_RU uk_UA "
    "el_GR tr_TR ar_SA ar_AE he_IL hi_IN id_ID ms_MY fil_PH th_TH vi_VN ja_JP zh_CN zh_TW ko_KR"
).split()


@cache
def _locales() -> list[Any]:
    from babel import Locale

    return [Locale.parse(name) for name in _LOCALES]


def plain_word(word: str) -> str:
    """As the tables here spell it."""
    return word.casefold().strip(" .\u00a0\u202f\u200e\u200f")


@cache
def months() -> dict[str, int]:
    names = (
        (plain_word(name), number)
        for locale in reversed(_locales())
        for forms in locale.months.values()
        for width in ("wide", "abbreviated")
        for number, name in forms[width].items()
    )
    return {name: number for name, number in names if len(name) > 2 and not re.search(r"\d", name)}


@cache
def scale_words() -> dict[str, int]:
    """Each with its power of ten. Single Latin letters mean too many things."""
    words = {}
    for locale in reversed(_locales()):
        for plurals in locale.compact_decimal_formats.values():
            for size, written in (pair for each in plurals.values() for pair in each.items()):
                pattern = written.pattern
                word = plain_word(pattern.replace("0", "").replace("'", ""))
                if word and "0" in pattern and not (word.isascii() and len(word) < 2):
                    words[word] = len(size) - pattern.count("0")
    return words


@cache
def currency_signs() -> dict[str, set[str]]:
    """The codes that each sign can stand for. A code is a sign too."""
    from babel.numbers import get_territory_currencies

    signs = defaultdict(set, {"us$": {"USD"}, "s$": {"SGD"}, "rs": {"INR"}, "円": {"JPY"}})
    for locale in _locales():
        for code in get_territory_currencies(locale.territory):
            for sign in (
                code,
                *(each.currency_symbols.get(code) for each in (locale, _locales()[0])),
            ):
                signs[plain_word((sign or code).replace("\uffe5", "¥"))].add(code)
    return dict(signs)
