"""A text layer counts only as far as it is drawn, and its lines are those that a person sees."""

import pytest
from PIL import Image

from benchmarks.drawn import RECEIPT, pdf_of, text_of
from langgraph_reflect import Picture
from langgraph_reflect.documents.ocr import Ocr
from langgraph_reflect.documents.reader import reader_for
from langgraph_reflect.documents.sheet import Span
from langgraph_reflect.images.attached import load_attached
from tests.images.test_pdf_drawings import file_of, picture, stream
from tests.support.pages import outcome, pdf, scan

HEAD = text_of(["Kiosk Nord", "Harbour Road", "Thank you"])
HEBREW = dict(zip("ABCDEFGHI", "אבגדהוזחט", strict=True))
ARABIC = dict(zip("ABCDEFGHI", "ابتثجحخدذ", strict=True))


def at(x, y, text, font="F", size=12):
    return f" BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET "


def sheet_of(file):
    [part] = reader_for(None).pages(load_attached(file).pages)
    return part.sheet


def words_of(file):
    return " ".join(sheet_of(file).texts).split()


def with_font(content, meanings):
    """/G draws Helvetica, and says that these characters are others."""
    pairs = "".join(f"<{ord(drawn):02x}><{ord(meant):04x}>" for drawn, meant in meanings.items())
    ranges = "1 begincodespacerange<00><ff>endcodespacerange"
    table = stream(f"begincmap {ranges} {len(meanings)} beginbfchar{pairs}endbfchar endcmap")
    font = b"/G<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 3 0 R>>"
    return file_of((content, ""), objects=[table]).replace(b"/Font<</F", b"/Font<<" + font + b"/F")


@pytest.fixture
def no_ocr(monkeypatch):
    for name in ("read", "line_at"):
        monkeypatch.setattr(Ocr, name, lambda *_: pytest.fail("OCR was used"))


def test_plain_print_needs_no_ocr(no_ocr):
    assert words_of(pdf(RECEIPT)) == " ".join(RECEIPT).split()
    light = f"0 0 420 595 re f 1 g {text_of(RECEIPT)}"
    assert words_of(pdf_of(light)) == " ".join(RECEIPT).split()


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_pages_layer_is_used(turn, no_ocr):
    assert sheet_of(pdf(RECEIPT, more=f"/Rotate {turn}")).texts == sheet_of(pdf(RECEIPT)).texts


@pytest.mark.parametrize(
    "hidden",
    [
        f"3 Tr {at(50, 300, 'Total 99.00')}",
        f"1 g {at(50, 300, 'Total 99.00')}",
        f"0.97 g {at(50, 300, 'Total 99.00')}",
        f"{at(50, 300, 'Total 99.00')} 40 290 100 30 re f",
        f"{at(50, 300, 'Total 99.00')} 1 g 40 290 100 30 re f",
        f"0 0 9 9 re W n {at(50, 300, 'Total 99.00')}",
        at(50, 300, "Total 99.00", size=1),
        at(500, 300, "Total 99.00"),
    ],
    ids="unpainted white pale blacked-out whited-out clipped tiny outside".split(),
)
def test_hidden_text_is_left_out(hidden, no_ocr):
    assert words_of(pdf_of(f"{HEAD} {hidden}")) == words_of(pdf_of(HEAD))


OLD = at(50, 300, "Total 99.00")


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (f"{OLD} 1 g 79 296 40 14 re f 0 g {at(80, 300, '38.00')}", "38.00"),
        (f"1 g {at(80, 300, '99.00')} 0 g {at(50, 300, 'Total 38.00')}", "38.00"),
        (f"{at(50, 300, 'Total')} {at(95, 300, '99.00')} 90 303.5 4 1 re f", "-99.00"),
        (f"{at(50, 300, 'Total -99.00')} 1 g 79 296 4.9 14 re f", "99.00"),
    ],
    ids=["patched", "under other text", "drawn sign", "covered sign"],
)
def test_what_lies_on_top_is_what_is_read(content, shown):
    assert words_of(pdf_of(f"{HEAD} {content}"))[6:] == ["Total", shown]


