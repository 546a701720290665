"""Amounts, codes and identifiers match whole, on drawn PDFs and scans."""

import pytest
from babel.numbers import format_currency

from langgraph_reflect.documents.labels import ISSUER
from langgraph_reflect.documents.terms import terms
from langgraph_reflect.values.amount_tokens import amount_tokens
from langgraph_reflect.values.compare import kind_of, same
from tests.support.pages import bill, fields, outcome, pdf


def printed_whole(file, draft):
    """The values that are supported, or that lack only a label which ties them to their field."""
    claims, _ = fields(file, draft)
    return [
        claim["value"]
        for claim in claims.values()
        if claim["verdict"] == "supported" or any("label" in found for found in claim["evidence"])
    ]


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("Total 5 052,60 EUR", [{5052.6}]),
        ("CHF 1\u2019234.50  CHF-12.00", [{1234.5}, {-12}]),
        ("5,00 € -6,00 €", [{5}, {-6}]),
        ("$10-$20", [{10}, {20}]),
        ("2 -R$ 1.234,50", [{2}, {-1234.5}]),
        ("Loss  (500)  (0.26)  $(7.50)  (1 234,50) €", [{-500}, {-0.26}, {-7.5}, {-1234.5}]),
        ("thirty (30) days", [{30}]),
        ("boxes (30) left", [{30, -30}]),
        ("Refund  - 5.00", [{-5}]),
        ("Lemon tart - 5.00", [{5}]),
        ("$2 million, 1.2M and 5 mi", [{2e6}, {1.2e6}, {5, 5e6}]),
        ("Milk 1,99B", [{1.99, 1.99e9}]),
        ("KWD 25.000  Rp 25.000", [{25, 25000}, {25000}]),
        ("INV-12345 AB1234 10:15 No.77 x2", [{77}, {2}]),
    ],
)
def test_a_line_falls_into_whole_amounts(line, values):
    assert [set(map(float, each.readings())) for each in amount_tokens(line)] == values


@pytest.mark.parametrize(
    ("a", "b", "is_same"),
    [
        ("NGN 5,000.00", "KES 5,000.00", False),
        ("₦5,000.00", "NGN 5,000.00", True),
        ("RM 7.10", "7.10 SR", True),
        (2, "$2 million", False),
        (1234, "AB1234", False),
        ("INV 1234", "PO 1234", False),
        ("#30005", "30005", True),
        ("No. A-17", "A-17", True),
        ("NO123", "123", False),
    ],
)
def test_a_currency_and_a_prefix_count_and_a_number_sign_does_not(a, b, is_same):
    assert same(kind_of(a), a, b) == is_same


@pytest.mark.parametrize(
    ("locale", "code", "form"),
    [
        ("fr_FR", "EUR", "accounting"),
        ("pt_BR", "BRL", "standard"),
        ("de_CH", "CHF", "standard"),
        ("en_US", "HKD", "standard"),
        ("nl_NL", "EUR", "accounting"),
        ("sv_SE", "SEK", "standard"),
    ],
)
def test_a_locales_amount_supports_neither_a_part_nor_the_other_sign(locale, code, form):
    printed = format_currency(-5152.6, code, locale=locale, format_type=form)
    page = pdf(
        ["Kiosk Nord", "Harbour Road", f"Result\t{printed}".replace("\u202f", " "), "Thanks"]
    )
    draft = dict(zip("abcdef", (-5152.6, 5152.6, 5, -5, 152.6, -152.6), strict=True))
    assert printed_whole(page, draft) == [-5152.6]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["Chair 2 150.00"], [2, 150, 2150]),
        (["Chair 2 150.00", "Desk\t1,900.00"], [2, 150]),
        (["Chair 2 150.00", "Desk\t1 090.00"], [2150]),
        (["Total 2 150.00"], [2150]),
    ],
)
def test_the_page_decides_whether_a_space_parts_a_count_from_a_price(rows, expected):
    page = pdf(["Kiosk Nord", "Harbour Road", *rows, "Thanks"])
    assert printed_whole(page, {"a": 2, "b": 150, "c": 2150}) == expected


CODES = (
    "Columbus, Ohio",
    "United States",
    "Made in Dayton",
    "Invoice no: INV-12345",
    "Batch AB1234-7",
    "Ticket #30005",
    "Policy KSO00417O9",
    "Account no: 4410 2231 9087",
    "Revenue $2 million",
    "Total\tNGN 5,000.00",
)


@pytest.mark.parametrize("file", [pdf(CODES), "scan"], ids=["layer", "scan"])
def test_a_code_is_not_found_inside_another(file):
    file = bill(*CODES) if file == "scan" else file
    right = {"country": "US", "invoice": "INV-12345", "ticket": "No. 30005"}
    right |= {"account_number": "441022319087", "revenue_millions": 2, "currency": "NGN"}
    assert printed_whole(file, right) == list(right.values())
    assert printed_whole(file, {"n": 30005}) == [30005]
    wrong = {"country": "ES", "a": "US", "b": "IN", "c": "OH", "d": "12345", "e": 1234}
    wrong |= {"f": "INV-1234", "g": "AB1234", "h": "1234-7", "invoice_number": 12345}
    wrong |= {"account_number": "44102231", "revenue": 2, "total": "KES 5,000.00"}
    assert printed_whole(file, wrong) == []


def test_in_a_visible_text_layer_a_letter_is_no_digit():
    assert outcome(pdf(CODES), {"policy": "KS00041709"}) == "doubted"
    assert outcome(pdf(CODES), {"policy": "KSO00417O9"}) == "supported"


def test_a_word_that_only_ends_like_a_plural_keeps_its_ending():
    assert terms("business_name") & ISSUER and terms("companies") & ISSUER
    assert terms("addresses") == terms("Address") and terms("Amounts") == terms("amount")


def test_an_items_amount_is_sought_on_the_page_of_its_name():
    file = pdf(["Kiosk Nord", "Lemon tart\t6.00"], ["Carried over", "Espresso\t6.00"])
    items = [{"name": name, "amount": 6} for name in ("Lemon tart", "Espresso")]
    claims, report = fields(file, {"items": items})
    assert report["status"] == "confirmed" and claims["/items/1/amount"]["regions"][0]["page"] == 2
