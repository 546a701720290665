import pytest

from benchmarks.drawn import RECEIPT, RECORD
from langgraph_reflect import InputError, check
from langgraph_reflect.verifiers import Arithmetic
from tests.support.fakes import scene
from tests.support.pages import bill, fields, scan

LINES = [{"name": "tea", "qty": 2, "price": 3}, {"name": "bun", "qty": 1, "price": 4}]


def checked(record, verifier="arithmetic"):
    report = check(scene(), record, verifiers=[verifier])
    assert report["record"] == record and not report["failures"]
    return report


@pytest.mark.parametrize(
    "record",
    [
        {"subtotal": 9, "tax": 0.9, "total": 9.9},
        {"subtotal": 9.9, "vat": 0.9, "total": 9.9, "cash": 20, "change": 10.1},
        {"Zwischensumme": "1.000,00 €", "MwSt": "190,00 €", "Gesamtbetrag": "1.190,00 €"},
        {"subTotal": 10, "discount": -1, "shipping": 2.5, "tip": 1, "amount_due": 12.5},
        {"subtotal": 10.02, "discount": 1, "rounding": -0.02, "total": 9},
        {"subtotal": 10, "tax_rate": 19, "tax": {"amount": 1.9}, "total": {"value": 11.9}},
        {"subtotal": 10, "taxes": [{"rate": 5, "amount": 0.5}, {"amount": 0.7}], "total": 11.2},
        {"items": LINES, "total": 10},
        {"items": LINES, "total": 7},
        {"items": LINES, "total": 10, "payments": [{"amount": 50}]},
        {"lines": [{"quantity": 3, "unit_price": 0.333, "total": 1}], "total": 1},
        {"lines": [{"quantity": 3, "price": 2, "amount": 6}], "total": 6},
        {"rows": [{"qty": 2, "unit_price": 50, "discount_percent": 10, "amount": 90}]},
        {"rows": [{"qty": 2, "unit_price": 50, "discount": "10%", "amount": 90}]},
        {"rows": [{"qty": 2, "unit_price": 50, "vat": 19, "vat_rate": 0.19, "amount": 119}]},
        {"subtotal": 100, "tax": 10, "deposit": 30, "amount_due": 80},
        {"subtotal": 45.5, "tax": 4.04, "total": 49.54, "tip": 9},
        {"subtotal": 6.48, "tax": 0.97, "vat_19": 0.81, "vat_7": 0.16, "total": 7.45},
        {"net_total": 100, "vat": 19, "total": 119},
        {"subtotal": 100, "vat": 19, "amount_due": 0},
        {"subtotal": 100, "base_fee": 12, "vat": 19, "total": 119},
        [{"items": LINES, "total": 10}, {"items": LINES[:1], "total": 6}],
    ],
)
def test_a_bill_that_adds_up_in_any_usual_way_is_neither_doubted_nor_supported(record):
    report = checked(record)
    totals = [c for c in report["claims"] if c["evidence"]]
    assert not report["doubts"] and len(totals) > 2
    assert {each["verdict"] for each in totals} == {"unsure"}


@pytest.mark.parametrize(
    ("record", "doubts"),
    [
        ({"shop": "Nord", "subtotal": 9, "tax": 0.9, "total": 7.9}, "/total"),
        ({"subtotal": 9, "rounding": 0, "total": 9.03}, "/total"),
        ({"items": LINES[:1], "total": 8}, "/total"),
        (
            {"rows": [{"quantity": 2, "unitPrice": 3, "amount": 8}], "note": 1},
            "/rows/0/amount",
        ),
        ({"items": [*LINES, {"qty": 1, "price": None}], "total": 12}, "/items/2/price"),
        ({"total": 12, "tax": 1}, ""),
        ({"subtotal": 30, "cash": 20, "total": 10}, "/total"),
        ({"net_total": 100, "vat": 19, "total": 191}, "/total"),
    ],
)
def test_a_sum_that_fails_doubts_one_value_and_changes_none(record, doubts):
    assert checked(record)["doubts"] == doubts.split()


def test_roles_can_be_told():
    record = {"rows": [{"x": 2}, {"x": 3}], "levy": 1, "z": 7}
    assert checked(record)["status"] == "skipped"
    told = Arithmetic(items="/rows/*/x", tax="/levy", total="/z")
    assert checked(record, told)["doubts"] == ["/z"]
    assert checked({**record, "z": 6}, told)["doubts"] == []
    with pytest.raises(InputError, match="Arithmetic takes JSON Pointers"):
        Arithmetic(total="z")


@pytest.mark.parametrize(
    ("name", "right", "wrong", "verdict"),
    [
        ("iban", "GB82 WEST 1234 5698 7654 32", "GB82 WEST 1234 5698 7654 23", "rejected"),
        ("ean", "4006381333931", "4006381333932", "rejected"),
        ("barcode", "036000291452", "036000291453", "unsure"),
        ("card_number", "4111 1111 1111 1111", "4111 1111 1111 1112", "unsure"),
    ],
)
def test_check_digits(name, right, wrong, verdict):
    unseen = checked({name: right})
    assert (unseen["status"], unseen["doubts"]) == ("unsure", [])
    report = checked({name: wrong})
    assert report["doubts"] == [f"/{name}"] and report["claims"][0]["verdict"] == verdict
    assert checked({"reference": wrong, name: "**** 1112"})["status"] == "skipped"


def test_an_amount_beside_its_label_is_not_doubted_for_a_line_that_is_left_out():
    _, report = fields(
        scan(*RECEIPT), {**RECORD, "items": RECORD["items"][:1]}, ["text", "arithmetic"]
    )
    assert report["doubts"] == ["/items"]


def test_a_sum_that_holds_supports_only_what_a_bill_leaves_unprinted():
    page = bill("Espresso\t3.00", "3 Lemon tart\t21.00", "Subtotal\t24.00", "Total\t24.00")
    items = [
        {"name": "Espresso", "quantity": 1, "unit_price": 3, "amount": 3},
        {"name": "Lemon tart", "quantity": 3, "unit_price": 7, "amount": 21},
    ]
    record, both = {"items": items, "subtotal": 24, "tax": 0, "total": 24}, ["text", "arithmetic"]
    assert fields(page, record, both)[1]["status"] == "confirmed"
    assert fields(page, {**record, "tax": 9999}, both)[1]["doubts"] == ["/tax"]
    claims, _ = fields(scene(), record, both)
    assert {each["verdict"] for each in claims.values()} == {"unsure"}
