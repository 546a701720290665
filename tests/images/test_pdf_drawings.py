"""Print that a PDF shows outside its text layer, and pages that are turned, cropped or scaled."""

import zlib
from pathlib import Path

import pytest

from benchmarks.drawn import pdf_of, text_of
from langgraph_reflect.documents.ocr import Ocr
from langgraph_reflect.documents.reader import reader_for
from langgraph_reflect.images.attached import load_attached
from langgraph_reflect.knowledge.articles import read_articles
from langgraph_reflect.knowledge.entries import passages_of
from tests.support.pages import outcome, scan

pytestmark = pytest.mark.usefixtures("here")
FONT = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
TERMS = text_of(["Terms and conditions"])
TOTAL = "BT /F 12 Tf 5 10 Td (Total 417.40) Tj ET"


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


def form(content, inner=""):
    return stream(content, f"/Subtype/Form/BBox[0 0 400 400]/Resources<<{FONT}{inner}>>")


def picture(*rows):
    pixels = scan(*rows or ["Total 417.40"]).convert("L")
    size = f"/Width {pixels.width}/Height {pixels.height}/BitsPerComponent 8/ColorSpace/DeviceGray"
    packed = zlib.compress(pixels.tobytes()).hex() + ">"
    return stream(packed, f"/Subtype/Image{size}/Filter[/ASCIIHexDecode/FlateDecode]")


def file_of(*pages, objects=()):
    """Each page is its content and more of its dictionary. `objects` are /A, /B and /C: 3 to 5."""
    bodies = [*objects, "null", "null", "null"][:3]
    for content, more in pages:
        box = "" if "/MediaBox" in more else "/MediaBox[0 0 420 595]"
        used = f"/Resources<<{FONT}/XObject<</A 3 0 R>>>>/Contents {len(bodies) + 4} 0 R"
        bodies += [f"<</Type/Page/Parent 2 0 R{box}{more}{used}>>", stream(content)]
    kids = " ".join(f"{6 + 2 * n} 0 R" for n in range(len(pages)))
    tree = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate([*tree, *bodies], 1))
    return f"%PDF-1.7\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def annotation(kind):
    return f"/Annots[<</Subtype/{kind}/F 4/Rect[30 100 430 500]/AP<</N 3 0 R>>>>]"


NESTED = [
    form("/B Do", "/XObject<</B 4 0 R>>"),
    form("/C Do", "/XObject<</C 5 0 R>>"),
]
IN_A_FORM = f"{TERMS} q 300 0 0 58 30 300 cm /A Do Q"


def read(file, **options):
    return [part.sheet for part in reader_for(None).pages(load_attached(file).pages, **options)]


@pytest.mark.parametrize(
    ("content", "more", "shown"),
    [
        *(("", annotation(kind), "Total 417.40") for kind in ("FreeText", "Stamp", "Link")),
        ("", "/Annots[<</Subtype/Link/Rect[0 0 9 9]>>]", ""),
        ("30 30 200 20 re f 30 60 m 300 60 l S 30 70 50 9 re 90 70 50 9 re S", "", ""),
        ("BT /F 12 Tf 0 1 -1 0 400 100 Tm (Paid 417.40) Tj ET", "", "Paid 417.40"),
        ("BT /F 12 Tf 1 0 0.3 1 100 100 Tm (Italic) Tj ET", "", "Italic"),
    ],
)
def test_a_thorough_reading_has_all_print_once(content, more, shown):
    [sheet] = read(file_of((f"{TERMS} {content}", more), objects=[form(TOTAL)]), thorough=True)
    words = " ".join(line.text for line in sheet.lines).split()
    assert sorted(words) == sorted(f"Terms and conditions {shown}".split())


def test_a_logo_is_read_once_and_only_in_a_thorough_reading(monkeypatch):
    pages = [(f"{text_of([f'Page {n}'])} q 300 0 0 58 30 200 cm /A Do Q", "") for n in range(3)]
    file, calls, real = file_of(*pages, objects=[picture()]), [], Ocr.read
    monkeypatch.setattr(Ocr, "read", lambda *given: calls.append(given) or real(*given))
    assert [len(sheet.texts) for sheet in read(file)] == [1, 1, 1] and not calls
    assert {sheet.texts[1] for sheet in read(file, thorough=True)} == {"Total 417.40"}
    assert len(calls) == 1


