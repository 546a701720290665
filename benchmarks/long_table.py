"""Checking a record against a drawn table of many rows, in CPU time and memory."""

import argparse
import os
import resource
import sys
import tempfile
import time
from random import Random
from typing import Any

from benchmarks.drawn import pdf_of, text_of
from langgraph_reflect import check

_ROWS_ON_A_PAGE = 24
_HEADING = "Code", "Description", "Quantity", "Unit price", "Amount"
_COLUMNS = 20, 95, 220, 280, 350
_GOODS = "Socket set", "Hex bolt", "Cable tie", "Wall plug", "Work gloves", "Sealing tape"


def invoice(count: int) -> tuple[bytes, dict[str, Any]]:
    """A PDF with so many rows, and its right record."""
    items: list[dict[str, Any]] = []
    random, rows = Random(count), []
    for code in random.sample(range(10**5, 10**6), count):
        name = f"{random.choice(_GOODS)} {random.randint(4, 60)} mm"
        quantity, cents = random.randint(1, 40), random.randint(50, 9999)
        price, amount = cents / 100, quantity * cents / 100
        item = {"code": f"K-{code}", "description": name, "quantity": quantity}
        items.append(item | {"unit_price": price, "amount": amount})
        rows.append(f"K-{code}\t{name}\t{quantity}\t{price:.2f}\t{amount:,.2f}")
    total = round(sum(item["amount"] for item in items), 2)
    rows.append(f"\t\t\tTotal\t{total:,.2f}")
    pages = (
        [f"Invoice no: INV-{count}-7", "\t".join(_HEADING), *rows[at : at + _ROWS_ON_A_PAGE]]
        for at in range(0, len(rows), _ROWS_ON_A_PAGE)
    )
    file = pdf_of(*(text_of(page, columns=_COLUMNS, size=9) for page in pages))
    return file, {"invoice_number": f"INV-{count}-7", "items": items, "total": total}


def measure(count: int) -> tuple[float, int]:
    """The seconds, and the number of doubts."""
    file, record = invoice(count)
    started = time.process_time()
    report = check(file, record, verifiers=["text", "arithmetic"])
    assert not report["failures"], report["reason"]
    return time.process_time() - started, len(report["doubts"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=(1000, 10_000))
    counts, seconds = parser.parse_args().rows, []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LANGGRAPH_REFLECT_IMAGES"] = folder
        measure(3)
        for count in counts:
            spent, doubts = measure(count)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
            print(
                f"{count} rows: {spent:.1f} s, {doubts} doubts, at most {megabytes:.0f} MB so far"
            )
            seconds.append(spent)
    print(f"{counts[1]} rows take {seconds[1] / seconds[0]:.1f} times as long as {counts[0]}")


if __name__ == "__main__":
    main()
