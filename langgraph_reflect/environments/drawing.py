"""The tabletop's pictures."""

from collections.abc import Mapping
from typing import NamedTuple

from PIL import Image, ImageDraw

SIDE_CELLS = 3
COLOURS = {"red": "#e02020", "green": "#18a030", "blue": "#2050e0", "yellow": "#f0c800"}
SHAPES = ("circle", "square", "triangle")

_CELL = 170
_SIDE = SIDE_CELLS * _CELL
_RADII = {True: 50, False: 24}


class Thing(NamedTuple):
    colour: str
    shape: str
    large: bool = True

    @property
    def name(self) -> str:
        return f"{self.colour} {self.shape}"


def draw_table(
    things: Mapping[int, Thing], screened: int | None = None, *, numbered: bool = True
) -> Image.Image:
    """Cells are numbered from 1, in reading order. A screen hides all but the top of one thing."""
    image = Image.new("RGB", (_SIDE, _SIDE), "white")
    pen = ImageDraw.Draw(image)
    for cell in range(1, SIDE_CELLS**2 + 1):
        row, column = divmod(cell - 1, SIDE_CELLS)
        x, y = column * _CELL, row * _CELL
        if cell in things:
            _draw(pen, things[cell], x + _CELL // 2 + 10, y + _CELL // 2 + 15, 1)
        if cell == screened:
            pen.rectangle((x + 14, y + 68, x + _CELL - 6, y + _CELL - 6), "#807060")
        if numbered:
            pen.rectangle((x, y, x + _CELL, y + _CELL), outline="#b0b0b0", width=2)
            pen.text((x + 10, y + 2), str(cell), "black", font_size=44)
    return image


def draw_held(thing: Thing | None) -> Image.Image:
    """What the gripper's own camera sees."""
    image = Image.new("RGB", (_SIDE, _SIDE), "white")
    if thing:
        _draw(ImageDraw.Draw(image), thing, _SIDE // 2, _SIDE // 2, 4)
    return image


def _draw(pen: ImageDraw.ImageDraw, thing: Thing, x: int, y: int, zoom: int) -> None:
    r, colour = _RADII[thing.large] * zoom, COLOURS[thing.colour]
    if thing.shape == "triangle":
        pen.polygon([(x, y - r), (x + r, y + r), (x - r, y + r)], colour)
    else:
        draw = pen.ellipse if thing.shape == "circle" else pen.rectangle
        draw((x - r, y - r, x + r, y + r), colour)
