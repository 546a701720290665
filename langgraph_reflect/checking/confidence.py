"""How likely it is that all of an answer is right."""

import math
from collections.abc import Sequence

from langgraph_reflect.checking.records import outwards
from langgraph_reflect.report.claims import Checked, is_doubted


def confidence_in_all(claims: Sequence[Checked]) -> float | None:
    """The product of the claims' confidences. None if one that counts has none.

    Fewer rows must not raise it. So a list counts once for all that is supported inside it, however
    long it is, and a list whose rows are in doubt makes it 0.
    """
    lists = {claim["id"]: claim for claim in claims if claim["kind"] == "list"}
    if any(map(is_doubted, lists.values())):
        return 0.0

    def is_covered(claim: Checked) -> bool:
        around = outwards(claim["id"].rpartition("/")[0]) if claim["id"].startswith("/") else ()
        return claim["verdict"] == "supported" and not lists.keys().isdisjoint(around)

    chances = [claim["confidence"] for claim in claims if not (lists and is_covered(claim))]
    known = [chance for chance in chances if chance is not None]
    return round(math.prod(known), 4) if known and len(known) == len(chances) else None
