"""A PDF's characters, joined into words and lines."""

import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from langgraph_reflect.documents.directions import (
    RIGHT_TO_LEFT,
    reading_order,
    with_brackets_paired,
)
from langgraph_reflect.documents.glyphs import codes_of
from langgraph_reflect.documents.lines import Line, Point, certain_line
from langgraph_reflect.images.characters import Characters

_LEVEL, _WIDE_GAP = 0.4, 0.9  # of a line's height
_SPACE, _MAY_BE_A_COLUMN = 0.15, 0.42  # of the font's size
_TYPEWRITERS_SPACE = 1.3  # of a character's width
_ROWS_AROUND = 5  # heights
_IN_LINE = 1.0  # pixels
_OTHER_ROWS = 2
_A_RULE = 40  # greys


class Runs:
    """Characters without their spaces, each line's from left to right once it is turned upright."""

    def __init__(self, given: Characters, greys: Any) -> None:
        """Slanted characters must have been left out."""
        is_a_space = codes_of(given.text) == ord(" ")
        kept = np.flatnonzero(~is_a_space)
        order, is_sorted = _as_seen(given.only(kept))
        self.characters = characters = given.only(indices := kept[order])
        self.boxes = upright(characters.boxes, characters.turns)
        left, _, right, _ = self.boxes.T
        self.gaps = left - np.roll(right, 1)
        """Before each character."""
        is_spaced = np.roll(is_a_space, 1)[indices] & ~is_sorted
        is_apart = self.gaps > _SPACE * characters.sizes * np.where(is_sorted, 1, 2)
        is_typed = np.roll(is_a_space & (given.fonts >= 0), 1)[indices]
        self.starts_a_word = is_spaced | is_apart
        self.starts_a_line = ~self._follows()
        self.starts_a_line[self._column_starts(is_typed)] = True
        if greys is not None:
            self.starts_a_line[self._ruled_off(greys, is_typed)] = True
        self.starts_a_word |= self.starts_a_line

    def lines(self, are_kept: Any = True) -> Iterator[Line]:
        """Of all characters, or of those that are marked. A line ends where one is left out."""
        are_kept = np.broadcast_to(are_kept, len(self.boxes))
        starts = np.flatnonzero(self.starts_a_line | (are_kept != np.roll(are_kept, 1)))
        boxes = around(self.boxes, starts).tolist()
        for (start, end), box in zip(
            pairwise([*starts.tolist(), len(are_kept)]), boxes, strict=True
        ):
            if are_kept[start]:
                yield self._line(start, end, box)

    def corners(self, start: int, box: Any) -> list[Point]:
        """On the page, of an upright box around print that begins with this character."""
        left, top, right, bottom = map(float, box)
        back = (1, -1j, -1, 1j)[self.characters.turns[start]]
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        return [(point.real, point.imag) for point in (complex(*xy) * back for xy in corners)]

    def _line(self, start: int, end: int, box: list[float]) -> Line:
        middles = (self.boxes[start:end, 0] + self.boxes[start:end, 2]) / 2
        places = ((middles - box[0]) / max(box[2] - box[0], 1)).tolist()
        letters = [*self.characters.text[start:end]]
        for at in self.starts_a_word[start:end].nonzero()[0][::-1].tolist():
            if at:
                letters.insert(at, " ")
                places.insert(at, (places[at - 1] + places[at]) / 2)
        if not (text := "".join(letters)).isascii():
            spelt = [
                (letter, places[at])
                for at in reading_order(text)
                for letter in unicodedata.normalize("NFKC", text[at])
            ]
            text, places = "".join(letter for letter, _ in spelt), [place for _, place in spelt]
            text = with_brackets_paired(text) if RIGHT_TO_LEFT.search(text) else text
        return certain_line(text, self.corners(start, box), places, order=start)

    def _follows(self) -> Any:
        """Whether each goes on from the one before it."""
        left, top, _, bottom = self.boxes.T
        heights = np.maximum(bottom - top, np.roll(bottom - top, 1))
        is_onward = left > np.roll(left, 1) - 0.1 * heights
        is_near = self.gaps < _WIDE_GAP * heights
        return _are_level(self.boxes, self.characters.turns) & is_onward & is_near

    def _column_starts(self, is_typed: Any) -> Any:
        """Where a gap is wider than a space, and print begins or ends there in other rows too.

        The spaces of justified text are as wide, but do not stand under each other.
        """
        left, top, right, bottom = self.boxes.T
        least = np.maximum(
            _MAY_BE_A_COLUMN * self.characters.sizes * np.where(is_typed, 1.2, 1),
            _TYPEWRITERS_SPACE * self._fixed_widths(),
        )
        edges = np.flatnonzero(self.starts_a_line | (self.gaps > least))
        gaps = edges[~self.starts_a_line[edges]]
        found = []
        for some in np.array_split(gaps, len(gaps) // 256 + 1):
            is_a_column = np.zeros(len(some), bool)
            for xs, ys in ((left, top), (np.roll(right, 1), np.roll(top, 1))):
                rows = abs(ys[some, None] - ys[edges]) / (bottom - top + 1)[some, None]
                is_in_line = abs(xs[some, None] - xs[edges]) < _IN_LINE
                others = (is_in_line & (rows > _LEVEL) & (rows < _ROWS_AROUND)).sum(1)
                is_a_column |= others >= _OTHER_ROWS
            found.append(some[is_a_column])
        return np.concatenate(found)

    def _fixed_widths(self) -> Any:
        """For each character, its width if that is the width of every letter in its font."""
        fonts, widths = self.characters.fonts, self.boxes[:, 2] - self.boxes[:, 0]
        shares, codes = widths / self.characters.sizes, codes_of(self.characters.text)
        fixed = np.zeros(len(fonts))
        for font in np.unique(fonts).tolist():
            own = fonts == font
            if codes[own].max() >= ord("A") and shares[own].min() > 0.8 * shares[own].max():
                fixed[own] = widths[own]
        return fixed

    def _ruled_off(self, greys: Any, is_typed: Any) -> list[int]:
        """Where a rule runs down through a gap."""
        is_open = self.starts_a_word & ~self.starts_a_line & ~is_typed & (self.gaps > 2)
        gaps, glyphs, found = np.flatnonzero(is_open), self.characters.glyphs, []
        for at in gaps[self.characters.turns[gaps] == 0].tolist():
            _, top, _, bottom = self.characters.boxes[at].clip(0).astype(int).tolist()
            gap = greys[top:bottom, max(int(glyphs[at - 1, 2]), 0) + 1 : max(int(glyphs[at, 0]), 0)]
            if gap.size and int(gap.max()) - int(gap.max(0).min()) > _A_RULE:
                found.append(at)
        return found


def upright(boxes: Any, turns: Any) -> Any:
    """Where they lie once the page is turned about its corner, so that each character stands."""
    if not turns.any():
        return boxes
    x1, y1, x2, y2 = boxes.T
    ways = (x1, y1, x2, y2), (-y2, x1, -y1, x2), (-x2, -y2, -x1, -y1), (y1, -x2, y2, -x1)
    return np.array(ways)[turns % 4, :, np.arange(len(boxes))]


def around(boxes: Any, starts: Any) -> Any:
    """A box around each run of boxes."""
    corners = np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)
    return np.hstack(corners)


