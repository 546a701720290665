"""Cutting what a slot holds into pieces, where it has several values."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from langgraph_reflect.documents.page import Word
from langgraph_reflect.lists.blocks.flow import Flow
from langgraph_reflect.lists.blocks.labels import BREAK
from langgraph_reflect.lists.blocks.spelling import tokens_among

_BREAK = rf"[()\[\]]|{BREAK.pattern}"
_MARKS = {"break": _BREAK, "comma": f",|{_BREAK}", "part": rf"\n|,|{_BREAK}", "space": r"\s"}

SPLITS = ("none", "amount", "date", "line", *_MARKS)
"""The ways to cut, the plainest first."""
SPLITS_OF_LISTS = ("none", "break", "comma", "line", "names")


def pieces_of(words: Sequence[Word], split: str, flow: Flow) -> list[Sequence[Word]]:
    if not words or split == "none":
        return [words] if words else []
    if split in ("amount", "date"):
        tokens = tokens_among(words, flow.amounts if split == "amount" else flow.dates)
        return [token.words for token in tokens if not token.nats]
    if split == "line":
        return [[*line] for _, line in groupby(words, key=lambda word: word.line)]
    if split == "names":
        return _as_names(pieces_of(words, "comma", flow))
    pieces: list[list[Word]] = [[words[0]]]
    for last, word in pairwise(words):
        mark = flow.mark_after(last)
        if word.line != last.line:
            row = flow.pages.parts[word.page].sheet.texts[word.span.row]
            mark += "\n" + row[: word.span.start].rpartition(" ")[2]
        if re.search(_MARKS[split], mark):
            pieces.append([])
        pieces[-1].append(word)
    return [*pieces]


def _as_names(pieces: Sequence[Sequence[Word]]) -> list[Sequence[Word]]:
    """A single word before a comma belongs with what follows, as in "Doe, Jane"."""
    names: list[Sequence[Word]] = []
    for piece in pieces:
        names.append([*names.pop(), *piece] if names and len(names[-1]) == 1 else piece)
    return names
