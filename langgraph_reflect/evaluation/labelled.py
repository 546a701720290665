"""Labels that are finer than a whole answer: fields, mentions, and whether a draft is true."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from langgraph_reflect.checking.records import Record, leaves
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import Checked, is_doubted
from langgraph_reflect.values.compare import kind_of, same


class Item(NamedTuple):
    """One labelled part of an answer."""

    group: str
    row: Row
    was_right: bool
    is_right: bool
    claims: Sequence[Checked]
    changed: bool


def field_is_right(value: Any, labels: Sequence[Any]) -> bool:
    """Amounts and dates are compared as such, and text by its letters and digits."""

    def matches(label: Any) -> bool:
        kind = (
            kind_of(label)
            if isinstance(value, str) and kind_of(value) == "text"
            else kind_of(value)
        )
        if kind != "text" or None in (value, label):
            return same(kind, value, label)
        return _letters(value) == _letters(label)

    return any(map(matches, labels))


def items_of(row: Row, report: Report) -> Iterator[Item]:
    claims = [claim for claim in report["claims"] if claim["origin"] == "draft"]
    draft, answer = report["draft"], report["answer"]
    before, after = (_fields_in(text) if row.fields else {} for text in (draft, answer))
    for pointer, labels in row.fields.items():
        old, new = before.get(pointer), after.get(pointer)
        own = [claim for claim in claims if claim["at"] == pointer]
        yield Item(
            "fields", row, field_is_right(old, labels), field_is_right(new, labels), own, old != new
        )
    for word, is_true in row.mentions.items():
        if spans := places_of(word, draft):
            kept = bool(places_of(word, answer))
            own = [claim for claim in claims if is_mention_at(claim, spans)]
            yield Item("mentions", row, is_true, kept == is_true, own, not kept)
    if row.draft_true is not None:
        # Whether a change made a false draft true, its label cannot say.
        yield Item(
            "drafts",
            row,
            row.draft_true,
            row.draft_true and answer == draft,
            claims,
            answer != draft,
        )


def places_of(word: str, text: str) -> list[tuple[int, int]]:
    return [each.span() for each in re.finditer(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", text)]


def is_mention_at(claim: Checked, spans: Sequence[tuple[int, int]]) -> bool:
    at = claim["at"]
    is_mention = claim["kind"] == "mention" and isinstance(at, list)
    return is_mention and any(at[0] < end and start < at[1] for start, end in spans)  # type: ignore[index,operator]


def claim_figures(rows: Sequence[Row], reports: Mapping[str, Report]) -> dict[str, dict[str, Any]]:
    """Counts, by the kind of label. Rows that ended in an error are left out."""
    ran = [(row, r) for row in rows if (r := reports.get(str(row.id))) and r["status"] != "error"]
    items = [item for row, report in ran for item in items_of(row, report)]
    groups = dict.fromkeys(item.group for item in items)
    figures = {group: _counts([item for item in items if item.group == group]) for group in groups}
    if "mentions" in figures:
        texts = [(len(r["answer"]), len(r["draft"])) for row, r in ran if row.mentions]
        kept, written = map(sum, zip(*texts, strict=True))
        figures["mentions"]["text_kept"] = kept / written
    return figures


def _counts(items: Sequence[Item]) -> dict[str, Any]:
    def is_flagged(item: Item) -> bool:
        return any(claim["verdict"] == "rejected" or is_doubted(claim) for claim in item.claims)

    flagged = Counter(item.was_right for item in items if is_flagged(item))
    changes = Counter(item.is_right - item.was_right for item in items)
    right = sum(item.was_right for item in items)
    passed = [item for item in items if not any(map(is_doubted, item.claims))]
    return {
        "n": len(items),
        "pictures": len({item.row.images for item in items}),
        "right": right,
        "wrong": len(items) - right,
        "right_flagged": flagged[True],
        "wrong_flagged": flagged[False],
        "fixed": changes[1],
        "broken": changes[-1],
        "undoubted": len(passed),
        "undoubted_and_wrong": sum(not item.is_right for item in passed),
        "with_a_box": sum(any(claim["regions"] for claim in item.claims) for item in items),
        "accuracy": sum(item.is_right for item in items) / len(items),
        "gain": (changes[1] - changes[-1]) / len(items),
        "break_rate": changes[-1] / right if right else None,
    }


def _fields_in(text: str) -> dict[str, Any]:
    record = Record.within(text)
    return dict(leaves(record.value)) if record else {}


def _letters(value: Any) -> str:
    return "".join(filter(str.isalnum, str(value).casefold()))
