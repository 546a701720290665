"""Whether a character is drawn as the text layer says, by its likeness to the standard fonts'.

This takes microseconds, where OCR takes a millisecond. It settles only what is plain: a character
that it does not recognise is left to OCR.
"""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from langgraph_reflect.images import pdf
from langgraph_reflect.images.characters import Characters

_COLUMNS, _ROWS = 10, 14
_MARGIN = 0.3  # pixels
_SPREADS = 4.0
"""The width and height of the grid, in standard deviations of the ink."""
_BLUR = 0.6  # cells
_FAINTEST = 25
"""The blur's largest exponent. Smaller weights multiply into subnormal floats, which are slow."""
_FOR_WIDTH = 0.15
"""What is taken off a likeness for each factor of e between two glyphs' proportions."""
_ALIKE, _A_COPY = 0.6, 0.98
_DIGITS_LEAD, _LETTERS_LEAD = 0.02, -0.06
"""By how much a glyph must be more like its own character than like any other."""
_AT_ONCE = 4096
_DIGITS = "0123456789"
_COMMON = f"{_DIGITS}ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz$€£¥%()/"
_ACCENTED = "ÀÁÂÃÄÅÆÇÈÉÊËÍÎÑÓÔÕÖØÚÜßàáâãäåæçèéêëìíîïñòóôõöøùúûüœ"
_FACES = {"Helvetica": "Oblique", "Times": "Italic", "Courier": "Oblique"}
_TWINS = ("Il1", "iíìîï", "O0o", "()", "Cc", "Pp", "Ss", "Uu", "Vv", "Ww", "Xx", "Zz", "Üü", "Öö")
"""Characters that some font draws as another font draws the others."""


class Shapes(NamedTuple):
    """What is drawn in the box of each character."""

    ink: Any
    """A grid of cells, flattened, with a mean of zero and a length of one."""
    proportions: Any
    """The logarithm of width over height."""

    def only(self, indices: Any) -> "Shapes":
        return Shapes(*(array[indices] for array in self))


class Specimens(NamedTuple):
    """Glyphs whose characters are known."""

    text: str
    shapes: Shapes

    def with_more(self, text: str, shapes: Shapes) -> "Specimens":
        joined = (np.concatenate(pair) for pair in zip(self.shapes, shapes, strict=True))
        return Specimens(self.text + text, Shapes(*joined))

    def recognise(self, text: str, shapes: Shapes) -> Any:
        """For each character, whether its shape is like its own specimens, and no other's more."""
        codes = codes_of(text)
        # A glyph is drawn the same each time, so most prints of it need only be like the first.
        glyphs = codes + 1j * shapes.proportions.round(2)
        _, firsts, kinds = np.unique(glyphs, return_index=True, return_inverse=True)
        is_a_copy = np.einsum("ij,ij->i", shapes.ink, shapes.ink[firsts[kinds]]) > _A_COPY
        originals = np.where(is_a_copy, firsts[kinds], np.arange(len(codes)))
        tried, agrees = np.unique(originals), np.zeros(len(codes), bool)
        for some in np.split(tried, range(_AT_ONCE, len(tried), _AT_ONCE)):
            agrees[some] = self._agree(codes[some], shapes.only(some))
        return agrees[originals]

    def _agree(self, codes: Any, shapes: Shapes) -> Any:
        likeness = shapes.ink @ self.shapes.ink.T
        likeness -= _FOR_WIDTH * abs(shapes.proportions[:, None] - self.shapes.proportions)
        known = codes_of(self.text)
        is_own = (codes[:, None] == known) | (_families()[codes, None] & _families()[known] > 0)
        own = np.where(is_own, likeness, -1).max(1)
        is_a_digit = (codes >= ord("0")) & (codes <= ord("9"))
        lead = own - np.where(is_own, -1, likeness).max(1)
        return (own > _ALIKE) & (lead > np.where(is_a_digit, _DIGITS_LEAD, _LETTERS_LEAD))


