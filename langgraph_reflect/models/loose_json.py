"""JSON as models write it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml
from pydantic_core import from_json

from langgraph_reflect.errors import UnreadableReply

_LONGEST_LOOSE_JSON = 20_000


def read_json(text: str, *, cut_off: bool = False) -> Any:
    """The first list or object in a reply, with or without a code fence or words around it.

    YAML's flow style also reads what models write in place of JSON: single quotes, `True` beside
    `true`, and a trailing comma. With `cut_off`, one that breaks off is read as far as it goes.
    """
    text = text.rpartition("</think>")[2]
    if opening := re.search(r"\{|\[\s*[\[\]{\d]", text):
        rest = text[opening.start() :]
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(rest)[0]
        loose = rest[: rest.rfind("]" if rest[0] == "[" else "}") + 1]
        if 0 < len(loose) <= _LONGEST_LOOSE_JSON:
            with suppress(yaml.YAMLError, ValueError, RecursionError):
                return yaml.safe_load(loose.replace("\\'", "''").replace("\t", " "))
        with suppress(ValueError):
            if cut_off and (whole := from_json(rest, allow_partial=True)):
                return whole
    raise UnreadableReply(f"no JSON in {text[:80]!r}")


def whole_objects(text: str) -> Iterator[Any]:
    """Those of the first list in a reply that breaks off. The last may lack half of a number."""
    rest = text.rpartition("</think>")[2].partition("[")[2]
    with suppress(ValueError, RecursionError):
        while (rest := rest.lstrip(", \t\r\n")).startswith("{"):
            entry, end = json.JSONDecoder().raw_decode(rest)
            yield entry
            rest = rest[end:]
