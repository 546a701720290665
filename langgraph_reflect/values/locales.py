"""Names of months and days, and words for large numbers, from Unicode's CLDR."""

import re
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

# Where two of them use one word differently, as with "billion", the earlier one holds.
LOCALES = (
    "en_US en_GB en_IN en_AU en_CA en_SG en_NZ en_ZA en_HK de_DE de_CH fr_FR es_ES es_MX es_AR "
    "es_CO es_CL it_IT pt_BR nl_NL sv_SE da_DK nb_NO fi_FI pl_PL cs_CZ hu_HU ro_RO ru_RU uk_UA "
    "el_GR tr_TR ar_SA ar_AE he_IL hi_IN id_ID ms_MY fil_PH th_TH vi_VN ja_JP zh_CN zh_TW ko_KR"
).split()


@cache
def locales() -> list[Any]:
    from babel import Locale

    return [Locale.parse(name) for name in LOCALES]


def plain_word(word: str) -> str:
    """As the tables here spell it."""
    return unicodedata.normalize("NFKC", word.casefold()).strip(" .'\u05f3\u0970\u200e\u200f")


@cache
def months() -> dict[str, int]:
    names = (
        (plain_word(name), number)
        for locale in reversed(locales())
        for forms in locale.months.values()
        for width in ("wide", "abbreviated")
        for number, name in forms[width].items()
    )
    return {name: number for name, number in names if len(name) > 1 and not re.search(r"\d", name)}


@cache
def weekdays() -> re.Pattern[str]:
    """Matches the full name of a day of the week."""
    forms = (form["wide"] for locale in locales() for form in locale.days.values())
    names = {name for form in forms for name in form.values()}
    longest_first = sorted(names, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)


def table(name: str) -> dict[str, str]:
    """One of this folder's tables, which hold what would take a second to gather from Babel."""
    rows = files(__package__).joinpath(f"{name}.tsv").read_text("utf-8").splitlines()
    return dict(row.split("\t") for row in rows if not row.startswith("#"))


@cache
def scale_words() -> dict[str, int]:
    """Each with its power of ten."""
    return {word: int(power) for word, power in table("scale_words").items()}
