"""`similarity`: which of several alternatives a crop looks most like, by a picture-text model."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import ClassVar

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.english.answers import denies
from langgraph_reflect.english.asking import options_of
from langgraph_reflect.english.phrases import BASIC_COLOURS
from langgraph_reflect.english.questions import core_of
from langgraph_reflect.english.relations import Having, having_in, relations_in
from langgraph_reflect.english.tagging import tagged, things_in
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.layout import is_a_page
from langgraph_reflect.images.regions import Box, Region, surround
from langgraph_reflect.models.embedders import SIGLIP, Embedder, named_embedder
from langgraph_reflect.verifiers.protocol import Scene

_SCALE = 100
"""From a cosine to a logit, about as CLIP and SigLIP have learnt it."""
_LIKELY, _UNLIKELY = 0.7, 0.15
_WORSE, _BETTER = -1.5, 2.0  # logits
_UPPER = 0.4
# Such models do not see where a thing is.
_PLACES = frozenset(
    "left right above below top bottom over under behind front inside outside larger bigger "
    "smaller taller shorter".split()
)


class Similarity:
    """The `similarity` verifier, for colours, choices and what the detector has no class for.

    It needs the `local` extra.

    Args:
        embedder: One that reads text too, or its name. It loads on first use.
    """

    name: ClassVar[str] = "similarity"

    def __init__(self, embedder: Embedder | str = SIGLIP) -> None:
        self._embedder = named_embedder(embedder) if isinstance(embedder, str) else embedder
        self._vector = lru_cache(1024)(self._embed)

    def wants(self, claim: Claim) -> bool:
        """A similarity alone means little, so it speaks only where there are alternatives."""
        if claim.kind not in ("choice", "yes_no", "presence") or isinstance(claim.at, str):
            return False
        return bool(_alternatives(claim)[1] or having_in(claim.question))

    def verify(self, claims: list[Claim], scene: Scene) -> Iterator[Finding]:
        """A finding wherever one alternative is clearly ahead."""
        for claim in filter(self.wants, claims if len(scene.pictures) == 1 else ()):
            region = _region_for(claim.question, scene)
            having = having_in(claim.question) if claim.kind == "yes_no" else None
            # Of several cars, or of none, one crop cannot tell whether there is a red one.
            if claim.kind == "presence" and len(scene.find(claim.subject).regions) != 1:
                continue
            if region is None:
                continue
            if _alternatives(claim)[1]:
                yield self._among_options(claim, region, scene)
            elif having and not scene.find(having.thing.text).searched:
                yield self._with_and_without(claim, having, region, scene)

    def _embed(self, caption: str) -> Sequence[float]:
        if not (vectors := self._embedder.embed_titles([caption])):
            raise InputError(f"{self._embedder.name} reads no text, so it cannot compare captions")
        return vectors[0]

    def _logits(self, scene: Scene, region: Region, captions: Iterable[str]) -> list[float]:
        crop = scene.pictures[0].crop(Box(*region["box"]))
        [seen] = self._embedder.embed_pictures([crop.pixels])
        return [_SCALE * _cosine(seen, self._vector(each)) for each in captions]

    def _with_and_without(
        self, claim: Claim, having: Having, region: Region, scene: Scene
    ) -> Finding:
        """A caption fits better for naming what is there, and worse for naming what is not."""
        owner, verb, thing = having
        named = core_of(claim.question)[thing.start : thing.end].lower()
        captions = [f"a photo of a {owner.text} {verb} {each}." for each in (named, "something")]
        x1, y1, x2, y2 = region["box"]
        # Of someone who stands, a hat or glasses are too small a part.
        upper: Region = {**region, "box": [x1, y1, x2, y1 + math.ceil((y2 - y1) * _UPPER)]}
        views = [region, upper] if y2 - y1 > x2 - x1 else [region]
        lead = max(operator.sub(*self._logits(scene, each, captions)) for each in views)
        if _WORSE < lead < _BETTER:
            return Finding(claim.id, None, region=region, note=f"it is unsure of {named}")
        is_there = lead > 0
        note = f'"{captions[0]}" fits {"well" if is_there else "badly"}'
        return Finding(claim.id, is_there == claim.value, is_there, region=region, note=note)

    def _among_options(self, claim: Claim, region: Region, scene: Scene) -> Finding:
        said, captions = _alternatives(claim)
        logits = self._logits(scene, region, captions.values())
        odds = dict(zip(captions, (math.exp(each - max(logits)) for each in logits), strict=True))
        chances = {option: each / sum(odds.values()) for option, each in odds.items()}
        best = max(chances, key=chances.__getitem__)
        note = f'it looks most like "{captions[best]}"'
        if chances[best] < _LIKELY or (best != said and chances[said] > _UNLIKELY):
            return Finding(claim.id, None, region=region, note=f"{note}, but not by much")
        value = best if claim.kind == "choice" else best == said
        return Finding(claim.id, value == claim.value, value, chances[best], region, note)


def _alternatives(claim: Claim) -> tuple[str, dict[str, str]]:
    """The option that is claimed or asked about, and a caption for each option."""
    question = core_of(claim.question)
    words, things = tagged(question), things_in(question)
    options, said = options_of(claim.question), claim.value
    if claim.kind != "choice":  # "Is the bus red?" is a choice among the colours
        named = [word.text.replace("gray", "grey") for word in words if word.tag[:2] != "NN"]
        named = [each for each in named if each in BASIC_COLOURS]
        options, said = ([*BASIC_COLOURS], named[0]) if len(named) == 1 else ([], "")
        # The colour must be all that is asked.
        is_more = len(things) > 1 + (claim.kind == "yes_no") or relations_in(question)
        if is_more or denies(question.lower()):
            return "", {}
        things = [each for each in things if said in each.words] or things[:1]
    compared = (word.text for word in words if word.tag == "AJC" or word.text in options)
    if said not in options or not _PLACES.isdisjoint(compared):
        return "", {}
    if not things or all(any(each.text == option for each in things) for option in options):
        return said, {option: f"a photo of a {option}." for option in options}
    owned = (each for each in things if not question[each.end :].startswith("'s"))
    left_out = (*BASIC_COLOURS, *options, "color", "colour")
    noun = " ".join(word for word in next(owned, things[0]).words if word not in left_out)
    return said, {option: f"a photo of a {option} {noun}." for option in options}


def _region_for(question: str, scene: Scene) -> Region | None:
    """Around the first thing in the question that can be found, or else all of a photo."""
    picture = scene.pictures[0]
    if found := scene.find_first([each.text for each in things_in(core_of(question))]):
        return picture.region(found["label"], surround(Box(*found["box"]), picture.size, 1.2, 0.1))
    return None if is_a_page(picture.pixels) else picture.region("picture", picture.bounds)


def _cosine(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(map(float.__mul__, map(float, a), map(float, b))) / math.hypot(*a) / math.hypot(*b)
