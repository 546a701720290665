"""The missing rows that the evidence on a list names, and where corrected lists move claims."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

from langgraph_reflect.images.regions import Region
from langgraph_reflect.report.claims import CUT, PERSON, Checked, StoredFinding

NO_ITEM = "a printed row has no item"
"""How the note on a missing row begins, which tells one that could not be read from a surplus."""


class MissingRow(NamedTuple):
    """A printed row without an item, with each verifier's finding on it."""

    findings: list[StoredFinding]

    @property
    def item(self) -> Any:
        """As it was read from its cells. None if it could not be."""
        return max(self.findings, key=lambda finding: finding["decisive"])["value"]

    @property
    def is_decided(self) -> bool:
        """Whether two verifiers agree on it, or one is decisive."""
        return len(self.findings) > 1 or self.findings[0]["decisive"]

    @property
    def region(self) -> Region | None:
        return next(filter(None, (finding["region"] for finding in self.findings)), None)


def missing_rows(evidence: Sequence[StoredFinding]) -> list[MissingRow]:
    """Verifiers that propose the same item name one row. One that proposes it twice names two."""
    rows: dict[Hashable, MissingRow] = {}
    times = Counter[Hashable]()
    for finding in filter(is_on_a_missing_row, evidence):
        verifier, item = finding["verifier"], finding["value"]
        key = (verifier, None) if item is None else _comparable(item)
        times[verifier, key] += 1
        rows.setdefault((key, times[verifier, key]), MissingRow([])).findings.append(finding)
    return list(rows.values())


def is_on_a_missing_row(finding: StoredFinding) -> bool:
    """Of a finding on a list. A person's gives the list's length, and no row."""
    names_one = finding["value"] is not None or (finding["note"] or "").startswith(NO_ITEM)
    return finding["supports"] is False and finding["verifier"] != PERSON and names_one


def pointers_in_answer(claims: Sequence[Checked], more: Iterable[str] = ()) -> dict[str, str]:
    """By id, each claim's pointer after rows were added or removed. A removed item has none.

    `more` are other pointers into the draft, to be moved likewise.
    """
    gone = {c["id"] for c in claims if c["kind"] == "item" and c["correction"] == CUT}
    moved: dict[str, str] = {}
    for claim in (c for c in claims if "added" in c):
        taken = {row["index"] for row in claim["added"]}
        free = (index for index in count() if index not in taken)
        items = (f"{claim['id']}/{index}" for index in range(claim["value"]))
        moved |= {item: str(next(free)) for item in items if item not in gone}

    def now(pointer: str) -> str:
        around, slash, step = pointer.rpartition("/")
        return f"{now(around)}/{moved.get(pointer, step)}" if moved and slash else pointer

    removed = tuple(f"{item}/" for item in gone)
    ids = *(claim["id"] for claim in claims), *more
    return {id: now(id) for id in ids if not f"{id}/".startswith(removed)}


def _comparable(value: Any) -> Hashable:
    """Case, spacing, the order of keys and keys that are null make no difference."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(v)) for key, v in value.items() if v is not None)
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    plain: Hashable = " ".join(value.casefold().split()) if isinstance(value, str) else value
    return plain
