"""A PDF's text layer as lines, and whether a line of it is what is drawn."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from PIL import Image

from langgraph_reflect.documents.alignment import Frames
from langgraph_reflect.documents.lines import BLANK, Line, fold, folded
from langgraph_reflect.documents.ocr import Ocr
from langgraph_reflect.documents.sheet import Sheet
from langgraph_reflect.images.pdf import Character
from langgraph_reflect.images.regions import union
from langgraph_reflect.values.characters import PlainLine

_AGREES = 4.0
_LOOK_ALIKE = {"o": "0", "i": "1", "l": "1"}
"""Letters that the recogniser cannot tell from digits, so that the layer's word holds."""
_TABLES: tuple[Mapping[int, int], ...] = {}, str.maketrans("OIl", "011")
_NUMBER = re.compile(r"-?[$£€]?\d+(?:[.,]\d+)*")


def lines_of(characters: Sequence[Character]) -> list[Line]:
    """None at all unless the text runs from left to right, as it does not on a turned page."""
    runs: list[list[Character]] = []
    spaces: list[Character] = []
    for each in characters:
        if each.text.isspace():
            spaces = [each]
            continue
        if runs and _follows(runs[-1][-1], each):
            runs[-1] += [Character(" ", runs[-1][-1].box) for _ in spaces]
        else:
            runs.append([])
        runs[-1].append(each)
        spaces = []
    lines = [replace(_line(run), order=order) for order, run in enumerate(runs)]
    return lines if 2 * len(runs) < sum(map(len, runs)) else []


def is_drawn(line: Line, pixels: Image.Image, ocr: Ocr) -> bool | None:
    """None if the recogniser lacks most of its characters."""
    known = "".join(each for each in folded(line.text) if each in ocr.known)
    if 2 * len(known) <= len(folded(line.text)):
        return None
    (x1, y1), _, (x2, y2), _ = line.corners
    x1, x2 = max(x1 - 0.7 * line.height, 0), min(x2 + 0.7 * line.height, pixels.width)
    seen = ocr.line_at(pixels, [(x1, y1), (x2, y1), (x2, y2), (x1, y2)])
    if not seen.text or not any(_numbers(seen.text, t) == _numbers(line.text, t) for t in _TABLES):
        return False
    alike = replace(seen, frames=[_with_look_alikes(frame) for frame in seen.frames])
    return any(each.nats < _AGREES for each in Frames(Sheet([alike])).matches(known))


def _numbers(text: str, table: Mapping[int, int]) -> list[str]:
    """With their signs and marks, which an alignment overlooks. OCR may lose a space in one."""
    plain = re.sub(r"(?<=\d)[ '](?=\d{3})", "", PlainLine.of(text).text.translate(table))
    return [each.replace(",", ".") for each in _NUMBER.findall(plain)]


def _with_look_alikes(frame: Mapping[str, float]) -> dict[str, float]:
    widened = dict(frame)
    for pair in _LOOK_ALIKE.items():
        if read := [frame[character] for character in pair if character in frame]:
            widened |= dict.fromkeys(pair, min(read))
    return widened


def _follows(last: Character, new: Character) -> bool:
    height = max(last.box.height, new.box.height)
    is_level = abs(last.box.center[1] - new.box.center[1]) < 0.4 * height
    return is_level and last.box.x1 <= new.box.x1 < last.box.x2 + 0.9 * height


def _line(run: Sequence[Character]) -> Line:
    x1, y1, x2, y2 = box = union(each.box for each in run)
    spelt = [(c, each.box) for each in run for c in unicodedata.normalize("NFKC", each.text)]
    middles = [(each.center[0] - x1) / box.width for _, each in spelt]
    return Line(
        "".join(character for character, _ in spelt),
        [(x1, y1), (x2, y1), (x2, y2), (x1, y2)],
        [{key: 0.0} for character, _ in spelt for key in (fold(character), BLANK)],
        range(0, 2 * len(spelt), 2),
        [at for one, then in pairwise([*middles, 1.0]) for at in (one, (one + then) / 2)],
    )
