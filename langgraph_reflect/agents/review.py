"""Pausing for a person, and what their decision makes of a report."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from langgraph.config import get_config
from langgraph.types import interrupt

from langgraph_reflect.checking.confine import draft_stands, unmeasured, with_answer
from langgraph_reflect.checking.records import Record, draft_text, leaves, plain
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.checking.split import span_of
from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.graphs.preview import crop_url
from langgraph_reflect.report import Report, Status, marked_pictures, with_claims
from langgraph_reflect.report.claims import PERSON, Checked, found, is_corrected, why_in_words
from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import same

Review = bool | Literal["doubts"]

_DECISIONS = (
    'resume with "approve", "reject", {"answer": "your own text"} '
    'or {"values": {"/a/claims/id": "its right value"}}'
)
_MOST_CROPS = 20


class Reviewed(NamedTuple):
    report: Report
    is_accepted: bool
    """Whether a person let it go ahead."""
    values: Mapping[str, Any] = {}
    """By claim, what they said is right."""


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
            return _decided(report, decision, asked, schema)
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


def _decided(
    report: Report, decision: Any, asked: list[Checked], schema: Schema | None
) -> Reviewed:
    if decision == "approve" or decision is True:
        values = {c["id"]: c["value" if c["correction"] is None else "correction"] for c in asked}
        return Reviewed(_settled(report, values, "approved in review"), True, values)
    given = decision if isinstance(decision, dict) else {}
    answer = given.get("answer")
    if decision == "reject" or decision is False or (answer == report["draft"] != report["answer"]):
        return Reviewed(draft_stands(report, "unsure", "rejected in review"), False)
    if isinstance(given.get("values"), dict):
        return _with_values(report, given["values"], schema)
    if "record" in report and (values := _as_values(report, given, asked)) is not None:
        return _with_values(report, values, schema)
    if isinstance(answer, dict | list) and "record" in report:
        answer = draft_text(answer)
    if not (isinstance(answer, str) and answer.strip()):
        raise InputError(f"{decision!r} is not a decision")
    edited = with_answer(unmeasured(report), answer)
    if "call" in report and not isinstance(edited.get("record"), dict):
        raise InputError('a call takes {"values": ...}, or all of its arguments as an object')
    if "record" in edited:
        _validate(edited["record"], schema)
    now = dict(leaves(edited["record"])) if "record" in edited else {}
    changed = (
        c for c in report["claims"] if c in asked or now.get(c["id"], c["value"]) != c["value"]
    )
    values = {c["id"]: now[c["id"]] for c in changed if c["id"] in now}
    return Reviewed(_settled(edited, values, "edited in review"), True, values)


def _as_values(report: Report, given: Mapping[str, Any], asked: list[Checked]) -> Any:
    """Some fields by their names, or one value where only one field was in question."""
    record, answer = report["record"], given.get("answer")
    if (
        given
        and "answer" not in given
        and isinstance(record, dict)
        and given.keys() <= record.keys()
    ):
        return dict(leaves(given))
    if len(asked) != 1 or not isinstance(asked[0]["at"], str):
        return None
    if isinstance(answer, str) and not isinstance(asked[0]["value"], str):
        with suppress(ValueError):  # as it was typed into a text box
            answer = json.loads(answer.replace(",", ".") if len(amounts(answer)) == 1 else answer)
    is_a_value = isinstance(answer, int | float) or (
        isinstance(answer, str) and isinstance(asked[0]["value"], str) and not Record.within(answer)
    )
    return {asked[0]["id"]: answer} if is_a_value else None


def _with_values(report: Report, values: Mapping[str, Any], schema: Schema | None) -> Reviewed:
    values = {at: plain(v) if isinstance(v, date | Decimal) else v for at, v in values.items()}
    draft_text(values)
    if record := Record.within(report["answer"]):
        _require_known(values, [pointer for pointer, _ in leaves(record.value)])
        _validate((record := record.patched(values)).value, schema)
        text = record.text
    else:
        text = _in_prose(report, values)
    edited = with_answer(unmeasured(report), text)
    return Reviewed(_settled(edited, values, "edited in review"), True, values)


def _in_prose(report: Report, values: Mapping[str, Any]) -> str:
    claims = {each["id"]: each for each in report["claims"] if isinstance(each["at"], list)}
    _require_known(values, list(claims))
    text = report["answer"]
    for claim in sorted(map(claims.__getitem__, values), key=lambda each: each["at"], reverse=True):  # type: ignore[arg-type,return-value]
        at: Any = claim["at"]
        if report["answer"] != report["draft"]:
            words = (
                report["draft"][slice(*at)] if claim["correction"] is None else claim["correction"]
            )
            at = span_of(str(words), claim["statement"], text)
        if (value := values[claim["id"]]) == claim["value"] and claim["correction"] is None:
            continue
        if not at or not isinstance(value, str | int | float) or isinstance(value, bool):
            raise InputError(f'{claim["id"]} cannot be set to {value!r}: give an "answer" in words')
        text = f"{text[: at[0]]}{value}{text[at[1] :]}"
    return text


def _require_known(values: Mapping[str, Any], known: list[str]) -> None:
    if unknown := [each for each in values if each not in known]:
        raise InputError(f"{unknown[0]!r} names nothing: there are {', '.join(known[:20])}")


def _validate(record: Any, schema: Schema | None) -> None:
    try:
        if schema:
            schema.build(record)
    except Exception as error:  # a user's validator may raise anything
        raise InputError(f"the schema refuses it: {describe(error)}") from None


def _settled(report: Report, values: Mapping[str, Any], how: str) -> Report:
    claims = [
        by_a_person(claim, values[claim["id"]]) if claim["id"] in values else claim
        for claim in report["claims"]
    ]
    status: Status = "revised" if report["answer"] != report["draft"] else status_of(claims)
    return {**with_claims(report, claims), "status": status, "reason": f"{report['reason']}; {how}"}


def by_a_person(claim: Checked, value: Any) -> Checked:
    holds = value == claim["value"]
    wave = max((each["wave"] for each in claim["evidence"]), default=0) + 1
    return {
        **claim,
        "verdict": "supported" if holds else "rejected",
        "correction": None if holds else value,
        "confidence": claim["confidence"] if not holds and value == claim["correction"] else None,
        "evidence": [*claim["evidence"], found(PERSON, wave, holds, value=value, decisive=True)],
    }


def status_of(claims: list[Checked]) -> Status:
    """Of an answer that is unchanged."""
    verdicts = {claim["verdict"] for claim in claims if claim["origin"] != "context"}
    return "confirmed" if verdicts == {"supported"} else "unsure"
