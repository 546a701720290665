"""How many calls to a served model are left once `text` has checked a record's labelled fields.

A scripted model bears out each field that it is asked about, so a wrong one would cost more.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks.capable import Capable
from langgraph_reflect import check
from langgraph_reflect.checking.records import Record, leaves
from langgraph_reflect.evaluation.questions import read_questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help='rows with a flat record and its "fields"')
    calls = []
    for row in read_questions(parser.parse_args().questions):
        if record := Record.within(row.draft or ""):
            values = {at[1:]: value for at, value in leaves(record.value) if at in row.fields}
            model = Capable(values).model
            check([*row.images], values, model=model, verifiers=["text"])
            calls.append(len(model.calls))
    print(f"the median of {len(calls)} records takes {median(calls):g} calls")
    for count, records in sorted(Counter(calls).items()):
        print(f"{count} calls: {records} records")


if __name__ == "__main__":
    main()
