"""What a block has at each place that can be named: after a label, under one, or in a column."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from langgraph_reflect.documents.page import Word
from langgraph_reflect.lists.blocks.flow import Flow, Line
from langgraph_reflect.lists.blocks.labels import Label

_WRAPS = 2.3  # heights from one line of a value to the next
_UNDER_A_LABEL = 3.0
_HEADINGS = 40  # lines
_A_DASH = re.compile(r"\s[-\u2013\u2014]+\s*$")


class Slot(NamedTuple):
    """A place that blocks have in common."""

    way: str
    """`after` a label, `under` a heading in a label's row, in a label's `row`, or in a `column`."""
    label: str
    section: str = ""
    """The label that heads this one's group, or for `under` the row's label."""
    column: int = 0

    @property
    def name(self) -> str:
        return f"{self.section} {self.label}"


@dataclass(eq=False)
class Block:
    words: Sequence[Word]
    slots: dict[Slot, list[Word]] = field(default_factory=dict)
    loose: list[list[Word]] = field(default_factory=list)
    """The lines that follow no label, each with those that it wraps onto."""
    from_above: dict[Slot, list[Word]] = field(default_factory=dict)
    """For each column in which it has nothing, the last cell before it."""


def blocks_in(flow: Flow, labels: Mapping[int, Label], spans: Sequence[range]) -> list[Block]:
    runs = [_Runs(flow, labels, span) for span in spans]
    filled = Counter(label.name for own in runs for label, words in own.after if words)
    every = Counter(label.name for own in runs for label, _ in own.after)
    heads = {name for name in every if 4 * filled[name] < every[name]}
    blocks = [own.block(heads) for own in runs]
    _add_columns(blocks, flow)
    return blocks


class _Runs:
    """Gives each word of a block to the label before it, or else to the line above."""

    def __init__(self, flow: Flow, labels: Mapping[int, Label], rows: range) -> None:
        self._flow, self._labels, self._rows = flow, labels, rows
        self.after: list[tuple[Label, list[Word]]] = []
        self._loose: list[list[Word]] = []
        self._last: dict[Line, list[Word]] = {}
        self._of: dict[int, list[Word]] = {}
        for row in (flow.rows[number] for number in rows):
            for before, line in zip([None, *row], row, strict=False):
                self._add(line, before)

    def block(self, heads: set[str]) -> Block:
        """`heads` are the labels that have no value of their own."""
        block = Block(self._flow.words_in(self._rows), loose=self._loose)
        over: list[Label] = []
        counts = Counter(label.name for label, _ in self.after)
        for label, words in self.after:
            if label.name in heads:
                over = [*(head for head in over if head.line.row == label.line.row), label]
            if counts[label.name] == 1 or not over:
                block.slots.setdefault(Slot("after", label.name), words)
            if over and over[-1] is not label:
                reach = label.line.left + 2 * label.line.height
                head = next((head for head in over[::-1] if head.line.left < reach), over[-1])
                block.slots.setdefault(Slot("after", label.name, head.name), words)
        for slot, words in self._in_rows():
            block.slots.setdefault(slot, words)
        return block

    def _add(self, line: Line, before: Line | None) -> None:
        run = None
        for word in line.words:
            if label := self._labels.get(word.number):
                if label.words[0] is word:
                    self.after.append((label, []))
                    self._of[word.number] = self.after[-1][1]
                run = self._of.get(label.words[0].number, [])
            else:
                run = self._continued(line, before) if run is None else run
                run.append(word)
        self._last[line] = [] if run is None else run

    def _continued(self, line: Line, before: Line | None) -> list[Word]:
        if before and self._awaits(before):
            return self._last[before]
        above = line.above
        if above and above in self._last:
            distance = sum(self._flow.gaps[above.row + 1 : line.row + 1])
            if distance < (_UNDER_A_LABEL if self._awaits(above) else _WRAPS):
                return self._last[above]
        if not before and line.row > self._rows.start:
            last = self._flow.rows[line.row - 1]
            if len(last) == 1 and self._awaits(last[0]) and last[0].left < line.left:
                return self._last[last[0]]
        self._loose.append([])
        return self._loose[-1]

    def _awaits(self, line: Line) -> bool:
        """Whether it ends with a label, and not with a dash for that label's value."""
        return line.words[-1].number in self._labels and not _A_DASH.search(line.marks[-1])

    def _in_rows(self) -> Iterator[tuple[Slot, list[Word]]]:
        """The cells of small tables."""
        headings: list[Label] = []
        for number in self._rows:
            row = self._flow.rows[number]
            words = [word for line in row for word in line.words]
            own = [self._labels.get(word.number) for word in words]
            named = [
                label for label, w in zip(own, words, strict=True) if label and label.words[0] is w
            ]
            is_named = [line.words[-1].number in self._labels for line in row]
            if len(row) > 1 and is_named[-1] and 2 * sum(is_named) > len(row):
                headings = named
            elif len(row) > 1 and len(named) == 1 and own[0]:
                cells = [word for word, label in zip(words, own, strict=True) if not label]
                yield Slot("row", named[0].name), cells
                for heading, under in groupby(cells, partial(self._over, headings=headings)):
                    if heading:
                        yield Slot("under", heading, named[0].name), [*under]

    def _over(self, word: Word, headings: Sequence[Label]) -> str | None:
        line = self._flow.line_of[word.number]
        left, right = (
            line.extent_of(word) if word.number in self._flow.amounts else (line.left, line.right)
        )

        def overlap(heading: Label) -> float:
            first, last = (heading.line.extent_of(heading.words[at]) for at in (0, -1))
            return min(right, last[1]) - max(left, first[0])

        return max(headings, key=overlap).name if headings else None


