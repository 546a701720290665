"""The pages as one run of lines: panel after panel, without the headings and footers of pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import groupby, pairwise, takewhile

import numpy as np

from langgraph_reflect.documents.page import Pages, Print, Row, Word

_AT_AN_EDGE = 4  # rows
_READ_ALIKE = 0.9
_ROWS_TO_WRAP = 4
_SAME_ROW = 0.5  # heights
_NEW_PAGE = 1.5
"""The gap that a page break counts as, in heights. A value may run over it."""
_CROSSING, _ALIKE = 0.08, 0.2
"""The most lines that may cross a gutter, and the least that begin alike on its two sides."""


@dataclass(eq=False, slots=True)
class Line:
    """Words with no wide gap between them. Signs that stand alone are left out."""

    words: Sequence[Word]
    marks: Sequence[str]
    """What stands after each word."""
    left: float
    """From the edge of its panel."""
    right: float
    middle: float
    height: float
    row: int = 0
    above: "Line | None" = None
    below: "Line | None" = None

    def overlap(self, other: "Line") -> float:
        return min(self.right, other.right) - max(self.left, other.left)

    def extent_of(self, word: Word) -> tuple[float, float]:
        shift = self.words[0].left - self.left
        return word.left - shift, word.right - shift


class Flow:
    def __init__(self, pages: Pages, cuts: Sequence[float], edges: set[int]) -> None:
        """`cuts` are the gutters between panels, and `edges` the rows to leave out."""
        self.pages = pages
        self.rows: list[list[Line]] = []
        self.gaps: list[float] = []
        """From the row before to each, in heights."""
        self.tops: set[int] = set()
        """The rows that begin a page or a panel."""
        self.headings = [line for row in sorted(edges) for line in lines_in(pages.rows[row], pages)]
        kept = (row for number, row in enumerate(pages.rows) if number not in edges)
        by_page = [
            [lines_in(row, pages) for row in rows] for _, rows in groupby(kept, lambda r: r.page)
        ]
        for rows in _in_panels(by_page, cuts) if cuts else by_page:
            self.tops.add(len(self.rows))
            for row in filter(None, rows):
                self._add(row)
        self.line_of = {w.number: line for row in self.rows for line in row for w in line.words}
        self.amounts, self.dates = _by_word(pages, "amounts"), _by_word(pages, "dates")
        """By the number of each of their words."""

    def words_in(self, rows: range) -> list[Word]:
        return [word for row in rows for line in self.rows[row] for word in line.words]

    def mark_after(self, word: Word) -> str:
        line = self.line_of[word.number]
        return line.marks[line.words.index(word)]

    def _add(self, row: list[Line]) -> None:
        number = len(self.rows)
        last = self.rows[-1][0] if number not in self.tops else None
        self.gaps.append((row[0].middle - last.middle) / row[0].height if last else _NEW_PAGE)
        for line in row:
            line.row = number
            for before in self.rows[: -_ROWS_TO_WRAP - 1 : -1]:
                if (above := max(before, key=line.overlap)).overlap(line) > 0:
                    line.above, above.below = above, above.below or line
                    break
        self.rows.append(row)


def words_from(line: Line | None, at: int) -> Iterator[tuple[Line, int]]:
    """Each word from this one on, going on below where a line ends."""
    while line:
        yield from ((line, index) for index in range(at, len(line.words)))
        line, at = line.below, 0


def lines_in(row: Row, pages: Pages) -> list[Line]:
    sheet, lines = pages.parts[row.page].sheet, []
    for _, grouped in groupby(row.words, key=lambda word: word.line):
        if words := [word for word in grouped if not word.is_a_sign]:
            cell, text = sheet.cells_at(words[0].span)[0], sheet.texts[words[0].span.row]
            ends = [*(word.span.start for word in words[1:]), cell.end]
            marks = [text[word.span.end : end] for word, end in zip(words, ends, strict=True)]
            extent = min(word.left for word in words), max(word.right for word in words)
            lines.append(Line(words, marks, *extent, cell.middle, max(cell.line.height, 1)))
    return lines


def edge_rows(pages: Pages, is_needed: Callable[[Row], bool]) -> set[int]:
    """Those that most pages repeat at their top or bottom, and that are seldom anywhere else."""
    texts = [re.sub(r"\d+", "0", "".join(word.key for word in row.words)) for row in pages.rows]
    by_page = [[*own] for _, own in groupby(range(len(texts)), lambda row: pages.rows[row].page)]
    edges = [inwards[:_AT_AN_EDGE] for own in by_page for inwards in (own, own[::-1])]
    read = [row for edge in edges for row in edge if pages.is_scanned(pages.rows[row].page)]
    common = [text for text, _ in Counter(texts[row] for row in read).most_common(2 * _AT_AN_EDGE)]
    for row in read:  # OCR reads the same heading in several ways
        alike = get_close_matches(texts[row], common, len(common), _READ_ALIKE)
        texts[row] = min(alike, key=common.index, default=texts[row])
    rows_with: dict[str, list[int]] = defaultdict(list)
    for number, text in enumerate(texts):
        rows_with[text].append(number)
    repeated = {
        text
        for text, rows in rows_with.items()
        if len({pages.rows[row].page for row in rows}) >= max(2, 0.6 * len(pages.parts))
        and len(rows) <= 1.3 * len(pages.parts)
        and 2 * sum(is_needed(pages.rows[row]) for row in rows) < len(rows)
    }
    peeled = {row for edge in edges for row in takewhile(lambda n: texts[n] in repeated, edge)}
    # A table's heading is further down on its first page.
    usual = (rows_with[text] for text in repeated)
    return {n for rows in usual if len({*rows} - peeled) <= max(1, len(rows) / 4) for n in rows}


def gutters_of(flow: Flow) -> Iterator[list[float]]:
    """The ways to cut the pages into equal panels, in which lines begin with the same words."""
    lines = [line for row in flow.rows for line in row]
    lefts, rights = np.sort([n.left for n in lines]), np.sort([n.right for n in lines])
    start, width = lefts[0], rights[-1] - lefts[0]
    for panels in (2, 3, 4):
        cuts = []
        for number in range(1, panels):
            # Text is ragged on its right, so the gutter ends where the next panel begins.
            xs = start + width * (number + np.linspace(0.4, -0.2, 61)) / panels
            crossing = np.searchsorted(lefts, xs) - np.searchsorted(rights, xs)
            clear = crossing <= _CROSSING * len(flow.rows)
            options = [
                (_likeness(lines, x) - count / len(flow.rows), float(x))
                for x, count in zip(xs[clear], crossing[clear], strict=True)
            ]
            likeness, cut = max(options, default=(0, 0))
            cuts += [cut] if likeness > _ALIKE else []
        if len(cuts) == panels - 1:
            yield cuts


def _likeness(lines: Sequence[Line], cut: float) -> float:
    """The share of lines whose first word also begins one on the cut's other side."""
    firsts = [(n.words[0].key, n.left < cut) for n in lines[:600] if n.words[0].key.isalpha()]
    left, right = (Counter(key for key, side in firsts if side == own) for own in (True, False))
    return 2 * (left & right).total() / max(len(firsts), 1)


