from copy import deepcopy
from random import Random

import pytest

from benchmarks.drawn import pdf_of, text_of
from langgraph_reflect import check
from langgraph_reflect.claims import Finding
from tests.support.fakes import scene
from tests.support.pages import pdf


def invoice(rows=6):
    random = Random(rows)
    pairs = [(random.randint(2, 9), random.randint(100, 9000) / 100) for _ in range(rows)]
    items = [{"quantity": q, "unit_price": p, "amount": round(q * p, 2)} for q, p in pairs]
    subtotal = round(sum(item["amount"] for item in items), 2)
    tax = round(subtotal * 0.19, 2)
    total = round(subtotal + tax, 2)
    return {"items": items, "subtotal": subtotal, "tax_rate": 19, "tax": tax, "total": total}


def statement(form="columns"):
    rows, balance = [], 1000.0
    for day, change in enumerate([250.5, -40.25, -13.1, 99.99, -310.0, -7.45, 18.2, -64.0]):
        balance = round(balance + (-change if form == "card" else change), 2)
        moved = {
            "columns": {
                "debit": -change if change < 0 else None,
                "credit": change if change > 0 else None,
            },
            "typed": {"amount": abs(change), "type": "debit" if change < 0 else "credit"},
            "unsigned": {"amount": abs(change)},
        }.get(form, {"amount": change})
        rows.append({**moved, "balance": None if form == "some" and day % 3 else balance})
    rows = rows[::-1] if form == "newest first" else rows
    return {"opening_balance": 1000.0, "rows": rows, "closing_balance": balance}


def place(record, pointer):
    *steps, last = (int(step) if step.isdecimal() else step for step in pointer.split("/")[1:])
    for step in steps:
        record = record[step]
    return record, last


def raised(record, *pointers, by=7):
    record = deepcopy(record)
    for number, (parent, key) in enumerate((place(record, each) for each in pointers), 1):
        parent[key] = round(parent[key] + by * number, 2)
    return record


def swapped(record, one, other):
    record = deepcopy(record)
    (a, x), (b, y) = place(record, one), place(record, other)
    a[x], b[y] = b[y], a[x]
    return record


def doubts(record, *others):
    report = check(scene(), record, verifiers=[*others, "arithmetic"])
    assert report["record"] == record and not report["failures"]
    return set(report["doubts"])


def objections(file, record, verifiers=("text", "arithmetic"), **options):
    """The notes of `arithmetic` against each claim."""
    report = check(file, record, verifiers=verifiers, **options)
    assert not report["failures"], report["reason"]
    return {
        claim["id"]: finding["note"]
        for claim in report["claims"]
        for finding in claim["evidence"]
        if finding["verifier"] == "arithmetic" and finding["supports"] is False
    }


@pytest.mark.parametrize(
    "wrong",
    [
        "",
        "/items/3/amount",
        "/items/3/unit_price",
        "/items/3/quantity",
        "/items/3/amount /items/17/amount",
        "/items/3/amount /items/17/quantity",
        "/subtotal",
        "/tax",
        "/tax_rate",
        "/total",
    ],
)
def test_wrong_values_are_doubted_and_no_others(wrong):
    assert doubts(raised(invoice(20), *wrong.split())) == set(wrong.split())


@pytest.mark.parametrize(
    "pair",
    [
        ("/items/1/unit_price", "/items/1/amount"),
        ("/items/1/quantity", "/items/1/amount"),
        ("/items/1/amount", "/items/4/amount"),
        ("/items/1/unit_price", "/items/4/unit_price"),
        ("/subtotal", "/total"),
    ],
)
def test_swapped_cells_are_both_doubted(pair):
    assert doubts(swapped(invoice(), *pair)) == set(pair)


def test_a_count_shows_that_quantity_and_price_are_swapped():
    record = invoice()
    record["total_quantity"] = sum(item["quantity"] for item in record["items"])
    pair = "/items/2/quantity", "/items/2/unit_price"
    assert doubts(record) == set() and doubts(swapped(record, *pair)) == set(pair)


@pytest.mark.parametrize("kept", [[0, 1, 3, 4, 5], [0, 1, 2, 2, 3, 4, 5], [0, 1], []])
def test_rows_too_few_or_too_many_are_one_doubt_on_the_list(kept):
    record = invoice()
    assert doubts({**record, "items": [record["items"][n] for n in kept]}) == {"/items"}


def test_a_failure_names_its_equation_and_the_difference():
    record = {"subtotal": 9, "tax": 0.9, "total": 7.9}
    assert objections(scene(), record, ["arithmetic"]) == {
        "/total": "the total comes to 9.00, and /total is 7.90: 1.10 less"
    }


def test_amounts_kept_as_text_are_read_in_one_way():
    items = [
        {"quantity": "2x", "unit_price": "@24.000", "price": "48.000"},
        {"quantity": "1.000", "price": "9,500", "extras": [{"price": "500"}]},
    ]
    record = {"items": items, "totals": {"total": "Rp 58.000", "item_count": "3.00"}}
    assert doubts(record) == set()
    items[0]["price"] = "43.000"
    assert doubts(record) == {"/items/0/price"}


@pytest.mark.parametrize(
    "record",
    [
        {"2023": {"amount": 5}, "2024": {"amount": 7}, "total": 99},
        {"rows": [{"amount": 5}, {"amount": 7}], "total_assets": 99},
        {"rows": [{"qty": 4, "price": 3, "value": n} for n in (17, 29, 31)]},
        {"rows": [{"qty": n, "unit_price": 12.5, "amount": n / 8} for n in (200, 1000)]},
        {"rows": [{"qty": 3, "pack_size": 12, "unit_price": 0.5, "amount": 18}]},
        {"rows": [{"qty": 300, "unit_price": 0.33, "amount": 100}]},
        {"rows": [{"amount": 5}], "levy": 1.5, "total": 6.5},
        {"rows": [{"amount": n, "balance": n} for n in (50, 70, 20, 90)]},
        {"items": [], "total": 4},
        {"rows": [{"qty": 1e300, "unit_price": 1e-300, "amount": 1}], "total": 1},
        {"rows": [{"qty": 0, "unit_price": 0, "amount": 0}, None, [], 3], "total": 0},
    ],
)
def test_what_is_no_sum_or_another_usual_one_draws_no_doubt(record):
    assert doubts(record) == set()


