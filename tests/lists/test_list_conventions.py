"""Lists whose values are written otherwise than they are printed, as real documents have them."""

import pytest
from PIL import Image

from langgraph_reflect.verifiers import OcrWord, Text
from tests.support.pages import fields
from tests.support.tables import changed, doubts, proposed, table

SPENDING = (("Grocer", 64.2), ("Bookshop", 49), ("Return", -31), ("Taxi", 18.75), ("Bonus", -80))
AMOUNTS = [{"details": details, "amount": amount} for details, amount in SPENDING]
UNSIGNED = [row | {"amount": abs(row["amount"])} for row in AMOUNTS]


def statement(debit="", credit=""):
    rows = (f"{name}|{abs(n):.2f}{credit if n < 0 else debit}" for name, n in SPENDING)
    return table(["Details|Amount|", *rows], widths=(80, 60, 30))


def status(file, rows):
    return fields(file, {"rows": rows})[1]["status"]


@pytest.mark.parametrize("marks", [("", " CR"), (" DR", " CR"), (" DR", ""), ("|Dr", "|Cr")])
def test_a_mark_beside_an_amount_is_its_sign(marks):
    file = statement(*marks)
    assert status(file, AMOUNTS) == "confirmed"
    assert status(file, [row | {"amount": -row["amount"]} for row in AMOUNTS]) == "confirmed"
    assert doubts(file, changed(AMOUNTS, 2, amount=31)) == ["/rows/2/amount"]
    assert doubts(file, UNSIGNED) == ["/rows/2/amount", "/rows/4/amount"]
    assert not doubts(file, [row | {"is_credit": n in (2, 4)} for n, row in enumerate(UNSIGNED)])
    claims, _ = fields(file, {"rows": AMOUNTS[:4]})
    assert proposed(claims["/rows"]) == AMOUNTS[4:]


@pytest.mark.parametrize("credit", ["{:.2f} CR", "|{:.2f}", "-{:.2f}"])
def test_a_word_for_an_amounts_side_goes_with_its_mark_or_column(credit):
    printed = (f"{name}|{(credit if n < 0 else '{:.2f}').format(abs(n))}" for name, n in SPENDING)
    file = table(["Details|Out|In", *printed], widths=(80, 60, 60))
    rows = [row | {"type": "credit" if n in (2, 4) else "debit"} for n, row in enumerate(UNSIGNED)]
    assert status(file, rows) == "confirmed"
    assert doubts(file, changed(rows, 2, type="debit")) == ["/rows/2/type"]
    assert doubts(file, changed(rows, 0, type="credit")) == ["/rows/0/type"]


def test_signs_that_no_print_shows_are_neither_doubted_nor_confirmed():
    _, report = fields(statement(), {"rows": AMOUNTS})
    assert (report["status"], report["doubts"]) == ("unsure", [])


def test_days_without_a_year_in_two_columns_over_new_year():
    days = (("16 Dec", "17 Dec"), ("28 Dec", "29 Dec"), ("31 Dec", "02 Jan"), ("08 Jan", "09 Jan"))
    printed = [f"{a}|{b}|Shop {n}|{n}4.50" for n, (a, b) in enumerate(days, 1)]
    file = table(
        ["Statement of 14 January 2026", "Made|Posted|Details|Amount", *printed],
        widths=(45, 45, 60, 50),
    )
    made = ("2025-12-16", "2025-12-28", "2025-12-31", "2026-01-08")
    posted = ("2025-12-17", "2025-12-29", "2026-01-02", "2026-01-09")
    rows = [
        {"made": a, "posted": b, "details": f"Shop {n}", "amount": 10 * n + 4.5}
        for n, (a, b) in enumerate(zip(made, posted, strict=True), 1)
    ]
    assert status(file, rows) == "confirmed"
    assert doubts(file, changed(rows, 1, made="2026-12-28")) == ["/rows/1/made"]
    assert proposed(fields(file, {"rows": rows[:3]})[0]["/rows"]) == rows[3:]


def test_times_of_day_in_another_clock():
    file = table(["Who|Out", "Ana|5:30 PM", "Ben|6:00 PM", "Cyd|11:45 AM"])
    rows = [{"who": w, "out": t} for w, t in (("Ana", "17:30"), ("Ben", "18:00"), ("Cyd", "11:45"))]
    assert status(file, rows) == "confirmed"
    assert doubts(file, changed(rows, 1, out="19:00")) == ["/rows/1/out"]


def test_a_heading_stands_for_the_rows_of_its_group():
    groups = {"Kitchen": ("Tiles", "Sink", "Hob"), "Garden": ("Fence", "Turf", "Gate")}
    rows = [
        {"room": room, "job": job, "cost": 100 * n + len(job)}
        for room, jobs in groups.items()
        for n, job in enumerate(jobs, 1)
    ]
    lines = [f"{row['job']}|{row['cost']}.00" for row in rows]
    file = table(["Job|Cost", "Kitchen", *lines[:3], "Garden", *lines[3:]])
    assert status(file, rows) == "confirmed"
    assert doubts(file, changed(rows, 4, room=None)) == ["/rows/4/room"]
    assert proposed(fields(file, {"rows": rows[:5]})[0]["/rows"]) == rows[5:]