def _in_panels(
    by_page: Sequence[Sequence[Sequence[Line]]], cuts: Sequence[float]
) -> Iterator[list[list[Line]]]:
    """Rows are made anew, since those of two panels need not be level."""
    panels: dict[tuple[int, int], list[Line]] = defaultdict(list)
    lefts: dict[int, list[float]] = defaultdict(list)
    for page, rows in enumerate(by_page):
        for line in (line for row in rows for line in row):
            panel = sum(cut <= line.left for cut in cuts)
            panels[page, panel].append(line)
            lefts[panel].append(line.left)
    margins = {panel: float(np.quantile(own, 0.1)) for panel, own in lefts.items()}
    for (_, panel), lines in sorted(panels.items()):
        lines.sort(key=lambda line: line.middle)
        made = [[lines[0]]]
        for last, line in pairwise(lines):
            if line.middle - last.middle > _SAME_ROW * line.height:
                made.append([])
            made[-1].append(line)
        for line in lines:
            line.left, line.right = line.left - margins[panel], line.right - margins[panel]
        yield [sorted(row, key=lambda line: line.left) for row in made]


def _by_word(pages: Pages, kind: str) -> dict[int, list[Print]]:
    prints: dict[int, list[Print]] = {}
    for printed in (printed for row in pages.rows for printed in getattr(row, kind)):
        for word in printed.words:
            prints.setdefault(word.number, []).append(printed)
    return prints
