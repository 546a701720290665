"""A right value in another spelling is supported, and a wrong one in that spelling is not."""

import pytest

from benchmarks.capable import Capable
from langgraph_reflect import check
from tests.support.fakes import scene
from tests.support.pages import fields, pdf
from tests.support.tables import changed, doubts, proposed, table

HEAD = ("Larkspur Mills", "4 Weir Street", "Thank you")
ACCOUNTS = (
    "Larkspur Mills",
    "Income statement",
    "(in millions, except per share)",
    "|2026|2025",
    "Revenue|7,310|6,904",
    "Cost of sales|4,102|3,977",
    "Net income|812|655",
    "Earnings per share|2.41|1.98",
    "Number of employees|5,120|4,870",
)
TERMS = (
    "Supply agreement",
    "This agreement is dated the twenty-third day of",
    "March, 2027 and is made between Larkspur Mills and its buyer.",
    "2. Term. It runs for an initial term of two years from that day.",
    "3. Notice. Either party may end it by giving a notice of ninety (90)",
    "days in writing to the other.",
    "4. Fee. The buyer shall pay a yearly fee of two hundred",
    "fifty thousand dollars in advance.",
)


def judged(file, key, value, **about):
    """The verdict on one field, and what is proposed in its place. `about` is its schema."""
    schema = {"type": "object", "properties": {key: about}}
    claims, report = fields(file, {key: value}, schema=schema)
    claim = claims[f"/{key}"]
    return ("doubted", *proposed(claim)) if report["doubts"] else claim["verdict"]


@pytest.mark.parametrize(
    ("key", "value", "description", "outcome"),
    [
        ("revenue", 7_310_000_000, "", "supported"),
        ("revenue", 7310, "", ("doubted", 7_310_000_000)),
        ("revenue", 7_310_000, "", ("doubted", 7_310_000_000)),
        ("revenue", 7310, "As printed", "supported"),
        ("revenue", 7310, "In millions of dollars", "supported"),
        ("revenue", 7310, "Without thousands separators", ("doubted", 7_310_000_000)),
        ("revenue_millions", 7310, "", "supported"),
        ("revenue_billions", 7.31, "", "supported"),
        ("revenue_thousands", 7310, "", ("doubted", 7_310_000)),
        ("earnings_per_share", 2.41, "", "supported"),
        ("earnings_per_share", 2_410_000, "", ("doubted", 2.41)),
        ("number_of_employees", 5120, "", "supported"),
    ],
)
def test_a_field_under_a_scale_caption(key, value, description, outcome):
    assert judged(table(ACCOUNTS), key, value, description=description) == outcome


def test_a_records_own_unit_allows_the_bare_figure():
    assert not fields(table(ACCOUNTS), {"unit": "millions", "revenue": 7310})[1]["doubts"]


def test_a_caption_scales_a_lists_money_and_no_more():
    rows = [
        {"item": "Revenue", "current": 7310e6, "prior": 6904e6},
        {"item": "Cost of sales", "current": 4102e6, "prior": 3977e6},
        {"item": "Net income", "current": 812e6, "prior": 655e6},
        {"item": "Earnings per share", "current": 2.41, "prior": 1.98},
        {"item": "Number of employees", "current": 5120, "prior": 4870},
    ]
    file = table(ACCOUNTS)
    assert doubts(file, rows) == []
    assert doubts(file, changed(rows, 3, current=2.41e6)) == ["/rows/3/current"]
    bare = [row | {"prior": row["prior"] / 1e6} for row in rows[:3]] + rows[3:]
    claims, report = fields(file, {"rows": bare})
    assert report["doubts"] == [f"/rows/{n}/prior" for n in range(3)]
    assert proposed(claims["/rows/0/prior"]) == [6904e6]
    assert doubts(file, bare, question="Give the rows as printed") == []


