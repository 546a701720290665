"""A PDF's text as paragraphs and tables, from its own text layer or by OCR."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from langgraph_reflect.errors import InputError, require_extra
from langgraph_reflect.images.document import Document, Page
from langgraph_reflect.images.pdf import Character
from langgraph_reflect.images.picture import read_image_file
from langgraph_reflect.images.regions import Box, Size
from langgraph_reflect.knowledge.rows import as_table

if TYPE_CHECKING:
    from langgraph_reflect.documents.lines import Line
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
    """The page's text in rows, and that of its layer which forms none, in the file's order."""
    from langgraph_reflect.documents.layer import lines_of
    from langgraph_reflect.documents.sheet import Sheet

    characters, sheets, unplaced = page.characters(), [], []
    by_direction = defaultdict(list)
    turns: int | None = 0
    for character in characters:
        turns = turns if character.text.isspace() else character.turns
        by_direction[turns].append(_upright(character, turns or 0, page.size))
    for turns, alike in by_direction.items():
        if turns is not None and (lines := lines_of(alike)):
            sheets.append(Sheet(lines, from_layer=True))
        elif text := "".join(each.text for each in alike).strip():
            unplaced.append(text)
    if page.has_more_than_text():
        sheets += _scanned(page, [each.box for each in characters if not each.text.isspace()])
    return sheets, unplaced


def _upright(character: Character, turns: int, size: Size) -> Character:
    """Where it lies once the page is turned clockwise so many times."""
    (x1, y1, x2, y2), (width, height) = character.box, size
    for _ in range(turns):
        x1, y1, x2, y2, width, height = height - y2, x1, height - y1, x2, height, width
    return character._replace(box=Box(x1, y1, x2, y2))


def _scanned(page: Page, known: Sequence[Box]) -> Iterator["Sheet"]:
    """What OCR reads, less the lines that the text layer has given."""
    require_extra("ocr", "rapidocr", "onnxruntime")
    from langgraph_reflect.documents.reader import reader_for
    from langgraph_reflect.documents.sheet import Sheet

    centres = [box.center for box in known]

    def is_new(line: "Line") -> bool:
        xs, ys = zip(*line.corners, strict=True)
        left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
        within = sum(left <= x <= right and top <= y <= bottom for x, y in centres)
        return 2 * within < len(line.text.replace(" ", ""))

    for part in reader_for(None).parts([page], ""):
        if not part.sheet.from_layer:
            yield Sheet([*filter(is_new, part.sheet.lines)])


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
