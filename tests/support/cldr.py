"""Unicode's CLDR, as Babel has it. `python -m tests.support.cldr` renews the package's tables."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from babel import Locale, localedata
from babel.core import get_cldr_version, get_global
from babel.numbers import get_territory_currencies

from langgraph_reflect.values.characters import PlainLine
from langgraph_reflect.values.locales import LOCALES, plain_word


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
    return {sign: " ".join(sorted(codes)) for sign, codes in signs.items()}


def scale_words():
    """Each with its power of ten. Single Latin letters mean too many things."""
    words = {}
    for locale in map(Locale.parse, reversed(LOCALES)):
        for plurals in locale.compact_decimal_formats.values():
            for size, written in (pair for each in plurals.values() for pair in each.items()):
                pattern = written.pattern
                word = plain_word(pattern.replace("0", "").replace("'", ""))
                if word and "0" in pattern and not (word.isascii() and len(word) < 2):
                    words[word] = len(size) - pattern.count("0")
    return words


if __name__ == "__main__":
    source = f"# From Unicode's CLDR {get_cldr_version()} (Unicode-3.0), by tests/support/cldr.py"
    for gather in (currency_signs, scale_words):
        rows = (f"{key}\t{value}" for key, value in sorted(gather().items()))
        file = Path("langgraph_reflect/values", f"{gather.__name__}.tsv")
        file.write_text("\n".join((source, *rows, "")), "utf-8")
