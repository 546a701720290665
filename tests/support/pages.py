"""Made-up receipts and invoices, as PDFs and as scans."""

from functools import cache

from benchmarks.drawn import pdf_of, text_of
from langgraph_reflect import check
from langgraph_reflect.images.attached import load_attached

RECEIPT = (
    "KING'S CONFECTIONERY",
    "12 Harbour Road",
    "Northport 40150",
    "Invoice no: INV-20419",
    "Order no: PO-77120",
    "Date: 07/02/17",
    "Due date: 21/02/17",
    "2 Lemon tart\t6.00",
    "1 Espresso\t3.00",
    "Subtotal\t9.00",
    "VAT 10%\t0.90",
    "Total\t9.90",
    "Cash\t20.00",
    "Change\t10.10",
)
RECORD = {
    "shop": "King's Confectionery",
    "address": "12 Harbour Road, Northport 40150",
    "invoice_number": "INV-20419",
    "date": "2017-02-07",
    "due_date": "2017-02-21",
    "items": [
        {"name": "Lemon tart", "quantity": 2, "amount": 6.0},
        {"name": "Espresso", "quantity": 1, "amount": 3.0},
    ],
    "subtotal": 9.0,
    "tax": 0.9,
    "total": 9.9,
}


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
