"""Checking a record with `text` and `arithmetic`, against rapidocr alone on the same scan."""

import argparse
import os
import tempfile
import time
from pathlib import Path

from rapidocr import RapidOCR

from langgraph_reflect import check
from langgraph_reflect.evaluation.questions import read_questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="rows with a record as their draft")
    parser.add_argument("--limit", type=int, default=20, help="scans, after one to warm up on")
    args = parser.parse_args()
    rows = list({row.images: row for row in read_questions(args.questions)}.values())
    bare, seconds = RapidOCR(params={"Global.log_level": "error"}), []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LANGGRAPH_REFLECT_IMAGES"] = folder
        for row in rows[: args.limit + 1]:
            started = time.perf_counter()
            bare(row.images[0])
            between = time.perf_counter()
            report = check(row.images[0], row.draft, verifiers=["text", "arithmetic"])
            assert not report["failures"], report["reason"]
            seconds.append((between - started, time.perf_counter() - between))
    theirs, ours = (sum(each) / len(each) for each in zip(*seconds[1:], strict=True))
    worst = max(own / other for other, own in seconds[1:])
    print(
        f"{len(seconds) - 1} scans: a check {ours:.2f} s, bare OCR {theirs:.2f} s, "
        f"{ours / theirs:.2f} times as long, and at worst {worst:.2f}"
    )


if __name__ == "__main__":
    main()
