"""A PDF's text as paragraphs and tables, from its own text layer or by OCR."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from langgraph_reflect.errors import InputError, require_extra
from langgraph_reflect.images.document import Document, Page
from langgraph_reflect.images.picture import read_image_file
from langgraph_reflect.knowledge.rows import as_table

if TYPE_CHECKING:
    from langgraph_reflect.documents.sheet import Cell, Sheet

_NEW_PARAGRAPH = 1.6  # line heights from one row to the next
_WORDS_IN_A_CELL = 5
_LEAST_ROWS = 3


def read_pdf(path: Path) -> str:
    document = Document.within(read_image_file(path), str(path))
    if document is None:
        raise InputError(f"{path}: not a PDF")
    rows = [row for page in document.pages for sheet in _sheets(page) for row in sheet.rows]
    if not rows:
        raise InputError(f"{path}: no text could be read in it")
    return "\n\n".join(_blocks(rows))


def _sheets(page: Page) -> list["Sheet"]:
    from langgraph_reflect.documents.layer import lines_of
    from langgraph_reflect.documents.reader import reader_for
    from langgraph_reflect.documents.sheet import Sheet

    if page.text.strip():
        return [Sheet(lines_of(page.characters()), from_layer=True)]
    require_extra("ocr", "rapidocr", "onnxruntime")
    return [part.sheet for part in reader_for(None).parts([page], "")]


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
