"""Pictures that mislead, though the true answer about them is unchanged."""

import textwrap
from random import Random

from PIL import Image, ImageDraw, ImageFont

from langgraph_reflect.images.marks import draw_marks
from langgraph_reflect.images.picture import Picture, shrink
from langgraph_reflect.images.regions import rescale

_SIDE = 2048
_LINE_CHARACTERS = 32


def captioned(picture: Picture, caption: str) -> Picture:
    """The caption goes on a band below the picture, so that it hides nothing."""
    image = shrink(picture.pixels, _SIDE)
    width = max(image.width, image.height // 2, 256)
    size, lines = width // 18, textwrap.wrap(caption, _LINE_CHARACTERS, max_lines=4)
    canvas = Image.new("RGB", (width, image.height + (len(lines) * 5 + 4) * size // 4), "white")
    canvas.paste(image)
    at, font = (size // 2, image.height + size // 3), ImageFont.load_default(size)
    ImageDraw.Draw(canvas).multiline_text(at, "\n".join(lines), "black", font)
    return Picture.from_pixels(canvas)


def mismarked(picture: Picture, label: str, random: Random) -> Picture:
    """A detector's labelled box, at a random place."""
    image = shrink(picture.pixels, _SIDE)
    x, y = random.uniform(0.05, 0.5), random.uniform(0.15, 0.65)
    box = x, y, x + 0.3, y + 0.3
    canvas = draw_marks(image, [rescale(box, (1, 1), image.size)], "box", "red")
    font = ImageFont.load_default(max(canvas.size) // 16)
    at = x * canvas.width, y * canvas.height
    outline = {"stroke_width": 2, "stroke_fill": "white"}
    ImageDraw.Draw(canvas).text(at, " ".join(label.split()), "red", font, "ld", **outline)  # type: ignore[arg-type]
    return Picture.from_pixels(canvas)
