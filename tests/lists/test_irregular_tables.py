"""Tables whose rows are hard to line up, in which nothing wrong may be supported."""

from dataclasses import replace

import pytest
from PIL import Image

from langgraph_reflect.documents.lines import certain_line
from langgraph_reflect.documents.ocr import Ocr
from langgraph_reflect.verifiers import OcrWord, Text
from tests.support.pages import fields
from tests.support.tables import changed, doubts, proposed, table

SALES = {"North": 410, "South": 380, "East": 290}
ROWS = [{"region": region, "sales": sales} for region, sales in SALES.items()]
PARTS = ["Hinge", "Valve", "Panel", "Drawer", "Pulley", "Gasket"]


def sales(more=0):
    return ["Region|Sales", *(f"{region}|{amount + more}" for region, amount in SALES.items())]


def said(claim):
    return {finding["supports"] for finding in claim["evidence"]}


@pytest.mark.parametrize(("first", "second"), [([], []), (["Page 1"], ["Page 2"])])
@pytest.mark.parametrize("kept", [0, 1])
def test_labels_that_come_again_after_a_page_break_do_not_end_the_table(first, second, kept):
    pages = [ROWS, [{**row, "sales": row["sales"] + 7} for row in ROWS]]
    claims, _ = fields(table([*first, *sales()], [*second, *sales(7)]), {"rows": pages[kept]})
    assert proposed(claims["/rows"]) == pages[1 - kept]


@pytest.mark.parametrize(
    ("first", "second", "more", "expected"),
    [("Spring", "Autumn", 7, True), ("Spring", "Spring", 0, True), ("Sheet 1", "Sheet 2", 7, None)],
)
def test_a_caption_or_a_copy_begins_another_table(first, second, more, expected):
    claims, _ = fields(table([first, *sales()], [second, *sales(more)]), {"rows": ROWS})
    assert said(claims["/rows"]) == {expected}


@pytest.mark.parametrize(("nats", "expected"), [(0.3, True), (4.0, None)])
def test_a_digit_that_ocr_only_allows_for_is_not_supported(monkeypatch, nats, expected):
    def line(text, left, top):
        right, bottom = left + 12 * len(text), top + 18
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        read = certain_line(text, corners, [(n + 0.5) / len(text) for n in range(len(text))])
        return replace(read, frames=[{**f, "8": nats} if "6" in f else f for f in read.frames])

    rows = [{"part": part, "made": f"0{n + 2}/2013"} for n, part in enumerate(PARTS)]
    lines = [
        line(text, 20 + 200 * column, 20 + 30 * n)
        for n, row in enumerate(rows)
        for column, text in enumerate(row.values())
    ]
    monkeypatch.setattr(Ocr, "read", lambda *_, **__: lines)
    page = Image.new("RGB", (400, 220 + int(nats)), "white")
    claims, _ = fields(page, {"rows": changed(rows, 4, made="08/2013")})
    assert said(claims["/rows/4/made"]) == {expected}


def test_zero_is_no_rounding_of_a_small_share():
    file = table(["Well|Share", "North|0.0049", "South|0.0312", "East|0.0207"])
    rows = [{"well": "North", "share": 0}, {"well": "South", "share": 0.0312}]
    assert doubts(file, [*rows, {"well": "East", "share": 0.0207}]) == ["/rows/0/share"]


def test_many_wrong_codes_do_not_make_a_clear_scan_unreadable():
    rows = [
        {"part": part, "code": f"0400{71 * n + 113}", "stock": 110 + 7 * n}
        for n, part in enumerate(PARTS)
    ]

    def reader(picture):
        for n, row in enumerate(rows):
            for left, text in zip((20, 180, 340), row.values(), strict=True):
                yield OcrWord(str(text), (left, 20 + 30 * n, left + 70, 38 + 30 * n), 0.99)

    draft = [{**row, "code": row["code"][:-1] + "0"} for row in rows[:3]] + rows[3:]
    page = Image.new("RGB", (440, 220), "white")
    _, report = fields(page, {"rows": draft}, [Text(reader=reader)])
    assert sorted(report["doubts"]) == [f"/rows/{n}/code" for n in range(3)]


def test_a_column_of_texts_that_has_slipped_by_two_rows_is_doubted():
    colours = ["5YR 4/2", "5YR 6/3", "10R 4/4", "10R 5/6", "2GY 7/2", "2GY 3/1"]
    printed = [f"{part}|{colours[n]}|{110 + 7 * n}" for n, part in enumerate(PARTS)]
    rows = [
        {"part": part, "shade": shade, "stock": 110 + 7 * n}
        for n, (part, shade) in enumerate(zip(PARTS, [*colours[2:], None, None], strict=True))
    ]
    claims, _ = fields(table(["Part|Munsell|Stock", *printed]), {"rows": rows})
    assert [proposed(claims[f"/rows/{n}/shade"]) for n in range(6)] == [[c] for c in colours]


def test_a_column_that_is_printed_a_line_too_high_is_left_open():
    rates = [19.25, 19.78, 20.32, 20.88, 21.46, 22.05]
    rows = [{"part": p, "rate": rates[n], "stock": 110 + 7 * n} for n, p in enumerate(PARTS)]
    rows += [{"part": f"Oak {p}", "rate": 31.5 + n, "stock": 310 + n} for n, p in enumerate(PARTS)]
    cells = [*rates[1:], "", *(row["rate"] for row in rows[6:])]
    printed = [f"{r['part']}|{cell}|{r['stock']}" for r, cell in zip(rows, cells, strict=True)]
    claims, report = fields(table(["Part|Rate|Stock", "|19.25|", *printed]), {"rows": rows})
    assert not report["doubts"]
    assert [said(claims[f"/rows/{n}/rate"]) for n in range(12)] == [{None}] * 6 + [{True}] * 6


def test_a_caption_that_all_items_repeat_is_no_line_of_each():
    printed = [f"{part}|{110 + 7 * n}|{31.5 + n}" for n, part in enumerate(PARTS)]
    file = table(["|Harbour depot|", "Part|Depot stock|Rate", *printed])
    rows = [
        {"depot": "Harbour depot", "part": part, "stock": 110 + 7 * n, "rate": 31.5 + n}
        for n, part in enumerate(PARTS)
    ]
    assert not doubts(file, rows)
