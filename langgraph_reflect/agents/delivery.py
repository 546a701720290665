"""From a report to the message that the user gets."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from langchain_core.messages import AIMessage
from langgraph.config import get_config
from langgraph.types import interrupt

from langgraph_reflect.agents.checker import Compiled
from langgraph_reflect.checking.confine import with_answer
from langgraph_reflect.checking.records import leaves
from langgraph_reflect.errors import InputError, describe, logger
from langgraph_reflect.graphs.terminate import traces_of
from langgraph_reflect.report import Report, Status, marked_pictures, with_claims
from langgraph_reflect.report.claims import Checked
from langgraph_reflect.traces import TraceStore

_DECISIONS = 'resume with "approve", "reject" or {"answer": "your own text"}'


@dataclass(frozen=True)
class Delivery:
    shadow: bool
    review: bool
    traces: TraceStore | None = None

    def __post_init__(self) -> None:
        if self.shadow and self.review:
            raise InputError("shadow mode changes no answer, so there is nothing to review")

    @classmethod
    def of(cls, shadow: bool, review: bool, graph: Compiled, options: Mapping[str, Any]) -> Self:
        if (shadow or review) and options.get("environment") is not None:
            raise InputError("shadow and review cannot take back what was done in an environment")
        return cls(shadow, review, traces_of(graph))

    def settle(self, report: Report) -> Report:
        """The report as it stands after shadow mode or a person's review."""
        if self.shadow:
            self._log(report, report["draft"])
            return {**report, "shadow": True}
        if not self.review or report["status"] != "revised":
            return report
        settled = _reviewed(report)
        # Turning down a revision does not say that the draft is right.
        self._log(report, settled["answer"], is_right=settled["status"] == "revised")
        return settled

    def _log(self, report: Report, given: str, *, is_right: bool = False) -> None:
        if self.traces and (trace_id := report["trace_id"]):
            try:
                self.traces.append(trace_id, "delivery", "delivery", {"answer": given})
                if is_right:
                    self.traces.label(trace_id, given)
            except OSError as error:
                logger.warning("the trace is incomplete: %s", describe(error))


def changes_answer(report: Report) -> bool:
    return report["answer"] != report["draft"] and not report.get("shadow")


def answer_message(draft: AIMessage, report: Report) -> AIMessage:
    """A revision is a new message: a provider's ids and signatures belong to the draft's text."""
    if not changes_answer(report):
        return with_report(draft, report)
    message = AIMessage(
        report["answer"], id=str(uuid.uuid4()), name=draft.name, usage_metadata=draft.usage_metadata
    )
    return with_report(message, report)


def with_report(message: AIMessage, report: Report) -> AIMessage:
    metadata = {**message.response_metadata, "reflection": report}
    return message.model_copy(update={"response_metadata": metadata})


def draft_stands(report: Report, status: Status, why: str) -> Report:
    reason = f"{report['reason']}; {why}"
    kept = with_claims(_unmeasured(report), [_uncorrected(claim) for claim in report["claims"]])
    return {**with_answer(kept, report["draft"]), "status": status, "reason": reason}


def _uncorrected(claim: Checked) -> Checked:
    is_undone = claim["origin"] != "context" and claim["correction"] is not None
    return {**claim, "correction": None, "confidence": None} if is_undone else claim


def _edited(report: Report, text: str) -> Report:
    """A field's correction is what was delivered, whoever wrote it."""
    report = with_answer(_unmeasured(report), text)
    given = dict(leaves(report["record"])) if "record" in report else {}
    claims = [claim.copy() for claim in report["claims"]]
    for claim in (each for each in claims if each["id"] in given):
        if (new := given[claim["id"]]) != claim["correction"]:
            claim["correction"], claim["confidence"] = None if new == claim["value"] else new, None
    return with_claims(report, claims)


def _unmeasured(report: Report) -> Report:
    return {**report, "confidence": None, "confidence_source": None}


def _reviewed(report: Report) -> Report:
    if "thread_id" not in get_config().get("configurable", {}):  # it could never be resumed
        return draft_stands(report, "error", "review needs a checkpointer and a thread_id")
    request = {
        "type": "reflection_review",
        **{key: report.get(key) for key in ("draft", "answer", "reason", "regions")},
        "pictures": marked_pictures(report),
        "help": _DECISIONS,
    }
    decision = interrupt(request)
    while True:
        if decision == "approve" or decision is True:
            return {**report, "reason": f"{report['reason']}; approved in review"}
        text = decision.get("answer") if isinstance(decision, dict) else None
        if decision == "reject" or decision is False or text == report["draft"]:
            return draft_stands(report, "unsure", "rejected in review")
        if isinstance(text, str) and text.strip():
            reason = f"{report['reason']}; edited in review"
            return {**_edited(report, text), "reason": reason}
        # Raising would strand the thread, because the bad value is replayed on every resume.
        decision = interrupt({**request, "error": f"{decision!r} is not a decision"})
