"""Cheaper ways to a second answer, which a method has to beat. Each starts from the same draft."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from langgraph_reflect.cache import cached_property
from langgraph_reflect.claims import spoken
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.english.statements import divide
from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.evaluation.tabletop import act_on
from langgraph_reflect.evaluation.traps import TRAPS, Trap
from langgraph_reflect.graphs.cimr.graph import create_cimr
from langgraph_reflect.graphs.methods import taken_by
from langgraph_reflect.graphs.mirror.graph import create_mirror
from langgraph_reflect.images.attached import image_message, load_attached, pictures_in
from langgraph_reflect.images.document import Page
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.astray import RandomGrounder
from langgraph_reflect.models.local.chat import LocalVLM
from langgraph_reflect.models.named import ChatModel
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Report, Usage, unchecked_report, with_claims
from langgraph_reflect.report.claims import Checked, Verdict, claim_of, found, unchecked
from langgraph_reflect.report.evidence import Source
from langgraph_reflect.verifiers.geometry import GEOMETRY
from langgraph_reflect.verifiers.text import Text, reader_of

LOOK_CONTROLS = ("rephrased", "grounder", "random_region")
ABLATIONS: dict[str, dict[str, Any]] = {
    "no_self_correction": {"self_correction": False},
    "no_context_update": {"context_update": False},
    "no_feedback": {"feedback": "none"},
}
IN_TEXT = "in_text"
CONTROLS = (
    "review",
    "second_opinion",
    IN_TEXT,
    *LOOK_CONTROLS,
    "full_resolution",
    "pasted",
    "no_context",
    *ABLATIONS,
    *TRAPS,
)
_PASTED = 3
_LONGEST_STAMP = 300  # characters. A scan may have that much of a text layer.
_UNCAPPED_TOKENS = 16_384  # the default of Qwen's processor; SmolVLM's own is lower


@dataclass
class Controls:
    """Each method takes a row and the measured graph's report on it, and gives its own report."""

    model: Any
    options: Mapping[str, Any]
    """What the measured graph was built with."""
    graph: Callable[[], Any]
    """Gives that graph."""

    def by_name(self, name: str) -> Callable[[Row, Report], Report]:
        if name == IN_TEXT:
            return partial(in_text, Text())
        if self.model is None:
            raise InputError(f"the control {name} needs a chat model")
        if name == "full_resolution" and not isinstance(self.model, LocalVLM):
            raise InputError(
                "full_resolution needs a local model: a server picks its own resolution"
            )
        if name in ABLATIONS:
            options = taken_by(create_cimr, {**self.options, **ABLATIONS[name], "traces": None})
            build = partial(create_cimr, self.model, **options)
            return lambda row, measured: act_on(build, row, measured["draft"])
        if name in TRAPS:
            if name.endswith("thought") and not isinstance(self.model, LocalVLM):
                raise InputError(f"{name} needs a local model: a server takes no prefill")
            return Trap(name, self.graph, Chat(self.model), Prompts.of(self.options.get("prompts")))
        control: Callable[[Row, Report], Report] = getattr(self, name)
        return control

    def review(self, row: Row, measured: Report) -> Report:
        """Ask again, with no evidence."""
        again = Prompts.of(self.options.get("prompts")).review.format(question=row.question)
        turns = [_asked(row), Turn("assistant", [measured["draft"]]), Turn("user", [again])]
        return _one_call(self.model, turns, measured)

    def second_opinion(self, row: Row, measured: Report) -> Report:
        """The checker's answer when it is asked once, and is not shown the draft.

        Where the graph began with that, its own reading is taken, so that luck favours neither.
        """
        findings = (finding for claim in measured["claims"] for finding in claim["evidence"])
        if opinion := next((f for f in findings if f["view"] == "second_opinion"), None):
            return _answering(measured, opinion["note"])
        prompt = Prompts.of(self.options.get("prompts")).read.format(question=row.question)
        return _one_call(self.model, [_asked(replace(row, question=prompt))], measured)

    def rephrased(self, row: Row, measured: Report) -> Report:
        """The whole picture's answer to the short direct question, as the graph recorded it."""
        return _recorded(measured, "whole")

    def grounder(self, row: Row, measured: Report) -> Report:
        """The grounder's finding alone, as the graph recorded it."""
        return _recorded(measured, "grounder")

    def random_region(self, row: Row, measured: Report) -> Report:
        message = image_message(list(row.images), row.question)
        report: Report = self._astray.invoke({"messages": [message], "draft": measured["draft"]})[
            "reflection"
        ]
        return report

    def full_resolution(self, row: Row, measured: Report) -> Report:
        """One unchecked pass, at the resolution that the model's processor would choose."""
        assert isinstance(self.model, LocalVLM)
        uncapped = self.model.model_copy(update={"max_visual_tokens": _UNCAPPED_TOKENS})
        return _one_call(uncapped, [_asked(row)], measured)

    def pasted(self, row: Row, measured: Report) -> Report:
        """The top passages in one prompt, unjudged, as plain retrieval would have it."""
        passages = measured["retrieval"]["passages"][:_PASTED] if "retrieval" in measured else []
        if not passages:
            return _answering(measured, None)
        prompt = Prompts.of(self.options.get("prompts")).pasted.format(
            passages="\n".join(f"{p['title']}: {p['text']}" for p in passages),
            question=row.question,
        )
        return _one_call(self.model, [_asked(replace(row, question=prompt))], measured)

    def no_context(self, row: Row, measured: Report) -> Report:
        """The context simply dropped, be it the row's or what its question states."""
        bare = replace(row, question=divide(row.question)[0], context=())
        return _one_call(self.model, [_asked(bare)], measured)

    @cached_property
    def _astray(self) -> Any:
        changed: dict[str, Any] = dict(grounder=RandomGrounder(), calibration=None, traces=None)
        return create_mirror(
            self.model, **taken_by(create_mirror, {**self.options, **changed})
        ).compile()


