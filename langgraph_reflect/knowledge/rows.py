"""Tables in an entry's text, which are written as in Markdown."""

import re
from collections.abc import Sequence
from itertools import zip_longest

_RULE = re.compile(r"\|?[ :-]*-[ :-]*(?:\|[ :-]+)*\|?")
_BAR = re.compile(r"(?<!\\)\|")


def as_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    header, *rest = (f"| {' | '.join(row)} |" for row in cells)
    return "\n".join([header, "|-|", *rest])


def table_in(paragraph: str) -> tuple[str, list[str]]:
    """The text before its table, and each row as a sentence that names its columns."""
    lines = [line.strip() for line in paragraph.strip().splitlines()]
    rules = (n for n, line in enumerate(lines) if n and "|" in line and _RULE.fullmatch(line))
    if (rule := next(rules, None)) is None or rule == len(lines) - 1:
        return paragraph, []
    header = _cells(lines[rule - 1])
    named = (zip_longest(header, _cells(line), fillvalue="") for line in lines[rule + 1 :])
    rows = ("; ".join(f"{k}: {v}" if k else v for k, v in row if v) for row in named)
    return " ".join(lines[: rule - 1]), [f"{row.removesuffix('.')}." for row in rows if row]


def _cells(line: str) -> list[str]:
    cells = _BAR.split(re.sub(r"^\||(?<!\\)\|$", "", line))
    return [cell.strip().replace("\\|", "|") for cell in cells]
