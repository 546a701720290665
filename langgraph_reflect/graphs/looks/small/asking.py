"""`ask`: a small model is asked again, on the whole picture and then on a crop."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from langgraph_reflect.checking.short_answers import read_reply, typed
from langgraph_reflect.claims import POLAR
from langgraph_reflect.english.answers import contains, normalize
from langgraph_reflect.english.asking import chosen, options_of
from langgraph_reflect.english.phrases import mentions
from langgraph_reflect.english.questions import core_of
from langgraph_reflect.english.tagging import things_in
from langgraph_reflect.graphs.claims.state import ClaimState, Findings, announce_findings
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.images.regions import Box, Region, surround
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.grounders.protocol import Grounder
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.claims import MODEL, Checked, StoredFinding, View, found
from langgraph_reflect.verifiers.protocol import Scene

_MOST_TOKENS = 16
_MOST_THINGS = 6
_WINDOW = 1.5, 0.25
_NO_CLOSER = 0.6
"""The share of a picture from which a crop shows nothing new."""


@dataclass(frozen=True)
class Asker:
    chat: Chat
    prompts: Prompts
    grounder: Grounder | None

    def ask(self, state: ClaimState, meter: Meter, claims: Sequence[Checked]) -> Update:
        readings, times = deepcopy(state["readings"]), dict(state["times_asked"])
        update = meter.salvage = {"readings": readings, "times_asked": times}
        new: Findings = {}
        for claim in claims:
            times[id] = wave = times.get(id := claim["id"], 0) + 1
            if claim["kind"] == "statement":
                new[id] = [*self._on_a_sentence(claim["value"], _detected(state), meter)]
            else:
                new[id] = [*self._on_an_answer(claim, wave, meter)]
            readings[id] = [*readings.get(id, []), *new[id]]
        announce_findings(meter, MODEL, new)
        return update

    def _on_an_answer(self, claim: Checked, wave: int, meter: Meter) -> Iterator[StoredFinding]:
        region = self._window_for(claim, meter) if wave > 1 else None
        if wave > 1 and not region:
            return
        shown = [meter.pictures[0].crop(Box(*region["box"]))] if region else meter.pictures
        view: View = "crop" if region else "whole"
        template = self.prompts.read if claim["kind"] == "text" else self.prompts.brief
        prompt = template.format(question=claim["question"])
        reply = self.chat.ask(f"read_{view}", *shown, prompt, max_tokens=_MOST_TOKENS)
        value, score = _value_in(claim, reply)
        if value is not None:
            said = {"value": value, "score": score}
            yield found(MODEL, wave, _bears_out(claim, value), view=view, region=region, **said)
        elif claim["kind"] not in (*POLAR, "count"):  # for those, the reply could not be read
            yield found(MODEL, wave, None, view=view, region=region)

    def _on_a_sentence(
        self, sentence: str, detected: set[str], meter: Meter
    ) -> Iterator[StoredFinding]:
        """It is put to the model whole, and thing by thing. The least likely thing counts."""
        named = dict.fromkeys(thing.text for thing in things_in(sentence))
        things = [thing for thing in named if thing not in detected][:_MOST_THINGS]
        prompts = [self.prompts.shows.format(statement=sentence.rstrip("."))]
        prompts += [self.prompts.visible.format(phrase=thing) for thing in things]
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
        texts = core_of(claim["question"]), said
        things = (thing.text for text in texts for thing in things_in(text))
        region = next(iter(claim["regions"]), None)
        region = region or Scene([picture], _grounder=self.grounder).find_first(things)
        if region is None:
            return None
        box = surround(Box(*region["box"]), picture.size, *_WINDOW)
        is_closer = box.area < _NO_CLOSER * picture.bounds.area
        return picture.region(region["label"], box) if is_closer else None


def _detected(state: ClaimState) -> set[str]:
    """The things that the detector has found. The model is not asked, since it misses more."""
    mentioned = (claim for claim in state["claims"] if claim["kind"] == "mention")
    return {c["subject"] for c in mentioned if any(f["supports"] for f in c["evidence"])}


def _by_chance(view: View, yes: float, note: str | None) -> StoredFinding:
    return found(MODEL, 1, yes > 0.5, view=view, score=round(max(yes, 1 - yes), 5), note=note)


def _value_in(claim: Checked, reply: Reply) -> tuple[Any, float | None]:
    """The value that a reply gives, if any, and how sure it is."""
    question, kind = claim["question"], claim["kind"]
    says, score = read_reply(question, reply.text, reply.yes, reply.probability, reply.truncated)
    if kind == "choice":
        return (chosen(options_of(question), reply.text) or [None])[0], score
    if kind in (*POLAR, "count"):
        return typed(kind, says), score
    return reply.text if says and not mentions(question, reply.text) else None, score


def _bears_out(claim: Checked, value: Any) -> bool:
    if claim["kind"] == "name":
        return mentions(claim["value"], re.sub(r"(?i)\b(?:an?|the|in|on|at|to)\b", "", value))
    if claim["kind"] == "text":
        return contains(normalize(claim["value"]), normalize(value))
    return bool(value == claim["value"])
