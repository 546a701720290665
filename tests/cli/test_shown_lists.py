"""How `check` shows a record's lists: in the terminal, on the HTML page and on the scan."""

import json
import re
from pathlib import Path

import pytest
from PIL import Image

from langgraph_reflect.checking.records import leaves
from langgraph_reflect.claims import Claim
from langgraph_reflect.cli.main import main
from langgraph_reflect.cli.record_tables import record_in_words
from langgraph_reflect.evaluation.html.case import case_page
from langgraph_reflect.images.attached import load_attached
from langgraph_reflect.images.regions import Box
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.report import unchecked_report, with_claims
from langgraph_reflect.report.claims import found, unchecked
from tests.support.pages import pdf

pytestmark = pytest.mark.usefixtures("here")

FILE = pdf(["One"], ["Two"], ["Three"])
PAGES = load_attached(FILE).pages
RED = (0xCF, 0x22, 0x2E)


def line(number):
    """The region of a printed row, where a page has 20."""
    top = 100 + 60 * (number % 20)
    return PAGES[number // 20 % 3].region("", Box(100, top, 900, top + 40))


def claim(at, value, *against, kind="text", region=None):
    checked = unchecked(Claim(at, "draft", at, "", kind, value))
    verdict, evidence = ("unsure", [*against]) if against else ("supported", [found("t", 0, True)])
    return {**checked, "verdict": verdict, "evidence": evidence, "regions": [region] * bool(region)}


def report_on(items, *, at="/rows", missing=(), wrong=(), surplus=()):
    """`items` and `missing` are by their printed rows, and `wrong` by pointer."""

    def against(note, value=None, region=None):
        return found("text", 0, False, note=note, value=value, region=region)

    odd = [against("a printed row has no item: '<i>'", dict(missing)[n], line(n)) for n in missing]
    odd += [against("an item has no row") for _ in surplus]
    claims = [claim(at, len(items), *odd, kind="list")]
    for index, (printed, item) in enumerate(items.items()):
        if index in surplus:
            claims.append(claim(f"{at}/{index}", None, against("it is doubled"), kind="item"))
        for key, value in leaves(item):
            pointer = f"{at}/{index}{key}"
            findings = [against("its cell differs", wrong[pointer])] if pointer in wrong else []
            claims.append(claim(pointer, value, *findings, region=line(printed)))
    return with_claims(unchecked_report("{}", "unsure", ""), claims)


def item(number):
    return {"name": f"Part {number}", "price": {"net": number + 0.5}}


def table_in(report):
    title, *rows = record_in_words(report).split("\n\n")[bool(report["doubts"])].splitlines()
    return title, [re.split(r"\s{2,}", row.strip()) for row in rows]


def test_a_list_is_a_table_with_its_missing_rows_where_they_are_printed():
    items = {1: item(1), 3: {**item(3), "name": None}, 4: item(1)}
    wrong = {"/rows/1/name": "Part 3", "/rows/0/price/net": 7.5}
    report = report_on(items, missing={2: item(2), 0: item(0)}, wrong=wrong, surplus=[2])
    title, rows = table_in(report)
    assert title.startswith("/rows: 3 items, doubted; 2 missing rows, 2 doubted values, 1 surplus")
    assert rows == [
        ["name", "price/net"],
        ["+", "Part 0", "0.5"],
        ["0", "Part 1", "! 1.5 (has 7.5)"],
        ["+", "Part 2", "2.5"],
        ["1", "! (blank) (has Part 3)", "3.5"],
        ["! 2", "Part 1", "1.5"],
    ]
    doubts = record_in_words(report).split("\n\n")[0].splitlines()[1:]
    assert len(doubts) == 5 and "p. 1 [100, 100, 900, 140]" in doubts[0]


def test_a_long_list_shows_the_rows_that_matter_and_a_wide_one_the_columns():
    items = {n: {f"column {c}": f"{n} and {c}" for c in range(40)} for n in range(50)}
    title, rows = table_in(report_on(items, wrong={"/rows/44/column 39": "x"}))
    assert re.search(r"49 rows not shown; \d+ columns not shown", title)
    assert [(row[0], row[-1]) for row in rows[1:]] == [("44", "! 44 and 39 (has x)")]
    assert table_in(report_on(items))[1] == []


def test_a_record_may_be_a_list_of_plain_values_or_an_empty_one():
    title, rows = table_in(report_on({0: "tea"}, at="", missing={1: "soup"}))
    assert title.startswith("(the list): 1 item, doubted")
    assert rows == [["value"], ["0", "tea"], ["+", "soup"]]
    assert table_in(report_on({}, missing={0: item(0), 1: None}))[1][1:] == [
        ["+", "Part 0", "0.5"],
        ["+"],
    ]


def test_a_list_within_an_item_is_a_cell_and_has_its_own_table():
    report = report_on({0: {"name": "Tea", "extras": ["milk", "ice"]}})
    report["claims"].append(claim("/rows/0/extras", 2, kind="list"))
    outer, inner = record_in_words(report).split("\n\n")
    assert outer.splitlines()[-1].split() == ["0", "Tea", "2", "items"]
    assert inner.startswith("/rows/0/extras: 2 items") and inner.endswith("1  ice")


def test_users_text_stays_text():
    odd = "<i>\x1b[31m\n"
    items, wrong = {0: {odd: odd}}, {f"/{odd}/0/{odd}": odd}
    report = report_on(items, at=f"/{odd}", missing={1: {odd: odd}, 2: None}, wrong=wrong)
    page = case_page("a", [], report, ImageStore.default()).decode()
    assert "<i>" not in page and "\x1b" not in page + record_in_words(report)
    assert len(table_in(report)[1]) == 4


def test_each_page_with_a_doubt_is_marked_and_a_missing_row_fails_the_command(monkeypatch, capsys):
    items, wrong = {20: item(1), 41: item(2)}, {"/rows/1/name": "Part 9"}
    report = report_on(items, missing={3: item(0)}, wrong=wrong)
    monkeypatch.setattr("langgraph_reflect.cli.check.check", lambda *given, **options: report)
    ImageStore.default().put(load_attached(FILE))
    Path("a.pdf").write_bytes(FILE)
    Path("a.json").write_text(json.dumps({"rows": [*items.values()]}))
    command = ["check", "a.pdf", "--draft", "a.json", "--marked", "m.png", "--html", "a.html"]
    assert main(command) == 1
    assert sorted(path.name for path in Path().glob("m*.png")) == ["m-page3.png", "m.png"]
    assert "wrote m-page3.png" in capsys.readouterr().err
    assert Image.open("m.png").getpixel((99, 300)) == RED
    assert Image.open("m-page3.png").getpixel((99, 180)) == RED
    page = Path("a.html").read_text()
    assert re.findall(r"Page (\d)</figcaption>", page) == ["1", "3", "2"]
    assert '<span class="doubted missing"' in page and '<tr class="doubted missing"' in page
    assert "<small>has Part 9</small>" in page


def test_the_command_finds_a_dropped_row_and_leaves_the_record_as_it_is(capsys):
    amounts = {"Lemon tart": 6.4, "Green tea": 3.15, "Onion soup": 18.2, "Fried rice": 27.75}
    rows = (f"{name}\t{amount:.2f}" for name, amount in amounts.items())
    Path("a.pdf").write_bytes(pdf(["Kiosk Nord", "Dish\tAmount", *rows]))
    record = [{"dish": name, "amount": amount} for name, amount in amounts.items()]
    command = ["check", "a.pdf", "--draft", "a.json", "--out", "out.json"]
    Path("a.json").write_text(json.dumps(record))
    assert main(command) == 0
    assert "4 items, complete" in capsys.readouterr().out
    del record[1]
    Path("a.json").write_text(json.dumps(record))
    assert main(command) == 1
    assert re.search(r"\n0 +Lemon tart +6.4\n\+ +Green tea +3.15\n", capsys.readouterr().out)
    assert json.loads(Path("out.json").read_text()) == record


def test_added_and_removed_rows_are_told_from_those_that_are_still_doubted():
    report = report_on({0: item(0)}, missing={1: item(1), 2: item(2)})
    report["claims"][0]["added"] = [{"index": 1, "value": item(1)}]
    gone = claim("/rows/1", item(7), found("text", 0, False), kind="item")
    report["claims"].append({**gone, "verdict": "rejected", "correction": ""})
    title, rows = table_in(report)
    assert "1 missing row, 1 added row, 1 removed item" in title
    assert rows[2:] == [["* +", "Part 1", "1.5"], ["+", "Part 2", "2.5"], ["* 1", "Part 7", "7.5"]]
