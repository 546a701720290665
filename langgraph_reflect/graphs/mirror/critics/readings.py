"""Putting a step's check to views of the picture, and noting what each says."""

from collections.abc import Iterator
from contextlib import contextmanager

from langgraph_reflect.checking.v1.rules import weighed
from langgraph_reflect.english.answers import contains, normalize, read_count
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.errors import BudgetSpent
from langgraph_reflect.graphs.meter import Run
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
    run: Run, source: Source, reply: Reply, region: Region | None = None, answer: str | None = None
) -> None:
    """Record a short reply to the check. `answer` is the reply to the user, if that is another."""
    question = parse_question(run.step["check"])
    says, score = question.key(reply.text), reply.probability
    count = read_count(reply.text, question.subject)
    if question.counts is not None and says is None and count is not None:
        says = "yes" if count in question.counts else "no"
    elif question.kind in ("presence", "yes_no") and reply.yes is not None:
        says, score = ("yes", reply.yes) if reply.yes > 0.5 else ("no", 1 - reply.yes)
    elif reply.truncated and question.is_open:
        return
    asked = normalize(run.step["check"])
    # "Total" is no answer to "What is the total?", though "red" is one to "Red or blue?".
    if says is None or (question.is_open and contains(asked, says) and " or " not in asked):
        return
    if answer is None and run.step["check"] == run.case["question"]:
        answer = reply.text if question.is_open else plain_answer(says)
    evidence = Evidence(
        source=source,
        region=region,
        says=says,
        answer=answer,
        score=None if score is None else round(score, 5),
        score_source=None if score is None else "logprobs",
    )
    run.step["evidence"].append(evidence)


def plain_answer(says: str) -> str:
    return {"yes": "Yes.", "no": "No."}.get(says, says)


def windows(run: Run, shape: tuple[float, float], *, best_only: bool = False) -> list[Region]:
    """For each picture, a window on what was found or nearly found, unless that is all of it."""
    found = []
    for picture in run.pictures:
        regions = [region for region in run.step["regions"] if region["image"] == picture.hash]
        if run.step["grounding"] == "absent":
            missed = (e["region"] for e in run.step["evidence"] if e["source"] == "grounder")
            regions = [region for region in missed if region and region["image"] == picture.hash]
        if not regions:
            continue
        box = union(Box(*region["box"]) for region in regions[: 1 if best_only else None])
        if run.step["grounder"] not in (TILES, STRIPS):
            box = surround(box, picture.size, *(WIDE if box.is_point else shape))
        if box != picture.bounds:
            found.append(picture.region(regions[0]["label"], box))
    return found


def crop(run: Run, region: Region) -> Picture:
    return run.picture(region["image"]).crop(Box(*region["box"]))


@contextmanager
def vetted(run: Run, chat: Chat, prompt: str, max_tokens: int | None = None) -> Iterator[None]:
    """Before a reading replaces the draft, see whether the model says the same with no picture.

    A server that drops pictures, or replies the same to everything, makes all views agree.
    """

    def would_revise() -> bool:
        is_text = parse_question(run.step["check"]).is_open
        return is_text and (run.calibrated or weighed)(run.steps).status == "revised"

    try:
        yield
        if would_revise():
            note(run, "blind", chat.ask("read_blind", prompt, max_tokens=max_tokens))
    except BudgetSpent:
        if would_revise():  # with no call left to vet them, the readings must not win
            run.step["evidence"].clear()
        raise
