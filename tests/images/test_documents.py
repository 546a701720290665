"""PDFs, TIFFs of several pages, and long screenshots."""

import base64
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from PIL import Image

from benchmarks.capable import Capable
from benchmarks.drawn import RECEIPT, RECORD, pdf_of, text_of
from langgraph_reflect import (
    InputError,
    ReflectMiddleware,
    TraceStore,
    check,
    create_reflect,
    image_message,
)
from langgraph_reflect.documents.ocr import Ocr
from langgraph_reflect.images.document import Page
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import file_bytes, pictures_in
from tests.support.pages import bill, fields, outcome, pdf, scan

DATA = pdf(RECEIPT)
BASE64 = base64.b64encode(DATA).decode()
URL, TYPE = f"data:application/pdf;base64,{BASE64}", "application/pdf"
LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/O<{'ab' * 32}>/U<{'cd' * 32}>/P -4>>/ID[<01><01>]"


def long(pages, place, mark):
    filler = [[f"Terms of sale {mark}", f"Clause {n} applies"] for n in range(pages - 1)]
    return pdf(*filler[: place - 1], RECEIPT, *filler[place - 1 :])


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


def in_an_agent(*messages, says='{"total": 9.9}', **options):
    middleware = ReflectMiddleware(verifiers=["text"], **options)
    agent = create_agent(ScriptedModel(lambda _: says), middleware=[middleware])
    return agent.invoke({"messages": list(messages)})["reflection"]


@pytest.mark.parametrize(
    "block",
    [
        image_message(DATA, "").content[0],
        {"type": "file", "source_type": "base64", "data": BASE64, "mime_type": TYPE},
        {"type": "file", "data": BASE64, "mimeType": "application/octet-stream"},
        {"type": "file", "file": {"filename": "a.pdf", "file_data": URL}},
        {"type": "input_file", "filename": "a.pdf", "file_data": URL},
        {"type": "document", "source": {"type": "base64", "media_type": TYPE, "data": BASE64}},
        {"document": {"format": "pdf", "name": "a", "source": {"bytes": DATA}}},
        {"type": "media", "mime_type": TYPE, "data": DATA},
        {"inline_data": {"mime_type": TYPE, "data": BASE64}},
        {"type": "image_url", "image_url": {"url": URL}},
    ],
    ids=range(10),
)
def test_a_pdf_is_checked_in_every_form(block):
    photo = image_message(bill("Total\t4.20"), "What is the total?")
    asking = HumanMessage([block, "And the total on this one?"])
    report = in_an_agent(photo, AIMessage("4.20"), asking)
    assert report["status"] == "confirmed" and report["regions"][0]["page"] == 1


@pytest.mark.parametrize(
    ("block", "status", "reason"),
    [
        ({"type": "file", "base64": "UEsDBA==", "mime_type": "application/zip"}, "skipped", "zip"),
        ({"type": "text-plain", "text": "Total 9.90"}, "skipped", "text-plain"),
        ({"type": "input_audio", "input_audio": {"data": "UklGRg=="}}, "skipped", "audio"),
        ({"type": "file", "file_id": "file-1"}, "skipped", "file id"),
        ({"type": "input_file", "file_url": "https://example.com/a.pdf"}, "skipped", "URL"),
        ({"type": "file", "base64": BASE64[:400], "mime_type": TYPE}, "error", "damaged"),
    ],
)
def test_an_attachment_that_cannot_be_read_is_not_replaced_by_an_earlier_one(block, status, reason):
    photo = image_message(bill("Total\t4.20"), "What is the total?")
    report = in_an_agent(photo, AIMessage("4.20"), HumanMessage([block, "And on this one?"]))
    assert (report["status"], report["claims"]) == (status, []) and reason in report["reason"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(RECEIPT, trailer=LOCK), "the PDF is locked"),
        (DATA[:300], "the PDF is truncated or damaged"),
        (pdf(*[["x"]] * 1001), "over the limit of 1,000 pages"),
    ],
    ids=range(3),
)
def test_a_file_that_cannot_be_used_is_named(data, cause, tmp_path):
    (path := tmp_path / "bad.pdf").write_bytes(data)
    with pytest.raises(InputError, match=f"bad.pdf: {cause}"):
        check(path, {"total": 1}, verifiers=["text"])