def test_a_picture_of_a_table_joins_the_text_of_its_page():
    rows = [f"Socket set no {n}\t{n}17.40" for n in range(1, 5)]
    content = f"{TERMS} q 420 0 0 120 0 300 cm /A Do Q"
    [sheet] = read(file_of((content, ""), objects=[picture(*rows)]))
    assert [text.split() for text in sheet.texts] == [
        row.split() for row in ("Terms and conditions", *rows)
    ]


@pytest.mark.parametrize("kind", ["annotation", "picture"])
def test_a_value_outside_the_layer_of_a_later_page_is_found(kind):
    if kind == "annotation":
        page, objects = (TERMS, annotation("FreeText")), [form(TOTAL)]
    else:
        page, objects = (IN_A_FORM, ""), [*NESTED, picture()]
    file = file_of((TERMS, ""), (TERMS, ""), page, (TERMS, ""), objects=objects)
    assert outcome(file, {"total": 417.4}) == "supported"


@pytest.mark.parametrize(
    ("matrix", "more"),
    [
        ("0.1 0 0 0.1 0 0", "/MediaBox[0 0 42 59.5]/UserUnit 10"),
        ("0.25 0 0 0.25 0 0", "/MediaBox[0 0 105 148.75]/UserUnit 3 0 R"),
        ("1 0 0 1 200 300", "/MediaBox[0 0 900 1000]/CropBox[200 300 620 895]"),
        ("1 0 0 1 -500 -700", "/MediaBox[-500 -700 -80 -105]"),
        ("0 1 -1 0 695 50", "/MediaBox[0 0 900 900]/CropBox[100 50 695 470]/Rotate 90"),
        ("-1 0 0 -1 420 595", "/Rotate 180"),
        ("0 -1 1 0 0 420", "/MediaBox[0 0 595 420]/Rotate -90"),
    ],
)
def test_a_page_is_read_as_a_viewer_shows_it(matrix, more):
    content = text_of(["Total\t417.40"])
    [usual] = load_attached(pdf_of(content)).pages
    [page] = load_attached(file_of((f"{matrix} cm {content}", more), objects=["4"])).pages
    ours, theirs = (part.sheet for part in reader_for(None).pages([page, usual], thorough=True))
    assert page.size == usual.size and ours.from_layer and ours.texts == ["Total  417.40"]
    assert ours.lines[-1].extent == pytest.approx(theirs.lines[-1].extent, abs=2)


TABLE = text_of(["Species\tWeight", "Sea otter\t30 kg", "Giant otter\t28 kg"])


@pytest.mark.parametrize(
    "page",
    [
        (TABLE, "/Rotate 90"),
        (TABLE, "/Rotate 180"),
        (f"{TERMS} 0 1 -1 0 600 50 cm {TABLE}", ""),
        (f"0 -1 1 0 -200 500 cm {TABLE}", ""),
    ],
)
def test_a_knowledge_base_keeps_a_sideways_page(page):
    Path("a.pdf").write_bytes(file_of((text_of(["Otters swim."]), ""), page))
    [entry] = read_articles(Path("a.pdf"))
    rows = [each.partition("Species")[2] for each in passages_of(entry.text) if ":" in each]
    assert rows == [": Sea otter; Weight: 30 kg.", ": Giant otter; Weight: 28 kg."]


def test_a_knowledge_base_reads_a_scan_under_a_heading_and_names_a_page_that_gave_nothing():
    pages = (IN_A_FORM, ""), ("", ""), ("30 30 200 200 re f", "")
    Path("a.pdf").write_bytes(file_of(*pages, objects=[*NESTED, picture()]))
    entry, problem = read_articles(Path("a.pdf"))
    assert entry.text.split() == "Terms and conditions Total 417.40".split()
    assert (problem.message, problem.has_entry) == ("a.pdf: no text could be read on page 3", True)
