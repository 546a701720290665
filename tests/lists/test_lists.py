"""Lists against their printed rows: each value in its own cell, and no row missing."""

from copy import deepcopy
from functools import cache

import pytest
from PIL import Image

from benchmarks.drawn import pdf_of
from langgraph_reflect import check, create_reflect, image_message
from langgraph_reflect.images.attached import load_attached
from tests.support.pages import fields
from tests.support.tables import changed, doubts, lines_of, page_of, proposed, table

STATEMENT = (
    "Date|Details|Debit|Credit|Balance",
    "|Brought forward|||500.00",
    "02/03/2026|Payroll||2,100.00|2,600.00",
    "13/03/2026|Rent|900.00||1,700.00",
    "14/03/2026|Grocer|64.20||1,635.80",
    "19/03/2026|Refund||20.00|1,655.80",
    "25/03/2026|Grocer|55.80||1,600.00",
    "|Total|1,020.00|2,120.00|",
)
KEYS = ("date", "details", "debit", "credit", "balance")
ROWS = [
    dict(zip(KEYS, row, strict=True))
    for row in (
        ("2026-03-02", "Payroll", None, 2100.0, 2600.0),
        ("2026-03-13", "Rent", 900.0, None, 1700.0),
        ("2026-03-14", "Grocer", 64.2, None, 1635.8),
        ("2026-03-19", "Refund", None, 20.0, 1655.8),
        ("2026-03-25", "Grocer", 55.8, None, 1600.0),
    )
]
SIGNED = [{"details": row["details"], "amount": row["credit"] or -row["debit"]} for row in ROWS]


@cache
def statement():
    return table(STATEMENT, widths=(50, 80, 60, 60, 60))


@pytest.mark.parametrize("rows", [ROWS, ROWS[::-1], SIGNED])
def test_a_right_list_is_confirmed_in_any_order(rows):
    assert fields(statement(), {"rows": rows})[1]["status"] == "confirmed"


def test_each_value_is_boxed_in_its_own_cell():
    file = table(
        ["Item|Qty|Price|Amount", *(f"{name}|1|4.50|4.50" for name in ("Tea", "Bun", "Pie"))]
    )
    rows = [{"item": name, "qty": 1, "price": 4.5, "amount": 4.5} for name in ("Tea", "Bun", "Pie")]
    claims, _ = fields(file, {"rows": rows})
    corners = [
        [claims[f"/rows/{n}/{key}"]["regions"][0]["box"][:2] for key in rows[0]] for n in range(3)
    ]
    assert all(row == sorted(row) and len({x for x, _ in row}) == 4 for row in corners)
    assert corners[0][3][1] < corners[1][3][1] < corners[2][3][1]


@pytest.mark.parametrize("kept", [[0, 2, 3, 4], [1, 2, 3, 4], [0, 1], [3]])
def test_each_missing_row_is_boxed_and_proposed_but_not_added(kept):
    rows = [ROWS[index] for index in kept]
    claims, report = fields(statement(), {"rows": rows})
    assert (report["doubts"], report["record"]) == (["/rows"], {"rows": rows})
    assert proposed(claims["/rows"]) == [row for row in ROWS if row not in rows]
    assert len(claims["/rows"]["regions"]) == len(ROWS) - len(kept)


@pytest.mark.parametrize("has_schema", [False, True])
def test_an_empty_list_is_doubted(has_schema):
    types = {"date": "string", "details": "string"} | dict.fromkeys(KEYS[2:], "number")
    item = {"properties": {key: {"type": kind} for key, kind in types.items()}}
    schema = {"schema": {"properties": {"rows": {"items": item}}}} if has_schema else {}
    claims, report = fields(statement(), {"rows": []}, **schema)
    assert report["doubts"] == ["/rows"] and len(claims["/rows"]["regions"]) == len(ROWS)


