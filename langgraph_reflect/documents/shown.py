"""The part of a PDF's text layer that is really shown. Hidden, covered or false text is left out.

Each character needs ink in its box, in the shape of that character. OCR reads only the words in
which a shape is not recognised, and what it confirms is recognised from then on.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from langgraph_reflect.documents.alignment import Frames
from langgraph_reflect.documents.glyphs import (
    Shapes,
    Specimens,
    cells_in,
    codes_of,
    grown,
    shapes_of,
    standard_specimens,
)
from langgraph_reflect.documents.layer import Runs, around, upright
from langgraph_reflect.documents.lines import Line, Point, folded
from langgraph_reflect.documents.overlaps import beyond, times_inside
from langgraph_reflect.documents.sheet import Sheet
from langgraph_reflect.images.characters import SLANTED, UNKNOWN, Characters
from langgraph_reflect.values.characters import PlainLine

_FAINT = 24  # greys
_TINY = 6  # pixels: a font of two points
_FEW_FALSE, _SHARE_FALSE = 8, 0.1
"""The false words of a page, beyond which it is quicker to read all of it."""
_FOR_A_READING = 4  # characters that take as long as starting one
_MOST_KNOWN = 1500  # glyphs, of which a thousand are standard
_LEGIBLE = 0.5
_AGREES = 4.0  # nats
_BESIDE, _MARGIN = 0.5, 0.15  # of the font's size
_INK = 80  # greys
_LOOK_ALIKE = {"o": "0", "i": "1", "l": "1"}
"""Letters that the recogniser cannot tell from digits, so that the layer's word holds."""
_TABLES: tuple[Mapping[int, int], ...] = {}, str.maketrans("OoIl", "0011")
_NUMBER = re.compile(r"-?[$£€]?\d+(?:[.,]\d+)*")


class Sight(NamedTuple):
    """What a page's words are compared with."""

    greys: Any
    line_at: Callable[[Sequence[Point]], Line]
    """OCR of the print within these corners."""
    can_read: Callable[[str], bool]
    covers: Callable[[], Any]
    """The boxes of the pictures and annotations that may lie over text."""


class Learnt:
    """The glyphs that are known: the standard fonts', and the last that OCR has confirmed."""

    def __init__(self) -> None:
        self._specimens: Specimens | None = None

    @property
    def specimens(self) -> Specimens:
        return self._specimens or standard_specimens()

    def add(self, text: str, shapes: Shapes) -> None:
        known = self.specimens if len(self.specimens.text) < _MOST_KNOWN else standard_specimens()
        self._specimens = known.with_more(text, shapes)


def shown_lines(characters: Characters, sight: Sight, learnt: Learnt) -> tuple[list[Line], bool]:
    """The lines, with OCR's reading of a few false words. And whether many more were left out."""
    cells = cells_in(grown(characters.glyphs, 1.5), characters.turns, sight.greys)
    has_ink = np.ptp(cells, axis=(1, 2)) >= _FAINT
    is_seen = has_ink & characters.are_painted & (characters.sizes >= _TINY)
    is_a_space = codes_of(characters.text) == ord(" ")
    if not (is_seen := is_seen & (characters.turns != SLANTED) & ~is_a_space).any():
        return [], False
    runs = Runs(characters.only(np.flatnonzero(is_seen | is_a_space)), sight.greys)
    return _Words(runs, sight, learnt).settled()


