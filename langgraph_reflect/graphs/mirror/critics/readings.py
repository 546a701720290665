"""Putting a step's check to views of the picture, and noting what each says."""

from collections.abc import Iterator
from contextlib import contextmanager

from langgraph_reflect.checking.v1.rules import weighed
from langgraph_reflect.english.answers import contains, normalize, plain_answer, read_count
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.errors import BudgetSpent
from langgraph_reflect.graphs.mirror.inquiry import Inquiry
from langgraph_reflect.graphs.mirror.visual_prompts import STRIPS
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region, surround, union
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.tiles import TILES
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.report.evidence import Evidence, Source

TIGHT = 1.3, 0.15
WIDE = 2.0, 0.35
"""How much a window grows around its region, and its least share of the picture's shorter side."""


def note(
    inquiry: Inquiry,
    source: Source,
    reply: Reply,
    region: Region | None = None,
    answer: str | None = None,
) -> None:
    """Record a short reply to the check. `answer` is the reply to the user, if that is another."""
    question = parse_question(inquiry.step["check"])
    says, score = question.key(reply.text), reply.probability
    count = read_count(reply.text, question.subject)
    if question.counts is not None and says is None and count is not None:
        says = "yes" if count in question.counts else "no"
    elif question.kind in ("presence", "yes_no") and reply.yes is not None:
        says, score = ("yes", reply.yes) if reply.yes > 0.5 else ("no", 1 - reply.yes)
    elif reply.truncated and question.is_open:
        return
    asked = normalize(inquiry.step["check"])
    # "Total" is no answer to "What is the total?", though "red" is one to "Red or blue?".
    if says is None or (question.is_open and contains(asked, says) and " or " not in asked):
        return
    if answer is None and inquiry.step["check"] == inquiry.question:
        answer = reply.text if question.is_open else plain_answer(says)
    evidence = Evidence(
        source=source,
        region=region,
        says=says,
        answer=answer,
        score=None if score is None else round(score, 5),
        score_source=None if score is None else "logprobs",
    )
    inquiry.step["evidence"].append(evidence)


def windows(
    inquiry: Inquiry, shape: tuple[float, float], *, best_only: bool = False
) -> list[Region]:
    """For each picture, a window on what was found or nearly found, unless that is all of it."""
    found = []
    for picture in inquiry.meter.pictures:
        regions = [region for region in inquiry.step["regions"] if region["image"] == picture.hash]
        if inquiry.step["grounding"] == "absent":
            missed = (e["region"] for e in inquiry.step["evidence"] if e["source"] == "grounder")
            regions = [region for region in missed if region and region["image"] == picture.hash]
        if not regions:
            continue
        box = union(Box(*region["box"]) for region in regions[: 1 if best_only else None])
        if inquiry.step["grounder"] not in (TILES, STRIPS):
            box = surround(box, picture.size, *(WIDE if box.is_point else shape))
        if box != picture.bounds:
            found.append(picture.region(regions[0]["label"], box))
    return found


def crop(inquiry: Inquiry, region: Region) -> Picture:
    return inquiry.meter.picture(region["image"]).crop(Box(*region["box"]))


@contextmanager
def vetted(
    inquiry: Inquiry, chat: Chat, prompt: str, max_tokens: int | None = None
) -> Iterator[None]:
    """Before a reading replaces the draft, see whether the model says the same with no picture.

    A server that drops pictures, or replies the same to everything, makes all views agree.
    """

    def would_revise() -> bool:
        is_text = parse_question(inquiry.step["check"]).is_open
        return is_text and (inquiry.fitted or weighed)(inquiry.steps).status == "revised"

    try:
        yield
        if would_revise():
            note(inquiry, "blind", chat.ask("read_blind", prompt, max_tokens=max_tokens))
    except BudgetSpent:
        if would_revise():  # with no call left to vet them, the readings must not win
            inquiry.step["evidence"].clear()
        raise