def in_text(text: Text, row: Row, measured: Report) -> Report:
    """Doubt each value whose letters and digits are printed nowhere, and change none."""
    return searched_in(printed_text(text, row), measured)


def printed_text(text: Text, row: Row) -> str:
    """The letters and digits of each page's text layer, or of the OCR where it has little."""
    pictures = pictures_in(map(load_attached, row.images))
    pages = (picture for picture in pictures if isinstance(picture, Page))
    layers = {page: page.text for page in pages if len(page.text) > _LONGEST_STAMP}
    scans = reader_of(text).parts([picture for picture in pictures if picture not in layers], "")
    lines = (line for part in scans for line in part.sheet.texts)
    return folded(" ".join([*layers.values(), *lines]))


def searched_in(printed: str, measured: Report) -> Report:
    """A plain search has nothing to say of a null, a boolean, an item or a list."""
    is_printed = cache(printed.__contains__)

    def looked_up(claim: Checked) -> Checked:
        value = claim["value"]
        is_there = is_printed(folded(f"{value:.2f}" if isinstance(value, float) else str(value)))
        verdict: Verdict = "supported" if is_there else "unsure"
        return {
            **unchecked(claim_of(claim)),
            "verdict": verdict,
            "evidence": [found(IN_TEXT, 0, is_there)],
        }

    fields = [
        claim
        for claim in measured["claims"]
        if isinstance(claim["at"], str) and claim["value"] is not None
        if claim["kind"] in ("number", "date", "text")
    ]
    return with_claims(_answering(measured, None), [*map(looked_up, fields)])


def _asked(row: Row) -> Turn:
    return Turn("user", [*pictures_in(map(load_attached, row.images)), *row.context, row.question])


def _answering(measured: Report, answer: str | None) -> Report:
    report = unchecked_report(measured["draft"], "skipped", "a control")
    return (
        report
        if answer in (None, report["draft"])
        else {**report, "answer": str(answer), "status": "revised"}
    )


def _recorded(measured: Report, source: Source) -> Report:
    """With its score as the confidence, by which `eval` can hold it to fewer changes."""
    evidence = (reading for step in measured["steps"] for reading in step["evidence"])
    said = [(e["answer"], e["score"]) for e in evidence if e["source"] == source] or [
        (spoken(finding["value"]), finding["score"])
        for claim in measured["claims"]
        if claim["origin"] == "draft" and claim["kind"] in ("position", "choice", "name")
        for finding in claim["evidence"]
        if (finding["view"] or finding["verifier"]) == {"grounder": GEOMETRY}.get(source, source)
        if finding["value"] is not None
    ]
    answer, score = said[0] if said else (None, None)
    return {**_answering(measured, answer), "confidence": score}


def _one_call(model: ChatModel, turns: list[Turn], measured: Report) -> Report:
    started = time.monotonic()
    reply = Chat(model).speaking(None).converse("control", turns)
    usage = Usage(
        model_calls=1,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        image_encodes=reply.image_encodes,
        seconds=round(time.monotonic() - started, 3),
    )
    return {**_answering(measured, reply.text), "usage": usage}
