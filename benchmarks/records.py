"""Checking a record with `text` and `arithmetic`, against only reading the same file, in CPU time.

A scan is read by bare rapidocr. A PDF is drawn at 200 dpi by pypdfium2, which also gives its text.
"""

import argparse
import gc
import os
import tempfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import pypdfium2
from rapidocr import RapidOCR

from langgraph_reflect import check
from langgraph_reflect.evaluation.questions import read_questions


@cache
def bare_ocr() -> Any:
    threads = int(os.environ.get("OMP_NUM_THREADS", -1))  # as many as a check takes
    options = {"EngineConfig.onnxruntime.intra_op_num_threads": threads}
    return RapidOCR(params={"Global.log_level": "error", **options})


def read_bare(file: Path) -> None:
    if file.suffix.lower() != ".pdf":
        bare_ocr()(file)
        return
    with closing(pypdfium2.PdfDocument(file)) as pdf:
        for page in pdf:
            page.render(scale=200 / 72).to_pil()
            page.get_textpage().get_text_bounded()


def seconds_for(file: Path, record: Any) -> tuple[float, float]:
    """Of the bare reading, and of the check."""
    started = time.process_time()
    read_bare(file)
    between = time.process_time()
    report = check(file, record, verifiers=["text", "arithmetic"])
    assert not report["failures"], report["reason"]
    return between - started, time.process_time() - between


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="rows with a record as their draft or gold")
    parser.add_argument("--limit", type=int, default=20, help="files, after one to warm up on")
    args = parser.parse_args()
    rows = list({row.images: row for row in read_questions(args.questions)}.values())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LANGGRAPH_REFLECT_IMAGES"] = folder
        first, *rest = ((Path(row.images[0]), row.draft or row.gold) for row in rows)
        seconds_for(*first)
        gc.collect()  # or the one pass over all that was just imported falls on some file
        seconds = [seconds_for(*each) for each in rest[: args.limit]]
    theirs, ours = (sum(each) / len(each) for each in zip(*seconds, strict=True))
    worst = max(own / other for other, own in seconds)
    print(
        f"{len(seconds)} files: a check {ours:.3f} s, bare reading {theirs:.3f} s, "
        f"{ours / theirs:.2f} times as long, and at worst {worst:.2f}"
    )


if __name__ == "__main__":
    main()