@pytest.mark.parametrize(
    "form", ["columns", "signed", "typed", "unsigned", "card", "newest first", "some"]
)
def test_a_running_balance_finds_a_wrong_balance_and_a_lost_row(form):
    record = statement(form)
    rows = record["rows"]
    assert doubts(record) == set()
    assert doubts(raised(record, "/rows/3/balance")) == {"/rows/3/balance"}
    assert doubts({**record, "rows": rows[:4] + rows[5:]}) == {"/rows"}
    assert doubts({**record, "rows": rows[:5] + rows[4:]}) == {"/rows"}


@pytest.mark.parametrize(
    "pair",
    [
        ("/rows/2/debit", "/rows/2/credit"),
        ("/rows/2/debit", "/rows/2/balance"),
        ("/rows/1/debit", "/rows/5/debit"),
        ("/opening_balance", "/closing_balance"),
    ],
)
def test_a_running_balance_finds_swapped_cells(pair):
    assert doubts(swapped(statement(), *pair)) == set(pair)


def test_a_running_balance_needs_a_blank_and_not_the_order():
    assert doubts(swapped(statement(), "/rows/2", "/rows/5")) == set()
    record = statement()
    record["rows"][2]["debit"] = None
    assert doubts(record) == {"/rows/2/debit"}


def test_without_balances_the_rows_lead_from_opening_to_closing():
    record = statement("signed")
    rows = [{"amount": row["amount"]} for row in record["rows"]]
    assert doubts({**record, "rows": rows}) == set()
    assert doubts({**record, "rows": rows[1:]}) == {"/rows"}


@pytest.mark.parametrize(
    ("unread", "disputed", "doubted"),
    [
        ("/total /tax", "", "/total"),
        ("/tax", "", "/tax"),
        ("/total", "/subtotal", "/subtotal"),
        ("", "", "/total"),
    ],
)
def test_what_was_read_in_its_place_is_the_last_to_be_doubted(unread, disputed, doubted):
    def reader(claims, _):
        return [Finding(c.id, c.id != disputed, score=0.98) for c in claims if c.id not in unread]

    assert doubts({"subtotal": 9, "tax": 0.9, "total": 12.9}, reader) == {doubted}


LINES = ["Tea\t12.40", "Cake\t7.30", "Soup\t5.15"]
ITEMS = [{"name": row.split("\t")[0], "amount": float(row.split("\t")[1])} for row in LINES]


@pytest.mark.parametrize(
    ("under", "total"),
    [
        (["Service charge\t2.50"], 27.35),
        (["Loyalty\t-3.00"], 21.85),
        (["Members save 20 %"], 19.88),
        (["Sum\t24.85", "Corkage\t4.00"], 28.85),
        (["Discount\t1.10", "Delivery\t4.00"], 27.75),
    ],
)
def test_a_sum_takes_a_printed_allowance_or_charge(under, total):
    file = pdf(["Kiosk Nord", *LINES, *under, f"Total\t{total}"])
    record = {"items": ITEMS, "total": total}
    assert objections(file, record) == {}
    assert objections(file, record, ["arithmetic"]).keys() == {"/total"}


def test_a_line_takes_a_printed_discount():
    file = pdf(["Kiosk Nord", "2 Tea at 6.20, less 10 %\t11.16", "Total\t11.16", "Thank you"])
    record = {"items": [{"quantity": 2, "unit_price": 6.2, "amount": 11.16}], "total": 11.16}
    assert objections(file, record) == {}
    assert len(objections(file, record, ["arithmetic"])) == 1


@pytest.mark.parametrize("lost", range(3))
def test_a_dropped_row_does_not_pass_as_a_charge(lost):
    file = pdf(["Kiosk Nord", *LINES, "Total\t24.85"])
    record = {"items": ITEMS[:lost] + ITEMS[lost + 1 :], "total": 24.85}
    assert objections(file, record).keys() == {"/items"}
    assert objections(file, record, question="List only the first two items.") == {}


def test_the_change_and_hidden_text_explain_nothing():
    rows = ["Kiosk Nord", *LINES, "Total\t24.85", "Cash\t30.00", "Change\t5.15", "Thank you"]
    hidden = text_of([""] * 12 + ["Service charge\t2.50"], visible=False)
    file = pdf_of(f"{text_of(rows)} {hidden}")
    for total in (30, 27.35):
        assert objections(file, {"subtotal": 24.85, "total": total}).keys() == {"/total"}


def test_a_printed_tax_whose_field_is_null_is_doubted():
    file = pdf(["Kiosk Nord", *LINES, "Subtotal\t24.85", "VAT\t4.72", "Total\t29.57"])
    record = {"subtotal": 24.85, "total": 29.57}
    assert objections(file, record) == {}
    assert objections(file, {**record, "tax": None}).keys() == {"/tax"}


def test_a_total_may_be_the_sum_of_a_key_with_no_known_role():
    lines = [
        {"unit_price": 102.4, "partner_share": 3638.41},
        {"unit_price": 7.8, "partner_share": 423.93},
    ]
    assert not doubts({"items": lines, "total": 4062.34})
    assert doubts({"items": lines, "total": 4162.34}) == {"/total"}
