"""Holding a whole new answer, as a paper's loop gives one, to what its looks really rejected."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langgraph_reflect.checking.changes import Change, is_faithful
from langgraph_reflect.checking.records import Record, fields_of, leaves
from langgraph_reflect.checking.rewrite import rewritten
from langgraph_reflect.checking.schema import Schema, patched
from langgraph_reflect.checking.split import span_of
from langgraph_reflect.english.answers import read_yes_no
from langgraph_reflect.errors import InputError
from langgraph_reflect.report import Report, Status, carried_out, with_claims
from langgraph_reflect.report.claims import Checked, claim_of, is_corrected
from langgraph_reflect.values.compare import kind_of, like, same
from langgraph_reflect.values.corrections import correction_of
from langgraph_reflect.values.figures import DIGITS


def confined(report: Report, schema: Schema | None) -> Report:
    """A record stays a record, and prose changes only where it was rejected."""
    try:
        record = Record.within(report["draft"])
        fields = dict(leaves(record.value)) if record else {}
    except InputError:  # the model's own draft is past the limits
        return report
    if carried_out(report["steps"]) is not None:
        return report
    return _as_record(report, record, fields, schema) if record else _as_prose(report)


def with_answer(report: Report, answer: str) -> Report:
    """With a `record` that agrees with it."""
    report = report.copy()
    report["answer"] = answer
    report.pop("record", None)
    with suppress(InputError):
        if Record.within(report["draft"]) and (record := Record.within(answer)):
            report["record"] = record.value
    return report


def agreed(draft: Any, restated: Any, decided: Sequence[Any]) -> dict[str, Any]:
    """By pointer, those of a restated record's changes that say what was decided."""
    new = dict(leaves(restated))
    changed = {at: new[at] for at, old in leaves(draft) if new.get(at, old) != old}
    return {at: value for at, value in changed.items() if any(_says(d, value) for d in decided)}


def _says(decided: Any, value: Any) -> bool:
    """What was decided may be a sentence, as a reviewer's is."""
    if same(kind_of(value), value, decided):
        return True
    if isinstance(value, bool):
        return read_yes_no(str(decided)) == value
    if isinstance(value, int | float):
        return any(same("number", value, each) for each in DIGITS.findall(str(decided)))
    return bool(value and span_of(value, "", str(decided)))


def _corrected(report: Report) -> list[Checked]:
    return [c for c in report["claims"] if c["correction"] is not None and c["origin"] == "draft"]


def _as_record(
    report: Report, record: Record, fields: dict[str, Any], schema: Schema | None
) -> Report:
    if report["answer"] == report["draft"] and not _corrected(report):
        supported = sum(claim["verdict"] == "supported" for claim in report["claims"])
        if report["status"] == "confirmed" and supported < len(fields_of(record.value, ())):
            reason = f"{report['reason']}, but the record says more"
            return {**report, "status": "unsure", "reason": reason}
        return report
    corrected, values = _corrected(report), dict[str, Any]()
    if restated := Record.within(report["answer"]):
        values = agreed(record.value, restated.value, [each["correction"] for each in corrected])
    for claim in corrected if not values else []:
        # A yes or a no could be about anything, so it does not say which field it is.
        tested = [
            at
            for at, old in fields.items()
            if not isinstance(old, bool) and same(kind_of(old), old, claim["value"])
        ]
        if len(tested) == 1:
            old = fields[tested[0]]
            if (new := like(kind_of(old), old, claim["correction"])) is not None:
                values[tested[0]] = new
    safe = {at: correction_of(kind_of(fields[at]), fields[at], values[at]) for at in values}
    values = {at: safe[at] for at in safe if safe[at] is not None or values[at] is None}
    changed, taken = patched(record, values, schema)
    if taken:
        return {**report, "answer": changed.text}
    reason = f"{report['reason']}, but it is not clear how that fits the record"
    kept = with_claims(report, [{**claim, "correction": None} for claim in report["claims"]])
    kept["proposal"], kept["confidence"], kept["confidence_source"] = report["answer"], None, None
    return {**kept, "answer": report["draft"], "status": "unsure", "reason": reason}


def _as_prose(report: Report) -> Report:
    """A look that tested a part of a long answer has no say about the rest."""
    draft = report["draft"]
    partly = {step["check"] for step in report["steps"] if step.get("partial")}
    changes = [
        Change(replace(claim_of(claim), at=at), claim["correction"])
        for claim in _corrected(report)
        if claim["question"] in partly and (at := _place_of(claim, draft))
    ]
    if not changes:
        return _as_read(report)
    if is_faithful(draft, (0, len(draft)), changes, [], report["answer"]):
        return report
    text, made = rewritten(draft, changes)
    return {**report, "answer": text} if made else report


def _as_read(report: Report) -> Report:
    """A reply that keeps the old value, or restates a number wrongly, yields to the reading."""
    for claim in (each for each in _corrected(report) if each["kind"] == "text"):
        read, answer = claim["correction"], report["answer"]
        is_number = kind_of(read) == "number" and DIGITS.search(answer)
        if answer == report["draft"] or (
            is_number and not _says(answer, like("number", 0.0, read))
        ):
            return {**report, "answer": str(read)}
    return report


def _place_of(claim: Checked, draft: str) -> list[int] | None:
    if claim["kind"] == "text":
        return span_of(str(claim["value"]), claim["question"], draft)
    words = (word.strip(".,;") for word in draft.split() if claim["kind"] == "count")
    number = next((word for word in words if same("count", word, claim["value"])), "")
    return span_of(number, claim["question"], draft)


def draft_stands(report: Report, status: Status, why: str) -> Report:
    """With every correction taken back, which leaves those claims in doubt."""

    def uncorrected(claim: Checked) -> Checked:
        if not is_corrected(claim):
            return claim
        claim = {**claim, "correction": None, "confidence": None}
        claim.pop("added", None)
        return claim

    kept = with_claims(unmeasured(report), [*map(uncorrected, report["claims"])])
    return {
        **with_answer(kept, report["draft"]),
        "status": status,
        "reason": f"{report['reason']}; {why}",
    }


def unmeasured(report: Report) -> Report:
    return {**report, "confidence": None, "confidence_source": None}
