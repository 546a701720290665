"""The characters of a PDF's text layer, as arrays. Callers hold PDFium's lock."""

import math
import sys
from collections.abc import Iterator
from ctypes import CFUNCTYPE, c_float, c_int, c_void_p, cast
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from pypdfium2 import PdfMatrix, PdfPosConv, raw

from langgraph_reflect.images.regions import Size

SLANTED = -1
UNKNOWN = "\ufffd"
"""Stands for a glyph of which the file does not say what it is."""
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_SOFT_HYPHEN, _BROKEN_WORD = 0xAD, 2


class Characters(NamedTuple):
    """In the file's order. Each array has a row for each character, and boxes are in pixels."""

    text: str
    boxes: Any
    """As wide as the character advances, and as tall as its font."""
    glyphs: Any
    """The boxes around their outlines."""
    sizes: Any
    """Of their fonts, in pixels."""
    turns: Any
    """Quarter turns anticlockwise from upright, as the page is shown, or `SLANTED`."""
    fonts: Any
    """A number for each font of the page. -1 for a space that PDFium has put into a gap."""
    are_painted: Any
    """False where the render mode draws nothing, as in the OCR layer over a scan."""

    def only(self, indices: Any) -> "Characters":
        text = "".join([self.text[index] for index in indices.tolist()])
        return Characters(text, *(np.asarray(array)[indices] for array in self[1:]))


def characters_on(page: Any, size: Size) -> Characters:
    """Those that lie on a page which is drawn at this size."""
    layer, place = page.get_textpage(), _to_pixels(page, size)
    count = layer.count_chars()
    loose = np.zeros((count, 4), np.float32)
    tight, origins = np.zeros((count, 4)), np.zeros((count, 2))
    _for_each(raw.FPDFText_GetLooseCharBox, layer, count, c_int, loose[:, 0])
    _for_each(raw.FPDFText_GetCharBox, layer, count, c_int, *tight.T)
    _for_each(raw.FPDFText_GetCharOrigin, layer, count, c_int, *origins.T)
    codes = _for_each(raw.FPDFText_GetUnicode, layer, count, c_int)
    letters = {code: _letter(code) for code in set(codes)}
    text = "".join([letters[code] for code in codes])
    owners = _for_each(raw.FPDFText_GetTextObject, layer, count, c_void_p)
    for index in (index for index, letter in enumerate(text) if letter == " "):
        if owners[index] and raw.FPDFText_IsGenerated(layer.raw, index):
            owners[index] = None
    boxes, glyphs = _placed(loose, place), _placed(tight[:, [0, 3, 1, 2]], place)
    origins = np.nan_to_num(origins) @ place[:2] + place[2]
    glyphs += np.tile(origins.round() - origins, 2)  # in greys, each is drawn at a whole pixel
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    is_inside = ((middles >= 0) & (middles <= size)).all(1)
    found = Characters(text, boxes, glyphs, *_styles(layer, owners, place))
    return found.only(np.flatnonzero(is_inside | (found.fonts < 0)))


def covers_on(page: Any, size: Size) -> Any:
    """The boxes of what may lie over text: annotations, and pictures that are drawn after some."""
    bounds, has_text = [], False
    for drawn, placed in _objects(page, None, PdfMatrix()):
        has_text = has_text or drawn.type == raw.FPDF_PAGEOBJ_TEXT
        if has_text and drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
            bounds.append(placed.on_rect(*drawn.get_bounds()))
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, rect = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if raw.FPDFAnnot_HasKey(annotation, b"AP") and raw.FPDFAnnot_GetRect(annotation, rect):
            bounds.append((rect.left, rect.bottom, rect.right, rect.top))
        raw.FPDFPage_CloseAnnot(annotation)
    return _placed(np.array(bounds).reshape(-1, 4), _to_pixels(page, size))


def _for_each(function: Any, layer: Any, count: int, gives: Any, *outputs: Any) -> list[Any]:
    """Calls it for each character, with bare addresses: typed pointers take four times as long."""
    plain = cast(function, CFUNCTYPE(gives, c_void_p, c_int, *[c_void_p] * len(outputs)))
    starts = ((column.ctypes.data, column.strides[0] or 1) for column in outputs)
    addresses = (range(start, start + count * step, step) for start, step in starts)
    return [*map(plain, repeat(cast(layer.raw, c_void_p).value), range(count), *addresses)]


def _letter(code: int) -> str:
    if code in (_BROKEN_WORD, _SOFT_HYPHEN):
        return "-"
    letter = chr(code) if 0 <= code <= sys.maxunicode else UNKNOWN
    return " " if letter.isspace() else letter if letter.isprintable() else UNKNOWN


def _styles(layer: Any, owners: list[int | None], place: Any) -> tuple[Any, Any, Any, Any]:
    """Each character's size, turns, font and whether it is painted, which are its object's."""
    font_of = cast(raw.FPDFTextObj_GetFont, CFUNCTYPE(c_void_p, c_void_p))
    mode_of = cast(raw.FPDFTextObj_GetTextRenderMode, CFUNCTYPE(c_int, c_void_p))
    size_of = cast(raw.FPDFTextObj_GetFontSize, CFUNCTYPE(c_int, c_void_p, c_void_p))
    fonts: dict[int, int] = {}
    last = dict(zip(owners, range(len(owners)), strict=True))
    last.pop(None, None)
    matrix, size, found = raw.FS_MATRIX(), (c_float * 1)(), [(1.0, 0.0, 0.0, 0.0, 0.0, -1, False)]
    for owner, index in last.items():
        raw.FPDFText_GetMatrix(layer.raw, index, matrix)
        size_of(owner, size)
        font = fonts.setdefault(font_of(owner), len(fonts))
        is_painted = mode_of(owner) not in _UNPAINTED
        found.append((matrix.a, matrix.b, matrix.c, matrix.d, size[0], font, is_painted))
    table, numbers = np.array(found), {owner: number for number, owner in enumerate(last, 1)}
    along, up = (table[:, at : at + 2] @ place[:2] * table[:, 4:5] for at in (0, 2))
    quarters = np.arctan2(-along[:, 1], along[:, 0]) / (math.pi / 2)
    turns = np.where(abs(quarters - quarters.round()) < 0.1, quarters.round() % 4, SLANTED)
    rows = np.array([numbers.get(owner, 0) for owner in owners], int)
    sizes = np.hypot(*up.T)
    return sizes[rows], turns.astype(int)[rows], table[rows, 5].astype(int), table[rows, 6] > 0


def _to_pixels(page: Any, size: Size) -> Any:
    """The rows that a point's x, y and 1 are multiplied by. PDFium itself gives whole pixels."""
    to_page = PdfPosConv(page, (0, 0, *size, 0)).to_page
    corners = np.array([(0, 0), (size[0], 0), (0, size[1])])
    return np.linalg.pinv([(*to_page(*corner), 1) for corner in corners.tolist()]) @ corners


def _placed(bounds: Any, place: Any) -> Any:
    one, other = (np.nan_to_num(bounds[:, at : at + 2]) @ place[:2] + place[2] for at in (0, 2))
    return np.hstack([np.minimum(one, other), np.maximum(one, other)]).astype(np.float32)


def _objects(page: Any, form: Any, placed: Any) -> Iterator[tuple[Any, Any]]:
    """Each object, with the matrix that takes the bounds within its form to the page."""
    for drawn in page.get_objects(max_depth=1, form=form):
        if drawn.type == raw.FPDF_PAGEOBJ_FORM:
            yield from _objects(page, drawn, drawn.get_matrix().multiply(placed))
        else:
            yield drawn, placed
