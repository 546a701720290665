"""Adding a list's missing rows and taking out its surplus items, under the rule for corrections."""

import json
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any, NamedTuple

from langgraph_reflect.checking.records import Record, outwards, parent_of, value_at
from langgraph_reflect.checking.schema import Schema, accepted
from langgraph_reflect.images.regions import Region
from langgraph_reflect.report.claims import CUT, Added, Checked
from langgraph_reflect.report.rows import MissingRow, is_on_a_missing_row, missing_rows

_INDENT = re.compile(r"\s*[\[{]\r?\n([ \t]+)")
_Position = tuple[int, float]


class RowEdit(NamedTuple):
    """An item that enters or leaves a list."""

    list: str
    place: int
    """The index in the draft of the item that leaves, or that the new one goes before."""
    item: Any = None
    """The new one. With None, an item leaves."""


def with_rows_corrected(
    record: Record, claims: Sequence[Checked], pages: Sequence[str], schema: Schema | None
) -> tuple[Record, list[Checked]]:
    """The record and its claims, after the changes to its lists that the schema accepts.

    `pages` are the hashes of the pictures, in order. A removed item's claim stands for its values.
    """
    surplus = {c["id"] for c in claims if c["kind"] == "item" and _may_leave(c)}
    edits = [RowEdit(at.rpartition("/")[0], int(at.rpartition("/")[2])) for at in sorted(surplus)]
    printed = _first_regions(claims)
    for claim in claims:
        if claim["kind"] == "list" and claim["verdict"] == "rejected":
            edits += _additions(claim, value_at(record.value, claim["id"]), printed, pages)
    edits = [edit for edit in edits if surplus.isdisjoint(outwards(edit.list))]
    edits = accepted(
        edits, lambda some: with_edits(record.value, some)[0], schema, len(record.text)
    )
    if not edits:
        return record, list(claims)
    value, added = with_edits(record.value, edits)
    gone = {f"{edit.list}/{edit.place}" for edit in edits if edit.item is None}
    removed = Counter(map(parent_of, gone))

    def delivered(claim: Checked) -> Checked:
        if claim["id"] in gone:
            return {**claim, "correction": CUT, "confidence": None}
        if claim["id"] in added:
            return _corrected(claim, added[claim["id"]], removed[claim["id"]])
        return claim

    kept = (c for c in claims if gone.isdisjoint(outwards(parent_of(c["id"]) or "")))
    return _rewritten(record, value), [*map(delivered, kept)]


def _may_leave(item: Checked) -> bool:
    is_decided = item["origin"] != "tool_call" or any(e["decisive"] for e in item["evidence"])
    return item["verdict"] == "rejected" and is_decided


def _may_enter(row: MissingRow, claim: Checked, items: Sequence[Any]) -> bool:
    """Whether two verifiers agree on the row, or one is decisive, which a tool's call needs."""
    is_decisive = any(finding["decisive"] for finding in row.findings)
    is_like_the_rest = not items or _shape(row.item) == _shape(items[0])
    is_decided = is_decisive if claim["origin"] == "tool_call" else row.is_decided
    return row.item is not None and is_decided and is_like_the_rest


def _shape(value: Any) -> tuple[bool, bool]:
    return isinstance(value, dict), isinstance(value, list)


def _first_regions(claims: Sequence[Checked]) -> dict[str, Region]:
    """By pointer, where the first supported value at or under it is printed."""
    printed: dict[str, Region] = {}
    if any(claim["kind"] == "list" and claim["verdict"] == "rejected" for claim in claims):
        for claim in (c for c in claims if c["verdict"] == "supported" and c["regions"]):
            for pointer in outwards(claim["id"]):
                printed.setdefault(pointer, claim["regions"][0])
    return printed