def test_so_is_one_whose_rows_add_up_to_the_records_total():
    file = table(["Kiosk Nord", "Tea|4.50", "Bun|2.00", "Total|6.50", "Cash|10.00"])
    claims, report = fields(file, {"items": [], "total": 6.5})
    assert (report["doubts"], len(claims["/items"]["regions"])) == (["/items"], 2)


def test_a_doubled_or_invented_item_is_one_doubt_beside_its_lists():
    assert sorted(doubts(statement(), [*ROWS, ROWS[1]])) == ["/rows", "/rows/5"]
    gym = dict(zip(KEYS, ("2026-03-15", "Gym", 31.0, None, 1604.8), strict=True))
    assert sorted(doubts(statement(), [*ROWS[:3], gym, *ROWS[3:]])) == ["/rows", "/rows/3"]


def test_rows_that_are_printed_twice_need_two_items():
    file = table(["Item|Price", "Tea|4.50", "Bun|2.00", "Bun|2.00", "Pie|3.10"])
    rows = [
        {"item": name, "price": price} for name, price in (("Tea", 4.5), ("Bun", 2), ("Pie", 3.1))
    ]
    assert doubts(file, [*rows, rows[1]]) == [] and doubts(file, rows) == ["/rows"]
    assert doubts(file, rows, question="List each distinct item.") == []


def test_a_value_in_the_wrong_column_is_doubted_with_the_cells_own():
    claims, report = fields(statement(), {"rows": changed(ROWS, 1, debit=None, credit=900.0)})
    assert report["doubts"] == ["/rows/1/debit", "/rows/1/credit"]
    assert proposed(claims["/rows/1/debit"]) == [900.0]


def test_a_heading_catches_a_whole_column():
    rows = [{**row, "debit": row["credit"], "credit": row["debit"]} for row in ROWS]
    assert len(doubts(statement(), rows)) == 2 * len(ROWS)


def test_the_one_row_that_breaks_a_convention_is_the_error():
    claims, report = fields(statement(), {"rows": changed(SIGNED, 1, amount=900.0)})
    assert (report["doubts"], proposed(claims["/rows/1/amount"])) == (["/rows/1/amount"], [-900.0])
    file = table(
        ["Task|Priority|Cost", *(f"Task {'ABCDEF'[n]}x|{'HL'[n % 2]}|{n + 11}" for n in range(6))]
    )
    rows = [
        {
            "task": f"Task {'ABCDEF'[n]}x",
            "priority": ["high", "low"][n % 2],
            "cost": (n + 11) * 1000,
        }
        for n in range(6)
    ]
    assert fields(file, {"rows": rows})[1]["status"] == "confirmed"
    assert doubts(file, changed(rows, 2, priority="low")) == ["/rows/2/priority"]
    assert doubts(file, changed(rows, 3, cost=14)) == ["/rows/3/cost"]


def test_a_key_that_is_no_column_is_neither_doubted_nor_confirmed():
    rows = [{**row, "category": "income" if row["credit"] else "spending"} for row in ROWS]
    report = fields(statement(), {"rows": rows})[1]
    assert (report["doubts"], report["status"]) == ([], "unsure")


@pytest.mark.parametrize(
    ("question", "kept", "is_doubted"),
    [
        ("List the debits.", [1, 2, 4], False),
        ("List the debits.", [1, 4], True),
        ("Only the grocer's, please.", [2, 4], False),
        ("The two largest.", [0, 1], False),
        ("Those over £100.", [0, 1], False),
        ("List the entries of this debit card statement.", [1, 2, 4], True),
        ("Extract all. Use only what is printed, and skip the totals.", [0, 1], True),
    ],
)
def test_a_list_that_the_question_filters_is_not_incomplete(question, kept, is_doubted):
    assert bool(doubts(statement(), [ROWS[n] for n in kept], question=question)) == is_doubted


def test_nor_is_one_that_the_schema_filters():
    item = {"properties": {"balance": {"minimum": 1700}}}
    for listed in ({"maxItems": 2}, {"items": item}):
        assert not doubts(statement(), ROWS[:2], schema={"properties": {"rows": listed}})


