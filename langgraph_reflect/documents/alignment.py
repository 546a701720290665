"""Where a text could be printed, and how far it is behind the recogniser's own reading there.

This is a Viterbi alignment with the recogniser's frames. It may start and end anywhere on the page,
and go on from the end of a line to any line of the next few rows.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from langgraph_reflect.documents.lines import BLANK, folded
from langgraph_reflect.documents.sheet import Cell, Sheet, Span

UNSEEN = 14.0
"""Nats for a character that the recogniser did not consider at all."""
_INSIDE_A_WORD = 4.0
_NO_SPACE_LOST = 2 * UNSEEN
_ROWS_AHEAD = 3
_JUMP = 0.5
_NEVER = 1e9
_MOST_PLACES = 8
_AS_GOOD = 3.0


class Match(NamedTuple):
    nats: float
    spans: list[Span]


class Frames:
    """All of a sheet's frames in reading order, with an empty one before and after each line."""

    def __init__(self, sheet: Sheet, rows: range | None = None) -> None:
        """With `rows`, of those alone."""
        self._cells: list[tuple[int, Cell, int]] = []
        self._seen: dict[str, list[tuple[int, float]]] = defaultdict(list)
        splitting: list[float] = []
        for row in rows or range(len(sheet.rows)):
            for cell in sheet.rows[row]:
                first = len(splitting) + 1
                self._cells.append((row, cell, first))
                frames = [{BLANK: 0.0}, *cell.line.frames, {BLANK: 0.0}]
                for at, frame in enumerate(frames, first - 1):
                    for character, nats in frame.items():
                        self._seen[character].append((at, nats))
                splitting += _splitting(cell)
        self._splitting = np.array(splitting)
        """The cost of a match that begins at each frame, or ends just before it."""
        self._jumps = np.array([*self._line_ends_and_starts()], int).reshape(-1, 2).T

    def matches(self, text: str) -> list[Match]:
        """The best place, and any others that are about as good."""
        if not (wanted := folded(text)) or not self._cells:
            return []
        costs, steps = self._aligned(wanted)
        found: list[Match] = []
        while len(found) < _MOST_PLACES:
            end = int(costs.argmin())
            if costs[end] > (found[0].nats + _AS_GOOD if found else _NEVER / 2):
                break
            frames = _traced(steps, end)
            found.append(Match(float(costs[end]), list(self._spans(frames))))
            costs[frames[0] : end + len(wanted)] = _NEVER
        return [each for each in found if each.spans]

    def _aligned(self, wanted: str) -> tuple[Any, list[tuple[Any, Any]]]:
        """The cost of ending at each frame, and where each character began and the last ended."""
        blank, (ends, starts) = self._costs(BLANK), self._jumps
        index, steps = np.arange(len(blank)), []
        entering, last_end = self._splitting, index
        for character, following in pairwise([*wanted, None]):
            written, began = _staying(entering, self._costs(character or BLANK))
            steps.append((began, last_end))
            paused, pause_began = _staying(_later(written), blank)
            ended = pause_began - 1
            # From the end of a line, to the start of one that is not the next.
            arriving, origin = _later(written), index - 1
            order = np.argsort(-paused[ends], kind="stable")
            jumped = np.full(len(blank), _NEVER)
            jumped[starts[order]] = paused[ends[order]] + _JUMP
            came_from = index.copy()
            came_from[starts[order]] = ended[ends[order]]
            origin = np.where(jumped < arriving, came_from, origin)
            paused, pause_began = _staying(np.minimum(arriving, jumped), blank)
            # A doubled letter needs a pause between its halves.
            direct = written + _NEVER * (character == following)
            entering = _later(np.minimum(direct, paused))
            last_end = np.where(direct <= paused, index, origin[pause_began])[index - 1]
        return written + np.roll(self._splitting, -1), steps

    def _costs(self, character: str) -> Any:
        costs = np.full(len(self._splitting), UNSEEN)
        if seen := self._seen.get(character):
            frames, nats = zip(*seen, strict=True)
            costs[list(frames)] = nats
        return costs

    def _line_ends_and_starts(self) -> Iterator[tuple[int, int]]:
        for number, (row, cell, first) in enumerate(self._cells):
            for other_row, other, other_first in self._cells[number + 2 :]:
                if other_row > row + _ROWS_AHEAD:
                    break
                if other_row == row or other.left < cell.right:
                    yield first + len(cell.line.frames), other_first - 1

    def _spans(self, frames: list[int]) -> Iterator[Span]:
        """The characters that were read there. Marks that cling to them are theirs too."""
        for row, cell, first in self._cells:
            if own := [
                each - first for each in frames if -1 <= each - first <= len(cell.line.frames)
            ]:
                read = [
                    n for n, at in enumerate(cell.line.frame_of) if own[0] - 1 <= at <= own[-1] + 1
                ]
                if read:
                    yield Span(row, cell.start + read[0], cell.start + read[-1] + 1)


def _splitting(cell: Cell) -> list[float]:
    """A word may be two whose space was lost, but not where that would leave a letter over."""
    line = cell.line
    costs = [0.0] * (len(line.frames) + 2)
    shape = "".join("0" if c.isdecimal() else " a"[c.lower() != c.upper()] for c in line.text)
    for at, (start, end) in enumerate(pairwise(line.frame_of)):
        around = f" {shape} "[at : at + 4]
        is_firm = around[1:3] == "00" or around in (" aaa", "aaa ")
        cost = _NO_SPACE_LOST if is_firm else _INSIDE_A_WORD * (around[1:3] == "aa")
        costs[start + 2 : end + 2] = [cost] * (end - start)
    return costs


def _staying(entering: Any, costs: Any) -> tuple[Any, Any]:
    """The least cost of being in a state at each frame, and the frame at which it was entered."""
    total = costs.cumsum()
    offers = entering - (total - costs)
    best = np.minimum.accumulate(offers)
    is_new = offers < _later(best) - 1e-6
    return total + best, np.maximum.accumulate(is_new * np.arange(len(costs)))


def _later(costs: Any) -> Any:
    later = np.empty_like(costs)
    later[0], later[1:] = _NEVER, costs[:-1]
    return later


def _traced(steps: list[tuple[Any, Any]], end: int) -> list[int]:
    """The frame at which each character begins."""
    frames = []
    for began, last_end in reversed(steps):
        frames.append(int(began[end]))
        end = int(last_end[frames[-1]])
    return frames[::-1]