class _Words:
    """A page's words, and which of their characters are still in doubt."""

    def __init__(self, runs: Runs, sight: Sight, learnt: Learnt) -> None:
        self._runs, self._sight, self._learnt = runs, sight, learnt
        characters = runs.characters
        self._text = characters.text.translate({ord(c): _plain(c) for c in set(characters.text)})
        self._shapes = shapes_of(characters, sight.greys)
        standard = set(standard_specimens().text)
        rare = {c for c in set(self._text) - standard if c.isalnum()}
        foreign = {c for c in rare if c.isalpha() and not sight.can_read(c)}
        foreign |= {c for c in rare if foreign and c.isdecimal()}
        self._is_rare, is_foreign = self._among(rare - foreign), self._among(foreign)
        self._starts = np.flatnonzero(runs.starts_a_word | (is_foreign != np.roll(is_foreign, 1)))
        self._ends = np.append(self._starts[1:], len(self._text))
        self._boxes = around(upright(characters.glyphs, characters.turns), self._starts)
        is_covered = self._may_be_covered() if rare else np.zeros(len(self._text), bool)
        self._are_kept = ~(self._among({UNKNOWN}) | (is_foreign & is_covered))
        self._is_misshapen = self._among(standard) & ~self._is_a_ligature()
        self._recognise()
        self._has_ink_beside = self._ink_beside()
        self._is_odd = self._odd_marks() | (self._is_rare & is_covered)
        self._is_odd[self._starts[self._has_ink_beside.any(1)]] = True

    def settled(self) -> tuple[list[Line], bool]:
        """As `shown_lines` gives them."""
        read: list[Line] = []
        most = max(_FEW_FALSE, _SHARE_FALSE * len(self._starts))
        while (doubted := self._doubted()).any() and len(read) < most:
            counts = np.add.reduceat(doubted.astype(int), self._starts)
            word = int((counts / (self._ends - self._starts + _FOR_A_READING)).argmax())
            own = slice(self._starts[word], self._ends[word])
            seen = self._sight.line_at(self._corners(word))
            if _agrees(self._text[own].replace(UNKNOWN, ""), seen):
                self._learn(own)
            else:
                self._are_kept[own] = False
                read.append(replace(seen, order=int(own.start)))
            self._is_misshapen[own] = self._is_rare[own] = self._is_odd[own] = False
        if is_false := bool(doubted.any()):
            starts = np.flatnonzero(self._runs.starts_a_line)
            is_bad = np.logical_or.reduceat(doubted | ~self._are_kept, starts)
            self._are_kept &= ~is_bad[self._runs.starts_a_line.cumsum() - 1]
            if self._are_kept.mean() < 0.5:  # such as somebody's OCR, under the scan
                return [], True
        legible = (line for line in read if line.confidence >= _LEGIBLE and not is_false)
        lines = [*self._runs.lines(self._are_kept)]
        more = [*beyond([*legible], lines)]
        return [*beyond(lines, more), *more], is_false

    def _doubted(self) -> Any:
        return self._is_misshapen | self._is_rare | self._is_odd

    def _among(self, letters: set[str]) -> Any:
        return np.isin(codes_of(self._text), [*map(ord, letters)])

    def _recognise(self) -> None:
        doubted = np.flatnonzero(self._is_misshapen)
        text = "".join([self._text[at] for at in doubted.tolist()])
        agrees = self._learnt.specimens.recognise(text, self._shapes.only(doubted))
        self._is_misshapen[doubted[agrees]] = False

    def _learn(self, word: slice) -> None:
        """A font that has no specimens, as a Chinese one, is trusted once a word of it agrees."""
        fonts = self._runs.characters.fonts
        self._is_rare &= ~np.isin(fonts, fonts[word][self._is_rare[word]])
        if len(new := word.start + np.flatnonzero(self._is_misshapen[word])):
            text = "".join(self._text[at] for at in new)
            self._learnt.add(text, self._shapes.only(new))
            self._recognise()

    def _is_a_ligature(self) -> Any:
        """Letters that share one glyph, as "fi" does."""
        glyphs = self._runs.characters.glyphs
        shares = (glyphs == np.roll(glyphs, 1, 0)).all(1) & (np.arange(len(glyphs)) > 0)
        return (shares | np.roll(shares, -1)) & self._among(set("filt"))

    def _odd_marks(self) -> Any:
        """In a word: a glyph with no character, or beside a digit a mark of the wrong size."""
        characters, starts_a_word = self._runs.characters, self._runs.starts_a_word

        def beside(these: Any) -> Any:
            return (np.roll(these, 1) & ~starts_a_word) | np.roll(these & ~starts_a_word, -1)

        left, top, right, bottom = upright(characters.glyphs, characters.turns).T
        width, height = (right - left) / characters.sizes, (bottom - top) / characters.sizes
        is_odd = self._among({"-"}) & ((height > 0.25) | (width < height))
        is_odd |= self._among({"."}) & ((height > 0.23) | (width > 2 * height))
        is_odd |= self._among({","}) & ((height > 0.45) | (height < 0.17))
        is_alnum = self._among({c for c in set(self._text) if c.isalnum() and c.isascii()})
        is_odd &= beside(self._among(set("0123456789")))
        return is_odd | (self._among({UNKNOWN}) & beside(is_alnum))

    def _ink_beside(self) -> Any:
        """For each number, whether there is print that the layer lacks to its left, and right.

        That may be its sign, or another digit. A rule beside it is the same all the way down.
        """
        characters, is_digit = self._runs.characters, self._among(set("0123456789"))
        found = np.zeros((len(self._starts), 2), bool)
        glyphs = upright(characters.glyphs, characters.turns)
        for side, outer in enumerate((self._starts, self._ends - 1)):
            words = np.flatnonzero(is_digit[outer])
            (left, top, right, bottom), sizes = (
                glyphs[outer[words]].T,
                characters.sizes[outer[words]],
            )
            xs = (
                (right + 3, right + _BESIDE * sizes) if side else (left - _BESIDE * sizes, left - 3)
            )
            inset, turns = (bottom - top) / 4, characters.turns[outer[words]]
            probes = np.stack([xs[0], top + inset, xs[1], bottom - inset], 1).astype(np.float32)
            cells = cells_in(upright(probes, -turns), turns, self._sight.greys)
            for at in np.flatnonzero(np.ptp(cells, axis=1).max(1, initial=0) > _INK).tolist():
                probe = grown(probes[at], 2)
                is_taken = (self._boxes[:, :2] < probe[2:]) & (probe[:2] < self._boxes[:, 2:])
                found[words[at], side] = not is_taken.all(1).any()
        return found

    def _may_be_covered(self) -> Any:
        """Whether each character lies under a picture, or in the same place as another line."""
        glyphs, starts_a_line = self._runs.characters.glyphs, self._runs.starts_a_line
        lines = around(glyphs, np.flatnonzero(starts_a_line))
        boxes = np.vstack([lines, self._sight.covers()])
        return times_inside((glyphs[:, :2] + glyphs[:, 2:]) / 2, boxes) > 1

    def _corners(self, word: int) -> list[Point]:
        start, (left, top, right, bottom) = self._starts[word], self._boxes[word]
        size = self._runs.characters.sizes[start]
        before, after = size * np.where(self._has_ink_beside[word], _BESIDE + _MARGIN, _MARGIN)
        above = max(1.1 * size - (bottom - top), _MARGIN * size) / 2
        return self._runs.corners(
            start, (left - before, top - above, right + after, bottom + above)
        )


