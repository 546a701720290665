"""Figures on whole records: which of their mistakes were flagged, and what else was."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langgraph_reflect.checking.records import Record, pointer_to
from langgraph_reflect.evaluation.gold import (
    RIGHT,
    WRONG,
    ComparedList,
    Comparison,
    compare,
    paired,
)
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import Checked, is_doubted
from langgraph_reflect.report.rows import missing_rows

SHARES = {
    "wrong": "wrong values caught",
    "wrong_blank": "wrong blanks caught",
    "missing_rows": "missing rows caught",
    "surplus_rows": "surplus rows caught",
    "wrong_records": "wrong records with a doubt",
    "right": "right values flagged",
    "right_blank": "right blanks flagged",
    "whole_lists": "whole lists doubted",
    "right_records": "right records with no doubt",
    "fixed": "wrong values fixed",
    "changed": "right values changed",
    "proposed_cells": "right cells in proposed rows",
    "convention": "conventions flagged",
    "unprinted": "unprinted values flagged",
}
"""The shares that are counted, by their key in `summary.json`."""


class Tally:
    """The counts over any number of checked records."""

    def __init__(self) -> None:
        self._parts, self._wholes = Counter[str](), Counter[str]()
        self._scores = {True: Counter[float](), False: Counter[float]()}
        """Of the right values and of the wrong ones."""

    def add(self, row: Row, report: Report) -> None:
        claims, flagged = _claims_in(report), flagged_in(report)
        draft, answer = comparisons(row, report)
        for value in draft.values:
            self._count(value.outcome, value.at in flagged)
            if value.outcome in RIGHT + WRONG:
                self._scores[value.outcome in RIGHT][_score(claims.get(value.at))] += 1
        for compared in draft.lists:
            self._add_list(compared, claims, flagged)
        if draft.is_right:
            apart = {value.at for value in draft.values if value.outcome not in RIGHT}
            self._count("right_records", flagged <= apart)
        else:
            self._count("wrong_records", bool(flagged))
        for was_right, is_right in value_changes(draft, answer):
            self._count("changed" if was_right else "fixed", was_right != is_right)
        self._count_right("draft_accuracy", draft)
        self._count_right("accuracy", answer)

    def figures(self) -> dict[str, Any] | None:
        if not (n := self._wholes["right_records"] + self._wholes["wrong_records"]):
            return None
        before, after = self._share("draft_accuracy"), self._share("accuracy")
        return {
            "n": n,
            **{key: {"count": self._parts[key], "of": self._wholes[key]} for key in SHARES},
            "auroc": auroc(self._scores[True], self._scores[False]),
            "accuracy": after,
            "gain": None if before is None or after is None else after - before,
            "break_rate": self._share("changed"),
        }

    def _add_list(
        self, compared: ComparedList, claims: Mapping[str, Checked], flagged: set[str]
    ) -> None:
        at, items, missing, surplus = compared
        reported = missing_rows(claims[at]["evidence"]) if at in flagged else []
        self._count("missing_rows", min(len(reported), len(missing)), len(missing))
        doubted = [item for n, item in enumerate(items) if pointer_to(n, at) in flagged]
        extra = [items[index] for index in surplus]  # of a doubled item, either copy will do
        caught = sum(item in extra for item in doubted)
        self._count("surplus_rows", min(caught, len(surplus)), len(surplus))
        if not (missing or surplus):
            self._count("whole_lists", at in flagged)
        proposed = [row.item for row in reported if row.item is not None]
        partners = paired(proposed, missing)
        for index, item in enumerate(proposed):
            right = missing[partners[index]] if index in partners else None
            self._count_right("proposed_cells", compare(item, right))

    def _count_right(self, key: str, comparison: Comparison) -> None:
        right = comparison.count("right")
        self._count(key, right, right + comparison.count_wrong())

    def _count(self, key: str, part: int, whole: int = 1) -> None:
        self._parts[key] += part
        self._wholes[key] += whole

    def _share(self, key: str) -> float | None:
        return self._parts[key] / self._wholes[key] if self._wholes[key] else None


def record_figures(rows: Sequence[Row], reports: Mapping[str, Report]) -> dict[str, Any] | None:
    """Over the rows that have `gold`. Those that ended in an error are left out."""
    tally = Tally()
    for row in rows:
        report = reports.get(str(row.id))
        if row.gold is not None and report and report["status"] != "error":
            tally.add(row, report)
    return tally.figures()


def comparisons(row: Row, report: Report) -> tuple[Comparison, Comparison]:
    """The draft's with gold, and the answer's. Text that holds no record lacks everything."""

    def compared(text: str) -> Comparison:
        record = Record.within(text)
        return compare(record.value if record else None, row.gold, row.unprinted)

    draft = compared(report["draft"])
    return draft, draft if report["answer"] == report["draft"] else compared(report["answer"])


def value_changes(draft: Comparison, answer: Comparison) -> Iterator[tuple[bool, bool]]:
    """For each of the draft's right and wrong values, whether it was right and whether it is."""
    right = {value.gold_at for value in answer.values if value.outcome in RIGHT}
    for value in draft.values:
        if value.outcome in RIGHT + WRONG:
            yield value.outcome in RIGHT, value.gold_at in right


def flagged_in(report: Report) -> set[str]:
    """The pointers whose claims were doubted or rejected, with a correction or without."""
    return {at for at, claim in _claims_in(report).items() if _is_flagged(claim)}


def auroc(right: Counter[float], wrong: Counter[float]) -> float | None:
    """The chance that a right value has a higher score than a wrong one. A tie counts half."""
    if not (right and wrong):
        return None
    wins, lower = 0.0, 0
    for score in sorted({*right, *wrong}):
        wins += right[score] * (lower + wrong[score] / 2)
        lower += wrong[score]
    return wins / (right.total() * wrong.total())


def _claims_in(report: Report) -> dict[str, Checked]:
    return {at: claim for claim in report["claims"] if isinstance(at := claim["at"], str)}


def _is_flagged(claim: Checked) -> bool:
    return claim["verdict"] == "rejected" or is_doubted(claim)


def _score(claim: Checked | None) -> float:
    """That the draft's value is right. A corrected claim's confidence is in the new value."""
    if claim is None:
        return 0.5
    if claim["confidence"] is not None and claim["correction"] is None:
        return claim["confidence"]
    return 0 if _is_flagged(claim) else 1 if claim["verdict"] == "supported" else 0.5
