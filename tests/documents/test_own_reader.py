"""`Text(reader=...)`: the user's own words and boxes in place of our OCR."""

import json
import os
import random
import subprocess
import sys

import pytest
from PIL import Image

from benchmarks.drawn import RECEIPT
from langgraph_reflect import InputError, check
from langgraph_reflect.documents.own import lines_from
from langgraph_reflect.documents.sheet import Sheet
from langgraph_reflect.verifiers import OcrWord, Text
from tests.support.pages import fields, pdf
from tests.support.paths import ROOT

BLANK = Image.new("RGB", (600, 500), "white")
EXAMPLE = ROOT / "examples" / "own_reader.py"


def words_of(rows, slope=0.0):
    for number, row in enumerate(rows):
        for column, cell in enumerate(row.split("\t")):
            left = 20 + 400 * column
            for word in cell.split():
                top, right = 20 + 30 * number + int(slope * left), left + 10 * len(word)
                yield OcrWord(word, (left, top, right, top + 18), 0.95)
                left = right + 8


def test_the_users_words_are_the_evidence_and_a_picture_is_read_once():
    calls = []
    text = Text(reader=lambda picture: calls.append(picture.size) or words_of(RECEIPT))
    claims, report = fields(BLANK, {"shop": "King's Confectionery", "total": 9.9}, [text])
    assert report["status"] == "confirmed"
    assert claims["/total"]["regions"][0]["box"] == [420, 350, 460, 368]
    assert fields(BLANK, {"total": 7.9}, [text])[1]["doubts"] == ["/total"]
    assert calls == [BLANK.size]


def test_a_text_layer_still_comes_first():
    text = Text(reader=lambda _: pytest.fail("the reader was called"))
    assert fields(pdf(RECEIPT), {"total": 9.9}, [text])[1]["status"] == "confirmed"


@pytest.mark.parametrize("slope", [0, 0.05])
def test_words_in_any_order_are_joined_into_rows(slope):
    rows = [f"Socket set number {n} in steel\t{n}.50" for n in range(6)]
    words = [*words_of(rows, slope)]
    random.Random(0).shuffle(words)
    assert Sheet(lines_from(words)).texts == [row.replace("\t", "  ") for row in rows]


def test_right_to_left_words_are_joined_from_the_right():
    [line] = lines_from([*words_of(["דהו 12.50 אבג"])])
    assert line.text.split() == ["אבג", "12.50", "דהו"]
    assert line.point_of(0)[0] > line.point_of(2)[0] > line.point_of(8)[0] > line.point_of(4)[0]


@pytest.mark.parametrize(
    ("reader", "cause"),
    [
        (lambda _: None, "list of OcrWord, not NoneType"),
        (lambda _: [("Total", (1, 2, 3, 4))], "not of tuple"),
        (lambda _: [OcrWord(12, (1, 2, 30, 40))], "text must be a string"),
        (lambda _: [OcrWord("Total", (100, 200, 50, 18))], "(left, top, right, bottom)"),
        (lambda _: [OcrWord("Total", (1, 2, float("nan"), 4))], "(left, top, right, bottom)"),
        (lambda _: [OcrWord("Total", (1, 2, 30, 40), 96)], "from 0 to 1"),
        (lambda _: [OcrWord("Total", (0.1, 0.2, 0.3, 0.4))], "in pixels"),
        (lambda _: [OcrWord("Total", (900, 20, 950, 40))], "outside the picture of 600 by 500"),
    ],
)
def test_what_is_wrong_with_a_readers_words_is_named(reader, cause):
    report = check(BLANK, {"total": 9.9}, verifiers=[Text(reader=reader)])
    assert report["status"] != "confirmed" and cause in report["reason"]


@pytest.mark.parametrize("options", [{"reader": "tesseract"}, {"reader": print, "recogniser": "a"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match="reader"):
        Text(**options)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Tesseract is a shell script")
def test_the_example_reads_tesseracts_table_without_our_ocr(tmp_path):
    names = "level page_num block_num par_num line_num word_num left top width height conf text"
    rows = [names.split(), [1, 1, 0, 0, 0, 0, 0, 0, 600, 500, -1, ""]]
    for word in words_of(RECEIPT):
        left, top, right, bottom = map(int, word.box)
        rows.append([5, 1, 1, 1, 1, 1, left, top, right - left, bottom - top, 96.5, word.text])
    (tmp_path / "words.tsv").write_text("\n".join("\t".join(map(str, row)) for row in rows))
    (tmp_path / "tesseract").write_text("#!/bin/sh\ncat > /dev/null\ncat words.tsv\n")
    (tmp_path / "tesseract").chmod(0o700)
    BLANK.save(tmp_path / "scan.png")
    items = [{"name": "Lemon tart", "amount": 6}, {"name": "Espresso", "amount": 3}]
    record = {"invoice_number": "INV-20416", "items": items, "total": 9.9}
    (tmp_path / "record.json").write_text(json.dumps(record))
    program = (
        "import runpy, sys; sys.modules.update(rapidocr=None, onnxruntime=None);"
        f"runpy.run_path({str(EXAMPLE)!r})"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "scan.png", "record.json"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split()[1:] == ["/invoice_number"], done.stderr
