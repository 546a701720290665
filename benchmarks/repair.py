"""What the repair makes of a scripted model that reads perfectly, or of one that invents values.

Both answer from a row's `gold`, and only about what a request names. So this measures the loop
and its check, and says nothing of how well a real model reads.
"""

import argparse
import json
import re
import statistics
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.capable import Messages, entries_in, purpose_of
from langgraph_reflect import create_reflect
from langgraph_reflect.checking.records import leaves, pattern_of, value_at
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.evaluation.batch import asking
from langgraph_reflect.evaluation.gold import RIGHT, WRONG, compare
from langgraph_reflect.evaluation.questions import Row, read_questions
from langgraph_reflect.testing import ScriptedModel

INVENTED = "Qzx"


class Oracle:
    """Reads what `gold` has, and passes each value through `misread`."""

    def __init__(self, draft: Any, gold: Any, misread: Callable[[Any], Any] = lambda v: v) -> None:
        comparison, self._gold, self._misread = compare(draft, gold), gold, misread
        self._in_gold = {value.at: value.gold_at for value in comparison.values}
        self._surplus = {f"{rows.at}/{n}" for rows in comparison.lists for n in rows.surplus}
        self._missing = {rows.at: rows.missing for rows in comparison.lists}
        self.model = ScriptedModel(self.reply)

    def reply(self, messages: Messages) -> Any:
        purpose, entries = purpose_of(messages), entries_in(messages)
        if purpose == "locate":
            return {"fields": []}
        listed = re.search(r"The columns are: (.*)", messages[-1].text)
        columns = json.loads(listed[1]) if listed else {}
        answers = [{"number": e["number"], **self._answer(e, columns)} for e in entries]
        return {"values" if purpose == "fields" else "repairs": answers}

    def _answer(self, entry: dict[str, Any], columns: dict[str, Any]) -> dict[str, Any]:
        if "surplus_item" in entry:
            return {"value": "remove" if entry["surplus_item"] in self._surplus else "keep"}
        if "field" in entry:
            if (pointer := self._in_gold.get(entry["field"])) is None:
                return {"value": entry.get("extracted"), "unsure": True}
            return {"value": self._read(self._gold, pointer)}
        of_list, shown = entry["missing_row_of"], folded(f"{entry['why']} {entry.get('row_has')}")

        def fit(item: Any) -> int:
            spelt = {folded(str(value)) for _, value in leaves(item) if value}
            return sum(len(text) for text in spelt if text in shown)

        if not (item := max(self._missing.get(of_list, []), key=fit, default=None)) or not fit(
            item
        ):
            return {"value": None}
        keys = [column["key"] for column in columns[pattern_of(of_list)]]
        return {
            "value": [self._read(item, f"/{key}" if isinstance(item, dict) else "") for key in keys]
        }

    def _read(self, record: Any, pointer: str) -> Any:
        try:
            return self._misread(value_at(record, pointer))
        except LookupError:
            return None


def invented(value: Any) -> Any:
    """Another value of the same type, which no page has."""
    if isinstance(value, list):
        return [*map(invented, value)]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return round(value + 7313.37, 2)
    return f"{INVENTED}{value[::-1]}" if isinstance(value, str) else value


def inventing(every: int) -> Callable[[Any], Any]:
    """Invents one value in so many, so that a row may be right but for a single cell."""
    return lambda value: invented(value) if sum(map(ord, str(value))) % every == 0 else value


def measure(row: Row, misread: Callable[[Any], Any]) -> Counter[str]:
    draft = json.loads(row.draft or "")
    model = Oracle(draft, row.gold, misread).model
    report = asking(create_reflect(model, verifiers=["text", "arithmetic"]).compile())(row)
    counts = Counter(calls=report["usage"]["model_calls"], failed=bool(report["cause"]))
    for name, record in ("draft", draft), ("repaired", report["record"]):
        comparison = compare(record, row.gold, row.unprinted)
        counts[f"missing rows, {name}"] = sum(len(rows.missing) for rows in comparison.lists)
        counts[f"surplus rows, {name}"] = sum(len(rows.surplus) for rows in comparison.lists)
        counts[f"wrong values, {name}"] = comparison.count(*WRONG)
        counts[f"right values, {name}"] = comparison.count(*RIGHT)
    known = {value for record in (draft, row.gold) for _, value in leaves(record)}
    made_up = {invented(value) for value in known} - known
    counts["invented values that entered"] = sum(v in made_up for _, v in leaves(report["record"]))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="rows with a draft and gold")
    parser.add_argument("--invent", type=int, metavar="N", help="invent one value in N")
    parser.add_argument("--ids", nargs="+", help="only these rows")
    args = parser.parse_args()
    misread = inventing(args.invent) if args.invent else lambda value: value
    rows = (row for row in read_questions(args.questions) if row.draft and row.gold is not None)
    each_row = []
    for row in (row for row in rows if not args.ids or str(row.id) in args.ids):
        each_row.append(counts := measure(row, misread))
        print(row.id, dict(+counts), flush=True)
    for name in each_row[0]:
        print(f"{name}: {sum(counts[name] for counts in each_row)}")
    print(f"median calls: {statistics.median(counts['calls'] for counts in each_row)}")


if __name__ == "__main__":
    main()
