"""The rows of a table for which a record has no item at all, found by their headings."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

from langgraph_reflect.documents.page import Pages, Print, Row
from langgraph_reflect.documents.terms import roles_in
from langgraph_reflect.lists.headings import fit_of, heading_fit, lines_in, meaning_of
from langgraph_reflect.lists.layout import Layout, Missing
from langgraph_reflect.lists.tables import Table

_LEAST_FIT = 0.3
_MOST_BETWEEN = 4  # rows, unless the table is wide enough to be told from all else
_WIDE = 5
_MOST_ON_A_RECEIPT = 200


def as_empty(table: Table, pages: Pages, is_the_only: bool) -> Layout:
    """Without a schema, a record's only list is looked for under a bill's usual headings."""
    fits = [_fit(table, row, pages, is_the_only) for row in range(len(pages.rows))]
    best = max(fits, default=0)
    headings = [row for row, fit in enumerate(fits) if fit >= max(0.8 * best, 1.7)]
    layout = Layout(is_tabular=bool(table.keys) and not is_the_only)
    for row, end in pairwise([*headings, len(pages.rows)]):
        layout.missing += _under(table, lines_in(pages.rows[row].words, pages), end, pages)
    if is_the_only and not layout.missing:
        layout.missing += _above_a_total(table, pages)
    return layout


def _above_a_total(table: Table, pages: Pages) -> list[Missing]:
    """On a receipt with no headings, the rows that add up to a total which the record has."""
    keys = {meaning_of(key): key for key in reversed(table.keys)}
    amount_key = keys.get("amount") or keys.get("unit_price")
    if roles_in(table.pattern) - {"number"} or (table.keys and not amount_key):
        return []
    rows: list[tuple[Row, Print]] = []
    for row in pages.rows:
        last = max(
            (each for each in row.amounts if not each.nats), key=lambda p: p.right, default=None
        )
        if not last or any(word.left > last.right and len(word.key) > 2 for word in row.words):
            continue
        sizes = pages.amounts_in(last) - {0}
        is_a_sum = roles_in(pages.print_of(row.words).text) & {"total", "subtotal", "paid"}
        if not (is_a_sum and sizes & table.amounts_outside):
            rows.append((row, last))
            continue
        total, taken = Decimal(0), list[Missing]()
        for above, amount in reversed(rows[-_MOST_ON_A_RECEIPT:]):
            is_in_line = amount.right > last.left and above.page == row.page
            if is_in_line and not roles_in(pages.print_of(above.words).text) - {
                "number",
                "quantity",
            }:
                total += max(pages.amounts_in(amount), key=abs, default=0)
                taken.insert(
                    0, Missing(above.words, {amount_key: [amount]} if amount_key else {}, None)
                )
                if total and total in table.amounts_outside:
                    return taken
    return []


def _fit(table: Table, row: int, pages: Pages, is_the_only: bool) -> float:
    if pages.rows[row].amounts or pages.rows[row].dates:
        return 0
    if table.keys:
        return heading_fit(table, row, pages)
    meanings = {meaning_of(line.text) for line in lines_in(pages.rows[row].words, pages)} - {None}
    return len(meanings) * is_the_only * (len(meanings) > 2)


def _under(table: Table, headings: Sequence[Print], end: int, pages: Pages) -> Iterator[Missing]:
    keys: dict[int, str] = {}
    pairs = [
        (fit_of(table, key, line.text), n, key)
        for n, line in enumerate(headings)
        for key in table.keys
    ]
    for fit, number, key in sorted(pairs, key=lambda pair: -pair[0]):
        if fit >= _LEAST_FIT and number not in keys and key not in keys.values():
            keys[number] = key
    last = headings[0].row
    for number in range(last + 1, end):
        row = pages.rows[number]
        if row.page != pages.rows[last].page or (
            number - last > _MOST_BETWEEN and len(headings) < _WIDE
        ):
            return
        cells: dict[int, Print] = {}
        for line in lines_in(row.words, pages):
            under = max(headings, key=lambda h: min(h.right, line.right) - max(h.left, line.left))
            whole = (each for each in (*row.amounts, *row.dates) if each.words == line.words)
            cells.setdefault(headings.index(under), next(whole, line))
        if {"total", "subtotal"} & roles_in(
            next(iter(cells.values())).text if cells else ""
        ) and len(cells) > 1:
            return
        if len(cells) >= max(0.6 * len(headings), 2) and any(
            word.key[0].isdecimal() for word in row.words
        ):
            last = number
            yield Missing(row.words, {keys[n]: [cells[n]] for n in cells if n in keys}, None)