def test_a_picture_over_an_amount_hides_it():
    patch = "q 60 296 62 14 re W n 420 0 0 81 24 262 cm /A Do Q"
    file = file_of(
        (f"{HEAD} {at(28, 300, 'Total 999.00')} {patch}", ""), objects=[picture("417.40")]
    )
    assert outcome(file, {"total": 999}) == "doubted"


@pytest.mark.parametrize(
    "meanings",
    [{"3": "8"}, {"6": "9", "9": "6"}, {str(n): str((n + 1) % 10) for n in range(10)}, {"3": "٨"}],
)
def test_a_font_with_false_digits_is_read_as_it_is_drawn(meanings):
    file = with_font(HEAD + at(50, 300, "Total 836.90", "G"), meanings)
    assert words_of(file)[6:] == ["Total", "836.90"]


def test_a_page_in_a_false_font_is_a_scan():
    letters = "abcdefghijklmnopqrstuvwxyz"
    shifted = dict(zip(letters, letters[3:] + letters[:3], strict=True))
    sheet = sheet_of(with_font(text_of(RECEIPT).replace("/F", "/G"), shifted))
    assert not sheet.from_layer and "Total  9.90" in sheet.texts


@pytest.mark.parametrize("mode", [0, 3])
def test_a_scan_is_read_and_not_the_layer_that_came_with_it(mode):
    layer = f"{mode} Tr " + "".join(at(36, 380 - 20 * n, "Total paid 999.00") for n in range(4))
    rows = "Kiosk Nord", "Harbour Road", "Total 417.40", "Thank you"
    file = file_of((f"{layer} 420 0 0 120 0 290 cm /A Do", ""), objects=[picture(*rows)])
    assert sheet_of(file).texts == [*rows]


def test_a_gap_between_columns_ends_a_line_and_a_wide_space_does_not(no_ocr):
    table = "".join(at(50, 400 - 14 * n, f"1{n}") + at(69, 400 - 14 * n, "250") for n in range(3))
    ruled = at(50, 300, "12") + at(67.5, 300, "500") + "0.6 w 65.4 290 m 65.4 320 l S "
    prose = f"4 Tw {at(50, 200, 'Payment is due')} 5 Tw {at(50, 186, 'in thirty days')}"
    assert sheet_of(pdf_of(table + ruled + prose)).texts == [
        *("10  250", "11  250", "12  250", "12  500"),
        *("Payment is due", "in thirty days"),
    ]


def test_lines_keep_the_order_in_which_the_file_draws_them():
    content = "".join(at(x, y, f"At {x} {y}") for x in (50, 250) for y in (400, 380))
    rows = sheet_of(pdf_of(content)).rows
    assert [[cell.line.order for cell in row] for row in rows] == [[0, 2], [1, 3]]


@pytest.mark.parametrize("script", [HEBREW, ARABIC])
@pytest.mark.parametrize("is_stored_as_read", [False, True])
def test_right_to_left_print_is_in_reading_order_with_its_own_boxes(script, is_stored_as_read):
    words = [(50, "IHG"), (75, "1,250.00"), (125, "FED"), (153, "CBA")]
    drawn = (at(x, 300, word, "G") for x, word in words[:: -1 if is_stored_as_read else 1])
    sheet = sheet_of(with_font("".join(drawn), script))
    assert sheet.texts == ["ABC DEF 1,250.00 GHI".translate(str.maketrans(script))]
    boxes = (sheet.box_of([Span(0, *span)], (2000, 2000)) for span in ((0, 3), (8, 16), (17, 20)))
    assert [box.x1 * 72 / 200 for box in boxes] == pytest.approx([153, 75, 50], abs=4)


def test_a_script_that_ocr_lacks_is_not_confirmed_but_an_amount_in_it_is():
    file = with_font(HEAD + at(50, 300, "417.40 CBA", "G"), HEBREW)
    assert outcome(file, {"amount": 417.4}) == "supported"
    assert outcome(file, {"name": "אבג"}) not in ("supported", "doubted")


def test_a_row_that_two_bands_share_is_given_once():
    rows = [f"Item {n}\t{n}.50" for n in range(10, 22)]
    page = Image.new("RGB", (584, 2600), "white")
    page.paste(scan(*rows), (0, 1100))
    [part] = reader_for(None).pages([Picture.from_pixels(page)])
    assert [text.split() for text in part.sheet.texts] == [row.split() for row in rows]