def test_a_caption_among_headings_is_its_columns_alone():
    file = table(
        ("Filialen", "Ort|Fläche|Umsatz TEUR", "Kiel|420|1.310", "Jena|385|977", "Ulm|610|2.054")
    )
    rows = [
        {"ort": "Kiel", "flaeche": 420, "umsatz": 1_310_000},
        {"ort": "Jena", "flaeche": 385, "umsatz": 977_000},
        {"ort": "Ulm", "flaeche": 610, "umsatz": 2_054_000},
    ]
    assert doubts(file, rows) == []
    bare = [row | {"umsatz": row["umsatz"] // 1000} for row in rows]
    assert doubts(file, bare) == [f"/rows/{n}/umsatz" for n in range(3)]


@pytest.mark.parametrize(
    ("row", "key", "value", "outcome"),
    [
        ("Amount due\t$18.20 CR", "amount_due", -18.2, "supported"),
        ("Amount due\t$18.20 CR", "amount_due", 18.2, ("doubted", -18.2)),
        ("Amount due\t18.20 DR", "amount_due", 18.2, "supported"),
        ("Closing balance\t918.20 CR", "closing_balance", 918.2, "supported"),
        ("Closing balance\t918.20 CR", "closing_balance", -918.2, "unsure"),
        ("Closing balance\t918.20 DR", "closing_balance", -918.2, "supported"),
        ("Neuer Saldo\t918,20 S", "neuer_saldo", -918.2, "supported"),
        ("Amount due\tCR 18.20", "amount_due", -18.2, "supported"),
        ("Amount due\t18.20 Credit", "amount_due", 18.2, "supported"),
        ("Price: ten dollars ($10.00)", "price", -10, ("doubted", 10)),
        ("Term: three (3) years", "term", "P3Y", "supported"),
        ("Country: South Sudan", "country", "SD", ("doubted", "SS")),
        ("Passenger: DOE/JOHN", "passenger", "John Doe", "supported"),
        ("Tax\t(35.10)", "tax", 35.1, "unsure"),
        ("Profit before tax\t(35.10)", "profit_before_tax", 35.1, ("doubted", -35.1)),
        ("Total\t18.20 S", "total", -18.2, ("doubted", 18.2)),
        ("Deposit: one month", "deposit_days", 30, "unsure"),
        ("Laufzeit: drei Jahre", "laufzeit_monate", 36, "supported"),
        ("Bedrooms: four", "bedrooms", 4, "supported"),
        ("Bedrooms: four", "bedrooms", 5, ("doubted", 4)),
        ("Country: Österreich", "country", "AT", "supported"),
        ("Country: Österreich", "country", "AUT", "supported"),
        ("Country: Österreich", "country", "AU", ("doubted", "AT")),
        ("Country: AT", "country", "Austria", "supported"),
        ("Nationality: Austrian", "nationality", "AT", "unsure"),
        ("Currency: Euro", "currency", "EUR", "supported"),
        ("Total in Canadian dollars\t$9.00", "currency", "CAD", "supported"),
        ("Total in Canadian dollars\t$9.00", "currency", "USD", ("doubted", "CAD")),
        ("Language: Deutsch", "language", "de", "supported"),
        ("Language: Deutsch", "language", "nl", ("doubted", "de")),
        ("State: Texas", "state", "TX", "unsure"),
        ("Patient: DOE, JOHN", "patient", "John Doe", "supported"),
        ("Patient: DOE, JOHN", "patient", "Jane Doe", ("doubted", "DOE, JOHN")),
        ("Tax ID: 12.345.678/0001-95", "tax_id", "12345678000195", "supported"),
        ("Tax ID: 12345678000195", "tax_id", "12.345.678/0001-95", "supported"),
        ("Notice: thirty (30) days", "notice", "30 days", "supported"),
    ],
)
def test_a_labelled_value_in_another_spelling(row, key, value, outcome):
    assert judged(pdf((*HEAD, row)), key, value) == outcome


@pytest.mark.parametrize(
    ("printed", "value", "outcome"),
    [("F", "female", "supported"), ("F", "male", ("doubted", "female")), ("W", "female", "unsure")],
)
def test_an_enums_abbreviation(printed, value, outcome):
    file = pdf((*HEAD, f"Sex: {printed}"))
    assert judged(file, "sex", value, enum=["male", "female"]) == outcome


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("agreement_date", "2027-03-23", "2026-04-03"),
        ("term_months", 24, 2),
        ("yearly_fee", 250_000, 50_000),
    ],
)
def test_a_contracts_words_even_where_they_wrap(key, right, wrong):
    assert judged(pdf(TERMS), key, right) == "supported"
    assert judged(pdf(TERMS), key, wrong)[0] == "doubted"


def test_a_clauses_number_supports_no_length_of_time():
    assert judged(pdf(TERMS), "notice_days", 90) == "supported"
    assert judged(pdf(TERMS), "notice_days", 3) == "unsure"


def test_a_lists_cells_in_other_spellings():
    file = table(
        (
            "Crew",
            "Name|Sex|Country|Term|Fee",
            "OKAFOR, ADA|F|Österreich|2 years|410.00",
            "LIND, PER|M|Schweden|six months|395.00",
            "ROSSI, EVA|F|Italien|3 years|520.00",
        )
    )
    rows = [
        {"name": "Ada Okafor", "sex": "female", "country": "AT", "term_months": 24, "fee": 410},
        {"name": "Per Lind", "sex": "male", "country": "SE", "term_months": 6, "fee": 395},
        {"name": "Eva Rossi", "sex": "female", "country": "IT", "term_months": 36, "fee": 520},
    ]
    item = {"properties": {"sex": {"enum": ["male", "female"]}}}
    schema = {"properties": {"rows": {"items": item}}}
    claims, _ = fields(file, {"rows": rows}, schema=schema)
    assert [at for at, claim in claims.items() if claim["verdict"] != "supported"] == []
    for key, wrong in {"sex": "male", "country": "CH", "term_months": 3}.items():
        claims, report = fields(file, {"rows": changed(rows, 2, **{key: wrong})}, schema=schema)
        assert report["doubts"] == [f"/rows/2/{key}"]
        assert proposed(claims[f"/rows/2/{key}"]) == [rows[2][key]]


@pytest.mark.parametrize(
    ("key", "draft", "seen", "delivered", "is_doubted"),
    [
        ("term_months", 36, "three years", 36, False),
        ("term_months", 3, "three years", 3, True),
        ("country", "AT", "Österreich", "AT", False),
        ("sex", "female", "F", "female", False),
        ("holder", "John Doe", "DOE, JOHN", "John Doe", False),
        ("amount_due", -73.45, "$73.45 CR", -73.45, False),
    ],
)
def test_a_models_reading_in_another_spelling(key, draft, seen, delivered, is_doubted):
    report = check(scene(), {key: draft}, model=Capable({key.split("_")[0]: seen}).model)
    assert report["record"] == {key: delivered} and bool(report["doubts"]) == is_doubted
    assert any(finding["note"] == seen for finding in report["claims"][0]["evidence"])
