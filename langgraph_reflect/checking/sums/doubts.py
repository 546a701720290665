"""Where a failed equation's one doubt goes, once the other verifiers have seen its terms.

`arithmetic` runs beside them, so it cannot know what they find. It objects to the values that it
blames, and gives the other terms a "cannot tell" with the same note and a score that ranks them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from langgraph_reflect.report.claims import ARITHMETIC, MODEL, Checked, StoredFinding

POSSIBLE, UNLIKELY = 0.4, 0.1
"""The scores from which a term could explain a failure, and of one that is borne out."""
_IN_ITS_PLACE = 0.9
"""The score from which a verifier has read a value in its own cell, or beside its label."""


def with_doubts_placed(
    claims: Sequence[Checked], evidence: Mapping[str, Sequence[StoredFinding]]
) -> dict[str, list[StoredFinding]]:
    """Each claim's evidence, by its id, with each failure's objection on the likeliest culprit."""
    failures: dict[str | None, dict[str, StoredFinding]] = defaultdict(dict)
    placed: dict[str, list[StoredFinding]] = {claim["id"]: [] for claim in claims}
    for id, kept in placed.items():
        for finding in evidence[id]:
            if _is_of_a_failure(finding):
                failures[finding["note"]][id] = finding
            else:
                kept.append(finding)
    disputed = {id for id, kept in placed.items() if any(map(_disputes, kept))}
    read = {id for id, kept in placed.items() if any(map(_has_read, kept))} - disputed
    lists = {claim["id"] for claim in claims if claim["kind"] == "list"}
    for terms in failures.values():
        if objection := next((each for each in terms.values() if each["supports"] is False), None):
            for id in _culprits(terms, disputed, read, lists):
                placed[id].append(objection)
    return placed


def _culprits(
    terms: Mapping[str, StoredFinding], disputed: set[str], read: set[str], lists: set[str]
) -> list[str]:
    """A term that is disputed anyway, else one that was not read, else the list or the result."""
    blamed = [id for id, finding in terms.items() if finding["supports"] is False]
    others = sorted(terms.keys() - blamed, key=lambda id: (-(terms[id]["score"] or 0), id))
    possible = [id for id in others if (terms[id]["score"] or 0) >= POSSIBLE]
    unread = [id for id in blamed if id not in read]
    if not disputed.isdisjoint(blamed):
        return unread
    of_a_list = [id for id in (*blamed, *possible) if id in lists][:1]
    unseen = [id for id in possible if id not in read]
    options = (
        [id for id in possible if id in disputed][:1],
        unread,
        [id for id in others if id in disputed][:1],
        # Of a list's many values, any one would be a guess.
        of_a_list if len(unseen) > 1 else [],
        unseen[:1],
        of_a_list,
    )
    return next(filter(None, options), blamed)


def _is_of_a_failure(finding: StoredFinding) -> bool:
    is_a_sum = finding["verifier"] == ARITHMETIC and finding["score"] is not None
    return is_a_sum and not finding["supports"]


def _disputes(finding: StoredFinding) -> bool:
    return finding["supports"] is False


def _has_read(finding: StoredFinding) -> bool:
    is_a_tool = finding["verifier"] not in (MODEL, ARITHMETIC)
    return is_a_tool and bool(finding["supports"]) and (finding["score"] or 0) >= _IN_ITS_PLACE
