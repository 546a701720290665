"""Print supports an argument of a tool's call only under a label that names it."""

import pytest

from benchmarks.drawn import RECEIPT
from langgraph_reflect.claims import Claim
from langgraph_reflect.images.attached import load_attached
from langgraph_reflect.values.compare import kind_of
from langgraph_reflect.verifiers import Text
from langgraph_reflect.verifiers.protocol import Scene
from tests.support.pages import bill, outcome, scan

UNLABELLED = ("Lemon tart\t6.00", "07/02/17", "Order no: PO-77120", "Till: 4417", "Cash\t20.00")
PART_PAID = ("Total items\t3", "Total\t100.00", "Amount due\t70.00", "Credit limit\t500.00")
TAXES = ("Total\t12.52", "Total\t12.50", "VAT analysis", "Total 11.79 0.71")


def finding(page, name, value, description=""):
    at = f"/{name}"
    claim = Claim(at, "tool_call", at, "", kind_of(value), value, description=description)
    [found] = Text().verify([claim], Scene([load_attached(page)], "", None, None, None))
    return found


@pytest.mark.parametrize(
    ("name", "description"),
    [
        *((name, "") for name in ("amount", "value", "sum", "price", "amount_eur", "total")),
        *((name, "") for name in ("payment_amount", "paymentAmount", "payment/amount")),
        ("amount", "The amount paid, in euros"),
        ("x", "What there is to pay"),
    ],
)
def test_only_the_total_is_the_amount_to_pay(name, description):
    assert finding(scan(*RECEIPT), name, 9.9, description).supports
    for wrong in (20, 10.1, 0.9, 9, 6, 12, 40150):
        found = finding(scan(*RECEIPT), name, wrong, description)
        assert found.supports is False and "Total 9.90" in found.note


@pytest.mark.parametrize(
    ("name", "description", "right", "wrong"),
    [
        ("amount", "The VAT", 0.9, 9.9),
        ("tax/amount", "", 0.9, 9.9),
        ("amount_cents", "", 990, 9.9),
        ("amount", "In cents", 990, 2000),
        ("date", "", "2017-02-07", "2017-02-21"),
        ("invoice_number", "", "INV-20419", "PO-77120"),
    ],
)
def test_a_name_or_description_that_says_more_is_followed(name, description, right, wrong):
    assert finding(scan(*RECEIPT), name, right, description).supports
    assert finding(scan(*RECEIPT), name, wrong, description).supports is False


@pytest.mark.parametrize(
    ("rows", "name", "value"),
    [
        (UNLABELLED, "amount", 6),
        (UNLABELLED, "amount", 20),
        (UNLABELLED, "tip", 6),
        (UNLABELLED, "date", "2017-02-07"),
        (UNLABELLED, "invoice_number", "PO-77120"),
        (UNLABELLED, "invoice_number", 4417),
        (PART_PAID, "amount", 100),
        (TAXES, "amount", 12.52),
        (TAXES, "amount", 11.79),
        (TAXES, "amount", 0.71),
    ],
)
def test_where_print_cannot_tell_it_points_the_model_nowhere(rows, name, value):
    found = finding(bill(*rows), name, value)
    assert (found.supports, found.region) == (None, None)


def test_what_is_owed_is_supported_and_a_larger_amount_is_not():
    assert finding(bill(*PART_PAID), "amount", 70).supports
    assert finding(bill(*PART_PAID), "amount", 500).supports is False
    assert finding(bill(*PART_PAID), "amount", 3).supports is False
    assert finding(bill(*TAXES), "amount", 12.5).supports
    assert finding(bill("Amount: 45.00"), "amount", 45).supports


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        ({"amount": 20}, "unsure"),
        ({"amount": 6}, "unsure"),
        ({"invoice_number": "PO-77120"}, "unsure"),
        ({"reference": "PO-77120"}, "supported"),
    ],
)
def test_a_records_field_is_not_supported_under_anothers_label(draft, expected):
    assert outcome(bill(*UNLABELLED), draft) == expected