def test_two_lists_may_share_a_table_and_a_field_may_take_a_row():
    out, into = ([row for row in ROWS if row[key]] for key in ("debit", "credit"))
    assert fields(statement(), {"out": out, "in": into})[1]["status"] == "confirmed"
    file = table(["Item|Amount", "Tea|4.50", "Shipping|3.00", "Bun|2.00"])
    items = [{"item": "Tea", "amount": 4.5}, {"item": "Bun", "amount": 2}]
    assert not fields(file, {"items": items, "shipping": 3})[1]["doubts"]


def test_a_nested_item_belongs_under_its_own_parent():
    rooms = {
        "Kitchen": {"Tiles": 410, "Sink": 220},
        "Garden": {"Fence": 730, "Turf": 95, "Gate": 180},
    }
    rows = [
        row
        for room, jobs in rooms.items()
        for row in (room, *(f"{j}|{c}.00" for j, c in jobs.items()))
    ]
    file = table(["Job|Cost", *rows])
    right = [
        {"room": room, "jobs": [{"job": job, "cost": cost} for job, cost in jobs.items()]}
        for room, jobs in rooms.items()
    ]
    assert fields(file, {"rows": right})[1]["status"] == "confirmed"
    wrong = deepcopy(right)
    fence = wrong[1]["jobs"].pop(0)
    assert doubts(file, wrong) == ["/rows/1/jobs"]
    wrong[0]["jobs"].append(fence)
    assert sorted(doubts(file, wrong)) == ["/rows/0/jobs", "/rows/0/jobs/2"]


def test_a_missing_parent_is_one_doubt_and_comes_with_its_own_rows():
    orders = [
        {
            "order": f"PO-{n}40",
            "buyer": buyer,
            "lines": [
                {"part": f"{part} {buyer[:3]}", "cost": n * 100 + len(part)} for part in parts
            ],
        }
        for n, buyer in enumerate(("Alder", "Birch", "Cedar", "Damson"), 1)
        for parts in [("Hinge", "Bracket")]
    ]
    rows = [
        row
        for order in orders
        for row in (
            f"{order['order']}|{order['buyer']}||",
            *(f"||{line['part']}|{line['cost']}.00" for line in order["lines"]),
        )
    ]
    file = table(["Order|Buyer|Part|Cost", *rows], widths=(50, 60, 80, 60))
    claims, report = fields(file, {"rows": [orders[0], *orders[2:]]})
    assert report["doubts"] == ["/rows"] and proposed(claims["/rows"]) == [orders[1]]


def test_a_cell_may_hold_a_list_of_plain_values():
    sizes = {"Boot": [38, 40], "Shoe": [41, 42, 44], "Sock": [36], "Clog": [39, 43]}
    rows = [{"name": name, "sizes": each} for name, each in sizes.items()]
    file = table(["Name|Sizes", *(f"{n}|{', '.join(map(str, s))}" for n, s in sizes.items())])
    assert fields(file, {"rows": rows})[1]["status"] == "confirmed"
    assert doubts(file, changed(rows, 1, sizes=[41, 43, 44])) == ["/rows/1/sizes/1"]


def test_a_table_in_two_halves():
    rows = [
        {"town": f"Town {letter * 3}", "people": 1300 + 17 * n}
        for n, letter in enumerate("ABCDEFGH")
    ]
    texts = [f"{row['town']}|{row['people']}" for row in rows]
    left, right = (
        lines_of("Town|People", *half, widths=(60, 40)) for half in (texts[:4], texts[4:])
    )
    file = pdf_of(page_of([*left, *((x + 160, y, text) for x, y, text in right)]))
    assert fields(file, {"rows": rows})[1]["status"] == "confirmed"
    assert doubts(file, rows[:6] + rows[7:]) == ["/rows"]


