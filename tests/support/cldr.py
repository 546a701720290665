"""Unicode's CLDR, as Babel has it. `python -m tests.support.cldr` renews the package's tables."""

from collections import defaultdict
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from babel import Locale, localedata
from babel.core import get_cldr_version, get_global
from babel.numbers import get_currency_name, get_territory_currencies
from unicode_rbnf import FormatPurpose, RbnfEngine

from langgraph_reflect.english.lexicon import is_listed
from langgraph_reflect.values import number_words as numbers
from langgraph_reflect.values.characters import PlainLine, unaccented
from langgraph_reflect.values.durations import UNITS
from langgraph_reflect.values.locales import LOCALES, plain_word

SPELT = "en de fr es it pt nl sv da pl cs ru uk el tr ar he hi id vi ja zh ko".split()
LARGE = [count * 10**power for power in (2, 3, 4, 5, 6, 7, 8, 9, 12) for count in range(1, 10)]
NAMES = ("otto", "sept")
NO_CURRENCIES = ("la", "gold")
NOT_IN_CLDR = {
    "en": {"lakh": 10**5, "lakhs": 10**5, "crore": 10**7, "crores": 10**7},
    "de": {"dreissig": 30},
    "es": {"ciento": 100},
    "zh": {"\u4e00\u5341": 10},
    "pt": {"cento": 100},
    "fr": {"quatre vingt": 80, "septante": 70, "huitante": 80, "nonante": 90},
    "it": {"centottanta": 180, "centottant": 180},
}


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


def currency_names():
    """Each currency's in English and at home, and the main ones' in each language."""
    names, english = defaultdict(set), Locale("en")
    homes = {t: get_territory_currencies(t) for t in get_global("territory_currencies")}
    current = {code for codes in homes.values() for code in codes}
    for locale in (english, *map(Locale.parse, LOCALES)):
        own = {*homes.get(locale.territory, current), "EUR", "USD", "GBP", "CHF"}
        for code, count in ((code, count) for code in own for count in (None, 1, 2, 5)):
            name = unaccented(get_currency_name(code, count, locale).replace(".", ""))
            noun = get_currency_name(code, 1, english).split()[-1].lower()
            nouns = get_close_matches(noun, name.split(), 1, 0.5)  # "dollars" of "US dollars"
            for key in {name, *nouns} - {code.lower()}:
                names[key].add(code)
    names["united states dollars"] = names["united states dollar"] = {"USD"}
    names["pounds sterling"] = names["pound sterling"] = names["sterling"] = {"GBP"}
    return {
        name: " ".join(sorted(codes))
        for name, codes in names.items()
        if name not in NO_CURRENCIES and "(" not in name
    }


def duration_words():
    """Each with its unit, and the languages that have it."""
    words = defaultdict(list)
    for language, unit in ((language, unit) for language in SPELT for unit in UNITS):
        patterns = Locale(language)._data["unit_patterns"][f"duration-{unit}"]["long"]
        plurals = (pattern for count, pattern in patterns.items() if count != "per")
        for word in {unaccented(pattern.replace("{0}", "")).strip() for pattern in plurals}:
            if word.isalpha() and words[word][:1] in ([], [unit]):
                words[word] = [unit, *words[word][1:], language]
    return {word: " ".join(row) for word, row in words.items() if row}


def spellings(language, number, purpose=FormatPurpose.CARDINAL):
    texts = engine(language).format_number(number, purpose).text_by_ruleset.values()
    return sorted({unaccented(text.replace("\u00ad", "")) for text in texts})


@cache
def engine(language):
    return RbnfEngine.for_language(language)


def number_pieces(language):
    """The words that the smaller numbers' words do not already spell."""
    words = dict(NOT_IN_CLDR.get(language, {}))
    for number in (*range(100), *LARGE):
        for text in spellings(language, number):
            read = [*numbers.numbers_at(text, 0, numbers.by_first_letter(words), language)]
            if (len(text), number) in read or not text[0].isalpha():
                continue
            # What is left of "two million" multiplies.
            rests = ((text[end:].strip(), number / count) for end, count in read if count)
            rests = [(rest, int(n)) for rest, n in rests if numbers.is_a_multiplier(int(n))]
            heads = ((text.removeprefix(w), number // n) for w, n in words.items() if 0 < n < 10)
            rests += [(r, n) for r, n in heads if r != text and numbers.is_a_multiplier(n)]
            is_a_word = rests and (len(rests[0][0]) > 3 or rests[0][0] > "\u2e80")
            words.setdefault(*(rests[0] if is_a_word else (text, number)))
    return {word.strip(): number for word, number in words.items()}


def number_words():
    rows = {language: number_pieces(language) for language in SPELT}
    rows[numbers.ORDINAL] = {
        text: day
        for language in SPELT[:7]
        for day in range(1, 32 if language in ("en", "de", "nl") else 2)
        for text in spellings(language, day, FormatPurpose.ORDINAL)
    }
    rows[numbers.LOOKALIKE] = {
        word: number
        for language in SPELT
        for word, number in rows[language].items()
        if number == 1 or (language != "en" and (len(word) < 4 or is_listed(word) or word in NAMES))
    }
    return {name: ",".join(f"{w}={n}" for w, n in row.items()) for name, row in rows.items()}


if __name__ == "__main__":
    source = f"# From Unicode's CLDR {get_cldr_version()} (Unicode-3.0), by tests/support/cldr.py"
    for gather in (currency_signs, currency_names, scale_words, duration_words, number_words):
        table = gather()
        keys = table if gather is number_words else sorted(table)  # an earlier language holds
        rows = (f"{key}\t{table[key]}" for key in keys)
        file = Path("langgraph_reflect/values", f"{gather.__name__}.tsv")
        file.write_text("\n".join((source, *rows, "")), "utf-8")
