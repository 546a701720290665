"""Drawing marks that stay legible after a model has shrunk the picture."""

import math
from collections.abc import Sequence
from typing import Literal, get_args

from PIL import Image, ImageChops, ImageColor, ImageDraw, ImageFilter

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.picture import shrink
from langgraph_reflect.images.regions import Box, rescale

MarkType = Literal["point", "circle", "ellipse", "box", "mask"]
MARK_TYPES: tuple[MarkType, ...] = get_args(MarkType)

_SMALLEST_SIDE = 256
_MASK_SIDE = 1024
_MASK_OPACITY = 90


def rgb(color: str) -> tuple[int, int, int]:
    """Any CSS colour: `red`, `light blue`, `#0af`, `rgb(0, 170, 255)`."""
    try:
        red, green, blue = ImageColor.getrgb(color.replace(" ", ""))[:3]
    except ValueError:
        raise InputError(f"unknown colour {color!r}: use a CSS name or #rrggbb") from None
    return red, green, blue


def draw_marks(
    image: Image.Image,
    boxes: Sequence[Box],
    mark_type: MarkType,
    color: str,
    masks: Sequence[Image.Image] = (),
) -> Image.Image:
    """A marked copy of `image`, enlarged if it is too small to hold a line.

    A mask is a mode "L" image of the whole picture at any resolution. Without `masks`, a `mask`
    mark tints the boxes.
    """
    zoom = math.ceil(_SMALLEST_SIDE / max(image.size))
    canvas = image.resize((image.width * zoom, image.height * zoom))
    ink = rgb(color)
    # A rim of the opposite brightness shows a red mark on a red thing.
    rim = (0, 0, 0) if 0.3 * ink[0] + 0.59 * ink[1] + 0.11 * ink[2] > 140 else (255, 255, 255)
    line = max(2, round(math.sqrt(canvas.width * canvas.height) / 150))
    boxes = [rescale(box, image.size, canvas.size) for box in boxes]
    if mark_type == "mask":
        for mask in masks or [_filled(box, canvas.size, line) for box in boxes]:
            _tint(canvas, mask, ink, rim)
        return canvas
    draw = ImageDraw.Draw(canvas)
    shape = draw.rectangle if mark_type == "box" else draw.ellipse
    for paint, extra in ((rim, max(1, line // 3)), (ink, 0)):
        for box in boxes:
            outline = _outline(box, mark_type, line, extra, canvas.size)
            if mark_type == "point":
                shape(outline, fill=paint)
            else:
                shape(outline, outline=paint, width=line + 2 * extra)
    return canvas


def _outline(box: Box, mark_type: MarkType, line: int, extra: int, size: Sequence[int]) -> Box:
    """The stroke lies outside the thing, so that it hides none of it."""
    x, y = box.center
    across, down = max(box.width / 2, 2 * line), max(box.height / 2, 2 * line)
    if box.is_point:
        across = down = 6 * line
    if mark_type == "point":
        across = down = 1.5 * line
    elif mark_type == "circle":
        across = down = math.hypot(across, down)
    elif mark_type == "ellipse":
        across, down = across * math.sqrt(2), down * math.sqrt(2)
    # A stroke around a thing that fills the picture would fall off its edge.
    across, down = across + line, down + line
    if mark_type == "circle":
        across = down = min(across, max(size) / 2)
    xyxy = [x - across, y - down, x + across, y + down]
    if mark_type in ("box", "ellipse"):
        xyxy = list(Box.within(xyxy, (size[0] - 1, size[1] - 1)))
    x1, y1, x2, y2 = (round(value) for value in xyxy)
    return Box(x1 - extra, y1 - extra, x2 + extra, y2 + extra)


def _filled(box: Box, size: tuple[int, int], line: int) -> Image.Image:
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).rectangle(_outline(box, "box", line, 0, size), fill=255)
    return mask


def _tint(
    canvas: Image.Image, mask: Image.Image, ink: tuple[int, ...], rim: tuple[int, ...]
) -> None:
    small = shrink(mask, _MASK_SIDE)
    reach = max(1, round(math.sqrt(small.width * small.height) / 220))

    def grown(by: int) -> Image.Image:
        return small.filter(ImageFilter.BoxBlur(by)).point(lambda value: 255 * (value > 0))

    layers = [
        (rim, ImageChops.subtract(grown(reach + max(1, reach // 2)), small)),
        (ink, ImageChops.subtract(grown(reach), small)),
        (ink, small.point(lambda value: value * _MASK_OPACITY // 255)),
    ]
    for paint, alpha in layers:
        canvas.paste(paint, mask=alpha.resize(canvas.size, Image.Resampling.BILINEAR))
