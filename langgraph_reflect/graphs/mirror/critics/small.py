"""The critic for a model that cannot write JSON, point or critique."""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_reflect.checking.v1.rules import weighed
from langgraph_reflect.english.phrases import head, needs_whole_view
from langgraph_reflect.english.questions import Question, parse_question
from langgraph_reflect.graphs.mirror.critics.protocol import Critique
from langgraph_reflect.graphs.mirror.critics.readings import (
    TIGHT,
    WIDE,
    crop,
    note,
    vetted,
    windows,
)
from langgraph_reflect.graphs.mirror.inquiry import Inquiry
from langgraph_reflect.graphs.mirror.visual_prompts import STRIPS
from langgraph_reflect.images.regions import Region
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.tiles import TILES
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step
from langgraph_reflect.report.looks import LookRequest, look_at

NAME = "small"

_CLOSED_TOKENS = 8
_TEXT_TOKENS = 32


@dataclass(frozen=True)
class SmallCritic:
    """Takes the phrase to ground from the question or the draft, and asks short direct questions.

    The model is never shown the marks or told what the grounder found: both make it worse.
    """

    chat: Chat
    prompts: Prompts

    def critique(self, inquiry: Inquiry) -> Critique:
        return next_doubt(inquiry.question, inquiry.draft, inquiry.steps)

    def revise(self, inquiry: Inquiry) -> None:
        step, question = inquiry.step, parse_question(inquiry.step["check"])
        is_text = question.kind == "short"
        template = self.prompts.read if is_text else self.prompts.brief
        # Asked if there are two, a small model says yes to any crop. Asked how many, it counts.
        asked = step["check"]
        if question.counts is not None:
            asked = self.prompts.count.format(phrase=question.subject)
        prompt = template.format(question=asked)
        most = _TEXT_TOKENS if is_text else _CLOSED_TOKENS
        if len(inquiry.steps) == 1:  # its features are cached, so this costs no encode
            note(
                inquiry,
                "whole",
                self.chat.ask("read_whole", *inquiry.meter.pictures, prompt, max_tokens=most),
            )
        with vetted(inquiry, self.chat, prompt, most):
            for index, region in enumerate(self._regions_to_read(inquiry, question)):
                may_stop = index == 0 or step["grounder"] != STRIPS
                if may_stop and _has_seen_enough(inquiry, index):
                    break
                view = [crop(inquiry, region)]
                if question.kind != "presence":  # the other pictures stay in view
                    view = [
                        view[0] if p.hash == region["image"] else p for p in inquiry.meter.pictures
                    ]
                reply = self.chat.ask("read_crop", *view, prompt, max_tokens=most)
                note(inquiry, "crop", reply, region)
        readings = [each for each in step["evidence"] if each["source"] in ("crop", "whole")]
        if readings:
            best = max(readings, key=lambda each: (each["source"] == "crop", each["score"] or 0))
            step["answer"] = best["answer"]

    def _regions_to_read(self, inquiry: Inquiry, question: Question) -> list[Region]:
        if inquiry.step["grounder"] == STRIPS:
            return inquiry.step["regions"]
        if inquiry.step["grounder"] == TILES and question.kind == "presence":
            return []  # the search has put the question to each tile already
        if inquiry.step["grounding"] == "absent":  # before a yes is overturned, see the near miss
            return windows(inquiry, WIDE) if inquiry.step["expected"] == "yes" else []
        # One dog settles "a dog", but "a black dog" or "two dogs" needs all of them in view.
        measured = any(each["source"] == "grounder" for each in inquiry.step["evidence"])
        best_only = measured and question.kind == "presence"
        # Two crops of one thing say yes together too easily to overturn a draft by themselves.
        shapes = (WIDE, TIGHT) if measured or question.is_open else (WIDE,)
        found = [w for shape in shapes for w in windows(inquiry, shape, best_only=best_only)]
        return [window for index, window in enumerate(found) if window not in found[:index]]


def next_doubt(asked: str, draft: str, steps: Sequence[Step]) -> Critique:
    question = parse_question(asked)
    doubt = _follow_up(question, steps[-1]) if steps else _first_doubt(question, asked, draft)
    return Critique(NAME, *doubt)


def _has_seen_enough(inquiry: Inquiry, crops_read: int) -> bool:
    """Only a calibration can tell that not even one crop is needed."""
    if inquiry.fitted and inquiry.step["evidence"] and inquiry.fitted.has_enough(inquiry.steps):
        return True
    return crops_read > 0 and weighed(inquiry.steps).final


def _first_doubt(question: Question, asked: str, draft: str) -> tuple[str, LookRequest | None]:
    subject = question.subject
    if question.kind == "free":
        return "The answer is prose, which I cannot check with short questions.", None
    about_subject = question.kind in ("presence", "count") or question.counts is not None
    if needs_whole_view(subject if about_subject else asked):
        return "The question places or compares things, which a close-up cannot show.", None
    if question.stance(draft) is None:
        return "I cannot tell what the answer says, so I cannot check it.", None
    if question.kind == "short":
        anchor = subject or head(draft)[:80] or "text"
        doubt = f'I may have misread "{anchor}". Let me look closely.'
        return doubt, look_at(anchor, "grounder", "strips")
    if not subject:
        return "The question names nothing that I could look at.", None
    if question.kind == "presence":
        slip = "mistaken something for" if question.key(draft) == "yes" else "missed"
        return f'I may have {slip} "{subject}". Let me search for it.', look_at(subject)
    doubt = f'I judged "{subject}" from afar. Let me look closely.'
    if question.kind == "count" or question.counts is not None:
        doubt = f'I may have miscounted "{subject}". Let me find each one.'
    return doubt, look_at(subject, "grounder")


def _follow_up(question: Question, step: Step) -> tuple[str, LookRequest | None]:
    assert step["request"] is not None
    anchor, searched = step["request"]["anchor"], step["grounder"]
    if question.kind == "presence" and step["grounding"] == "absent" and searched != TILES:
        doubt = f'The search found no "{anchor}". Let me go over each part.'
        return doubt, look_at(anchor, "tiles")
    if question.kind == "short" and step["grounding"] == "absent":
        doubt = f'"{anchor}" may be written rather than shown. Let me read.'
        return doubt, look_at(anchor, "strips")
    # Without scores there is no telling which strip deserves a closer look.
    readings = [each for each in step["evidence"] if each["source"] == "crop" and each["score"]]
    if searched == STRIPS and not step["request"]["within"] and readings:
        best = max(readings, key=lambda each: each["score"] or 0)
        doubt = f'One strip reads "{best["answer"]}". Let me read it again from closer.'
        return doubt, look_at(anchor, "strips", within=best["region"])
    return "No other look would tell me more.", None