def _add_columns(blocks: Sequence[Block], flow: Flow) -> None:
    """A column is where half of the blocks have a line that follows no label."""
    lines = [[flow.line_of[run[0].number] for run in block.loose] for block in blocks]
    every = [line for own in lines for line in own]
    if not every:
        return
    xs = np.linspace(min(n.left for n in every), max(n.right for n in every), 1000)
    counts = np.zeros(len(xs))
    for own in lines:
        counts += np.any([(n.left <= xs) & (xs <= n.right) for n in own] or [xs < xs], axis=0)
    ends = np.flatnonzero(np.diff(np.r_[0, 2 * counts >= len(blocks), 0])).reshape(-1, 2)
    cores = [(float(xs[start]), float(xs[end - 1])) for start, end in ends]
    names = _headings_over(cores, flow)
    slots = [Slot("column", names.get(number, ""), "", number) for number in range(len(cores))]
    latest: dict[Slot, list[Word]] = {}
    for block in blocks if cores else ():
        for run in block.loose:
            cells: dict[int, list[Word]] = {}
            column, last = 0, None
            for word in run:
                left, right = flow.line_of[word.number].extent_of(word)
                overlaps = [min(right, end) - max(left, start) for start, end in cores]
                if word.line != last or max(overlaps) > 0.3 * (right - left):
                    column = overlaps.index(max(overlaps))
                cells.setdefault(column, []).append(word)
                last = word.line
            for column, words in cells.items():
                block.slots.setdefault(slots[column], words)
        latest |= {slot: block.slots[slot] for slot in slots if slot in block.slots}
        block.from_above = {slot: latest[slot] for slot in latest if slot not in block.slots}


def _headings_over(cores: Sequence[tuple[float, float]], flow: Flow) -> dict[int, str]:
    """By column, from the headings that the pages repeat. Each goes to one column."""
    distances = sorted(
        (max(line.left, start) - min(line.right, end), number, " ".join(w.key for w in line.words))
        for line in flow.headings[:_HEADINGS]
        for number, (start, end) in enumerate(cores)
        if max(line.left, start) - min(line.right, end) < 3 * line.height
    )
    names: dict[int, str] = {}
    for _, number, name in distances:
        if name not in names.values():
            names.setdefault(number, name)
    return names
