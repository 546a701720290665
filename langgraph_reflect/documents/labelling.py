"""The words that say what a print is: to its left, above it, over its column, or after it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.labels import YEAR, FieldQuery, Fit, core_of
from langgraph_reflect.documents.printed import Contents
from langgraph_reflect.documents.sheet import Cell, Span
from langgraph_reflect.documents.terms import hinted, meanings, patterns, terms
from langgraph_reflect.values.currencies import currencies_named

PHRASES = patterns("phrases", "(?i:{})")
_A_VALUE = re.compile(r"\d[.,/-]\d\d(?![\d.,]* ?%)|\d{3}")
_LINKS = hinted("links")
_OF_COLUMNS = hinted("of_another_amount")
_WORD = re.compile(r"[^\W\d_]{2,}|#|\b[Nn][°º]")
_ONE_LABEL = 1.5
"""The widest gap inside a label, in heights of its line."""
_MOST_ROWS = 60
_SENTENCE_END = re.compile(r"(?<=[a-z\d)]{2})[.;!?](?: |$)")
_DEFINED = re.compile(
    r"\.?(?:,[^()]{0,200}| ?)\((?:[^()\"“„«]{0,40}[\"“„«] ?|the )([^()\"”“»]{2,40})[\"”“»]?\)"
    rf"|\.?,? (?:{PHRASES['defined_as'].pattern}) ([A-Z]\w+(?: [A-Z]\w+)*)"
)
_WORDS_BEFORE, _WORDS_AFTER = 12, 5
_RUNNING_TEXT = 8  # words in a line


class Labelling:
    """Of one sheet."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._sheet = contents, contents.sheet
        self._left: dict[Span, Span | None] = {}
        self._columns: dict[Span, str] = {}

    def label_for(self, wanted: FieldQuery, kind: str, spans: Sequence[Span]) -> tuple[str, Fit]:
        """Of the words that may be a print's label, those that fit the field best."""
        span, end = self._ranges.get(spans[0], (spans[0], ""))
        is_a_role = kind == "number" and wanted.is_a_role
        label, fit = self._of_a_sum(wanted, span) if is_a_role else self._nearest(wanted, span)
        if kind == "text" and not label.endswith(":") and (term := self.defined_as(spans)):
            return term, wanted.fit(term)
        is_in_a_row = kind == "number" and fit > Fit.NONE and self._is_in_a_row(wanted, span)
        more = self._column(wanted, span) if is_in_a_row else ""
        if more := more or (end if wanted.key & {"start", "end"} else ""):
            return f"{label} {more}", wanted.fit(f"{label} {more}")
        return label, fit

    def left_of(self, span: Span) -> Span | None:
        """The nearest words before it in its row, back to a value, a colon or a wide gap."""
        if span not in self._left:
            self._left[span] = next(filter(self._is_a_label, self._pieces_before(span)), None)
        return self._left[span]

    def defined_as(self, spans: Sequence[Span]) -> str:
        """What a contract calls a name, as in `Acme Ltd, of York (the "Seller")`."""
        found = _DEFINED.match(self._around(spans)[1])
        return (found[1] or found[2]) if found else ""

    def clause_of(self, spans: Sequence[Span]) -> str:
        """In running text, the words of its sentence that are nearer to it than another figure."""
        if len(self._sheet.cells_at(spans[0])[0].line.text.split()) < _RUNNING_TEXT:
            return ""
        if self.defined_as(spans):
            return ""
        before, after = self._around(spans)
        before = re.split(r"\d|[\"”]\)", _SENTENCE_END.split(before)[-1])[-1]
        after = re.split(r"[\d,]", _SENTENCE_END.split(after)[0])[0]
        return " ".join([*before.split()[-_WORDS_BEFORE:], *after.split()[:_WORDS_AFTER]])

    def _of_a_sum(self, wanted: FieldQuery, span: Span) -> tuple[str, Fit]:
        """A till spreads a label over its row, so all of that counts if its end does not."""
        label, near = self._contents.label_of(span), self.left_of(span)
        if near and wanted.fit(self._text(near)) != Fit.NONE:
            label = near
        has_none = label.row != span.row or not terms(self._text(label))
        if has_none and (heading := self._contents.column_of(span)):  # no cell of it is the whole
            return self._fitted(wanted, heading, span, Fit.PARTLY)
        return self._fitted(wanted, label, span)

    def _nearest(self, wanted: FieldQuery, span: Span) -> tuple[str, Fit]:
        left, above = self.left_of(span), self._contents.heading_of(span)
        options = [self._fitted(wanted, left, span)] if left else []
        is_in_its_line = left and left.start >= self._sheet.cells_at(span)[0].start
        if above and not is_in_its_line:
            # Under "Name: Ann Lee" comes at most more of the same.
            is_filled = re.search(r": *\w", self._text(above))
            option = self._fitted(wanted, above, span, Fit.PARTLY if is_filled else Fit.FULLY)
            is_labelled = left and self._text(left).endswith(":") and self._is_first(left)
            if not left or (option[1] > Fit.NONE and not is_labelled):
                options.append(option)
        return max(options, key=lambda option: option[1], default=("", Fit.NONE))

    def _is_in_a_row(self, wanted: FieldQuery, span: Span) -> bool:
        """Whether it is a label to its left that fits."""
        left = self.left_of(span)
        return left is not None and wanted.fit(self._text(left)) > Fit.NONE

    def _is_first(self, label: Span) -> bool:
        """Whether it starts its row, and so is no caption of another box in a grid."""
        return not self._sheet.texts[label.row][: label.start].strip()

    def _fitted(
        self, wanted: FieldQuery, label: Span, value: Span, at_most: Fit = Fit.FULLY
    ) -> tuple[str, Fit]:
        fit = min(wanted.fit(text := self._text(label)), at_most)
        # What stands above is as often the end of something else.
        return text, fit if label.row == value.row else max(fit, Fit.NONE)

    def _pieces_before(self, span: Span) -> Iterator[Span]:
        """The nearest first. Each ends where the next cell or the print starts."""
        row = self._sheet.texts[span.row]
        cells = [cell for cell in self._sheet.rows[span.row] if cell.start < span.start]
        end = span.start
        for number in reversed(range(len(cells))):
            cell = cells[number]
            if (
                number
                and _is_close(cells[number - 1], cell)
                and not self._is_filled(cells[number - 1])
            ):
                continue
            values = (found.end() for found in _A_VALUE.finditer(row, cell.start, end))
            colons = (found.end() for found in re.finditer(r":(?= +\S.*: *$)", row[:end]))
            starts = {cell.start, *values, *(at for at in colons if at > cell.start)}
            yield from (Span(span.row, start, end) for start in sorted(starts, reverse=True))
            end = cell.start

    def _is_filled(self, cell: Cell) -> bool:
        return bool(re.search(r"[\d:]", cell.line.text))

    def _is_a_label(self, piece: Span) -> bool:
        text = self._text(piece)
        words = [word for word in _WORD.findall(text) if not currencies_named(word)]
        return any(word.lower() not in _LINKS or text.endswith(":") for word in words)

    def _column(self, wanted: FieldQuery, span: Span) -> str:
        """Where a label has several amounts, what this one's heading adds: a year, or "YTD"."""
        if span not in self._columns:
            self._columns[span] = self._heading_over(span)
        heading = self._columns[span]
        if years := YEAR.findall(heading):
            is_asked_for = wanted.years or not heading.endswith(" previous")
            return years[-1] if is_asked_for else "previous year"
        words = core_of(heading)
        return heading if words and words <= wanted.meant | _OF_COLUMNS else ""

    def _heading_over(self, span: Span) -> str:
        """With "previous" after a year that is not the latest of its row."""
        own, cells = self._sheet.cells_at(span)[0], self._sheet.rows[span.row]
        figures = [cell for cell in cells if _is_a_figure(cell)]
        if own not in figures or len(figures) < 2:
            return ""
        for row in reversed(self._sheet.rows[max(span.row - _MOST_ROWS, 0) : span.row]):
            over = (cell for cell in row if cell.left < own.right and own.left < cell.right)
            if not (cell := next(over, None)) or currencies_named(cell.line.text):
                continue
            if years := _years_of(cell):
                latest = max(year for other in row for year in _years_of(other))
                return years[-1] + (" previous" if years[-1] < latest else "")
            if not _is_a_figure(cell) and meanings(cell.line.text):
                return cell.line.text
        return ""

    @cached_property
    def _ranges(self) -> dict[Span, tuple[Span, str]]:
        """For each date of "1 May to 3 June", the first one, and which end of the two it is."""
        spans = [printed.span for printed in self._contents.dates if not printed.nats]
        ranges: dict[Span, tuple[Span, str]] = {}
        for first, last in pairwise(spans):
            between = self._sheet.texts[first.row][first.end : last.start].strip()
            if first.row == last.row and PHRASES["range"].fullmatch(between):
                ranges |= {first: (first, "start"), last: (first, "end")}
        return ranges

    def _around(self, spans: Sequence[Span]) -> tuple[str, str]:
        """The text before and after them, with the rows that a sentence may run on in."""
        before, after = self._sheet.around(spans)
        first, last, texts = spans[0].row, spans[-1].row, self._sheet.texts
        earlier, later = texts[max(first - 1, 0) : first], texts[last + 1 : last + 3]
        return " ".join([*earlier, before]), re.sub(" +", " ", " ".join([after, *later]))

    def _text(self, span: Span) -> str:
        return self._sheet.text_at([span])


def _is_close(first: Cell, second: Cell) -> bool:
    return second.left - first.right < _ONE_LABEL * second.line.height


def _is_a_figure(cell: Cell) -> bool:
    text = cell.line.text
    return any(map(str.isdecimal, text)) and sum(map(str.isalpha, text)) <= 3


def _years_of(cell: Cell) -> list[str]:
    """Of a heading such as "2024", "FY 2024" or "31.12.2024", and not of the amount 2024.50."""
    return [] if re.search(r"\d{4}[.,]\d", cell.line.text) else YEAR.findall(cell.line.text)
