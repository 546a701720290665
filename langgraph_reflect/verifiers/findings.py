"""Calling a verifier, and making sure of what it gives."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import AsyncIterable, Awaitable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python

from langgraph_reflect.checking.records import value_at
from langgraph_reflect.checking.split import item_claim
from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region
from langgraph_reflect.limits import MAX_LEAVES
from langgraph_reflect.report.claims import StoredFinding, found
from langgraph_reflect.values.compare import like
from langgraph_reflect.verifiers.named import Named
from langgraph_reflect.verifiers.protocol import Scene
from langgraph_reflect.workers.threads import waited

_MOST_FOR_A_CLAIM = 100


def findings_of(
    verifier: Named, claims: Sequence[Claim], scene: Scene
) -> list[tuple[str, StoredFinding]]:
    """Each with its claim's id. Raises if any is nonsense, which makes the rest suspect."""
    by_id, counts = {claim.id: claim for claim in claims}, Counter[str]()
    pictures = {picture.hash: picture for picture in reversed(scene.pictures)}
    given: Any = verifier.verify([*map(_own_copy, claims)], scene)
    if isinstance(given, Awaitable | AsyncIterable):
        pending = given
        given = waited(lambda: asyncio.run(_awaited(pending)), lambda: _awaited(pending))
    given = [] if given is None else [given] if isinstance(given, Finding) else given
    if not isinstance(given, Iterable) or isinstance(given, str | Mapping):
        raise TypeError(f"it gave {type(given).__name__}, not findings")
    results = []
    for finding in given:
        if not isinstance(finding, Finding):
            raise TypeError(f"it gave {type(finding).__name__}, not a Finding")
        if not (claim := _claim_for(finding.claim, by_id, scene.record)):
            raise ValueError(f"it was given no claim with the id {finding.claim!r}")
        counts[claim.id] += 1
        if counts[claim.id] > (most := MAX_LEAVES if claim.kind == "list" else _MOST_FOR_A_CLAIM):
            raise ValueError(f"it gave over {most:,} findings for one claim")
        region = _region(finding.region, claim, pictures, scene.pictures)
        results.append((claim.id, _stored(verifier.name, finding, claim, region)))
    return results


def _own_copy(claim: Claim) -> Claim:
    """A claim is frozen, so a verifier could change only a span or an item."""
    return deepcopy(claim) if isinstance(claim.at, list) or claim.kind == "item" else claim


def _claim_for(id: Any, given: Mapping[str, Claim], record: Any) -> Claim | None:
    """One that was given, or a new one for an item of a list that was."""
    if not isinstance(id, str):
        return None
    if id in given:
        return given[id]
    of_list = given.get(id.rpartition("/")[0])
    with suppress(LookupError):
        if id.startswith("/") and of_list and of_list.kind == "list":
            return item_claim(of_list, id, value_at(record, id))
    return None


async def _awaited(given: Any) -> Any:
    return [each async for each in given] if isinstance(given, AsyncIterable) else await given


def _stored(name: str, finding: Finding, claim: Claim, region: Region | None) -> StoredFinding:
    supports, decisive = _native(finding.supports), _native(finding.decisive)
    if not isinstance(supports, bool | None) or not isinstance(decisive, bool):
        raise TypeError("supports must be True, False or None, and decisive True or False")
    score = _native(finding.score)
    if score is not None and not (isinstance(score, int | float) and 0 <= score <= 1):
        raise ValueError(f"the score {score!r} is not from 0 to 1")
    if (value := finding.value) is not None:
        value = to_jsonable_python(_native(value))
        json.dumps(value, allow_nan=False)
    return found(
        name,
        0,
        supports,
        value=_for(claim, value),
        score=None if score is None else round(float(score), 5),
        region=region,
        note=None if finding.note is None else str(finding.note),
        decisive=decisive,
        **({} if finding.label is None else {"label": str(finding.label)}),
    )


def _native(value: Any) -> Any:
    """NumPy's and PyTorch's scalars would crash the checkpointer."""
    if isinstance(value, Decimal):
        return float(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _for(claim: Claim, value: Any) -> Any:
    """In the claim's own type, so that 9.9 and "9.90" agree. One of that type is left alone."""
    if value is None or claim.kind == "list" or type(value) is type(claim.value):
        return value
    if claim.kind in ("mention", "statement", "item"):
        return None
    converted = like(claim.kind, claim.value, value)
    return value if converted is None else converted


def _region(
    given: Any, claim: Claim, by_hash: Mapping[str, Picture], pictures: Sequence[Picture]
) -> Region | None:
    if given is None:
        return None
    known = given if isinstance(given, Mapping) else {"box": given}
    picture = by_hash.get(known["image"]) if "image" in known else next(iter(pictures), None)
    box = [float(each) for each in known["box"]]
    if picture is None or len(box) != 4 or not all(map(math.isfinite, box)):
        raise ValueError("a region must be x1, y1, x2, y2 on one of the scene's pictures")
    score = None if known.get("score") is None else float(known["score"])
    label = str(known.get("label", claim.subject or claim.id))
    region = picture.region(label, Box.within(box, picture.size), score)
    return {**region, "page": int(known["page"])} if "page" in known else region
