"""A guarded call's doubts, and how the model is told of them."""

import json
from typing import Any

from langgraph_reflect.claims import OF_ROWS
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import Checked, is_disputed, why_in_words
from langgraph_reflect.report.rows import missing_rows

_MOST_ROWS = 50


def doubted_in(report: Report) -> list[Checked]:
    doubts = set(report["doubts"])
    return [claim for claim in report["claims"] if claim["id"] in doubts]


def disputed_in(report: Report) -> list[Checked]:
    return [claim for claim in doubted_in(report) if is_disputed(claim["evidence"])]


def read_instead(claim: Checked) -> Any:
    """The value that was read in place of the claim's. A list has none, even if it lacks a row."""
    if claim["kind"] in OF_ROWS:
        return None
    read = (finding["value"] for finding in claim["evidence"] if finding["supports"] is False)
    return next((value for value in read if value is not None), None)


def doubt_in_words(claim: Checked) -> str:
    doubt = {
        "argument": claim["id"],
        "given": claim["value"],
        "read": read_instead(claim),
        "why": why_in_words(claim),
    }
    if claim["kind"] == "list":
        doubt["given"] = claim["statement"]
        doubt["missing_rows"] = [row.item for row in missing_rows(claim["evidence"])[:_MOST_ROWS]]
    return json.dumps(doubt, ensure_ascii=False)
