"""The claims at or inside a record's lists, put to the alignment of items with printed rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

from langgraph_reflect.checking.records import leaves, parent_of, parts_of
from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.page import Pages
from langgraph_reflect.documents.reader import Part, Reader
from langgraph_reflect.lists.findings import findings_on_lists
from langgraph_reflect.verifiers.protocol import Scene


def findings_in_lists(claims: Sequence[Claim], scene: Scene, reader: Reader) -> list[Finding]:
    """Those that are for these claims, or for an item of one of these lists.

    There are none where the print has no rows to line them up with.
    """
    parts = reader.pages(scene.pictures)
    findings = _aligned(parts, scene, reader)
    if any(finding.supports is False and not finding.region for finding in findings):
        more = reader.pages(scene.pictures, thorough=True)  # a small picture may hold the table
        if any(
            len(new.sheet.lines) > len(old.sheet.lines)
            for old, new in zip(parts, more, strict=True)
        ):
            findings = _aligned(more, scene, reader)
    if claims[0].origin == "tool_call" and not _stand_in_rows(claims, findings):
        return []
    worded = {claim.id for claim in claims if _may_be_the_callers_own(claim)}
    findings = [_without_doubt(f) if f.claim in worded else f for f in findings]
    findings += [*_on_plain_lists(scene.record, findings)]
    given = {claim.id for claim in claims}
    lists = {claim.id for claim in claims if claim.kind == "list"}
    items = {
        pointer
        for pointer, part in parts_of(scene.record)
        if isinstance(part, dict) and parent_of(pointer) in lists
    }
    return [finding for finding in findings if finding.claim in given or finding.claim in items]


def _aligned(parts: Sequence[Part], scene: Scene, reader: Reader) -> list[Finding]:
    pages = Pages(parts)
    letters = {letter for _, value in leaves(scene.record) for letter in folded(str(value))}
    is_scanned = any(map(pages.is_scanned, range(len(parts))))
    readable = frozenset(filter(reader.can_read, letters) if is_scanned else letters)
    return [*findings_on_lists(scene.record, pages, scene.question, scene.schema, readable)]


def _stand_in_rows(claims: Sequence[Claim], findings: Sequence[Finding]) -> bool:
    """Whether most figures of a call are printed beside another value of their item.

    Otherwise its list is no table, and each of its amounts needs a label like any argument.
    """
    lines: dict[str | None, list[tuple[str, Any]]] = defaultdict(list)
    for finding in findings:
        if finding.supports and isinstance(region := finding.region, dict):
            lines[parent_of(finding.claim)].append((finding.claim, region))
    lists = {claim.id for claim in claims if claim.kind == "list"}

    def has_a_neighbour(claim: Claim) -> bool:
        own = [] if parent_of(claim.id) in lists else lines[parent_of(claim.id)]
        return any(
            a["image"] == b["image"]
            and a["box"] != b["box"]
            and a["box"][1] < (b["box"][1] + b["box"][3]) / 2 < a["box"][3]
            for (first, a), (_, b) in permutations(own, 2)
            if first == claim.id
        )

    figures = [claim for claim in claims if claim.kind == "number"]
    return 2 * sum(map(has_a_neighbour, figures)) > len(figures) or not figures


def _may_be_the_callers_own(claim: Claim) -> bool:
    """Words in a tool's call, as a tag or a category is."""
    is_words = claim.kind == "text" and not any(map(str.isdecimal, str(claim.value)))
    return claim.origin == "tool_call" and is_words


def _without_doubt(finding: Finding) -> Finding:
    """If all that it says is that the value is not printed."""
    is_unprinted = finding.supports is False and finding.region is None and finding.value is None
    return replace(finding, supports=None, score=None) if is_unprinted else finding


def _on_plain_lists(record: Any, findings: Sequence[Finding]) -> Iterator[Finding]:
    """A list of plain values in an item has no rows of its own. It stands if its values do."""
    by_pointer = defaultdict(list)
    for finding in findings:
        by_pointer[finding.claim].append(finding)
    for pointer, part in parts_of(record):
        if isinstance(part, list) and part and pointer not in by_pointer:
            own = [by_pointer.get(pointer + within, []) for within, _ in leaves(part)]
            if own and all(each and all(finding.supports for finding in each) for each in own):
                scores = (f.score for each in own for f in each if f.score is not None)
                least = min(scores, default=None)
                yield Finding(pointer, True, score=least, note="each of its values is printed")
