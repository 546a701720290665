"""What Babel writes in any locale reads back as that value, and never as a part of it."""

import unicodedata
from datetime import date
from decimal import Decimal
from functools import cache

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal, get_territory_currencies

from langgraph_reflect.values.amount_tokens import amount_tokens
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import kind_of, same
from langgraph_reflect.values.dates import date_tokens, dates
from langgraph_reflect.values.locales import LOCALES
from tests.support.cldr import locales

ZEROS = {"arab": "٠", "arabext": "۰", "beng": "০", "deva": "०", "mymr": "၀", "tibt": "༠"}  # noqa: RUF001


def in_native_digits(text, system):
    """Babel writes a numbering system's marks, but not its digits."""
    zero = ord(ZEROS.get(system, "0"))
    return text.translate({ord("0") + digit: zero + digit for digit in range(10)})


@cache
def written_amounts():
    """Each spelling with its value and currency. Many locales share one."""
    styles = {}
    for locale in locales():
        own = get_territory_currencies(locale.territory) if locale.territory else []
        for system in {"latn", locale.default_numbering_system}:
            marks = tuple(locale.number_symbols[system].get(k) for k in ("group", "decimal"))
            styles[locale.decimal_formats[None].pattern, marks, system] = locale, system, None, None
            for form in ("standard", "accounting"):
                for code in (*own, "USD", "EUR", "JPY", "KWD", "BRL", "HKD"):
                    style = locale.currency_formats[form].pattern, locale.currency_symbols.get(code)
                    styles[style, code, marks, system] = locale, system, form, code
    written = {}
    for locale, system, form, code in styles.values():
        for size in ("5052.60", "1234567.50", "0.26"):
            for value in (Decimal(size), -Decimal(size)):
                options = {"locale": locale, "numbering_system": system}
                if code:
                    text = format_currency(value, code, format_type=form, **options)
                    value = Decimal(format_currency(value, code, "0.00", "en"))
                else:
                    text = format_decimal(value, **options)
                if value:  # "S0" is as well a code
                    written[in_native_digits(text, system)] = value, code, str(locale)
    return written


def as_a_text_layer_has_it(text):
    return unicodedata.normalize("NFKC", text)


def is_read_as(readings, value):
    """Three digits after the only mark are decimals or thousands, until the page tells."""
    return value in readings and readings <= {value, value * 1000, value / 1000}


def test_an_amount_reads_back_as_its_value():
    wrong = [
        (text, locale)
        for text, (value, code, locale) in written_amounts().items()
        if not (is_read_as(amounts(text), value) and kind_of(text) == "number")
        or same("number", float(-value), text)
        or not same("number", f"{code or ''} {value}", text)
    ]
    assert len(written_amounts()) > 5000 and wrong == []


@pytest.mark.parametrize("spelt", [str, as_a_text_layer_has_it])
def test_an_amount_is_one_token_of_its_line(spelt):
    wrong = []
    for text, (value, _, locale) in written_amounts().items():
        if locale.startswith("tok") and spelt is not str:  # pairs of digits, between plain spaces
            continue
        tokens = amount_tokens(f"Line 7  Total {spelt(text)}  due in 30 days")
        if len(tokens) != 3 or not is_read_as(tokens[1].readings(), value):
            wrong.append((text, locale))
    assert wrong == []


@pytest.mark.parametrize("form", ["short", "medium", "long", "full"])
def test_a_date_reads_back_in_every_locale_that_is_claimed(form):
    wrong = []
    for day in (date(2024, month, 2 * month + 4) for month in range(1, 13)):
        for text in {format_date(day, form, locale) for locale in LOCALES}:
            tokens = list(date_tokens(f"No. 12  {as_a_text_layer_has_it(text)}  Till 3"))
            if day not in dates(text) or [day in each.readings() for each in tokens] != [True]:
                wrong.append(text)
    assert wrong == []


@pytest.mark.parametrize(
    "printed",
    [
        *("29 กุมภาพันธ์ พ.ศ. 2567", "๒๙ ก.พ. ๒๕๖๗", "29 ก.พ. 67", "29/02/2567"),
        *("ngày 29 tháng 02 năm 2024", "٢٩\u200f/٢\u200f/٢٠٢٤", "29 לפברואר 2024"),
    ],
)
def test_a_date_may_have_a_buddhist_year_or_other_digits(printed):
    assert same("date", "2024-02-29", printed) and not same("date", "2024-02-28", printed)
    assert [each.end - each.start for each in date_tokens(f"No. 12  {printed}")] == [len(printed)]
