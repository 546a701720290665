"""`objects`: whether things are there, and how many, by the graph's detector."""

from collections.abc import Iterator, Sequence

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.english.phrases import head, same_noun
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.things import is_thing, lies_within_a_class
from langgraph_reflect.images.grounding import Grounding
from langgraph_reflect.images.regions import union
from langgraph_reflect.limits import MAX_IMAGES
from langgraph_reflect.verifiers.protocol import Scene


def objects(claims: list[Claim], scene: Scene) -> Iterator[Finding]:
    """A search counts only for what it measured: finding a person shows no boy."""
    searches: dict[str, list[Grounding]] = {}
    if len(scene.pictures) > MAX_IMAGES:  # a long document, which would take minutes to search
        return
    for claim in (each for each in claims if each.subject):
        if claim.subject not in searches:
            searches[claim.subject] = [scene.find(claim.subject, each) for each in scene.pictures]
        found = searches[claim.subject]
        if not all(each.searched for each in found):
            continue
        if claim.kind in ("mention", "presence"):
            yield _presence(claim, found)
        # That a dog is there does not make it the answer, but one that is not there is none.
        elif claim.kind == "name" and not any(each.regions or each.near_miss for each in found):
            if found[0].exact:
                yield Finding(claim.id, False, note=f"the detector found no {claim.subject}")
        # Several pictures may show the same things twice, so their counts do not add up.
        elif claim.kind == "count" and len(found) == 1 and found[0].exact:
            yield _count(claim, found[0], scene.question)


def _presence(claim: Claim, found: Sequence[Grounding]) -> Finding:
    best = max(found, key=lambda each: (each.status == "found", each.score or 0))
    is_there, region = best.status == "found", next(iter(best.regions), None)
    # A coffee table is no dining table, but a detector would at least have come near to it.
    is_nothing_like = claim.kind == "mention" and is_thing(claim.subject) and not best.near_miss
    is_ruled_out = not is_there and (is_nothing_like or lies_within_a_class(head(claim.subject)))
    if not (best.exact or is_ruled_out):
        return Finding(claim.id, None, region=region, note="it searched for something broader")
    score = best.score if is_there or best.score is None else 1 - best.score
    if claim.kind == "mention":
        return Finding(claim.id, is_there, score=score, region=region)
    return Finding(claim.id, is_there == claim.value, is_there, score, region)


def _count(claim: Claim, found: Grounding, question: str) -> Finding:
    region = {**found.regions[0], "box": list(union(found.boxes))} if found.regions else None
    asked = parse_question(question)
    is_total = asked.kind == "count" and same_noun(asked.subject, claim.subject)
    # "Two men sit" allows for others who stand, and for some that the detector is less sure of.
    tells = is_total or claim.value == found.count or 0 < len(found.regions) < claim.value
    supports = claim.value == found.count if tells and found.count is not None else None
    scores = [each["score"] for each in found.regions[: found.count] if each["score"] is not None]
    return Finding(claim.id, supports, found.count, min(scores, default=None), region)  # type: ignore[arg-type]
