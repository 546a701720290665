"""An entry, and the passages that it is cut into."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from langgraph_reflect.images.picture import ImageLike
from langgraph_reflect.knowledge.rows import table_in

PASSAGE_CHARACTERS = 500
_SHORTEST = 80
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)\s+(?![a-z])|(?<=[\u3002\uff01\uff1f])")


@dataclass(frozen=True)
class Entry:
    """One article of a knowledge base."""

    id: str
    title: str
    text: str
    """Blank lines divide its paragraphs."""
    images: Sequence[ImageLike] = ()
    """Paths, files' bytes or Pillow images."""


@dataclass(frozen=True)
class Problem:
    """Why a row or a file in a source gave no entry, or what its entry lacks."""

    message: str
    has_entry: bool = False


def passages_of(text: str) -> list[str]:
    """Paragraphs, with a long one cut between sentences and a heading joined to what follows.

    Each row of a table is a passage, however long, with the heading and its columns' names.
    """
    passages: list[str] = []
    carried = ""
    for paragraph in re.split(r"\n\s*\n", text):
        prose, rows = table_in(paragraph)
        carried = f"{carried} {' '.join(prose.split())}".strip()
        if len(carried) >= _SHORTEST or carried.endswith((".", "!", "?")):
            passages += _packed(carried)
            carried = ""
        if rows:
            passages += [f"{carried} {row}".strip() for row in rows]
            carried = ""
    return [*passages, carried] if carried else passages


def _packed(paragraph: str) -> Iterator[str]:
    passage = ""
    for sentence in _SENTENCE_END.split(paragraph):
        fits = len(sentence) <= PASSAGE_CHARACTERS
        for piece in [sentence] if fits else textwrap.wrap(sentence, PASSAGE_CHARACTERS):
            if passage and len(passage) + len(piece) >= PASSAGE_CHARACTERS:
                yield passage
                passage = ""
            passage = f"{passage} {piece}".strip()
    if passage:
        yield passage
