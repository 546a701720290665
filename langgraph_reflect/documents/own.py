"""Words and boxes from the user's own OCR engine, checked and joined into lines."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from statistics import mean

from langgraph_reflect.documents.directions import RIGHT_TO_LEFT, reading_order
from langgraph_reflect.documents.lines import Line, Point, certain_line
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.picture import Picture

_WIDE_GAP, _LEVEL = 1.0, 0.5  # of a line's height
_SLANTED_FROM = 5  # heights of length


@dataclass(frozen=True)
class OcrWord:
    """A word that your own OCR engine read, for `Text(reader=...)`.

    Args:
        text: As it is printed. A whole line will do, though its words' boxes are then estimated.
        box: Left, top, right and bottom, in the pixels of the picture that the reader was given.
        confidence: From 0 to 1. Text that differs from unsure print is not doubted for it.
    """

    text: str
    box: Sequence[float]
    confidence: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"a word's text must be a string, not {self.text!r}")
        box = tuple(self.box) if isinstance(self.box, Iterable) else ()
        if len(box) != 4 or not all(map(_is_a_number, box)) or box[0] > box[2] or box[1] > box[3]:
            raise InputError(
                f"the box of {self.text!r} must be (left, top, right, bottom), not {self.box!r}"
            )
        if not (_is_a_number(self.confidence) and 0 <= self.confidence <= 1):
            raise InputError(
                f"the confidence of {self.text!r} must be from 0 to 1, not {self.confidence!r}"
            )
        object.__setattr__(self, "box", tuple(map(float, box)))


WordReader = Callable[[Picture], Iterable[OcrWord]]


def words_from(reader: WordReader, picture: Picture) -> list[OcrWord]:
    """Without blank ones. Raises `InputError` for anything that is no word on this picture."""
    given = reader(picture)
    if not isinstance(given, Iterable) or isinstance(given, str | dict):
        raise InputError(f"the reader must return a list of OcrWord, not {type(given).__name__}")
    words, (width, height) = [*given], picture.size
    for word in words:
        if not isinstance(word, OcrWord):
            raise InputError(
                f"the reader must return a list of OcrWord, not of {type(word).__name__}"
            )
    words = [word for word in words if word.text.strip()]
    for word in words:
        x, y = _middle(word)
        if not (0 <= x <= width and 0 <= y <= height):
            raise InputError(
                f"the box of {word.text!r}, {word.box}, is outside the picture of {width} by "
                f"{height} pixels"
            )
    if words and max(max(word.box) for word in words) <= 1:
        raise InputError("the reader's boxes must be in pixels, not in shares of the picture")
    return words


def lines_from(words: Sequence[OcrWord]) -> list[Line]:
    """In the order of their first words. The words themselves may come in any order."""
    runs: list[list[int]] = []
    within_reach: list[list[int]] = []
    reach = _WIDE_GAP * max(map(_height, words), default=0)
    for number in sorted(range(len(words)), key=lambda number: words[number].box[0]):
        word = words[number]
        within_reach = [run for run in within_reach if word.box[0] - words[run[-1]].box[2] < reach]
        fitting = (run for run in within_reach if _goes_on([words[at] for at in run[-3:]], word))
        if run := min(fitting, key=lambda run: _drop(words[run[-1]], word), default=None):
            run.append(number)
        else:
            runs.append([number])
            within_reach.append(runs[-1])
    return [_line([words[at] for at in run], n) for n, run in enumerate(sorted(runs, key=min))]


def line_within(words: Sequence[OcrWord], corners: Sequence[Point]) -> Line:
    """What was read at a place. It is empty if nothing was."""
    nothing = certain_line("", corners, [], confidence=0)
    left, top, right, bottom = nothing.extent
    there = [
        word
        for word in words
        if top <= _middle(word)[1] <= bottom
        and min(right, word.box[2]) - max(left, word.box[0])
        > min(right - left, word.box[2] - word.box[0]) / 2
    ]
    return _line(sorted(there, key=_middle), 0) if there else nothing


def _goes_on(run: Sequence[OcrWord], word: OcrWord) -> bool:
    """Boxes may be tight, so that a dash or "a" is lower than its line."""
    tallest = max(run, key=_height)
    height = max(_height(tallest), _height(word))
    gap = word.box[0] - run[-1].box[2]
    return -height / 2 < gap < _WIDE_GAP * height and _drop(tallest, word) < _LEVEL * height


def _line(run: Sequence[OcrWord], order: int) -> Line:
    left, right = run[0].box[0], max(word.box[2] for word in run)
    height = max(*map(_height, run), 1)
    (first_x, first_y), (last_x, last_y) = _middle(run[0]), _middle(run[-1])
    is_long = last_x - first_x > _SLANTED_FROM * height
    slope = (last_y - first_y) / (last_x - first_x) if is_long else 0
    x, y = (mean(values) for values in zip(*map(_middle, run), strict=True))
    sides = (left, -1), (right, -1), (right, 1), (left, 1)
    corners = [(at, y + slope * (at - x) + side * height / 2) for at, side in sides]
    # Each word stands for itself, as its first character does, when they are put in reading order.
    kinds = " ".join(word.text.strip()[0] for word in run)
    spelt: list[tuple[str, float]] = []
    for word in (run[at // 2] for at in reading_order(kinds) if at % 2 == 0):
        text, (start, _, end, _) = " ".join(word.text.split()), word.box
        if RIGHT_TO_LEFT.search(text):
            start, end = end, start
        spelt += [(" ", (spelt[-1][1] + start) / 2)] if spelt else []
        spelt += [(c, start + (end - start) * (n + 0.5) / len(text)) for n, c in enumerate(text)]
    places = [(at - left) / max(right - left, 1) for _, at in spelt]
    confidence = mean(word.confidence for word in run for _ in word.text)
    return certain_line("".join(c for c, _ in spelt), corners, places, float(confidence), order)


def _is_a_number(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _middle(word: OcrWord) -> Point:
    return (word.box[0] + word.box[2]) / 2, (word.box[1] + word.box[3]) / 2


def _height(word: OcrWord) -> float:
    return word.box[3] - word.box[1]


def _drop(one: OcrWord, other: OcrWord) -> float:
    return abs(_middle(one)[1] - _middle(other)[1])
