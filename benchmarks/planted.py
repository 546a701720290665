"""Plants one mistake of each kind in each right record, and counts those that are caught.

Only a doubt at the mistake's own pointer counts, and not one that the right record had too.
"""

import argparse
import json
import math
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.planted_mistakes import KINDS, Mistake, plant
from benchmarks.planted_variants import renamed, scanned
from langgraph_reflect import create_reflect
from langgraph_reflect.checking.records import draft_text
from langgraph_reflect.cli.display import columns, show_result
from langgraph_reflect.evaluation.batch import asking, report_or_error
from langgraph_reflect.evaluation.controls import IN_TEXT, printed_text, searched_in
from langgraph_reflect.evaluation.questions import Row, read_questions
from langgraph_reflect.evaluation.records import SHARES, Tally, flagged_in
from langgraph_reflect.evaluation.table import share_in_words
from langgraph_reflect.files import read_records
from langgraph_reflect.report import Report, has_failed
from langgraph_reflect.report.claims import why_in_words
from langgraph_reflect.verifiers.text import Text

_CHECKED = "checked"
_OF_RIGHT_RECORDS = ("right", "right_blank", "whole_lists", "right_records", "changed", "unprinted")


class Benchmark:
    def __init__(self, kinds: list[str], seed: int, *, show: bool) -> None:
        self.kinds, self.seed, self.show = kinds, seed, show
        self.text = Text()
        graph = create_reflect(None, verifiers=[self.text, "arithmetic"], max_seconds=math.inf)
        self.ask = asking(graph.compile())
        self.right = {_CHECKED: Tally(), IN_TEXT: Tally()}
        self.planted, self.caught = Counter[str](), {name: Counter[str]() for name in self.right}
        self.failed = 0

    def add(self, row: Row) -> None:
        """Check the right record, and then each of its mistakes."""
        report = self._checked(row.with_gold_as_draft())
        if report["status"] == "error":
            return
        printed = printed_text(self.text, row)
        right = {_CHECKED: report, IN_TEXT: searched_in(printed, report)}
        for name, tally in self.right.items():
            tally.add(row, right[name])
        self._show(*_false_doubts(row, report))
        for kind in self.kinds:
            random = Random(f"{self.seed} {row.id} {kind}")
            if not (mistake := plant(kind, row.gold, row.unprinted, random)):
                continue
            report = self._checked(replace(row, draft=draft_text(mistake.record)))
            self.planted[kind] += 1
            for name, wrong in {_CHECKED: report, IN_TEXT: searched_in(printed, report)}.items():
                self.caught[name][kind] += is_caught(mistake, wrong, right[name])
            if not is_caught(mistake, report, right[_CHECKED]):
                doubts = " ".join(sorted(flagged_in(report))[:6]) or "none"
                self._show(f"{row.id} missed {kind}: {mistake.what} (doubts: {doubts})")

    def table(self) -> Iterator[list[str]]:
        yield ["", *self.right]
        for kind in self.kinds:
            shares = (share_in_words(c[kind], self.planted[kind]) for c in self.caught.values())
            yield [kind, *shares]
        shares = (share_in_words(c.total(), self.planted.total()) for c in self.caught.values())
        yield ["all mistakes caught", *shares]
        every = [figures for tally in self.right.values() if (figures := tally.figures())]
        for key in _OF_RIGHT_RECORDS:
            if every and every[0][key]["of"]:
                yield [SHARES[key], *(share_in_words(f[key]["count"], f[key]["of"]) for f in every)]

    def _checked(self, row: Row) -> Report:
        report = report_or_error(self.ask, row)
        if has_failed(report):
            self.failed += 1
            show_result(f"{row.id} failed: {report['failures'] or report['reason']}")
        return report

    def _show(self, *lines: str) -> None:
        if self.show and lines:
            show_result(*(" ".join(line.split()) for line in lines))


def is_caught(mistake: Mistake, report: Report, right: Report) -> bool:
    """`right` is the report on the record without the mistake."""
    flagged, before = flagged_in(report), flagged_in(right)
    return any(at in flagged and same not in before for at, same in mistake.pointers.items())


def _false_doubts(row: Row, report: Report) -> Iterator[str]:
    flagged = flagged_in(report).difference(row.unprinted)
    for claim in (claim for claim in report["claims"] if claim["id"] in flagged):
        value = json.dumps(claim["value"], ensure_ascii=False)[:100]
        yield f"{row.id} false doubt: {claim['id']} {value}: {why_in_words(claim)[:300]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("questions", type=Path, help='JSON Lines, whose rows have "gold"')
    add("--rename", action="store_true", help="give the records and schemas neutral keys")
    add("--scan", action="store_true", help='draw the pages, or a row\'s one "page", as scans')
    add(
        "--kinds", nargs="*", choices=KINDS, default=[*KINDS], metavar="KIND", help=", ".join(KINDS)
    )
    add("--limit", type=int, metavar="N", help="only the first N records")
    add("--ids", nargs="+", metavar="ID", help="only these rows")
    add("--show", action="store_true", help="list each miss and each false doubt")
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    rows: dict[object, tuple[Row, int | None]] = {}  # a record may come once for each of its drafts
    for row, line in zip(read_questions(args.questions), read_records(args.questions), strict=True):
        if row.gold is not None and (not args.ids or str(row.id) in args.ids):
            rows.setdefault((row.images, draft_text(row.gold)), (row, line.get("page")))
    if not rows:
        parser.error('none of these rows has "gold"')
    benchmark, started = Benchmark(args.kinds, args.seed, show=args.show), time.perf_counter()
    chosen = [*rows.values()][: args.limit]
    with tempfile.TemporaryDirectory() as folder:
        for row, page in chosen:
            drawn = scanned(row, page, Path(folder, "scan.pdf")) if args.scan else row
            benchmark.add(renamed(drawn) if args.rename else drawn)
    seconds = time.perf_counter() - started
    show_result(columns([*benchmark.table()]))
    show_result(f"{len(chosen)} records in {seconds:.0f} s; {benchmark.failed} checks failed")


if __name__ == "__main__":
    main()
