"""A reading corrects digits, and never a sign, scale, unit or century that it did not show."""

import pytest

from benchmarks.capable import Capable
from langgraph_reflect import check
from langgraph_reflect.values.compare import kind_of, like, same
from langgraph_reflect.values.corrections import correction_of
from langgraph_reflect.verifiers import Finding
from tests.support.fakes import scene
from tests.support.pages import bill, fields, outcome


@pytest.mark.parametrize(
    ("draft", "read", "corrected"),
    [
        (7.9, "9.90", 9.9),
        (10.1, "0.90", 0.9),
        (0, "120.00", 120),
        (1450, "-1,450.00", -1450),
        (-1450, "1,450.00", None),
        (-1400, "1,450.00", -1450),
        ("(1,400.00)", "1,450.00", "(1,450.00)"),
        (1200000, "1,200", None),
        (1300000, "1,200", 1200000),
        (1750000, "1,200", None),
        ("$1.2 million", "1,200", None),
        (1.2, "1,234.00", None),
        ("1,750", "1,850", "1,850"),
        ("$1.2 million", "1.3", "$1.3 million"),
        ("$1.2 million", "$1,300,000", "$1.3 million"),
        (0.19, "19", None),
        (0.18, "19", 0.19),
        (0.18, "19%", 0.19),
        (990, "9.90", None),
        (790, "9.90", 990),
        (1500, "1.5 kg", None),
        ("1.5 kg", "1500", None),
        ("1.5 kg", "1.6", "1.6 kg"),
        ("$12.50", "13.50", "$13.50"),
    ],
)
def test_a_correction_keeps_the_drafts_sign_and_scale(draft, read, corrected):
    kind = kind_of(draft)
    assert correction_of(kind, draft, like(kind, draft, read)) == corrected


@pytest.mark.parametrize(
    ("draft", "read", "corrected"),
    [
        ("1962-03-16", "15/03/62", "1962-03-15"),
        ("1899-03-16", "15 Mar 99", "1899-03-15"),
        ("16.03.1962", "15.03.62", "15.03.1962"),
        ("1999-03-15", "15/03/00", None),
        ("2062-03-15", "15/03/1962", "1962-03-15"),
    ],
)
def test_a_year_of_two_digits_decides_no_century(draft, read, corrected):
    assert like("date", draft, read) == corrected and not same("date", draft, read)
    assert corrected is None or same("date", corrected, read)


@pytest.mark.parametrize(
    ("draft", "expected"), [("1962-03-15", "supported"), ("1962-03-16", "1962-03-15")]
)
def test_a_date_of_birth_stays_in_its_century(draft, expected):
    assert outcome(bill("Date of birth: 15/03/62"), {"date_of_birth": draft}) == expected


@pytest.mark.parametrize("verifiers", [["text"], []])
@pytest.mark.parametrize(
    ("draft", "delivered", "is_doubted"),
    [(-1450, -1450, False), (-1400, -1450, False), (1450000, 1450000, True)],
)
def test_ocr_and_a_model_together_change_only_digits(verifiers, draft, delivered, is_doubted):
    page, reader = bill("Details\tDebit", "Rent\t1,450.00"), Capable({"amount": "1,450.00"})
    record = {"rows": [{"amount": draft}]}
    _, report = fields(page, record, verifiers, model=reader.model)
    assert report["record"] == {"rows": [{"amount": delivered}]}
    assert bool(report["doubts"]) == is_doubted and report["status"] != "confirmed"


@pytest.mark.parametrize(
    ("name", "seen", "delivered"),
    [("weight_kg", "11 lb", 5), ("total_usd", "€11", 5), ("weight_kg", "11 kg", 11)],
)
def test_a_reading_in_another_unit_corrects_nothing(name, seen, delivered):
    _, report = fields(scene(), {name: 5}, [], model=Capable({name: seen}).model)
    assert report["record"] == {name: delivered}


def test_a_decisive_finding_may_change_a_sign_and_a_scale():
    def ledger(claims, scene):
        return [Finding(claim.id, False, 14.5, decisive=True) for claim in claims]

    assert fields(scene(), {"amount": -1450}, [ledger])[1]["record"] == {"amount": 14.5}


@pytest.mark.parametrize(
    ("draft", "read", "corrected"),
    [
        ("5", "120", "120"),
        ("1,200,000", "1,200", None),
        ("-5", "5", None),
        ("15 March 1962", "15/03/62", None),
        ("16 March 1962", "15/03/62", "15/03/1962"),
    ],
)
def test_a_free_answer_keeps_its_sign_scale_and_century_too(draft, read, corrected):
    assert correction_of("text", draft, read) == corrected


@pytest.mark.parametrize(
    ("said", "seen", "delivered"),
    [("$1.2 million", "1,200", "$1.2 million"), ("-1,400.00", "1,450.00", "-1,450.00")],
)
def test_prose_keeps_its_sign_and_scale(said, seen, delivered):
    claim = {"quote": said, "value": said, "kind": "number", "question": "What is the result?"}
    model = Capable({"result": seen}, [claim]).model
    report = check(scene(), f"The result was {said} that year.", model=model)
    assert report["answer"] == f"The result was {delivered} that year." and model.calls[1:]
