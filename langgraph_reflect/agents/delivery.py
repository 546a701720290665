"""From a report to the message that the user gets."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.config import get_config
from langgraph.types import interrupt

from langgraph_reflect.core.errors import InputError
from langgraph_reflect.core.report import Report, Status, marked_pictures

_DECISIONS = 'resume with "approve", "reject" or {"answer": "your own text"}'


@dataclass(frozen=True)
class Delivery:
    shadow: bool
    review: bool

    def __post_init__(self) -> None:
        if self.shadow and self.review:
            raise InputError("shadow mode changes no answer, so there is nothing to review")

    def check_options(self, options: Mapping[str, Any]) -> None:
        if (self.shadow or self.review) and options.get("environment") is not None:
            raise InputError("shadow and review cannot take back what was done in an environment")

    def settle(self, report: Report) -> Report:
        """The report as it stands after shadow mode or a person's review."""
        if self.shadow:
            return {**report, "shadow": True}
        return _reviewed(report) if self.review and report["status"] == "revised" else report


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
    return {**_unmeasured(report), "status": status, "answer": report["draft"], "reason": reason}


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
            return {**_unmeasured(report), "answer": text, "reason": reason}
        # Raising would strand the thread, because the bad value is replayed on every resume.
        decision = interrupt({**request, "error": f"{decision!r} is not a decision"})