def test_another_table_on_the_next_page_is_not_this_one():
    first = ["Table 1", "Region|Sales", "North|410", "South|380", "East|290"]
    file = table(first, ["Table 2", "Region|Sales", "North|455", "South|301", "East|277"])
    rows = [{"region": r.split("|")[0], "sales": int(r.split("|")[1])} for r in first[2:]]
    assert not doubts(file, rows)


def test_numbers_after_a_months_name_are_no_date_and_a_date_may_wrap():
    file = table(["Item|Qty|Price|Amount", "Socket set|12|25|300", "Tea set|2|45|90"])
    rows = [
        {"item": "Socket set", "qty": 12, "price": 25},
        {"item": "Tea set", "qty": 2, "price": 45},
    ]
    assert fields(file, {"rows": rows})[1]["status"] == "confirmed"
    file = table(["Date|Work|Fee", "14 March|Visit|45.00", "2025", "21 March|Cover|120.00", "2026"])
    rows = [{"date": "2025-03-14", "fee": 45}, {"date": "2026-03-21", "fee": 120}]
    assert not doubts(file, rows)
    assert doubts(file, changed(rows, 0, date="2026-03-14")) == ["/rows/0/date"]


def test_plain_values_in_a_sentence_are_found_but_their_list_is_not_judged():
    file = table(["Kiosk Nord", "Harbour Road", "We sell tea, coffee and buns.", "Thank you"])
    claims, report = fields(file, {"goods": ["tea", "coffee", "buns", "tyres"]})
    assert [claims[f"/goods/{n}"]["verdict"] for n in range(3)] == ["supported"] * 3
    assert "/goods/3" in report["doubts"] and claims["/goods"]["verdict"] != "supported"


def test_a_skewed_scan():
    page = load_attached(statement()).pages[0].pixels.crop((0, 60, 1166, 460))
    scan = page.rotate(2, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert not doubts(scan, ROWS)
    wrong = changed(ROWS[:3] + ROWS[4:], 1, debit=55.8)
    assert sorted(doubts(scan, wrong)) == ["/rows", "/rows/1/debit"]


def test_a_script_that_ocr_cannot_read_is_neither_doubted_nor_confirmed():
    scan = load_attached(statement()).pages[0].pixels.crop((0, 60, 1166, 460))
    report = check(scan, {"rows": [{"details": "שכר דירה", "debit": 900}]}, verifiers=["text"])
    assert (report["doubts"], report["status"]) == ([], "unsure")
    assert "does not know its script" in report["claims"][0]["evidence"][0]["note"]


def test_a_hidden_row_is_no_evidence():
    shown = page_of(lines_of("Item|Price", "Tea|4.50", "Bun|2.00"))
    hidden = page_of(lines_of("Pie|3.10", top=511)).replace("Tf", "Tf 3 Tr")
    rows = [
        {"item": name, "price": price} for name, price in (("Tea", 4.5), ("Bun", 2), ("Pie", 3.1))
    ]
    assert not doubts(pdf_of(f"{shown} {hidden}"), rows[:2])
    assert "/rows/2" in doubts(pdf_of(f"{shown} {hidden}"), rows)


@pytest.mark.parametrize(
    ("amount", "verdict"), [(9.9, "supported"), (20, "unsure"), (12, "unsure")]
)
def test_a_calls_list_that_is_no_table_needs_labels(amount, verdict):
    file = table(["Kiosk Nord", "Harbour Road 12", "Tea|9.90", "Total|9.90", "Cash|20.00"])
    graph = create_reflect(None, verifiers=["text"]).compile()
    for draft in ({"payments": [{"payee": "Kiosk Nord", "amount": amount}]}, {"amounts": [amount]}):
        inputs = {"messages": [image_message(file, "Pay.")], "draft": draft, "tool": "pay"}
        claims = graph.invoke(inputs)["reflection"]["claims"]
        assert [claim["verdict"] for claim in claims if claim["kind"] == "number"] == [verdict]
