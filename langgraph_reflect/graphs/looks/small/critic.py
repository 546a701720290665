"""The critic for a model that cannot write JSON, point or critique."""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_reflect.claims import spoken
from langgraph_reflect.english.phrases import head, needs_whole_view
from langgraph_reflect.english.questions import Question, parse_question
from langgraph_reflect.graphs.looks.inquiry import TIGHT, WIDE, Critique, Inquiry
from langgraph_reflect.graphs.looks.visual_prompts import STRIPS
from langgraph_reflect.images.regions import Region
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.tiles import TILES
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report import Step
from langgraph_reflect.report.claims import OBJECTS
from langgraph_reflect.report.looks import LookRequest, look_at

_CLOSED_TOKENS = 8
_TEXT_TOKENS = 32
_SURE_DETECTOR = 0.9


@dataclass(frozen=True)
class SmallCritic:
    """Takes the phrase to ground from the question or the draft, and asks short direct questions.

    The model is never shown the marks or told what the grounder found: both make it worse.
    """

    chat: Chat
    prompts: Prompts

    def critique(self, inquiry: Inquiry) -> Critique:
        return next_doubt(inquiry.claim.question, spoken(inquiry.claim.value), inquiry.steps)

    def revise(self, inquiry: Inquiry) -> None:
        step, question = inquiry.step, parse_question(inquiry.step["check"])
        is_text, pictures = question.kind == "short", inquiry.meter.pictures
        template = self.prompts.read if is_text else self.prompts.brief
        # Asked if there are two, a small model says yes to any crop. Asked how many, it counts.
        asked = step["check"]
        if question.counts is not None:
            asked = self.prompts.count.format(phrase=question.subject)
        prompt = template.format(question=asked)
        most = _TEXT_TOKENS if is_text else _CLOSED_TOKENS
        if len(inquiry.steps) == 1:  # its features are cached, so this costs no encode
            inquiry.note("whole", self.chat.ask("read_whole", *pictures, prompt, max_tokens=most))
        with inquiry.vetted(self.chat, prompt, most):
            for index, region in enumerate(_regions_to_read(inquiry, question)):
                if index == 0 or step["grounder"] != STRIPS:  # a set of strips is read to its end
                    if _has_seen_enough(inquiry, index):
                        break
                    inquiry.wave += bool(step["evidence"])
                view = [crop := inquiry.crop(region)]
                if question.kind != "presence":  # the other pictures stay in view
                    view = [crop if p.hash == region["image"] else p for p in pictures]
                reply = self.chat.ask("read_crop", *view, prompt, max_tokens=most)
                inquiry.note("crop", reply, region)
        if readings := [e for e in step["evidence"] if e["source"] in ("crop", "whole")]:
            best = max(readings, key=lambda e: (e["source"] == "crop", e["score"] or 0))
            step["answer"] = best["answer"]


def next_doubt(asked: str, draft: str, steps: Sequence[Step]) -> Critique:
    """What to look at after these steps, by English grammar."""
    question = parse_question(asked)
    doubt = _follow_up(question, steps[-1]) if steps else _first_doubt(question, asked, draft)
    return Critique("small", *doubt)


def _regions_to_read(inquiry: Inquiry, question: Question) -> list[Region]:
    step = inquiry.step
    if step["grounder"] == STRIPS:
        return step["regions"]
    if step["grounder"] == TILES and question.kind == "presence":
        return []  # the search has put the question to each tile already
    if step["grounding"] == "absent":  # before a yes is overturned, see the near miss
        return inquiry.windows(WIDE) if step["expected"] == "yes" else []
    # One dog settles "a dog", but "a black dog" or "two dogs" needs all of them in view.
    measured = any(reading["source"] == "grounder" for reading in step["evidence"])
    best_only = measured and question.kind == "presence"
    # Two crops of one thing say yes together too easily to overturn a draft by themselves.
    shapes = (WIDE, TIGHT) if measured or question.is_open else (WIDE,)
    found = [window for shape in shapes for window in inquiry.windows(shape, best_only=best_only)]
    return [window for index, window in enumerate(found) if window not in found[:index]]


def _has_seen_enough(inquiry: Inquiry, crops_read: int) -> bool:
    """Whether to spare the next crop.

    Before the first, that takes a calibration, or a sure detector that the whole picture bears out.
    """
    findings, votes = [*inquiry.measured, *inquiry.findings], inquiry.votes()
    sure = (f for f in findings if f["verifier"] == OBJECTS and (f["score"] or 0) > _SURE_DETECTOR)
    detected = [finding["value"] for finding in sure]
    is_plain = any(f["view"] == "whole" and f["value"] in detected for f in findings)
    if inquiry.step["evidence"] and (is_plain or inquiry.decision().enough):
        return True
    return bool(crops_read and votes and votes["supports"] is not None)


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
    readings = [e for e in step["evidence"] if e["source"] == "crop" and e["score"]]
    if searched == STRIPS and not step["request"]["within"] and readings:
        best = max(readings, key=lambda reading: reading["score"] or 0)
        doubt = f'One strip reads "{best["answer"]}". Let me read it again from closer.'
        return doubt, look_at(anchor, "strips", within=best["region"])
    return "No other look would tell me more.", None
