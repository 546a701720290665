"""Pausing for a person."""

from typing import Any, Literal

from langgraph.config import get_config
from langgraph.types import interrupt

from langgraph_reflect.agents.decisions import Reviewed, decided
from langgraph_reflect.checking.confine import draft_stands
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.errors import InputError
from langgraph_reflect.graphs.preview import crop_url
from langgraph_reflect.report import Report, marked_pictures
from langgraph_reflect.report.claims import Checked, is_corrected, why_in_words
from langgraph_reflect.values.compare import same

Review = bool | Literal["doubts"]

_DECISIONS = (
    'resume with "approve", "reject", {"answer": "your own text"} '
    'or {"values": {"/a/claims/id": "its right value"}}'
)
_MOST_CROPS = 20


def wants_review(review: Review, report: Report) -> bool:
    if review == "doubts":
        return bool(report["doubts"])
    return bool(review) and report["status"] == "revised"


def reviewed(report: Report, review: Review, schema: Schema | None) -> Reviewed:
    if "thread_id" not in get_config().get("configurable", {}):  # it could never be resumed
        why = "review needs a checkpointer and a thread_id"
        return Reviewed(draft_stands(report, "error", why), False)
    shown = [c for c in report["claims"] if c["id"] in report["doubts"]]
    shown += filter(is_corrected, report["claims"])
    request = {
        "type": "reflection_review",
        **{key: report.get(key) for key in ("draft", "answer", "reason", "regions", "doubts")},
        **({"call": report["call"]} if "call" in report else {}),
        "claims": [_for_a_person(each, n < _MOST_CROPS) for n, each in enumerate(shown)],
        "pictures": marked_pictures(report),
        "help": _DECISIONS,
    }
    # To approve a revision is not to have looked at the doubts beside it.
    asked = [each for each in shown if review == "doubts" or each["correction"] is not None]
    decision = interrupt(request)
    while True:
        try:
            return decided(report, decision, asked, schema)
        except InputError as error:
            # Raising would strand the thread, because the bad value is replayed on every resume.
            decision = interrupt({**request, "error": str(error)})


def _for_a_person(claim: Checked, with_crop: bool) -> dict[str, Any]:
    candidates = [{"value": claim["value"], "by": ["draft"]}]
    for each in claim["evidence"]:
        value = claim["value"] if each["supports"] else each["value"]
        if each["supports"] or (each["supports"] is False and value is not None):
            known = (c for c in candidates if same(claim["kind"], c["value"], value))
            if (candidate := next(known, None)) is None:
                candidates.append(candidate := {"value": value, "by": []})
            candidate["by"] = list(dict.fromkeys([*candidate["by"], each["verifier"]]))
    region = next(iter(claim["regions"]), None)
    stored: Any = claim
    return {
        **{key: stored[key] for key in ("id", "statement", "value", "correction", "confidence")},
        "candidates": candidates,
        "why": why_in_words(claim),
        "region": region,
        "crop": crop_url(region) if region and with_crop else None,
    }
