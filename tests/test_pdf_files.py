"""What needs no OCR of a PDF: its pages, pixels and text layer, and a model's look at them."""

import pytest

from benchmarks.capable import Capable
from benchmarks.drawn import RECEIPT
from langgraph_reflect import InputError, check
from langgraph_reflect.images.attached import load_attached
from tests.support.pages import pdf


def test_a_text_layers_characters_lie_on_their_ink():
    [_, page] = load_attached(pdf(["Terms"], RECEIPT)).pages
    first = page.characters()[0]
    assert first.text == "K" and "Total 9.90" in page.text and not page.has_more_than_text()
    assert page.pixels.size == page.size and page.pixels.crop(first.box).getextrema()[0][0] < 50


def test_a_model_alone_checks_a_pdf():
    report = check(pdf(RECEIPT), {"total": 7.9}, model=Capable({"total": "9.90"}).model)
    assert report["record"] == {"total": 9.9} and report["regions"][0]["page"] == 1
    with pytest.raises(InputError, match="truncated or damaged"):
        check(pdf(RECEIPT)[:200], {"total": 7.9}, model=Capable({}).model)
