"""Unicode's CLDR, as Babel has it. After an upgrade of Babel, renew the table of currency signs:

python -m tests.support.cldr > langgraph_reflect/values/currency_signs.tsv
"""

from collections import defaultdict
from functools import cache

from babel import Locale, localedata
from babel.core import get_cldr_version, get_global
from babel.numbers import get_territory_currencies

from langgraph_reflect.values.characters import PlainLine


@cache
def locales():
    return [Locale.parse(name) for name in sorted(localedata.locale_identifiers())]


def currency_signs():
    """The codes that each sign stands for in any locale. A current code is a sign too."""
    signs = defaultdict(set)
    for territory in get_global("territory_currencies"):
        for code in get_territory_currencies(territory):
            signs[code].add(code)
    for locale in locales():
        for code, sign in locale.currency_symbols.items():
            plain = PlainLine.of(sign).text.replace("\u00a0", " ").removesuffix(".")
            if plain and plain != code:
                signs[plain].add(code)
    return dict(sorted(signs.items()))


if __name__ == "__main__":
    print(f"# From Unicode's CLDR {get_cldr_version()} (Unicode-3.0), by tests/support/cldr.py")
    for sign, codes in currency_signs().items():
        print(sign, " ".join(sorted(codes)), sep="\t")
