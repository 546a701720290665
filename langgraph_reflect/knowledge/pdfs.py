"""A PDF's text as paragraphs and tables, from its own text layer or by OCR."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from langgraph_reflect.documents.lines import folded
from langgraph_reflect.errors import InputError, require_extra
from langgraph_reflect.images.document import Document, Page
from langgraph_reflect.images.picture import read_image_file
from langgraph_reflect.knowledge.rows import as_table

if TYPE_CHECKING:
    from langgraph_reflect.documents.sheet import Cell, Sheet

_NEW_PARAGRAPH = 1.6  # line heights from one row to the next
_WORDS_IN_A_CELL = 5
_LEAST_ROWS = 3


def read_pdf(path: Path) -> tuple[str, list[int]]:
    """Its text, and the numbers of the pages that are not blank but gave none."""
    document = Document.within(read_image_file(path), str(path))
    if document is None:
        raise InputError(f"{path}: not a PDF")
    rows: list[list[Cell]] = []
    loose, unread = [], []
    for page in document.pages:
        sheets, unplaced = _read(page)
        rows += (row for sheet in sheets for row in sheet.rows)
        loose += unplaced
        is_read = unplaced or any(sheet.lines for sheet in sheets)
        if not is_read and page.pixels.convert("L").getcolors(1) is None:
            unread.append(page.number)
    if not (rows or loose):
        raise InputError(f"{path}: no text could be read in it")
    return "\n\n".join([*_blocks(rows), *loose]), unread


def _read(page: Page) -> tuple[list["Sheet"], list[str]]:
    """The page's text in rows, and its layer's slanted text, which forms none.

    A layer that is not shown, as over a scan, is kept: it may be in a script that OCR lacks.
    """
    require_extra("ocr", "rapidocr", "onnxruntime")
    import numpy as np

    from langgraph_reflect.documents.layer import Runs
    from langgraph_reflect.documents.overlaps import beyond
    from langgraph_reflect.documents.reader import reader_for
    from langgraph_reflect.documents.sheet import Sheet
    from langgraph_reflect.images.characters import SLANTED, UNKNOWN

    characters, greys = page.layer()
    is_a_space, is_unknown = (
        np.array([letter == kind for letter in characters.text], bool) for kind in (" ", UNKNOWN)
    )
    sheets, slanted = [], []
    for turns in dict.fromkeys(characters.turns[~(is_a_space | is_unknown)].tolist()):
        alike = characters.only(
            np.flatnonzero((characters.turns == turns) & ~is_unknown | is_a_space)
        )
        if turns == SLANTED:
            slanted.append(" ".join(alike.text.split()))
        else:
            sheets.append(Sheet([*Runs(alike, greys).lines()], from_layer=True))
    [part] = reader_for(None).pages([page], thorough=True)
    more = beyond(part.sheet.lines, [line for sheet in sheets for line in sheet.lines])
    known = folded(" ".join(slanted))
    return [*sheets, Sheet([line for line in more if folded(line.text) not in known])], slanted


def _blocks(rows: Sequence[list["Cell"]]) -> Iterator[str]:
    """A run of rows with as many short cells is a table. With long ones it is columns of prose."""
    for width, same in groupby(rows, len):
        run = list(same)
        texts = [[cell.line.text for cell in row] for row in run]
        words = sum(len(text.split()) for row in texts for text in row)
        if width > 1 and len(run) >= _LEAST_ROWS and words <= _WORDS_IN_A_CELL * width * len(run):
            yield as_table(texts)
        elif len(run) < _LEAST_ROWS and width > 1:
            yield from map(" ".join, texts)
        else:
            yield from map(_prose, zip(*run, strict=True))


def _prose(lines: Sequence["Cell"]) -> str:
    text = lines[0].line.text
    for above, cell in pairwise(lines):
        is_apart = cell.middle - above.middle > _NEW_PARAGRAPH * cell.line.height
        text += ("\n\n" if is_apart else "\n") + cell.line.text
    return text
