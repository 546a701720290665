"""A version 1 calibration, which weighed MIRROR's votes, in the form of today's."""

from collections.abc import Mapping
from typing import Any

_KINDS = {"quantity": "yes_no", "short": "text", "free": "text"}
_FEATURES = {"grounder": "objects", "majority": "judge.votes"}
_SOURCES = "whole", "crop", "tiles", "marked", "judge", "objects"


def migrated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The same weights under today's names, without the bound, which was for another rule.

    Where two of its situations have become one, that with more rows is kept.
    """
    situations = {}
    for name, old in sorted(stored["situations"].items(), key=lambda pair: pair[1]["rows"]):
        _, kind, looked = name.split("/")
        verifiers = "model+objects" if looked == "measured" else "model"
        situations[f"{_KINDS.get(kind, kind)}/{verifiers}"] = {
            "claims": old["rows"],
            "weights": _weights(old.get("weights", {})),
            "lead_of_rule": old.get("lead_of_votes", 2.0),
            "enough": old.get("enough"),
        }
    skipped = [_KINDS.get(kind, kind) for kind in stored.get("skipped_kinds", [])]
    changed = {"situations": situations, "skipped_kinds": skipped, "certificate": None}
    return {**stored, **changed, "version": 2}


def _weights(old: Mapping[str, float]) -> dict[str, float]:
    """A source that it does not name weighed nothing. Today that has to be said."""
    weights = {f"{source}.votes": 0.0 for source in _SOURCES if old}
    for feature, weight in old.items():
        source, dot, rest = feature.partition(".")
        weights[_FEATURES.get(source, source) + dot + rest] = weight
    return weights
