"""Lists whose items are printed as blocks: cards, forms, and rows with one tall cell."""

import copy
import textwrap
from functools import cache

import pytest

from benchmarks.drawn import pdf_of
from langgraph_reflect.checking.records import leaves
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.documents.page import Pages
from langgraph_reflect.documents.reader import reader_for
from langgraph_reflect.images.attached import load_attached
from langgraph_reflect.lists.findings import findings_on_lists

NAMES = "Ines Moreau,Karl Brandt,Olga Petrov,Sam Okafor,Lena Vogt,Ravi Nair,Mia Rossi,Tom Hale"
TOWNS = "Lyon", "Bremen", "Porto Alto", "Graz", "Cork"
NOTES = "left at the gate behind the old mill", None, "call twice before noon", None, None
PARTS = "valve", "gasket", "hose clamp", "filter", "drive belt"


def order(n):
    return {
        "code": f"WO-{4100 + 37 * n}",
        "customer": NAMES.split(",")[n % 8],
        "town": TOWNS[n % 5],
        "day": f"2025-03-{13 + n % 15}",
        "note": NOTES[n % 5],
        "parts": [PARTS[(n + step) % 5] for step in range(n % 3)],
        "labour": {"net": 120.5 + 13 * n, "tax": 21.25 + n},
        "travel": {"net": 40.75 + 3 * n, "tax": 7.1 + n} if n % 2 else {"net": 0.0, "tax": 0.0},
        "currency": "EUR",
    }


ORDERS = [order(n) for n in range(8)]


def comma(amount):
    return f"{amount:.2f}".replace(".", ",")


def wrapped(text, x, width=24):
    return [[(x, line)] for line in textwrap.wrap(text or "", width)]


def labelled(label, text, x):
    """A label with its value beside it, or nothing if there is none."""
    first, *rest = wrapped(text, x) or [None]
    return [[(0, label), *first], *rest] if first else []


def german_card(item):
    """Labels and values in two columns, some left out, and a small table."""
    costs = [("Arbeit", item["labour"]), ("Anfahrt", item["travel"])]
    return [
        [(0, f"Auftrag {item['code']}")],
        *labelled("Kunde:", f"{item['customer']} ({item['town']})", 50),
        *labelled("Hinweis:", item["note"], 50),
        *labelled("Datum:", ".".join(item["day"].split("-")[::-1]), 50),
        *([[(0, "Teile:")], *([(8, part)] for part in item["parts"])] if item["parts"] else []),
        [(0, "Posten"), (60, "Netto"), (110, "Steuer")],
        *(
            [(0, name), (60, comma(c["net"])), (110, comma(c["tax"]))]
            for name, c in costs
            if c["net"]
        ),
    ]


def french_form(item):
    """A title with no label, labels above their values, and two sections side by side."""
    labour, travel = item["labour"], item["travel"]
    return [
        [(0, item["customer"])],
        [(0, "Référence"), (90, "Ville"), (180, "Jour")],
        [(0, item["code"]), (90, item["town"]), (180, item["day"])],
        *([[(0, "Remarque")], *wrapped(item["note"], 0)] if item["note"] else []),
        *([[(0, "Pièces")], [(0, ", ".join(item["parts"]))]] if item["parts"] else []),
        [(0, "Travail"), (150, "Trajet")],
        [(0, f"HT : {comma(labour['net'])}"), (150, f"HT : {comma(travel['net'])}")],
        [(0, f"TVA : {comma(labour['tax'])}"), (150, f"TVA : {comma(travel['tax'])}")],
    ]


def english_row(item):
    """Ordinary columns, halfway down one tall cell of labelled lines."""
    costs = [
        f"{k.title()}: Net {item[k]['net']:.2f} | Tax {item[k]['tax']:.2f}"
        for k in ("labour", "travel")
    ]
    lines = [
        f"Day: {item['day']}",
        f"Note: {item['note'] or 'None'}",
        f"Parts: {'; '.join(item['parts']) or '-'}",
        *costs,
    ]
    rows = [row for line in lines for row in wrapped(line, 230, 22)]
    rows[3][:0] = [(0, item["code"]), (60, item["customer"]), (150, item["town"])]
    return rows