def test_a_text_layer_spares_ocr_and_only_the_page_that_matters_is_drawn(monkeypatch):
    drawn, read = counted(monkeypatch, Page, "layer"), counted(monkeypatch, Ocr, "read")
    record = {key: value for key, value in RECORD.items() if key != "items"}
    claims, report = fields(long(100, 61, "a"), record)
    assert report["status"] == "confirmed"
    assert {each["regions"][0]["page"] for each in claims.values()} == {61}
    assert (len(drawn), len(read)) == (1, 0)


def test_a_text_layer_counts_only_where_it_is_what_is_drawn():
    shown = text_of(["Kiosk Nord", "Harbour Road", "Total\t12.50", "Thank you"])
    hidden = text_of(["", "", "", "", "Total\t99.00"], visible=False)
    data = pdf_of(f"{shown} {hidden}")
    assert (outcome(data, {"total": 99.0}), outcome(data, {"total": 12.5})) == (
        "doubted",
        "supported",
    )
    covered = pdf_of(f"{shown} 1 g 280 495 100 24 re f")
    assert outcome(covered, {"total": 12.5}) == "doubted"


def test_a_turned_page_is_read_as_it_is_shown():
    claims, report = fields(pdf(RECEIPT, more="/Rotate 90"), {"total": 9.9, "tax": 9.0})
    x1, y1, x2, y2 = claims["/total"]["regions"][0]["box"]
    assert report["doubts"] == ["/tax"] and y2 - y1 > x2 - x1


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_scanned_pages_are_read_until_every_field_is_found(format, monkeypatch):
    pages = [bill(f"Page {n} of the {format}") for n in range(4)]
    pages[1] = scan(*RECEIPT)
    data = file_bytes(
        pages[0], format, save_all=True, append_images=[p.copy() for p in pages[1:]], resolution=150
    )
    read = counted(monkeypatch, Ocr, "read")
    claims, report = fields(data, {"total": 9.9})
    assert report["status"] == "confirmed" and claims["/total"]["regions"][0]["page"] == 2
    assert len(read) == 3
    assert outcome(data, {"total": 7.9}) == "doubted" and len(read) == 4


def test_a_long_screenshot_is_read_at_full_size():
    page = Image.new("RGB", (690, 15_420), "white")
    page.paste(scan(*RECEIPT), (0, 3300))
    claims, report = fields(page, RECORD)
    assert report["status"] == "confirmed"
    assert 3620 < claims["/total"]["regions"][0]["box"][1] < 3640


def test_a_model_corrects_a_field_on_a_page_that_it_could_not_be_shown():
    reader = Capable({"total": "9.90"})
    _, report = fields(long(40, 33, "b"), {"total": 7.9}, model=reader.model)
    assert report["record"] == {"total": 9.9} and report["regions"][0]["page"] == 33


@pytest.mark.parametrize(("pages", "pictures", "files"), [(2, 2, 0), (17, 0, 1)])
def test_a_served_model_drafts_from_all_of_a_pdf(pages, pictures, files):
    model = ScriptedModel(lambda _: '{"total": 9.9}')
    report = check(long(pages, 2, "c"), question="The total?", model=model, verifiers=["text"])
    [[message]] = model.calls
    assert report["status"] == "confirmed" and len(pictures_in([message])) == pictures
    assert sum(block["type"] == "file" for block in message.content) == files


def test_a_trace_keeps_the_document_and_gives_its_pages(tmp_path):
    graph = create_reflect(None, verifiers=["text"], traces=tmp_path).compile()
    inputs = {"messages": [image_message(long(3, 2, "d"), "")], "draft": {"total": 9.9}}
    report, traces = graph.invoke(inputs)["reflection"], TraceStore(tmp_path)
    [region] = report["regions"]
    assert traces.images.get(region["image"]).pixels.crop(region["box"]).getextrema()[0][0] < 50
    assert [each.suffix for each in Path(traces.images.folder).iterdir()] == [".pdf"]
    traces.delete(report["trace_id"])
    assert not list(traces.images.folder.iterdir())


def test_many_threads_may_check_pdfs_at_once():
    files = [long(3, 2, f"thread {n}") for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda each: outcome(each, {"total": 9.9}), files)) == {"supported"}
