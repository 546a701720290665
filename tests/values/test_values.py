from datetime import date

import pytest

from langgraph_reflect.english.answers import read_count
from langgraph_reflect.values.amounts import amount_spans
from langgraph_reflect.values.compare import kind_of, like, same
from langgraph_reflect.values.dates import date_spans, dates, yearless_spans


@pytest.mark.parametrize(
    ("kind", "a", "b", "is_same"),
    [
        ("number", 17.5, "17,50 €", True),
        ("number", 1750, "17,50", False),
        ("number", 1750, "1,750", True),
        ("number", 1234.5, "1.234,50", True),
        ("number", 1234.5, "1 234,50", True),
        ("number", 25, "Rp 25.000", False),
        ("number", 12.5, "$-12.50", False),
        *(
            ("number", -5, printed, True)
            for printed in ("5.00-", "(5.00)", "\u20135.00", "- 5.00", "-$5")
        ),
        ("number", 5, "5,-", True),
        ("number", 1200000, "1.2M", True),
        ("number", 0.19, "19%", True),
        ("number", "$12.50", "€12.50", False),
        ("number", "2134", "02134", False),
        ("text", "1/2", "12", False),
        ("date", "2017-02-07T14:30:00", "07/02/17 2:30 PM", True),
        ("number", 2.5, "12.50", False),
        *(("count", 2, word, True) for word in ("Zwei", "deux", "two.", "два", "两", "٢")),
        ("count", 3, "Zwei", False),
        ("text", "Zwei", "2", True),
        ("date", "2017-02-07", "07/02/17", True),
        ("date", "2017-02-07", "7 Feb 2017", True),
        ("date", "2017-02-07", "Feb 2017", False),
        ("date", "2017-02-07 10:15", "07/02/17 11:15", False),
        ("text", "King's Café", "KING’S  CAFÉ.", True),  # noqa: RUF001
        ("text", "KING'S", "KING'S CONFECTIONERY", False),
        ("text", "A+", "A-", False),
        ("text", "00123", "123", False),
        ("yes_no", True, "Ja.", True),
    ],
)
def test_values_are_compared_as_what_they_are(kind, a, b, is_same):
    assert same(kind, a, b) == same(kind, b, a) == is_same


@pytest.mark.parametrize(
    ("example", "value", "written"),
    [
        (7.9, "RM 9.90", 9.9),
        (7, "9.00", 9),
        (1250.0, "1,750", 1750.0),
        ("$7.90", 9.9, "$9.90"),
        ("7,90 €", "9.9", "9,90 €"),
        ("2017-02-07", "08/02/17", "2017-02-08"),
        ("2017-02-07", "03/04/17", None),
        (500, "1,250", 1250),
        (0, "1,250", None),
        ("90210", "02134", "02134"),
        ("$1,234.50", "1284.5", "$1,284.50"),
        ("1.234,50 €", "1284.5", "1.284,50 €"),
        ("$12.50", "-$12.50", "-$12.50"),
        ("$12.50", "€12.50", None),
        ("2017-02-07T14:30:00", "07/02/17 3:05 pm", "2017-02-07T15:05:00"),
        (7.9, "2 or 3", None),
        (False, "yes", True),
    ],
)
def test_a_correction_takes_the_drafts_form(example, value, written):
    assert repr(like(kind_of(example), example, value)) == repr(written)


def test_the_papers_loops_read_a_count_in_another_language_too():
    assert [read_count(each) for each in ("Zwei.", "trois", "On.")] == [2, 3, None]


@pytest.mark.parametrize(
    ("printed", "day"),
    [
        *(
            (each, "2017-03-07")
            for each in (
                *("7. März 2017", "7 mars 2017", "7 de marzo de 2017", "7 марта 2017"),
                *(
                    "2017年3月7日",
                    "2017년 3월 7일",
                    "Mar 7th, 2017",
                    "07-MAR-17",
                    "2017.03.07",
                ),
            )
        ),
        ("21/12/169:29:44 AM", "2016-12-21"),
        ("1er août 2017", "2017-08-01"),
    ],
)
def test_dates_are_read_in_the_common_locales(printed, day):
    [span] = date_spans(f"No. 12  {printed}  Till 3")
    assert date.fromisoformat(day) in dates(printed) and span == (8, 8 + len(printed))


@pytest.mark.parametrize(
    ("row", "printed", "amount"),
    [
        ("TOTAL-----12.50", "12.50", 12.5),
        ("TAX 1.55 S", "1.55", 1.55),
        ("Rounding RM-0.02", "RM-0.02", -0.02),
        ("Refund  \u2212$12.50", "\u2212$12.50", -12.5),
        ("Loss (1,234.50)", "(1,234.50)", -1234.5),
        ("Umsatz 1,2 Mio. €", "1,2 Mio. €", 1_200_000),
        ("Price ₹1,23,456.00", "₹1,23,456.00", 123_456),
        ("Total CHF 1'234.50", "CHF 1'234.50", 1234.5),
        ("Cost 2.5 lakh", "2.5 lakh", 250_000),
        ("合計 3万円", "3万円", 30_000),
    ],
)
def test_an_amount_is_found_with_its_sign_currency_and_scale(row, printed, amount):
    assert row[slice(*next(amount_spans(row)))] == printed and same("number", amount, printed)


@pytest.mark.parametrize(
    ("a", "b", "is_same"),
    [
        ("USD 5", "$5", True),
        ("RM5", "MYR 5", True),
        ("R$ 5", "US$5", False),
        ("5 zł", "5 Kč", False),
    ],
)
def test_currencies_are_compared_by_what_they_can_mean(a, b, is_same):
    assert same("number", a, b) == is_same


@pytest.mark.parametrize("printed", ["Jan 5 '24", "2024 Jan 05", "5 Jan \u201924"])
def test_a_year_may_be_cut_short_or_come_first(printed):
    [(start, end)] = date_spans(f"Till 3  {printed}")
    assert end - start == len(printed) and dates(printed) == {date(2024, 1, 5)}


@pytest.mark.parametrize(
    ("row", "found"),
    [
        ("03/07 Parking 4.00", True),
        ("07.03. - 31.03.2024", True),
        ("Thu 7 March", True),
        ("Parking 7.03", False),
        ("7 March 2023", False),
        ("07/03/23", False),
    ],
)
def test_a_day_and_month_without_a_year(row, found):
    assert any(yearless_spans(row, {date(2024, 3, 7)})) == found
