"""Whether claims are right as often as their confidence says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from langgraph_reflect.evaluation.calibration.examples import examples_in
from langgraph_reflect.evaluation.metrics import Metric
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import CUT

BINS = 10


def outcomes(row: Row, report: Report, metric: Metric) -> Iterator[tuple[float, bool]]:
    """For each labelled claim with a confidence, that and whether what was delivered is right."""
    claims = {claim["id"]: claim for claim in report["claims"]}
    for example in examples_in(row, report, metric):
        claim = claims.get(example.claim.id)
        if claim and claim["confidence"] is not None and example.is_sampled:
            new = claim["correction"]
            is_right = example.is_right(None if new == CUT else new)
            yield claim["confidence"], example.draft_right if new is None else is_right


def reliability(
    rows: Sequence[Row], reports: Mapping[str, Report], metric: Metric
) -> dict[str, Any] | None:
    """`error` is the expected calibration error over bins of equal width, and `brier` the mean
    square of the gaps between each confidence and its outcome.
    """
    binned = defaultdict(list)
    for row in rows:
        if (report := reports.get(str(row.id))) and report["status"] != "error":
            for confidence, is_right in outcomes(row, report, metric):
                binned[min(int(confidence * BINS), BINS - 1)].append((confidence, is_right))
    bins = [
        {"n": len(own), "confidence": fmean(c for c, _ in own), "right": fmean(r for _, r in own)}
        for _, own in sorted(binned.items())
    ]
    if not (n := sum(each["n"] for each in bins)):
        return None
    error = sum(each["n"] * abs(each["confidence"] - each["right"]) for each in bins) / n
    brier = fmean((confidence - right) ** 2 for own in binned.values() for confidence, right in own)
    return {"n": n, "error": error, "brier": brier, "bins": bins}
