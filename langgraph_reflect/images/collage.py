"""Several pictures as one, for a server that takes only so many in a request."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

from langgraph_reflect.images.picture import Picture, shrink

_LONGEST_SIDE = 4000
_LABEL = 28


def collages(pictures: Sequence[Picture], count: int) -> list[Picture]:
    """At most `count`, in which each picture has its number from 1 above it."""
    size = math.ceil(len(pictures) / count)
    return [_collage(pictures[at : at + size], at + 1) for at in range(0, len(pictures), size)]


def _collage(pictures: Sequence[Picture], first: int) -> Picture:
    columns = math.ceil(math.sqrt(len(pictures)))
    tiles = [shrink(each.pixels, _LONGEST_SIDE / columns) for each in pictures]
    label = max(_LABEL, max(max(each.size) for each in tiles) // 16)
    width, height = (max(each.size[side] for each in tiles) + label for side in (0, 1))
    sheet = Image.new("RGB", (columns * width, math.ceil(len(tiles) / columns) * height), "white")
    for index, tile in enumerate(tiles):
        x, y = index % columns * width, index // columns * height
        sheet.paste(tile, (x, y + label))
        ImageDraw.Draw(sheet).text((x, y), f"#{first + index}", "blue", font_size=0.8 * label)
    return Picture.from_pixels(sheet)