def spanish_list(item):
    """Labels with no colon."""
    rows = [("Orden", item["code"]), ("Cliente", item["customer"]), ("Nota", item["note"])]
    rows += [("Ciudad", item["town"]), ("Piezas", ", ".join(item["parts"])), ("Fecha", item["day"])]
    for name, cost in (("Obra", item["labour"]), ("Viaje", item["travel"])):
        rows += [(name, cost["net"] and f"{comma(cost['net'])} / {comma(cost['tax'])}")]
    return [row for label, text in rows for row in labelled(label, text, 60)]


def dutch_paragraph(item):
    """Labels within running text, which wraps anywhere."""
    text = f"Nummer: {item['code']} Klant: {item['customer']} Plaats: {item['town']}"
    text += f" Opmerking: {item['note']}" if item["note"] else ""
    text += f" Delen: {', '.join(item['parts'])}" if item["parts"] else ""
    for name, cost in (("Werk", item["labour"]), ("Reis", item["travel"])):
        text += f" {name}: {comma(cost['net'])} + {comma(cost['tax'])}"
    return wrapped(f"{text} Dag: {item['day']}", 0, 70)


LAYOUTS = {
    "paragraphs": (dutch_paragraph, 1, [(0, "Werkplaats Oost")]),
    "cards": (german_card, 1, [(0, "Werkstatt Nord")]),
    "cards in two panels": (german_card, 2, [(0, "Werkstatt Nord")]),
    "forms": (french_form, 1, [(0, "Atelier du port")]),
    "tall cells": (
        english_row,
        1,
        [(0, "Code"), (60, "Customer"), (150, "Town"), (230, "Details")],
    ),
    "no colons": (spanish_list, 1, [(0, "Taller del sur")]),
}
STAFF = [[(0, "Staff"), (80, "Desk")], [(0, "Ann Lee"), (80, "12")], [(0, "Bo Yang"), (80, "14")]]


def content(cells):
    shown = (
        f"1 0 0 1 {20 + x} {550 - 10 * y} Tm <{text.encode('cp1252').hex()}> Tj"
        for x, y, text in cells
    )
    return f"BT /F 8 Tf {' '.join(shown)} ET"


