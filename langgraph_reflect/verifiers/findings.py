"""Calling a verifier, and making sure of what it gives."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import AsyncIterable, Awaitable, Iterable, Mapping, Sequence
from copy import deepcopy
from decimal import Decimal
from itertools import islice
from typing import Any

from pydantic_core import to_jsonable_python

from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box, Region
from langgraph_reflect.report.claims import Found, found
from langgraph_reflect.values.compare import like
from langgraph_reflect.verifiers.named import Named
from langgraph_reflect.verifiers.protocol import Scene
from langgraph_reflect.workers.threads import waited

_MOST_FOR_A_CLAIM = 100


def findings_of(verifier: Named, claims: Sequence[Claim], scene: Scene) -> list[tuple[str, Found]]:
    """Each with its claim's id. Raises if any is nonsense, which makes the rest suspect."""
    by_id = {claim.id: claim for claim in claims}
    most = _MOST_FOR_A_CLAIM * len(claims)
    given: Any = verifier.verify(deepcopy(list(claims)), scene)
    if isinstance(given, Awaitable | AsyncIterable):
        pending = given
        given = waited(lambda: asyncio.run(_awaited(pending)), lambda: _awaited(pending))
    given = [] if given is None else [given] if isinstance(given, Finding) else given
    if not isinstance(given, Iterable) or isinstance(given, str | Mapping):
        raise TypeError(f"it gave {type(given).__name__}, not findings")
    results = []
    for finding in islice(given, most + 1):
        if not isinstance(finding, Finding):
            raise TypeError(f"it gave {type(finding).__name__}, not a Finding")
        if not isinstance(finding.claim, str) or finding.claim not in by_id:
            raise ValueError(f"it was given no claim with the id {finding.claim!r}")
        results.append(
            (finding.claim, _stored(verifier.name, finding, by_id[finding.claim], scene))
        )
    if max(Counter(id for id, _ in results).values(), default=0) > _MOST_FOR_A_CLAIM:
        raise ValueError(f"it gave over {_MOST_FOR_A_CLAIM} findings for one claim")
    return results


async def _awaited(given: Any) -> Any:
    return [each async for each in given] if isinstance(given, AsyncIterable) else await given


def _stored(name: str, finding: Finding, claim: Claim, scene: Scene) -> Found:
    supports, decisive = _native(finding.supports), _native(finding.decisive)
    if not isinstance(supports, bool | None) or not isinstance(decisive, bool):
        raise TypeError("supports must be True, False or None, and decisive True or False")
    score = _native(finding.score)
    if score is not None and not (isinstance(score, int | float) and 0 <= score <= 1):
        raise ValueError(f"the score {score!r} is not from 0 to 1")
    value = to_jsonable_python(_native(finding.value))
    json.dumps(value, allow_nan=False)
    return found(
        name,
        0,
        supports,
        value=_for(claim, value),
        score=None if score is None else round(float(score), 5),
        region=None if finding.region is None else _region(finding.region, claim, scene.pictures),
        note=None if finding.note is None else str(finding.note),
        decisive=decisive,
    )


def _native(value: Any) -> Any:
    """NumPy's and PyTorch's scalars would crash the checkpointer."""
    if isinstance(value, Decimal):
        return float(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _for(claim: Claim, value: Any) -> Any:
    """In the claim's own type, so that 9.9 and "9.90" agree. One of that type is left alone."""
    if value is None or type(value) is type(claim.value):
        return value
    if claim.kind in ("mention", "statement"):
        return None
    converted = like(claim.kind, claim.value, value)
    return value if converted is None else converted


def _region(given: Any, claim: Claim, pictures: Sequence[Picture]) -> Region:
    known = given if isinstance(given, Mapping) else {"box": given}
    picture = next((p for p in pictures if known.get("image", p.hash) == p.hash), None)
    box = [float(each) for each in known["box"]]
    if picture is None or len(box) != 4 or not all(map(math.isfinite, box)):
        raise ValueError("a region must be x1, y1, x2, y2 on one of the scene's pictures")
    score = None if known.get("score") is None else float(known["score"])
    label = str(known.get("label", claim.subject or claim.id))
    region = picture.region(label, Box.within(box, picture.size), score)
    return {**region, "page": int(known["page"])} if "page" in known else region
