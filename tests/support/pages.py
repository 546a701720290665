"""Made-up receipts and invoices, as PDFs and as scans."""

from functools import cache

from benchmarks.drawn import pdf_of, text_of
from langgraph_reflect import check
from langgraph_reflect.images.attached import load_attached


def pdf(*pages, **options):
    return pdf_of(*map(text_of, pages), **options)


@cache
def scan(*rows):
    page = load_attached(pdf(rows)).pages[0].pixels
    return page.crop((0, 60, page.width, 170 + 56 * len(rows))).reduce(2)


def bill(*rows):
    """A scan with enough other print to be taken for a document."""
    return scan("Kiosk Nord", "Harbour Road", *rows, "Thank you")


def fields(file, draft, verifiers=("text",), **options):
    report = check(file, draft, verifiers=verifiers, **options)
    assert not report["failures"], report["reason"]
    return {claim["id"]: claim for claim in report["claims"]}, report


def outcome(file, draft, **options):
    """Of a record with one field."""
    claims, report = fields(file, draft, **options)
    [claim] = claims.values()
    return "doubted" if report["doubts"] else claim["correction"] or claim["verdict"]
