"""Checks a record with Tesseract's words in place of our OCR: own_reader.py SCAN RECORD.json"""

import csv
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from langgraph_reflect import Picture, check
from langgraph_reflect.verifiers import OcrWord, Text


def tesseract(picture: Picture) -> Iterator[OcrWord]:
    command = ["tesseract", "stdin", "stdout", "--psm", "6", "tsv"]
    table = subprocess.run(command, input=picture.data, capture_output=True, check=True).stdout
    for row in csv.DictReader(table.decode().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        if row["level"] == "5":  # a word, and not a page, block, paragraph or line
            left, top, width, height = (int(row[key]) for key in ("left", "top", "width", "height"))
            box = left, top, left + width, top + height
            yield OcrWord(row["text"], box, confidence=max(float(row["conf"]), 0) / 100)


scan, record = sys.argv[1], json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
report = check(scan, record, verifiers=[Text(reader=tesseract), "arithmetic"])
print(report["status"], *report["doubts"])
