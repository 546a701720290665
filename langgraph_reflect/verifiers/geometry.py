"""`geometry`: where things lie, and which is larger, from the detector's boxes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.english.asking import is_about_position, options_of
from langgraph_reflect.english.questions import core_of
from langgraph_reflect.english.relations import Having, Relation, having_in, relations_in
from langgraph_reflect.english.tagging import Phrase, things_in
from langgraph_reflect.english.things import lies_within_a_class
from langgraph_reflect.images.arrangement import PLANAR, holds
from langgraph_reflect.images.regions import Box, Region, union
from langgraph_reflect.verifiers.protocol import Scene

GEOMETRY = "geometry"

_MOST_BOXES = 12
_CLEAR = 0.2
"""How surely a relation must hold or fail between two boxes to tell anything."""
_RIVAL = 0.7
"""The share of the best box's score from which another may be the thing that is meant."""
_COMPARATIVES = ("larger", "bigger", "smaller", "taller", "shorter", "higher", "lower")


class _Measured(NamedTuple):
    lead: float
    """From -1, surely not so, to 1."""
    region: Region


class Geometry:
    """Left and right are the viewer's. Boxes show no depth, nor which way a thing faces."""

    name: ClassVar[str] = GEOMETRY

    def wants(self, claim: Claim) -> bool:
        if isinstance(claim.at, str) or claim.kind not in _BY_KIND:
            return False
        if claim.kind in ("presence", "count"):
            return bool(relations_in(f"the {claim.subject}"))
        if claim.kind == "statement":
            return any(each.name in PLANAR for each in relations_in(claim.value))
        if claim.kind == "name":
            return claim.question.lower().startswith("where")
        is_had = claim.kind == "yes_no" and having_in(claim.question) is not None
        return claim.kind == "choice" or is_had or is_about_position(claim.question)

    def verify(self, claims: list[Claim], scene: Scene) -> Iterator[Finding]:
        for claim in filter(self.wants, claims if len(scene.pictures) == 1 else ()):
            yield from _BY_KIND[claim.kind](claim, scene)


def _position(claim: Claim, scene: Scene) -> Iterator[Finding]:
    having, sentence = having_in(claim.question), core_of(claim.question)
    if measured := _had(having, scene) if having else _all_of(sentence, scene):
        is_so = measured.lead > 0
        yield _finding(claim, measured, is_so == claim.value, is_so)


def _had(having: Having, scene: Scene) -> _Measured | None:
    """A tie on a man is worn, but a cup in front of him need not be held."""
    found, owners = scene.find(having.thing.text), _boxes(having.owner, scene)
    if not (found.searched and owners):
        return None
    if not found.regions:
        is_ruled_out = found.exact or lies_within_a_class(having.thing.words[-1])
        return _Measured((found.score or 0) - 0.8, owners[0]) if is_ruled_out else None
    touching = _measure(Relation(having.thing, "touching", having.owner, False), scene, True)
    if touching and touching.lead == 0 and found.exact and having.verb.startswith("wear"):
        return touching._replace(lead=0.8 * (found.score or 1))
    return touching


def _choice(claim: Claim, scene: Scene) -> Iterator[Finding]:
    options = options_of(claim.question)
    if len(options) != 2:
        return
    found = [
        _all_of(_stating(core_of(claim.question), *pair), scene)
        for pair in (options, options[::-1])
    ]
    if found[0] and found[1] and found[0].lead * found[1].lead < 0:
        best = found[1].lead > 0
        yield _finding(claim, found[best] or found[0], options[best] == claim.value, options[best])


def _where(claim: Claim, scene: Scene) -> Iterator[Finding]:
    """The answer may be a sentence, or only its end: "On the left"."""
    asked = things_in(core_of(claim.question))
    answer = re.sub(r"(?i)^(?:it|he|she|they)\b", "", claim.value)
    if len(asked) == 1:
        sentence = answer if asked[0].text in answer.lower() else f"The {asked[0].text} {answer}"
        if measured := _all_of(sentence, scene):
            yield _finding(claim, measured, measured.lead > 0, None)


def _in_prose(claim: Claim, scene: Scene) -> Iterator[Finding]:
    """A sentence says more than where things are, so boxes can only count against it."""
    for relation in relations_in(claim.value):
        measured = relation.name in PLANAR and _measure(relation, scene, any_will_do=True)
        if measured and measured.lead < -_CLEAR:
            other = f" for the {relation.other.text}" if relation.other else ""
            note = f'"{relation.name}" does not hold of the {relation.thing.text}{other}'
            yield replace(_finding(claim, measured, False, None), note=note)


