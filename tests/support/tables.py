"""Made-up tables, as PDFs with their right records."""

from copy import deepcopy
from dataclasses import dataclass
from datetime import date, timedelta

from babel.dates import format_date
from babel.numbers import format_decimal

from benchmarks.drawn import pdf_of
from tests.support.pages import fields

SIZE, PITCH, TOP = 7, 13, 550
HEADINGS = {
    "en_US": [
        "Code",
        "Description",
        "Date",
        "Qty",
        "Unit price",
        "Amount",
        "Total",
        "Carried forward",
    ],
    "de_DE": ["Nr.", "Bezeichnung", "Datum", "Menge", "Einzelpreis", "Betrag", "Summe", "Übertrag"],
    "fr_FR": ["Réf.", "Désignation", "Date", "Qté", "P.U.", "Montant", "Total", "A reporter"],
    # Nothing in the package knows these words.
    "fi_FI": ["Koodi", "Tuote", "Päivä", "Määrä", "Hinta", "Arvo", "Yhteensä", "Siirto"],
}
HEADINGS |= {"de_CH": HEADINGS["de_DE"], "en_IN": HEADINGS["en_US"]}
KEYS = ["code", "name", "day", "quantity", "unit_price", "amount"]
WIDTHS = dict(zip(KEYS, (42, 92, 62, 34, 58, 66), strict=True))
SORTS = "Brass Steel Oak Linen Rubber Glass Copper Cork Slate Wool".split()
THINGS = "hinge bracket washer panel lamp valve hook drawer pulley spindle gasket".split()
USES = ["for doors", "heavy duty", "with fittings", "spare part"]


def page_of(cells):
    """A page's content, from each text's left, height and words."""
    shown = (f"1 0 0 1 {x:.1f} {y} Tm <{text.encode('cp1252').hex()}> Tj" for x, y, text in cells)
    return f"BT /F {SIZE} Tf {' '.join(shown)} ET"


def lines_of(*rows, widths=(120, 60, 60, 60, 60), top=TOP):
    """The cells of rows whose texts are parted by "|". The first column is set to the left."""
    cells = []
    for number, row in enumerate(rows):
        for column, text in enumerate(row.split("|")):
            left = 30 + sum(widths[:column])
            left += (widths[column] - _width(text)) * bool(column)
            cells += [(left, top - PITCH * number, text)] if text else []
    return cells


def table(*pages, **options):
    """A PDF from each page's rows."""
    return pdf_of(*(page_of(lines_of(*rows, **options)) for rows in pages))


def _width(text):
    return SIZE * sum(0.278 if each in " ,.'/\u2019il" else 0.556 for each in text)


@dataclass
class Drawn:
    file: bytes
    record: dict
    how: str


def random_table(random):
    locale = random.choice([*HEADINGS])
    keys = [
        "name",
        "amount",
        *random.sample(["code", "day", "quantity", "unit_price"], random.randint(1, 4)),
    ]
    keys = sorted(keys, key=KEYS.index) if random.random() < 0.6 else random.sample(keys, len(keys))
    layout = random.choice(["rows", "rows", "wrapped", "two lines", "transposed"])
    count = random.randint(4, 5) if layout == "transposed" else random.randint(4, 40)
    items = [_item(random, number, layout == "wrapped") for number in range(count)]
    for item, name in zip(
        items, random.sample([f"{s} {t}" for s in SORTS for t in THINGS], count), strict=True
    ):
        item["name"] = f"{name} {item['name']}".strip()
    items = [{key: item[key] for key in keys} for item in items]
    style = _Style(locale, random.choice(["short", "medium"]), keys, random.random() < 0.7)
    breaks = random.choice([100, 9, 14])
    repeats, carries = random.random() < 0.7, random.random() < 0.5
    pages = (
        [style.transposed(items)]
        if layout == "transposed"
        else style.pages(items, layout, breaks, repeats, carries)
    )
    how = f"{locale} {layout} {keys} {count} items, {breaks} a page, {repeats=} {carries=}"
    return Drawn(pdf_of(*map(page_of, pages)), {"items": items}, how)


def _item(random, number, wraps):
    quantity, price = random.randint(1, 30), random.randint(50, random.choice([9000, 400000])) / 100
    return {
        "code": f"{random.choice('ABKT')}X-{random.randint(1000, 9999)}",
        "name": random.choice(USES) if wraps and random.random() < 0.5 else "",
        "day": (date(2026, 1, 13) + timedelta(3 * number)).isoformat(),
        "quantity": quantity,
        "unit_price": price,
        "amount": round(quantity * price, 2),
    }


@dataclass
class _Style:
    locale: str
    dates: str
    keys: list
    aligns_right: bool

    def written(self, key, value):
        if key == "day":
            value = format_date(date.fromisoformat(value), self.dates, self.locale)
        elif isinstance(value, float):
            value = format_decimal(
                value, "#,##,##0.00" if "IN" in self.locale else "#,##0.00", self.locale
            )
        return str(value).replace("\u202f", " ").replace("\xa0", " ")

    def heading(self, key):
        return HEADINGS[self.locale][KEYS.index(key)]

    def row(self, texts, y):
        left = 30
        for key in self.keys:
            if text := texts.get(key):
                is_right = self.aligns_right and key in KEYS[3:]
                yield left + is_right * (WIDTHS[key] - 12 - _width(text)), y, text
            left += WIDTHS[key]

    def pages(self, items, layout, breaks, repeats, carries):
        *_, total, carried = HEADINGS[self.locale]
        breaks, pages = min(breaks, 36 if layout == "rows" else 18), []
        for first in range(0, len(items), breaks):
            y, cells = TOP, [(30, TOP + 26, "Norvik Supplies"), (330, 20, f"{len(pages) + 1}")]
            rows = [{key: self.heading(key) for key in self.keys}] if repeats or not first else []
            rows += [self.sum_of(items[:first], carried)] if first and carries else []
            for item in items[first : first + breaks]:
                texts = {key: self.written(key, value) for key, value in item.items()}
                words = texts["name"].split()
                if layout == "two lines":
                    rows += [{"name": texts.pop("name")}, texts]
                else:
                    rows += [{**texts, "name": " ".join(words[:2])}]
                    rows += [{"name": " ".join(words[2:])}] if words[2:] else []
            is_last = first + breaks >= len(items)
            if is_last or carries:
                rows.append(self.sum_of(items[: first + breaks], total if is_last else carried))
            for texts in rows:
                cells += self.row(texts, y := y - PITCH)
            pages.append(cells)
        return pages

    def sum_of(self, items, label):
        return {
            "name": label,
            "amount": self.written("amount", round(sum(i["amount"] for i in items), 2)),
        }

    def transposed(self, items):
        rows = [
            "|".join([self.heading(k), *(self.written(k, i[k]) for i in items)]) for k in self.keys
        ]
        return lines_of("Norvik Supplies", *rows, widths=(40, *[68] * 5))


def doubts(file, rows, **options):
    return fields(file, {"rows": rows}, **options)[1]["doubts"]


def changed(rows, index, **values):
    rows = deepcopy(rows)
    rows[index] |= values
    return rows


def proposed(claim):
    return [finding["value"] for finding in claim["evidence"] if finding["supports"] is False]