def drawn(layout, items, height=31):
    """The blocks run on over panels and pages, which have a heading and a footer."""
    block, panels, heading = LAYOUTS[layout]
    blocks = [block(item) for item in items]
    blocks.insert(3, [[], [], *STAFF, []])
    rows = [row for own in blocks for row in (*own, [])]
    pages = []
    for start in range(0, len(rows), height * panels):
        cells = [(x, -2, text) for x, text in heading] + [(150, 50, f"- {len(pages) + 1} -")]
        for number, row in enumerate(rows[start : start + height * panels]):
            cells += [(x + 190 * (number // height), number % height, text) for x, text in row]
        pages.append(content(cells))
    return pdf_of(*pages)


def read(file):
    return Pages(reader_for(None).pages(load_attached(file).pages))


@cache
def pages_of(layout):
    return read(drawn(layout, ORDERS))


def doubts(items, pages, schema=None):
    """Each doubted pointer, with what is proposed for it."""
    findings = findings_on_lists(
        {"orders": items}, pages, "", schema and Schema(schema), frozenset()
    )
    return [(finding.claim, finding.value) for finding in findings if finding.supports is False]


def changed(index, key, value):
    items = copy.deepcopy(ORDERS)
    *path, last = key.split("/")
    (items[index][path[0]] if path else items[index])[last] = value
    return items


every_layout = pytest.mark.parametrize("layout", LAYOUTS)


@every_layout
def test_a_right_record_has_no_doubt(layout):
    assert doubts(ORDERS, pages_of(layout)) == []


@every_layout
def test_the_order_of_items_is_no_mistake(layout):
    assert doubts(ORDERS[::-1], pages_of(layout)) == []


@every_layout
@pytest.mark.parametrize("index", [0, 2, 5, 7])
def test_a_missing_block_is_read_by_its_labels(layout, index):
    items = ORDERS[:index] + ORDERS[index + 1 :]
    assert doubts(items, pages_of(layout)) == [("/orders", ORDERS[index])]


@every_layout
def test_a_list_that_stops_short_lacks_each_later_block(layout):
    found = doubts(ORDERS[:3], pages_of(layout))
    assert [item["code"] for _, item in found] == [item["code"] for item in ORDERS[3:]]


@every_layout
@pytest.mark.parametrize(
    ("index", "key", "value"),
    [
        (3, "town", ORDERS[4]["town"]),
        (4, "day", ORDERS[3]["day"]),
        (6, "customer", ORDERS[7]["customer"]),
        (2, "note", None),
        (3, "travel/net", 0.0),
        (1, "labour/tax", ORDERS[1]["travel"]["tax"]),
    ],
)
def test_a_value_is_compared_with_its_own_place(layout, index, key, value):
    right = dict(leaves(ORDERS[index]))[f"/{key}"]
    assert doubts(changed(index, key, value), pages_of(layout)) == [
        (f"/orders/{index}/{key}", right)
    ]


@every_layout
@pytest.mark.parametrize(
    ("index", "key", "value"),
    [
        (1, "note", NOTES[0]),
        (2, "travel/net", ORDERS[2]["labour"]["net"]),
        (4, "parts", []),
        (3, "travel", None),
    ],
)
def test_what_a_block_has_and_lacks_is_its_own(layout, index, key, value):
    found = doubts(changed(index, key, value), pages_of(layout))
    assert [at for at, _ in found] == [f"/orders/{index}/{key}"]


@every_layout
def test_a_doubled_item_is_one_too_many(layout):
    found = {at for at, _ in doubts([*ORDERS, ORDERS[2]], pages_of(layout))}
    assert found == {"/orders", "/orders/8"}


def test_a_block_that_is_printed_twice_is_one_item():
    pages = read(drawn("cards", [*ORDERS[:5], ORDERS[1], *ORDERS[5:]]))
    assert doubts(ORDERS, pages) == []


def test_an_empty_list_finds_its_blocks_by_its_keys():
    text, cost = {"type": "string"}, {"properties": {k: {"type": "number"} for k in ("net", "tax")}}
    keys = dict.fromkeys(("code", "customer", "town", "day", "note"), text)
    item = {"properties": {**keys, "labour": cost, "travel": cost}}
    schema = {"properties": {"orders": {"type": "array", "items": item}}}
    found = doubts([], pages_of("tall cells"), schema)
    assert found == [("/orders", {key: own[key] for key in item["properties"]}) for own in ORDERS]


@every_layout
def test_a_list_of_plain_values_lacks_what_else_its_place_holds(layout):
    first, second = ORDERS[2]["parts"]
    assert doubts(changed(2, "parts", [first]), pages_of(layout)) == [("/orders/2/parts", second)]


@every_layout
def test_a_text_that_is_cut_short_is_doubted(layout):
    found = doubts(changed(0, "note", "left at the gate"), pages_of(layout))
    assert found == [("/orders/0/note", NOTES[0])]


def test_two_keys_that_every_item_exchanges_are_told_by_their_labels():
    items = [{**own, "labour": own["travel"], "travel": own["labour"]} for own in ORDERS]
    found = dict(doubts(items, pages_of("tall cells")))
    assert found["/orders/1/labour/net"] == ORDERS[1]["labour"]["net"]
    assert len(found) == 4 * len(ORDERS)


def test_a_title_that_a_new_page_repeats_goes_on_with_its_block():
    rows = [row for item in ORDERS[:4] for row in (*german_card(item), [])]
    cut = rows.index([(0, "Auftrag WO-4174")]) + 3
    pages = rows[:cut], [[(0, "Auftrag WO-4174 (Fortsetzung)")], *rows[cut:]]
    file = pdf_of(
        *(content([(x, y, text) for y, row in enumerate(own) for x, text in row]) for own in pages)
    )
    assert doubts(ORDERS[:4], read(file)) == []


def test_each_wrong_value_of_a_plain_list_has_its_own_print():
    first, second = ORDERS[2]["parts"]
    found = doubts(changed(2, "parts", ["spring"]), pages_of("cards"))
    assert found == [("/orders/2/parts/0", first), ("/orders/2/parts", second)]


def test_rows_within_a_block_are_a_list_of_their_own():
    rows, items = [], []
    for n, own in enumerate(ORDERS[:4]):
        lines = [{"part": PARTS[(n + i) % 5], "price": 10.25 + 7 * n + i} for i in range(3)]
        items.append({"code": own["code"], "customer": own["customer"], "lines": lines})
        rows += [[(0, f"Order: {own['code']}")], [(0, f"Buyer: {own['customer']}")]]
        rows += [*([(0, line["part"]), (100, f"{line['price']:.2f}")] for line in lines), []]
    cells = [(x, y, text) for y, row in enumerate(rows) for x, text in row]
    pages = read(pdf_of(content(cells)))
    assert doubts(items, pages) == []
    dropped = items[2]["lines"].pop(1)
    assert doubts(items, pages) == [("/orders/2/lines", dropped)]
