"""What the command shows on standard error. Users' and models' text is never read as markup."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console
from rich.text import Text

from langgraph_reflect.core.regions import Region

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SHOWN_REGIONS = 8
_INDENT = 10
_NO_REGIONS = {
    "absent": "none found",
    "unsupported": "no grounder can look for that",
    "unreadable": "the grounder's reply could not be read",
}


def printable(text: str) -> str:
    """Without the escape codes by which text could take over a terminal."""
    return _CONTROL.sub("\ufffd", text)


def show_event(console: Console, event: Mapping[str, Any]) -> None:
    for label, text in _lines(event):
        body = printable(text).replace("\n", "\n" + " " * _INDENT)
        console.print(Text.assemble((label.ljust(_INDENT), "bold cyan"), body), soft_wrap=True)


def _lines(event: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    step = event.get("step", {})
    if event["stage"] == "draft":
        yield "draft", event["draft"]
    elif event["stage"] == "critique":
        yield "critique", step["critique"]
    elif event["stage"] == "ground_and_mark":
        lines = [_region(region) for region in step["regions"][:_SHOWN_REGIONS]]
        if (more := len(step["regions"]) - len(lines)) > 0:
            lines.append(f"and {more} more")
        yield "regions", "\n".join(lines) or _NO_REGIONS.get(step["grounding"], "none")
    elif event["stage"] == "revise":
        lines = [f"{e['source']}: {e['says']}{_score(e['score'])}" for e in step["evidence"]]
        yield "evidence", "\n".join(lines) or "none"
    elif report := event.get("report"):
        usage = report["usage"]
        yield report["status"], report["reason"]
        cost = "{model_calls} model calls, {image_encodes} image encodes, {seconds:.1f} s"
        yield "cost", cost.format(**usage)


def _region(region: Region) -> str:
    return f"{region['label']} at {region['box']}{_score(region['score'])}"


def _score(score: float | None) -> str:
    return "" if score is None else f" ({score:.2f})"
