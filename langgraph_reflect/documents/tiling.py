"""Running the OCR models on more than they take at once, in overlapping pieces."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

STRIDE = 8
"""The pixels of a line for each of the recogniser's frames."""

_LARGEST_SIDE = 2016
_TILE, _AROUND = 1024, 96  # the detector takes multiples of 32
_FRAMES, _SHARED_FRAMES = 600, 60

Model = Callable[[Any], Any]


def print_map(detect: Model, pixels: Any) -> Any:
    """For each pixel, the chance that it is print. Maps are joined, so that no line is cut."""
    height, width = pixels.shape[:2]
    if max(height, width) <= _LARGEST_SIDE:
        return detect(pixels)
    chances = np.zeros((height, width), np.float32)
    for y, x in product(range(0, height, _TILE), range(0, width, _TILE)):
        top, left = max(y - _AROUND, 0), max(x - _AROUND, 0)
        tile = detect(pixels[top : y + _TILE + _AROUND, left : x + _TILE + _AROUND])
        chances[y : y + _TILE, x : x + _TILE] = tile[y - top :, x - left :][:_TILE, :_TILE]
    return chances


def line_frames(recognise: Model, strip: Any) -> Any:
    """Each frame's probabilities. The pieces of a long line are joined between two characters."""
    pieces, length = [recognise(strip[:, : _FRAMES * STRIDE])], strip.shape[1] // STRIDE
    step, edge = _FRAMES - _SHARED_FRAMES, _SHARED_FRAMES // 4
    for start in range(step, length - _SHARED_FRAMES, step):
        last, new = pieces[-1], recognise(strip[:, start * STRIDE : (start + _FRAMES) * STRIDE])
        blank = np.minimum(last[-_SHARED_FRAMES:, 0], new[:_SHARED_FRAMES, 0])
        seam = edge + int(blank[edge:-edge].argmax())
        pieces[-1:] = last[: seam - _SHARED_FRAMES], new[seam:]
    return np.concatenate(pieces)