def _plain(character: str) -> str:
    """A wide or a raised character as the usual one, and any dash as a hyphen."""
    plain = unicodedata.normalize("NFKC", character)
    if character in "\u2010\u2011\u2012\u2013\u2212":
        return "-"
    return plain if len(plain) == 1 and plain != " " else character


def _agrees(text: str, seen: Line) -> bool:
    """Whether OCR read that, or nearly did."""
    if not any(_numbers(seen.text, table) == _numbers(text, table) for table in _TABLES):
        return False
    if not folded(text) or not folded(seen.text):
        return folded(text) == folded(seen.text)
    alike = replace(seen, frames=[_with_look_alikes(frame) for frame in seen.frames])
    return any(match.nats < _AGREES for match in Frames(Sheet([alike])).matches(text))


def _numbers(text: str, table: Mapping[int, int]) -> list[str]:
    """With their signs and marks, which an alignment overlooks. OCR may put a space in one."""
    plain = re.sub(r"[ ']", "", PlainLine.of(text).text.translate(table))
    return [number.replace(",", ".") for number in _NUMBER.findall(plain)]


def _with_look_alikes(frame: Mapping[str, float]) -> dict[str, float]:
    widened = dict(frame)
    for pair in _LOOK_ALIKE.items():
        if read := [frame[character] for character in pair if character in frame]:
            widened |= dict.fromkeys(pair, min(read))
    return widened