def test_a_row_with_few_cells_is_missing_if_the_subtotal_needs_it():
    items = [("Plan", 2, 25, 50), ("Storage", 3, 15, 45), ("Support", 4, 19, 76)]
    printed = [f"{name}|{count}|{price}.00|{amount}.00" for name, count, price, amount in items]
    rows = [dict(zip(("name", "quantity", "price", "amount"), i, strict=True)) for i in items]

    def bill(subtotal):
        rest = ["Welcome offer|||-20.00", f"||Subtotal|{subtotal}.00"]
        return table(["Item|Qty|Price|Amount", *printed, *rest], widths=(80, 40, 60, 60))

    assert doubts(bill(151), rows) == ["/rows"] and not doubts(bill(171), rows)


def test_a_word_that_tells_two_keys_apart_names_their_columns():
    file = table(["Name|2025|2024", "Cash|480|315", "Stock|118|902", "Plant|200|450"])
    figures = (("Cash", 480, 315), ("Stock", 118, 902), ("Plant", 200, 450))
    right = [{"name": name, "value_2025": a, "value_2024": b} for name, a, b in figures]
    wrong = [{"name": name, "value_2025": b, "value_2024": a} for name, a, b in figures]
    assert status(file, right) == "confirmed" and len(doubts(file, wrong)) == 6
    melted = [
        {"name": name, "year": year, "value": value}
        for name, *values in figures
        for year, value in zip((2025, 2024), values, strict=True)
    ]
    assert not doubts(file, melted)


def test_a_flag_that_is_spelt_out_and_a_range_with_one_end():
    printed = ("Iron|11.8|H|3.4 - 10.8", "Zinc|4.5||4.1 - 5.8", "Urea|12.1|L|13.2 - 17.7")
    file = table(["Test|Result|Flag|Range", *printed, "Fats|224|H|<200"], widths=(50, 50, 40, 80))
    keys = ("test", "result", "flag", "range_low", "range_high")
    rows = [
        dict(zip(keys, row, strict=True))
        for row in (
            ("Iron", 11.8, "high", 3.4, 10.8),
            ("Zinc", 4.5, None, 4.1, 5.8),
            ("Urea", 12.1, "low", 13.2, 17.7),
            ("Fats", 224, "high", None, 200),
        )
    ]
    assert not doubts(file, rows)
    for index in (1, 2):
        assert doubts(file, changed(rows, index, flag="high")) == [f"/rows/{index}/flag"]


def test_a_null_of_a_lone_item_is_not_confirmed_beside_print_that_nothing_took():
    file = table(["Delivery note", "Part no.|Goods|Sent", "CP-4400|Pump|6", "Thank you"])
    item = {"article": "CP-4400", "what": "Pump", "count": 6}
    assert status(file, [item]) == "confirmed" != status(file, [item | {"article": None}])


def test_millions_show_which_mark_is_for_thousands():
    sums = {"Fees": 2_442_901, "Trusts": 432_554, "Services": 13_079_359, "Loans": 5_210_976}
    rows = (f"{name}|{amount:,}".replace(",", ".") for name, amount in sums.items())
    file = table(["From 01.01 on", "Income|EUR", *rows])
    assert status(file, [{"name": n, "amount": a} for n, a in sums.items()]) == "confirmed"


@pytest.mark.parametrize(("misread", "expected"), [(1, ["/rows/0/name"]), (5, [])])
def test_ocr_that_is_sure_of_many_wrong_letters_decides_nothing(misread, expected):
    names = "Bossert Kaiser Lessing Moser Rosner Sasse Weiser Fischer Hausner Kessler".split()
    rows = [{"name": name, "number": 110 + 7 * n} for n, name in enumerate(names)]

    def reader(picture):
        for n, row in enumerate(rows):
            name = row["name"].replace("s", "f", int(n < misread))
            yield OcrWord(name, (20, 20 + 30 * n, 120, 38 + 30 * n), 0.99)
            yield OcrWord(str(row["number"]), (300, 20 + 30 * n, 340, 38 + 30 * n), 0.99)

    page = Image.new("RGB", (400, 340), "white")
    _, report = fields(page, {"rows": rows}, [Text(reader=reader)])
    assert report["doubts"] == expected and report["status"] != "confirmed"


def test_a_line_near_a_receipts_only_item_is_no_row_if_that_item_is_the_total():
    file = table(["Kiosk Nord", "Shop 4|000517095424", "Stapler|7.40", "Total|7.40", "Thank you"])
    items = [{"name": "Stapler", "price": 7.4}]
    assert not fields(file, {"items": items, "total": 7.4})[1]["doubts"]
