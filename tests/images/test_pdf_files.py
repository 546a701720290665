"""What needs no OCR of a PDF: its pages, pixels and text layer, and a model's look at them."""

import pytest

from benchmarks.capable import Capable
from benchmarks.drawn import RECEIPT
from langgraph_reflect import InputError, check
from langgraph_reflect.images.attached import load_attached
from tests.support.pages import pdf


def test_a_page_has_its_own_text_and_pixels():
    [_, page] = load_attached(pdf(["Terms"], RECEIPT)).pages
    assert page.text.startswith("KING'S") and "Total 9.90" in page.text
    assert page.pixels.size == page.size and page.pixels.getextrema()[0][0] < 50


def test_a_model_alone_checks_a_pdf():
    report = check(pdf(RECEIPT), {"total": 7.9}, model=Capable({"total": "9.90"}).model)
    assert report["record"] == {"total": 9.9} and report["regions"][0]["page"] == 1
    with pytest.raises(InputError, match="truncated or damaged"):
        check(pdf(RECEIPT)[:200], {"total": 7.9}, model=Capable({}).model)