def _are_level(boxes: Any, turns: Any) -> Any:
    """Whether each is at the height of the one before it."""
    middles, heights = (boxes[:, 1] + boxes[:, 3]) / 2, boxes[:, 3] - boxes[:, 1]
    reach = _LEVEL * np.maximum(heights, np.roll(heights, 1))
    are_level = (abs(middles - np.roll(middles, 1)) < reach) & (turns == np.roll(turns, 1))
    are_level[:1] = False
    return are_level


def _as_seen(characters: Characters) -> tuple[Any, Any]:
    """The file's order, but from left to right in rows with Hebrew or Arabic. And which those are.

    Files store those either way, and PDFium reverses some of their words, and misplaces spaces.
    """
    order, is_sorted = np.arange(len(characters.text)), np.zeros(len(characters.text), bool)
    if RIGHT_TO_LEFT.search(characters.text):
        boxes = upright(characters.boxes, characters.turns)
        starts = np.flatnonzero(~_are_level(boxes, characters.turns))
        for start, end in pairwise([*starts.tolist(), len(order)]):
            if RIGHT_TO_LEFT.search(characters.text, start, end):
                backwards = order[start:end][::-1].copy()  # a ligature's letters share one box
                middles = boxes[backwards, 0] + boxes[backwards, 2]
                order[start:end] = backwards[np.argsort(middles, kind="stable")]
                is_sorted[start:end] = True
    return order, is_sorted
