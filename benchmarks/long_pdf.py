"""Checking a record against a long PDF, by how many of its pages have to be read."""

import argparse
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.drawn import pdf_of, text_of
from langgraph_reflect import check
from langgraph_reflect.images.attached import load_attached, pictures_in


def rows_of(page: int, seed: int) -> list[str]:
    lines = (f"Part {seed}-{page}-{n}, as ordered\t{page + n / 4:.2f}" for n in range(12))
    return [f"Delivery note {seed}, page {page}", f"Reference: R{seed}-{page:03}-7788", *lines]


def measure(name: str, file: Path, page: int, seed: int) -> None:
    started = time.perf_counter()
    report = check(file, {"reference": f"R{seed}-{page:03}-7788"}, verifiers=["text"])
    assert [region["page"] for region in report["regions"]] == [page], report["reason"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    seconds = time.perf_counter() - started
    print(
        f"{name}, on page {page}: {seconds:.1f} s, at most {peak / 1e6:.0f} MB so far", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100)
    count = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LANGGRAPH_REFLECT_IMAGES"] = folder
        # The first and last pages of a scan are read first, so the last but one is the worst.
        for seed, page in enumerate(dict.fromkeys((1, count // 10 or 1, count - 1)), 1):
            born, scan = Path(folder, f"{seed}.pdf"), Path(folder, f"{seed}-scan.pdf")
            born.write_bytes(pdf_of(*(text_of(rows_of(n + 1, seed)) for n in range(count))))
            for number, each in enumerate(pictures_in([load_attached(born)])):
                each.pixels.convert("L").save(scan, append=number > 0, resolution=142)
            measure("with a text layer", born, page, seed)
            measure("scanned", scan, page, seed)


if __name__ == "__main__":
    main()