def codes_of(text: str) -> Any:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def cells_in(boxes: Any, turns: Any, greys: Any) -> Any:
    """The greys on a grid of rows and columns over each box, turned upright."""
    middles, sides = (boxes[:, :2] + boxes[:, 2:]) / 2 - 0.5, boxes[:, 2:] - boxes[:, :2]
    cells = np.zeros((len(boxes), _ROWS * _COLUMNS), np.uint8)
    for turn in np.unique(turns).tolist():
        alike, grid = np.flatnonzero(turns == turn), _grid(turn % 4)
        for some in np.split(alike, range(_AT_ONCE, len(alike), _AT_ONCE)):
            xs, ys = (middles[some, n, None] + sides[some, n, None] * grid[n] for n in (0, 1))
            cells[some] = cv2.remap(greys, xs, ys, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return cells.reshape(-1, _ROWS, _COLUMNS)


def shapes_of(characters: Characters, greys: Any) -> Shapes:
    """Each is centred and scaled by its ink, on which fonts agree better than on their outlines.

    Light print on a dark ground has the shapes of dark print.
    """
    glyphs, turns = characters.glyphs, characters.turns
    count, sides = len(glyphs), glyphs[:, 2:] - glyphs[:, :2] + 2 * _MARGIN
    cells = cells_in(grown(glyphs, _MARGIN), turns, greys).reshape(count, -1).astype(np.float32)
    darkest, lightest = cells.min(1, keepdims=True), cells.max(1, keepdims=True)
    around = cells_in(grown(glyphs, 0.2 * characters.sizes[:, None]), turns, greys)
    is_light = around.reshape(count, -1).mean(1, keepdims=True) > (darkest + lightest) / 2
    ink = np.where(is_light, lightest - cells, cells - darkest) + 1e-3
    # The grid is moved and stretched by two small matrices, one for each direction.
    ink = ink.reshape(count, _ROWS, _COLUMNS)
    (down, height), (across, width) = _centred(ink.sum(2)), _centred(ink.sum(1))
    ink = (down @ ink @ across.transpose(0, 2, 1)).reshape(count, -1)
    ink -= ink.mean(1, keepdims=True)
    ink /= np.linalg.norm(ink, axis=1, keepdims=True) + 1
    stretch = np.log(sides[:, 0] / sides[:, 1]) * np.where(turns % 2, -1, 1)
    return Shapes(ink, (stretch + np.log(width / height)).astype(np.float32))


def grown(boxes: Any, margin: Any) -> Any:
    return (boxes + margin * np.array([-1, -1, 1, 1])).astype(np.float32)


def _centred(ink: Any) -> tuple[Any, Any]:
    """For each profile, a matrix that blurs it into one of a set middle and spread. And its own."""
    count = ink.shape[1]
    places = ((np.arange(count) + 0.5) / count - 0.5).astype(np.float32)
    shares = ink / ink.sum(1, keepdims=True)
    middle = shares @ places
    spread = np.sqrt((shares @ places**2 - middle**2).clip(0.01))
    wanted = (places - middle[:, None]) / (_SPREADS * spread[:, None])
    apart = ((places[:, None] - wanted[:, None]) * (count / _BLUR)) ** 2 / 2
    return np.exp(-apart.clip(max=_FAINTEST)), spread


@cache
def standard_specimens() -> Specimens:
    """Drawn from the fonts that PDFium carries."""
    letters = _COMMON + _ACCENTED
    styles = [
        (face, style)
        for face, slant in _FACES.items()
        for style in ("", "-Bold", f"-{slant}", f"-Bold{slant}")
    ]
    fonts = "".join(
        f"/F{n}<</Type/Font/Subtype/Type1/BaseFont/{face}{style or '-Roman' * (face == 'Times')}"
        "/Encoding/WinAnsiEncoding>>"
        for n, (face, style) in enumerate(styles)
    )
    lines = (
        f"/F{n} 10 Tf 0 -16 Td <{(_COMMON if n % 4 else letters).encode('cp1252').hex()}> Tj"
        for n in range(len(styles))
    )
    content = f"BT 2 Tc 10 205 Td {' '.join(lines)} ET"
    file = (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 1080 216]/Contents 4 0 R"
        f"/Resources<</Font<<{fonts}>>>>>>endobj\n"
        f"4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj\n"
        "trailer<</Root 1 0 R>>"
    )
    drawn, greys = pdf.layer(file.encode(), "the standard fonts", 0, (3000, 600))
    drawn = drawn.only(np.flatnonzero(codes_of(drawn.text) != ord(" ")))
    return Specimens(drawn.text, shapes_of(drawn, greys))


@cache
def _families() -> Any:
    """For each code, a bit for each group of twins that it is in."""
    bits = np.zeros(max(map(ord, _COMMON)) + 1, np.uint32)
    for bit, twins in enumerate(_TWINS):
        bits[codes_of(twins)] |= 1 << bit
    return bits


@cache
def _grid(turn: int) -> Any:
    """The x and y of each cell's middle, as shares of a box's sides from the box's middle."""
    xs, ys = np.meshgrid(*((np.arange(count) + 0.5) / count - 0.5 for count in (_COLUMNS, _ROWS)))
    turned = (xs + 1j * ys).ravel() * (-1j) ** turn
    return np.array([turned.real, turned.imag], np.float32)
