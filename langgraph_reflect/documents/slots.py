"""A field's own label on a page, with what is written in its place, or the blank there."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from langgraph_reflect.documents.labels import FieldQuery, Fit
from langgraph_reflect.documents.reader import Part
from langgraph_reflect.documents.sheet import Cell, Span
from langgraph_reflect.images.regions import Region
from langgraph_reflect.values.spellings import stands_for_nothing

_ASIDE = re.compile(r"\([^()]*\)")
_TO_A_COLON = re.compile(r"([^:]*[^\W\d_][^:]*?) *:(?!\d\d|//)")
_AFTER_A_VALUE = re.compile(r".*(?:\d{2}\S*|_{2,}|\.{3,}) +(?=[^\W\d_])")
_TO_A_VALUE = re.compile(r".*?(?= +\S*\d| *_{2}| *\.{3}|$)")
_BOXES = re.compile(r"[\u2610-\u2612\u25a0-\u25a3\u25cb\u25cf\u2713-\u2718]|\[.?\]|\( ?[xX]? ?\)")
_RATE = re.compile(r"\W*[\d.,]+ ?%\W*")
_LONGEST_LABEL = 7  # words
_BELOW = 2.5  # heights


class Slot(NamedTuple):
    part: Part
    label: Span
    value: Span | None
    """None if it is blank."""
    is_sure: bool
    """False where what stands there may as well be the next label, a table's cell or an option."""

    @property
    def text(self) -> str:
        return self.part.sheet.text_at([self.value]) if self.value else ""

    @property
    def spans(self) -> list[Span]:
        return [self.label, self.value] if self.value else [self.label]

    def region(self, name: str) -> Region:
        """Around the label and its value, or else the label's row, which the blank is in."""
        rest = self.label._replace(end=len(self.part.sheet.texts[self.label.row]))
        return self.part.region(name, self.spans if self.value else [rest])


def is_short(label: str) -> bool:
    """Whether it can be a label, and is no sentence."""
    return len(label.split()) <= _LONGEST_LABEL


def slots_of(wanted: FieldQuery, part: Part, is_a_key: Callable[[str], bool]) -> Iterator[Slot]:
    """Those whose label says what the field's key does, and no more.

    `is_a_key` tells whether some print names another field, and so is no value.
    """
    for row in sorted(wanted.rows_in(part.index.vocabulary)):
        for cell in part.sheet.rows[row]:
            labels = [*_labels_in(row, cell)]
            for number, label in enumerate(labels):
                if _names(wanted, part.sheet.text_at([label])):
                    end = labels[number + 1].start if labels[number + 1 :] else cell.end
                    yield _slot(part, cell, label, end, is_a_key)


def _names(wanted: FieldQuery, label: str) -> bool:
    """A hint in brackets, such as "(office use)", says nothing more."""
    plain = _ASIDE.sub("", label)
    fits = wanted.fit(plain) == Fit.FULLY and not wanted.names_another(label)
    return fits and is_short(plain) and bool(wanted.directness(plain))


def _labels_in(row: int, cell: Cell) -> Iterator[Span]:
    """The words before each colon. In a line with none, those before its first figure or rule."""
    found = [*_TO_A_COLON.finditer(text := cell.line.text)]
    for number, words in enumerate(found):
        earlier = _AFTER_A_VALUE.match(text, *words.span(1))
        start = earlier.end() if earlier else words.start()
        if number and not earlier and not text[start : words.end(1)].istitle():
            start += max(words[1].rfind(" "), 0)  # where the value before it ends is not known
        yield Span(row, cell.start + start, cell.start + words.end())
    if not found and (first := _TO_A_VALUE.match(text)) and first.end():
        yield Span(row, cell.start, cell.start + first.end())


def _slot(part: Part, cell: Cell, label: Span, end: int, is_a_key: Callable[[str], bool]) -> Slot:
    sheet = part.sheet
    has_colon = sheet.text_at([label]).endswith(":")

    def is_a_label(other: Cell) -> bool:
        return bool(_TO_A_COLON.match(other.line.text)) or is_a_key(other.line.text)

    def holding(value: Span, is_sure: bool) -> Slot:
        text = sheet.text_at([value]).strip(": ")
        if not any(map(str.isalnum, text)) or stands_for_nothing(text):
            return Slot(part, label, None, True)
        start = sheet.texts[value.row].index(text[0], value.start)
        has_boxes = _BOXES.search(sheet.texts[value.row], value.start)
        return Slot(part, label, value._replace(start=start), is_sure and not has_boxes)

    rest = Span(label.row, label.end, end)
    is_a_rate = _RATE.fullmatch(sheet.text_at([rest])) and cell != sheet.rows[label.row][-1]
    if (sheet.text_at([rest]) and not is_a_rate) or end < cell.end:
        return holding(rest, True)
    row = [other for other in sheet.rows[label.row] if other.line.text.strip(": ")]
    later = [other for other in row if other.start > cell.start]
    beside = later[: next((n for n, other in enumerate(later) if is_a_label(other)), None)]
    under = _under(part, label.row, cell)
    if beside:
        text = beside[0].line.text
        is_marked = has_colon or text.startswith(":") or any(map(str.isdecimal, text))
        is_sure = len(beside) == 1 and (
            is_marked or (len(row) == 2 and not part.sheet.above(label) and not under)
        )
        return holding(Span(label.row, beside[0].start, beside[0].end), is_sure)
    if not under or is_a_label(under):
        return Slot(part, label, None, True)
    value = Span(label.row + 1, under.start, under.end)
    is_a_heading = len(row) > 2 and not has_colon
    is_a_value = any(map(str.isdecimal, under.line.text)) and not under.line.text[:3].isalpha()
    return holding(value, is_a_value and not is_a_heading)


def _under(part: Part, row: int, cell: Cell) -> Cell | None:
    """The line right under a label, unless that has a label of its own to its left."""
    cells = part.sheet.rows[row + 1] if row + 1 < len(part.sheet.rows) else []
    for number, other in enumerate(cells):
        is_near = other.middle - cell.middle < _BELOW * cell.line.height
        if is_near and other.left < cell.right and cell.left < other.right:
            return None if number and cells[number - 1].line.text.endswith(":") else other
    return None
