"""From labelled runs to labelled claims, which are what a calibration is fitted on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from langgraph_reflect.checking.records import leaves
from langgraph_reflect.checking.short_answers import answer_claim
from langgraph_reflect.claims import OF_ROWS, Claim, spoken
from langgraph_reflect.evaluation.gold import RIGHT, WRONG, outcome_of
from langgraph_reflect.evaluation.labelled import field_is_right, items_of
from langgraph_reflect.evaluation.metrics import Metric, answers_row
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.evaluation.records import comparisons
from langgraph_reflect.graphs.looks.inquiry import finding_of
from langgraph_reflect.graphs.looks.votes import count_votes
from langgraph_reflect.report import Report, Step, looks
from langgraph_reflect.report.claims import MODEL, StoredFinding, claim_of, found

_UNCHECKED = Claim("", "draft", None, "", "statement", "")


@dataclass(frozen=True)
class Example:
    row: Row
    claim: Claim
    evidence: list[StoredFinding]
    draft_right: bool
    is_right: Callable[[Any], bool]
    """Of the claim once it is rejected, with this value in its place or with none."""
    is_sampled: bool = True
    """False if it has a label only because it is right, and so says nothing of the odds."""

    def stages(self) -> list[list[StoredFinding]]:
        """The evidence as it stood at each point where the graph could have stopped."""
        waves = sorted({finding["wave"] for finding in self.evidence})
        return [[finding for finding in self.evidence if finding["wave"] <= wave] for wave in waves]


def examples_in(row: Row, report: Report, metric: Metric) -> Iterator[Example]:
    weighed = (c for c in report["claims"] if c["origin"] == "draft" and c["kind"] not in OF_ROWS)
    claims = [(claim_of(c), c["evidence"]) for c in weighed]
    if report["version"] == 1:
        claims = [*_claims_in(looks(report["steps"]))]
    for item in items_of(row, report):
        for checked in item.claims if item.group != "drafts" else []:
            judge = partial(_field_right, row.fields.get(checked["id"], ()), item.was_right)
            is_right = judge if item.group == "fields" else partial(_is_cut_rightly, item.was_right)
            yield Example(row, claim_of(checked), checked["evidence"], item.was_right, is_right)
    if row.gold is not None and not row.fields:
        yield from _values_against_gold(row, report)
    if row.answers:
        right = answers_row(row, report["draft"], metric)
        own = [pair for pair in claims if pair[0].question == row.question] or claims
        if len(own) == 1:
            yield Example(row, *own[0], right, partial(_answer_right, row, metric, right))
            return
    elif row.draft_true is None:
        return
    else:
        right = row.draft_true
    # Every claim of a right answer is right. Of a wrong one, the label does not say which is not,
    # unless one claim is all of it.
    for claim, evidence in claims or [(_UNCHECKED, [])]:
        is_all = len(claims) < 2 or _is_all_of(claim, report["draft"])
        if right or is_all:
            yield Example(row, claim, evidence, right, lambda _: False, is_all)


def _values_against_gold(row: Row, report: Report) -> Iterator[Example]:
    """Each value and blank of a record that `gold` shows to be right or wrong."""
    claims = {claim["id"]: claim for claim in report["claims"] if claim["kind"] not in OF_ROWS}
    golden = dict(leaves(row.gold))
    for at, gold_at, outcome in comparisons(row, report)[0].values:
        if at in claims and outcome in RIGHT + WRONG:
            judge = partial(_is_as_in_gold, golden.get(gold_at), outcome in RIGHT)
            claim = claims[at]
            yield Example(row, claim_of(claim), claim["evidence"], outcome in RIGHT, judge)


def _is_as_in_gold(right: Any, was_right: bool, value: Any) -> bool:
    return was_right if value is None else outcome_of(value, right) in RIGHT


def _claims_in(steps: Sequence[Step]) -> Iterator[tuple[Claim, list[StoredFinding]]]:
    """Those of a version 1 report, whose evidence is in its steps alone."""
    for check in dict.fromkeys(step["check"] for step in steps):
        own = [step for step in steps if step["check"] == check]
        readings = ((step, reading) for step in own for reading in step["evidence"])
        seen = (pair for pair in readings if pair[1]["source"] != "blind" and own[0]["expected"])
        findings, wave = [], 1
        for step, reading in seen:
            wave += reading["source"] == "crop"  # the looks could have stopped before each
            findings.append(finding_of(step, reading, wave))
        supports, value = count_votes(findings, own)
        if supports is not None:
            findings.append(found(MODEL, wave, supports, view="votes", value=value))
        yield answer_claim("c1", check, own[0]["expected"] or ""), findings


def _is_all_of(claim: Claim, draft: str) -> bool:
    return claim.kind == "statement" and claim.value == draft.strip()


def _field_right(labels: tuple[Any, ...], was_right: bool, value: Any) -> bool:
    return was_right if value is None else field_is_right(value, labels)


def _is_cut_rightly(was_right: bool, value: Any) -> bool:
    return not was_right


def _answer_right(row: Row, metric: Metric, was_right: bool, value: Any) -> bool:
    return was_right if value is None else answers_row(row, spoken(value), metric)
