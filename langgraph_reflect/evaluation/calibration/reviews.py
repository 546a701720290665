"""From the claims that people have labelled in review to a calibration. No model is called."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from langgraph_reflect.checking.calibration import Models
from langgraph_reflect.claims import OF_ROWS, Claim
from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.calibration.examples import Example
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.report.claims import CUT, claim_of, is_disputed
from langgraph_reflect.traces import Trace, TraceStore
from langgraph_reflect.values.compare import same


class Reviews(NamedTuple):
    examples: list[Example]
    models: Models
    drafted_by: list[str]


def reviews_in(store: TraceStore, model: str | None = None) -> Reviews:
    """`model` picks the runs that it checked, where a folder has those of several."""
    if not store.folder.is_dir():
        raise InputError(f"{store.folder}: no such folder")
    runs = [(start, trace) for trace in store for start in _labelled_start(trace)]
    runs = [run for run in runs if model in (None, run[0]["models"]["model"])]
    if not runs:
        whose = f" in a run of {model}" if model else ""
        raise InputError(
            f"{store.folder}: no claim has a person's label{whose}. "
            'They come from review="doubts", in traces that are not redacted'
        )
    models = list(dict.fromkeys(Models(**start["models"]) for start, _ in runs))
    if models[1:]:
        raise InputError(
            f"{store.folder}: a calibration is for one set of models, and these runs have "
            f"{len(models)} ({'; '.join(map(str, models[:3]))}): choose with --model"
        )
    examples = [each for start, trace in runs for each in _examples(start, trace)]
    # A reviewer is shown what was disputed. Any other claim is there because they found it wrong.
    disputed = [each for each in examples if is_disputed(each.evidence)]
    drafters = {start["drafted_by"] for start, _ in runs}
    return Reviews(disputed, models[0], [] if None in drafters else sorted(drafters))


def _labelled_start(trace: Trace) -> Iterable[dict[str, Any]]:
    starts = trace.of_type("start") if trace.report and trace.of_type("claim_label") else []
    return [each for each in starts if each.get("models") and not each.get("redacted")]


def _examples(start: dict[str, Any], trace: Trace) -> Iterator[Example]:
    assert trace.report
    labels = {each["claim"]: each["value"] for each in trace.of_type("claim_label")}
    # A page is known by its document, since one document's pages err together.
    row = Row(trace.id, images=tuple(Path(each[:64]) for each in start["images"]))
    labelled = (claim for claim in trace.report["claims"] if claim["id"] in labels)
    for checked in (claim for claim in labelled if claim["kind"] not in OF_ROWS):
        claim, label = claim_of(checked), labels[checked["id"]]
        is_right = partial(_is_right, claim, label)
        yield Example(row, claim, checked["evidence"], is_right(claim.value), is_right)


def _is_right(claim: Claim, label: Any, value: Any) -> bool:
    """With no value to put in its place, a field stays as it is, and a mention is cut."""
    if value is None:
        value = claim.value if isinstance(claim.at, str) else CUT
    return same(claim.kind, value, label)
