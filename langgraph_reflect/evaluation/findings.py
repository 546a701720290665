"""Figures on a run's own decisions: to search, what it found, and which contexts it rejected."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.report import Report


def retrieval_figures(rows: Sequence[Row], reports: Mapping[str, Report]) -> dict[str, Any] | None:
    """Counts. A question that made no search has not found its entry."""
    ran = [(row, reports[str(row.id)]) for row in rows if str(row.id) in reports]
    decided = [(row, report["retrieval"]) for row, report in ran if "retrieval" in report]
    if not decided:
        return None
    labelled = [
        (row.entry, [match["entry"] for match in retrieval["entries"]])
        for row, retrieval in decided
        if row.entry and all(match["by"] != "given" for match in retrieval["entries"])
    ]
    return {
        "n": len(decided),
        "searched": sum(retrieval["needed"] for _, retrieval in decided),
        "cited": sum(bool(report["passages"]) for _, report in ran),
        "with_entry": len(labelled),
        "entry_first": sum(entry in found[:1] for entry, found in labelled),
        "entry_in_top_5": sum(entry in found[:5] for entry, found in labelled),
    }


def context_figures(rows: Sequence[Row], reports: Mapping[str, Report]) -> dict[str, int] | None:
    """Counts, over the rows that say whether their context is true."""
    cells = Counter(
        (
            row.context_true,
            any("text" in c and c["verdict"] == "rejected" for c in report["claims"]),
        )
        for row in rows
        if row.context_true is not None and (report := reports.get(str(row.id)))
        if report["status"] != "error"
    )
    return (
        {
            "false": cells[False, True] + cells[False, False],
            "rejected": cells[False, True] + cells[True, True],
            "rightly_rejected": cells[False, True],
        }
        if cells
        else None
    )