def _additions(
    claim: Checked, items: Sequence[Any], printed: Mapping[str, Region], pages: Sequence[str]
) -> list[RowEdit]:
    """The edits that add missing rows: in printed order if the items are in it, or else last."""
    rows = [row for row in missing_rows(claim["evidence"]) if _may_enter(row, claim, items)]
    places = {n: printed[at] for n in range(len(items)) if (at := f"{claim['id']}/{n}") in printed}
    position = _order_of(list(places.values()), pages) if rows and (places or not items) else None
    indexes = [*places, len(items)]
    positions = [*map(position, places.values())] if position else []
    placed, last = [], []
    for row in rows:
        if position and row.region:
            placed.append((position(row.region), row.item))
        else:
            last.append(RowEdit(claim["id"], len(items), row.item))
    placed.sort(key=lambda pair: pair[0])
    return [
        RowEdit(claim["id"], indexes[bisect(positions, at)], item) for at, item in placed
    ] + last


def _order_of(
    regions: Sequence[Region], pages: Sequence[str]
) -> Callable[[Region], _Position] | None:
    """A key by which these regions ascend: down the pages or across them, forwards or backwards."""
    numbers = {page: number for number, page in enumerate(pages)}
    for axis, of_pages, on_a_page in (1, 1, 1), (1, -1, -1), (0, 1, 1), (0, 1, -1):

        def position(
            region: Region, axis: int = axis, signs: tuple[int, int] = (of_pages, on_a_page)
        ) -> _Position:
            middle = (region["box"][axis] + region["box"][axis + 2]) / 2
            return signs[0] * numbers.get(region["image"], 0), signs[1] * middle

        if all(a < b for a, b in pairwise(map(position, regions))):
            return position
    return None


def with_edits(record: Any, edits: Sequence[RowEdit]) -> tuple[Any, dict[str, list[Added]]]:
    """A copy with the edits made, and for each list that they change what was added to it."""
    record, by_list = deepcopy(record), defaultdict(list)
    for edit in edits:
        by_list[edit.list].append(edit)
    # Every list is found first, since an edit moves the lists inside the items after it.
    lists = {pointer: value_at(record, pointer) for pointer in by_list}
    added: dict[str, list[Added]] = {}
    for pointer, items in lists.items():
        gone = {edit.place for edit in by_list[pointer] if edit.item is None}
        new = [(edit.place, False, edit.item) for edit in by_list[pointer] if edit.item is not None]
        old = [(place, True, item) for place, item in enumerate(items) if place not in gone]
        merged = sorted([*new, *old], key=lambda entry: entry[:2])
        items[:] = [item for _, _, item in merged]
        added[pointer] = [
            Added(index=index, value=item)
            for index, (_, is_old, item) in enumerate(merged)
            if not is_old
        ]
    return record, added


def _corrected(claim: Checked, added: list[Added], removed: int) -> Checked:
    """The list's claim after its edits. It is a doubt while a finding names a row that is left."""
    against = (finding for finding in claim["evidence"] if finding["supports"] is False)
    others = [finding for finding in against if not is_on_a_missing_row(finding)]
    surplus = Counter(finding["verifier"] for finding in others)
    is_still_wrong = any(finding["view"] == "recheck" for finding in others)
    is_missing_more = len(missing_rows(claim["evidence"])) > len(added)
    return {
        **claim,
        "verdict": "rejected",
        "correction": claim["value"] + len(added) - removed,
        "confidence": None,
        "added": added,
        "doubted": is_still_wrong or is_missing_more or max(surplus.values(), default=0) > removed,
    }


def _rewritten(record: Record, value: Any) -> Record:
    """The record with this value, the draft's indentation, and the text around it as it was."""
    old = record.text[record.start : record.end]
    indent = _INDENT.match(old)
    body = json.dumps(value, ensure_ascii=False, indent=indent[1] if indent else None)
    body = old.replace(old.strip(), body)
    text = record.text[: record.start] + body + record.text[record.end :]
    return Record(text, record.start, record.start + len(body), value)
