import random
from datetime import date
from decimal import Decimal

import pytest

from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.checking.shapes import Shape
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.captions import scale_named_in
from langgraph_reflect.values.compare import like, same
from langgraph_reflect.values.corrections import correction_of
from langgraph_reflect.values.dates import date_spans, dates
from langgraph_reflect.values.forms import FieldForm
from langgraph_reflect.values.number_words import spelled_number
from langgraph_reflect.values.spelled_amounts import spelled_tokens
from langgraph_reflect.values.synonyms import member_for
from tests.support.cldr import engine


@pytest.mark.parametrize("language", "en de fr es pt nl sv da pl cs ru tr id zh ja".split())
def test_a_number_is_read_as_cldr_spells_it(language):
    draw = random.Random(0)
    numbers = [draw.randrange(10 ** draw.randint(1, 8)) for _ in range(60)]
    spelt = {engine(language).format_number(n).text.replace("\u00ad", ""): n for n in numbers}
    assert {words: spelled_number(words) for words in spelt} == spelt


@pytest.mark.parametrize(
    ("words", "amount"),
    [
        ("two hundred and fifty thousand dollars", "250000"),
        ("One thousand, two hundred and 50/100 Dollars", "1200.50"),
        ("Twelve dollars and five cents", "12.05"),
        ("Rupees Five Lakh Twenty Thousand Only", "520000"),
        ("a million euros", "1000000"),
        ("duecentocinquantamila euro", "250000"),
        ("thirty (30) days", "30"),
        ("ten thousand dollars ($10,000.00)", "10000"),
        ("two and a half years", "2.5"),
    ],
)
def test_an_amount_in_words(words, amount):
    assert amounts(words) == {Decimal(amount)}


@pytest.mark.parametrize(
    "row",
    ["Amount due  12.00", "Due", "Sex", "Bill to", "Amount due Euro 9.00", "no one", "$2 million"],
)
def test_a_word_that_is_a_number_in_another_language_is_none(row):
    assert not spelled_tokens(row)


@pytest.mark.parametrize(
    "printed",
    [
        "1st day of June, 2026",
        "first day of June in the year 2026",
        "June the first, 2026",
        "First of June, Two Thousand Twenty-Six",
        "primero de junio de dos mil veintiséis",
        "1 días del mes de junio del año 2026",
        "ersten Juni 2026",
        "premier juin 2026",
    ],
)
def test_a_date_in_words(printed):
    assert [*date_spans(f"Signed on {printed} by both")] == [(10, 10 + len(printed))]
    assert dates(printed) == {date(2026, 6, 1)}


@pytest.mark.parametrize("row", ["Due March 2026", "valid to June 2026", "en mars 2026"])
def test_a_small_word_before_a_month_is_no_day(row):
    assert not [*date_spans(row)]


@pytest.mark.parametrize(
    ("power", "captions"),
    [
        (3, "In thousands|($ in thousands)|TEUR|in T€|£'000|$000s|RM'000|(000s omitted)|k€"),
        (3, "in Tsd. EUR|en milliers d'euros|En miles de euros|USD thousands|単位:千円|€ x 1.000"),
        (6, "(in millions, except per share)|€m|Revenue ($M)|Mio. €|MSEK|Millions of yen|百万円"),
        (6, "Dollars in millions|(Amounts in millions of U.S. dollars)|in € million|EURm"),
        (
            None,
            "$2 million|sold in thousands of shops|€5m|Total 12,000|$ 1'000.00|two million euros",
        ),
        (None, "Distance in miles|Length (mm)|(in mm)|Tel 020 000 1234|Thousand Oaks|EUR|5 T€"),
        (None, "billion, and loans rose in the year|Zone: mE: mN:|MN|Mio|Million Dollar Cafe"),
        (None, "EUR B|2,50 € Bio Milch|REG 000|Tea x 1.000|(000) 555-0100|Rp 12.000|Rp 1 000"),
    ],
)
def test_a_caption_names_a_scale(power, captions):
    named = {caption: scale_named_in(caption) for caption in captions.split("|")}
    assert named == dict.fromkeys(named, power)


@pytest.mark.parametrize(
    ("kind", "value", "reading", "field", "is_same"),
    [
        ("number", 36, "three years", "", True),
        ("number", 36, "three years", "term_months", True),
        ("number", 3, "three years", "term_months", False),
        ("number", 30, "2 years and 6 months", "term_months", True),
        ("number", 14, "zwei Wochen", "frist_tage", True),
        ("number", "3 months", "3 years", "", False),
        ("number", -73.45, "$73.45 CR", "", True),
        ("number", 73.45, "$73.45 CR", "amount_due", False),
        ("number", 734500000, "$73.45 cr", "", False),
        ("number", "5.00 CR", "5.00 DR", "", False),
        ("text", "30 days", "thirty (30) days", "", True),
        ("text", "30 days net", "thirty days", "", False),
        ("text", "AT", "Österreich", "", True),
        ("text", "AUT", "Autriche", "country", True),
        ("text", "Austria", "Österreich", "country", True),
        ("text", "AU", "Österreich", "country", False),
        ("text", "GE", "Georgia", "state", False),
        ("text", "EUR", "Euro", "", True),
        ("text", "USD", "Canadian dollars", "currency", False),
        ("text", "de", "Deutsch", "", True),
        ("text", "John Doe", "DOE, JOHN", "", True),
        ("text", "John Doe", "DOE, JANE", "", False),
        ("text", "12345678000195", "12.345.678/0001-95", "", True),
        ("text", "123456750", "1234567.50", "", False),
    ],
)
def test_a_reading_in_another_spelling_is_the_same(kind, value, reading, field, is_same):
    form = FieldForm(field)
    assert same(kind, value, reading, form) == same(kind, reading, value, form) == is_same


@pytest.mark.parametrize(
    ("printed", "options", "member"),
    [
        ("F", "male female", "female"),
        ("P/T", "full_time part_time", "part_time"),
        ("CHK", "checking savings", "checking"),
        ("Female", "M F", "F"),
        ("S", "single separated married", None),
        ("Sep.", "single separated married", "separated"),
        ("Net 3", "net_30 net_60", None),
    ],
)
def test_an_abbreviation_counts_where_it_tells_the_members_apart(printed, options, member):
    assert member_for(printed, options.split()) == member


def test_a_correction_keeps_the_fields_code_and_unit():
    assert like("text", "AT", "Deutschland", form=FieldForm("country")) == "DE"
    assert like("text", "AUT", "Deutschland", form=FieldForm("country")) == "DEU"
    assert like("text", "male", "F", form=FieldForm("sex", options=("male", "female"))) == "female"
    assert like("number", 24, "three years", form=FieldForm("term_months")) == 36


def test_a_models_reply_is_brought_into_the_fields_code_member_and_unit():
    schema = Schema({"properties": {"sex": {"enum": ["male", "female"]}}})
    shape = Shape("", schema, [{"sex": "male", "country": "SE", "term_months": 6}])
    reply = {"sex": "F", "country": "Österreich", "term_months": "three years"}
    assert shape.of(reply) == {"sex": "female", "country": "AT", "term_months": 36}


@pytest.mark.parametrize(
    ("kind", "draft", "reading"),
    [
        ("text", "female", "F"),
        ("text", "AT", "Österreich"),
        ("text", "TX", "Texas"),
        ("text", "John Doe", "DOE, JOHN"),
        ("number", 36, "three years"),
        ("number", -73.45, "73.45 CR"),
    ],
)
def test_no_value_is_corrected_to_its_other_spelling(kind, draft, reading):
    assert correction_of(kind, draft, reading) is None
