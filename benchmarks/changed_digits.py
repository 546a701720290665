"""Writes a question file in which each right amount and date has one digit changed, for `eval`."""

import argparse
import json
import re
from pathlib import Path
from random import Random
from typing import Any

from langgraph_reflect.checking.records import Record, leaves
from langgraph_reflect.evaluation.labelled import field_is_right
from langgraph_reflect.evaluation.questions import read_questions
from langgraph_reflect.values.compare import kind_of


def changed(value: Any, random: Random) -> Any:
    """Any digit but those of a time, into any other. A date may well become impossible."""
    text = value if isinstance(value, str) else f"{value:.2f}"
    at = random.choice([*re.finditer(r"\d", re.sub(r"\d?\d:\d\d.*", "", text))]).start()
    new = text[:at] + random.choice("0123456789".replace(text[at], "")) + text[at + 1 :]
    return new if isinstance(value, str) else float(new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help='rows with a record and its "fields"')
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random = Random(args.seed)
    for row in read_questions(args.questions):
        if not (record := Record.within(row.draft or "")):
            continue
        values = {
            pointer: changed(value, random)
            for pointer, value in leaves(record.value)
            if kind_of(value) in ("number", "date")
            if field_is_right(value, row.fields.get(pointer, ()))
        }
        labelled = {"id": row.id, "fields": {pointer: row.fields[pointer] for pointer in values}}
        images = [str(each.absolute()) for each in row.images]
        if values:
            print(json.dumps({**labelled, "image": images, "draft": record.patched(values).value}))


if __name__ == "__main__":
    main()
