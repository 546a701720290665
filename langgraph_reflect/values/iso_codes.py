"""ISO's codes for countries, currencies and languages, and the names that they stand for."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from langgraph_reflect.values.characters import unaccented
from langgraph_reflect.values.currencies import currencies_named, currency_names
from langgraph_reflect.values.forms import CodeKind
from langgraph_reflect.values.locales import locales

_NOT_IN_BABEL = {
    "US": ("United States of America", "U.S.A."),
    "GB": ("Great Britain", "England", "Scotland", "Wales", "Northern Ireland", "British"),
    "CZ": ("Czech Republic",),
    "HK": ("Hong Kong",),
    "KR": ("Republic of Korea",),
    "RU": ("Russian Federation",),
    "TR": ("Turkey",),
    "AE": ("UAE",),
    "CN": ("People's Republic of China", "PRC"),
    "DE": ("Bundesrepublik Deutschland",),
}
"""CLDR has most of these as variants, which Babel leaves out."""
_WITHDRAWN = ("ZAR", "DDR", "FXX", "BUR", "TMP", "YMD")
_LONGEST = 60


def codes_for(kind: CodeKind, text: str) -> frozenset[str]:
    """The codes that a code or a name can be. A country's and a language's are the shortest."""
    text = text.strip()
    if len(text) > _LONGEST:
        return frozenset()
    if kind == "currency":
        return currencies_named(text)
    if kind == "language" and re.fullmatch("[a-z]{2}[-_][A-Za-z]{2,4}", text):
        text = text[:2]
    return frozenset(_codes(kind).get(_plain(text), ()))


def names_for(kind: CodeKind, code: str) -> list[str]:
    """Its codes and its names, in many languages."""
    return [code, *currency_names(code)] if kind == "currency" else _names(kind).get(code, [])


def countries_holding(name: str, code: str) -> list[str]:
    """Other countries' names that have this one in them, as "south sudan" has "sudan"."""
    others = (own for other, own in _names("country").items() if other != code)
    names = (unaccented(longer) for own in others for longer in own if " " in longer)
    return [longer for longer in names if name in longer and name != longer]


def in_form_of(kind: CodeKind, example: str, text: str) -> str | None:
    """The code for a name, as long as the example and in its case. None if there is no one."""
    codes = codes_for(kind, text)
    spellings = names_for(kind, min(codes)) if len(codes) == 1 else []
    own = (name for name in spellings if is_a_code(name) and len(name) == len(example))
    return next((code.upper() if example.isupper() else code.lower() for code in own), None)


def is_a_code(text: str) -> bool:
    """Whether it has the shape of one."""
    return bool(re.fullmatch("[A-Z]{2,3}|[a-z]{2,3}", text))


def _plain(text: str) -> str:
    return re.sub(r"^the |[\W_]", "", unaccented(text).replace(" and ", " "))


@cache
def _names(kind: CodeKind) -> Mapping[str, list[str]]:
    from babel.core import get_global

    is_a_country = kind == "country"
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for locale in locales():
        for code, name in (locale.territories if is_a_country else locale.languages).items():
            if len(code) == 2:
                names[code] |= dict.fromkeys((code, name))
    aliases = get_global("territory_aliases" if is_a_country else "language_aliases")
    for alias, meant in sorted(aliases.items()):
        code, *others = meant if is_a_country else [meant]
        is_in_use = alias == "UK" or (len(alias) == 3 and alias not in _WITHDRAWN)
        if code in names and not others and is_a_code(alias) and is_in_use:
            names[code][alias] = None
    for code, more in _NOT_IN_BABEL.items() if is_a_country else ():
        names[code] |= dict.fromkeys(more)
    return {code: list(own) for code, own in names.items()}


@cache
def _codes(kind: CodeKind) -> Mapping[str, set[str]]:
    codes = defaultdict(set)
    for code, names in _names(kind).items():
        for name in names:
            codes[_plain(name)].add(code)
    return codes
