"""`ask`: short questions to a small model, on the claims that MIRROR's small critic leaves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langgraph_reflect.checking.looks import typed
from langgraph_reflect.claims import POLAR
from langgraph_reflect.english.answers import contains, normalize, read_text
from langgraph_reflect.english.asking import chosen, options_of
from langgraph_reflect.english.phrases import mentions
from langgraph_reflect.english.questions import core_of, parse_question
from langgraph_reflect.english.tagging import things_in
from langgraph_reflect.graphs.ability import is_small
from langgraph_reflect.graphs.combined.deciding import Decider
from langgraph_reflect.graphs.combined.state import ClaimState, Filed, needs_knowledge, open_claims
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.images.regions import Box, Region, surround
from langgraph_reflect.limits import LONGEST_SENTENCE
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.protocol import Grounder
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.claims import MODEL, Checked, Found, View, found
from langgraph_reflect.verifiers.protocol import Scene

_MOST_TOKENS = 16
_MOST_THINGS = 6
_WINDOW = 1.5, 0.25
_NO_CLOSER = 0.6
"""The share of a picture from which a crop shows nothing new."""


@dataclass(frozen=True)
class Asker:
    """An answer is asked for again on the whole picture, and then on a crop of what it is about."""

    chat: Chat
    prompts: Prompts
    grounder: Grounder | None
    decider: Decider

    def waiting(self, state: ClaimState) -> list[Checked]:
        case = state["case"]
        if state["looker"] != "small" or not case["images"] or needs_knowledge(state):
            return []
        fitted = self.decider.calibration_for(state)
        return [
            claim
            for claim in open_claims(state)
            if claim["origin"] == "draft" and isinstance(claim["at"], list)
            if not (fitted and claim["kind"] in fitted.skipped_kinds)
            if state["views"].get(claim["id"], 0) < min(self._views_for(claim, state), _most(state))
        ]

    def ask(self, state: ClaimState, meter: Meter) -> Update:
        filed: list[Filed] = []
        views = dict(state["views"])
        update = meter.salvage = {"findings": filed, "views": views}
        for claim in self.waiting(state):
            views[claim["id"]] = wave = views.get(claim["id"], 0) + 1
            if claim["kind"] == "statement":
                findings = self._on_a_sentence(claim["value"], _detected(state), meter)
            else:
                findings = self._on_an_answer(claim, wave, meter)
            filed += (Filed(claim=claim["id"], finding=each) for each in findings)
        meter.announce(verifier=MODEL, findings=filed)
        return update

    def _views_for(self, claim: Checked, state: ClaimState) -> int:
        if claim["kind"] == "statement":
            # A model that is asked about its own sentence agrees with it.
            is_anothers = not self.decider.is_by_checker(state) and is_small(self.chat)
            is_plain = not claim["question"] and len(claim["value"]) <= LONGEST_SENTENCE
            return int(is_anothers and is_plain and not state["on_a_page"])
        if claim["question"] != state["asked"] or self.decider.is_beyond_checker(state, claim):
            return 0
        if claim["kind"] == "position":  # it is little better than chance, so boxes go before it
            return int(all(each["supports"] is None for each in claim["evidence"]))
        if claim["kind"] in ("choice", "name"):
            return 2
        was_seen = any(each["verifier"] == MODEL for each in claim["evidence"])
        return 0 if state["on_a_page"] or (was_seen and claim["id"] not in state["views"]) else 2

    def _on_an_answer(self, claim: Checked, wave: int, meter: Meter) -> Iterator[Found]:
        region = self._window_for(claim, meter) if wave > 1 else None
        if wave > 1 and not region:
            return
        shown = [meter.pictures[0].crop(Box(*region["box"]))] if region else meter.pictures
        view: View = "crop" if region else "whole"
        template = self.prompts.read if claim["kind"] == "text" else self.prompts.brief
        prompt = template.format(question=claim["question"])
        reply = self.chat.ask(f"read_{view}", *shown, prompt, max_tokens=_MOST_TOKENS)
        supports, value, score = _read(claim, reply)
        if supports is None and claim["kind"] in (*POLAR, "count"):
            return  # no yes, no or number: the reply could not be read, and is no evidence
        yield found(MODEL, wave, supports, view=view, value=value, score=score, region=region)

    def _on_a_sentence(self, sentence: str, detected: set[str], meter: Meter) -> Iterator[Found]:
        """It is put to the model whole, and thing by thing. The least likely thing counts."""
        named = dict.fromkeys(each.text for each in things_in(sentence))
        things = [each for each in named if each not in detected][:_MOST_THINGS]
        prompts = [self.prompts.shows.format(statement=sentence.rstrip("."))]
        prompts += [self.prompts.visible.format(phrase=each) for each in things]
        if len(prompts) > meter.calls_left():
            return
        pictures = meter.pictures

        def chance(prompt: str) -> float | None:
            return self.chat.ask("read_whole", *pictures, prompt, max_tokens=1).yes

        whole, *parts = self.chat.each(chance, prompts)
        if whole is not None:
            yield _by_chance("whole", whole, None)
        if known := [pair for pair in zip(parts, things, strict=True) if pair[0] is not None]:
            least, thing = min(known)
            yield _by_chance("things", least or 0, f'the model is least sure of "{thing}"')

    def _window_for(self, claim: Checked, meter: Meter) -> Region | None:
        """Around what a verifier found, or else the first thing that question or answer names."""
        if len(meter.pictures) > 1:
            return None
        [picture] = meter.pictures
        said = claim["value"] if claim["kind"] in ("name", "choice") else ""
        things = (
            each.text for text in (core_of(claim["question"]), said) for each in things_in(text)
        )
        region = next(iter(claim["regions"]), None)
        region = region or Scene([picture], _grounder=self.grounder).find_first(things)
        if region is None:
            return None
        box = surround(Box(*region["box"]), picture.size, *_WINDOW)
        is_closer = box.area < _NO_CLOSER * picture.bounds.area
        return picture.region(region["label"], box) if is_closer else None


def _detected(state: ClaimState) -> set[str]:
    """The model misses more of these than the detector does."""
    mentioned = (claim for claim in state["claims"] if claim["kind"] == "mention")
    return {c["subject"] for c in mentioned if any(each["supports"] for each in c["evidence"])}


def _most(state: ClaimState) -> int:
    """The whole picture costs no encode, and so is no round of its own."""
    rounds: int = state["case"]["settings"]["max_rounds"]
    return rounds and rounds + 1


def _by_chance(view: View, yes: float, note: str | None) -> Found:
    return found(MODEL, 1, yes > 0.5, view=view, score=round(max(yes, 1 - yes), 5), note=note)


def _read(claim: Checked, reply: Reply) -> tuple[bool | None, Any, float | None]:
    """Whether a reply bears the claim out, the value that it gives, and how sure it is."""
    question, kind, drafted = claim["question"], claim["kind"], claim["value"]
    value: Any
    score = reply.probability
    if kind in POLAR and reply.yes is not None:
        value, score = reply.yes > 0.5, max(reply.yes, 1 - reply.yes)
    elif kind in (*POLAR, "count"):
        value = typed(kind, parse_question(question).key(reply.text))
    elif kind == "choice":
        value = (chosen(options_of(question), reply.text) or [None])[0]
    else:
        is_new = read_text(reply.text) and not mentions(question, reply.text)
        value = reply.text if is_new and not reply.truncated else None
    if value is None:
        return None, None, None
    if kind == "name":
        supports = mentions(drafted, re.sub(r"(?i)\b(?:an?|the|in|on|at|to)\b", "", reply.text))
    elif kind == "text":
        supports = contains(normalize(drafted), normalize(reply.text))
    else:
        supports = value == drafted
    return supports, value, score and round(score, 5)