def _among(claim: Claim, scene: Scene) -> Iterator[Finding]:
    """A thing within a thing, as in "How many people are on the bench?"."""
    relations = relations_in(f"the {claim.subject}")
    if len(relations) != 1 or len(things_in(f"the {claim.subject}")) > 1 + bool(relations[0].other):
        return
    [relation] = relations
    things, others = scene.find(relation.thing.text), _boxes(relation.other, scene)
    if not (things.exact and things.regions and others) or relation.is_denied:
        return
    counted = things.regions[: things.count] if claim.kind == "count" else things.regions
    leads = [max(_lead(relation, each, other, scene) for other in others) for each in counted]
    # To overlap is not yet to touch, but it is all that a picture shows of being on something.
    placed = [each for each, lead in zip(counted, leads, strict=True) if lead >= 0]
    if relation.name == "in depth" or (claim.kind == "count" and things.count is None):
        return
    value = len(placed) if claim.kind == "count" else bool(placed)
    region = _around(placed or others, claim.subject)
    yield Finding(claim.id, value == claim.value, value, region=region)


_BY_KIND = {
    **dict.fromkeys(("position", "yes_no"), _position),
    **dict.fromkeys(("presence", "count"), _among),
    "choice": _choice,
    "name": _where,
    "statement": _in_prose,
}


def _stating(question: str, option: str, other: str) -> str:
    """The question as if `option` were the only one."""
    if any(each.text == option for each in things_in(question)):
        words = re.findall(r"\w+", question.lower())
        than = next((f"{each} than" for each in words if each in _COMPARATIVES), None)
        side = next((f"{each} of" for each in words if each in ("left", "right")), None)
        is_between = len(things_in(question)) == 2 and (than or side)
        return f"The {option} is {than or side} the {other}." if is_between else ""
    one, two = map(re.escape, (option, other))
    pattern = rf"\b(?:{one}|{two}),? or (?:\w+ ){{0,2}}?(?:{one}|{two})\b"
    return re.sub(pattern, lambda _: option, question.lower())


def _all_of(sentence: str, scene: Scene) -> _Measured | None:
    """Only if it is of one thing or two, and no more. "In the top left" is two relations."""
    relations = relations_in(sentence)
    if re.search(r"(?i)\b(?:no|nobody|all|every|both|each)\b", sentence):
        return None
    if not relations or len(things_in(sentence)) > 1 + bool(relations[0].other):
        return None
    found = [_measure(each, scene, not each.thing.is_definite) for each in relations]
    known = [each for each in found if each]
    return min(known, key=lambda each: each.lead) if len(known) == len(found) else None


def _measure(relation: Relation, scene: Scene, any_will_do: bool) -> _Measured | None:
    """Of several that could be meant, the plainest are taken, and the rest make it less sure."""
    things, others = _boxes(relation.thing, scene), _boxes(relation.other, scene)
    pairs = [(a, b) for a in things for b in others if a["label"] != b["label"]]
    if not pairs:  # of two people, the boxes do not say which is the boy
        return None
    leads = [_lead(relation, *pair, scene) for pair in pairs]
    at = leads.index(max(leads)) if any_will_do else 0
    agreeing = sum(each * leads[at] > 0 for each in leads) / len(leads)
    seen = math.sqrt(min(each["score"] or 1 for each in pairs[at]))
    lead = leads[at] * seen * (1 if any_will_do else math.sqrt(agreeing))
    shown = pairs[at] if relation.other else pairs[at][:1]
    return _Measured(-lead if relation.is_denied else lead, _around(shown, relation.thing.text))


def _lead(relation: Relation, thing: Region, other: Region, scene: Scene) -> float:
    return holds(relation.name, Box(*thing["box"]), Box(*other["box"]), scene.pictures[0].size)


def _boxes(phrase: Phrase | None, scene: Scene) -> list[Region]:
    """The plainest first. With no phrase, the picture's middle, beside which its sides lie."""
    picture = scene.pictures[0]
    if phrase is None:
        return [picture.region("picture", picture.bounds)]
    found = scene.find(phrase.text)
    regions = [*found.regions[:_MOST_BOXES]] or [*filter(None, [found.near_miss])]
    least = _RIVAL * max((each["score"] or 1 for each in regions), default=0)
    rivals = (each for each in regions if (each["score"] or 1) >= least)
    return sorted(rivals, key=lambda each: -(each["score"] or 1) * Box(*each["box"]).area)


def _around(regions: Sequence[Region], label: str) -> Region:
    box = union(Box(*each["box"]) for each in regions)
    return {**regions[0], "label": label, "box": list(box)}


def _finding(claim: Claim, measured: _Measured, supports: bool, value: object) -> Finding:
    if abs(measured.lead) < _CLEAR:
        return Finding(claim.id, None, region=measured.region, note="the boxes do not show it")
    return Finding(claim.id, supports, value, 0.5 + 0.48 * abs(measured.lead), measured.region)
