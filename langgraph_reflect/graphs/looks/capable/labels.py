"""Which label a key means in a layout, as a model has said. It is remembered in the process."""

import threading

from cachetools import LRUCache

from langgraph_reflect.documents.lines import folded
from langgraph_reflect.report.claims import Checked, StoredFinding

_SCORE = 0.9
_tied: LRUCache[tuple[str, ...], bool] = LRUCache(10_000)
_lock = threading.Lock()


def remember_label(model: str, field: Checked, label: str | None) -> None:
    """For a field whose value the model has read beside `label`, if the print has it there too."""
    printed = {folded(finding.get("label", "")) for finding in field["evidence"]} - {""}
    if field["origin"] == "draft" and label and folded(label) in printed:
        with _lock:
            _tied[_key(model, field, label)] = True


def with_label_recalled(model: str, field: Checked, finding: StoredFinding) -> StoredFinding:
    """The finding on an untied value, as support if the model has given its label to this key."""
    if finding["supports"] is not None or field["origin"] != "draft" or "label" not in finding:
        return finding
    with _lock:
        if not _tied.get(_key(model, field, finding["label"])):
            return finding
    note = f"printed beside {finding['label']!r}, which the model has read as this field's label"
    return {**finding, "supports": True, "score": _SCORE, "note": note}


def _key(model: str, field: Checked, label: str) -> tuple[str, ...]:
    return model, field["id"], field.get("description", ""), folded(label)
