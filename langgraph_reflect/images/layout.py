"""Where to cut a picture so that its small print becomes readable."""

import math
from itertools import accumulate

from PIL import Image, ImageChops

from langgraph_reflect.images.picture import shrink
from langgraph_reflect.images.regions import Box, Size, rescale, tiles

_OVERLAP = 0.4
_BAND_OVERLAP = 0.12
_LONG = 4
_FLAT = 0.4


def is_a_page(image: Image.Image) -> bool:
    """Whether much of it is one flat colour, as in a scan, a chart or a screenshot."""
    sample = image.resize((64, 64), Image.Resampling.NEAREST).point(lambda level: level >> 4)
    return max(count for count, _ in sample.getcolors(64 * 64) or ()) >= _FLAT * 64 * 64


def content_box(image: Image.Image) -> Box:
    """The picture without its blank margins, as around a receipt on a scanner's glass."""
    grey = shrink(image, 400).convert("L")
    # A corner changes in both directions, so a page's straight edges and shadows do not count.
    across, down = (
        ImageChops.difference(grey, ImageChops.offset(grey, *by)) for by in ((1, 0), (0, 1))
    )
    corners = ImageChops.darker(across, down).point(lambda change: 255 * (change > 20))
    corners.paste(0, (0, 0, grey.width, 1))  # the offset wraps around
    corners.paste(0, (0, 0, 1, grey.height))
    if corners.getbbox() is None:
        return Box(0, 0, *image.size)
    x1, x2 = _busy_span(corners)
    y1, y2 = _busy_span(corners.transpose(Image.Transpose.TRANSPOSE))
    return rescale((x1, y1, x2, y2), grey.size, image.size)


def _busy_span(marks: Image.Image) -> tuple[float, float]:
    """The columns that hold all but a few specks, with a margin."""
    pixels = marks.tobytes()
    running = list(accumulate(sum(pixels[x :: marks.width]) for x in range(marks.width)))
    first, last = (
        next(x for x, total in enumerate(running) if total >= share * running[-1])
        for share in (0.005, 0.995)
    )
    margin = 0.04 * (last - first) + 3
    return first - margin, last + margin


def reading_strips(area: Box) -> list[Box]:
    """Overlapping parts of `area`. Those of a page span its width, to keep each line whole."""
    if area.height < area.width:
        columns = min(max(round(area.width / max(area.height, 1)), 2), 6)
        return tiles(area, columns, 2 if columns == 2 else 1, _OVERLAP)
    return tiles(area, 1, min(max(round(area.height / max(area.width, 1)), 4), 12), _OVERLAP)


def closer_strips(strip: Box) -> list[Box]:
    """Two halves of a strip, which keep its lines whole and show them larger."""
    return tiles(strip, 1, 2, _OVERLAP)


def bands(size: Size, length: int) -> list[Box]:
    """The whole picture, unless it is so long that at `length` its print would be too small."""
    short, long = sorted(size)
    if long <= max(length, _LONG * short):
        return [Box(0, 0, *size)]
    count = math.ceil((long / max(length, 2 * short) - _BAND_OVERLAP) / (1 - _BAND_OVERLAP))
    grid = (1, count) if size[1] == long else (count, 1)
    return tiles(Box(0, 0, *size), *grid, _BAND_OVERLAP)
