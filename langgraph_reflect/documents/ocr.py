"""rapidocr's two models: one finds lines of print, and the other reads them, with probabilities."""

import cmath
import math
import os
import threading
from bisect import insort
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import mean
from typing import Any

import cv2
import numpy as np
from PIL import Image

from langgraph_reflect.documents.lines import BLANK, Line, Point, fold
from langgraph_reflect.images.regions import Box

LONGEST_SIDE = 2000
_SHORT_SIDE = 736
_MOST_ZOOM = 3
_HEIGHT = 48
_WIDEST = 4800
_MARGIN = 8
_STRIDE = 8
_LEAST_PROBABILITY = 1e-6
_A_SPACE = 0.05
_LEAST_CONFIDENCE = 0.5
_SURELY_UPRIGHT = 0.9
_TRIED_BOTH_WAYS = 4
_IN_PIECES = 0.25
_FARTHER = 0.65

Corners = Sequence[Point]


class Ocr:
    """Threads take turns, since one page uses every core and a few hundred megabytes."""

    def __init__(self, recogniser: str | None = None) -> None:
        self._recogniser, self._lock = recogniser, threading.RLock()

    def read(self, pixels: Image.Image, window: Box, most_pixels: float = math.inf) -> list[Line]:
        """The lines in a part of a picture, whichever way up it is.

        They are found in at most `most_pixels`, at 250 MB a million, and read at full size.
        """
        zoom = min(math.sqrt(most_pixels / window.area) / _scale(window), 1)
        with self._lock:
            lines = self._lines(pixels, window, zoom)
            # Large dotted print falls apart into single characters, and joins up from farther off.
            if sum(len(each.text) == 1 for each in lines) > _IN_PIECES * len(lines):
                farther = self._lines(pixels, window, zoom * _FARTHER)
                return max(lines, farther, key=lambda way: sum(len(each.text) for each in way))
            return lines

    def line_at(self, pixels: Image.Image, corners: Corners) -> Line:
        strip = _straightened(pixels, corners)
        padded = np.pad(strip, ((0, 0), (_MARGIN, _MARGIN), (0, 0)), mode="edge")
        inputs = padded.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
        with self._lock:
            [probabilities] = self._models[1].session(inputs)
        middles = (np.arange(len(probabilities)) + 0.5) * _STRIDE - _MARGIN
        return self._decoded(probabilities, corners, (middles / strip.shape[1]).clip(0, 1).tolist())

    @cached_property
    def known(self) -> frozenset[str]:
        """The folded characters that the recogniser can read."""
        return frozenset("".join(map(fold, self._alphabet)))

    @cached_property
    def _alphabet(self) -> list[str]:
        return [BLANK, *self._models[1].postprocess_op.character[1:]]

    @cached_property
    def _models(self) -> tuple[Any, Any]:
        """The default models are in rapidocr's wheel, so nothing is downloaded."""
        from rapidocr import RapidOCR

        threads = os.environ.get("OMP_NUM_THREADS", "")
        options = {
            "Global.log_level": "error",
            "Det.limit_type": "max",
            "Det.limit_side_len": LONGEST_SIDE,
            "Rec.model_path": self._recogniser,
            "EngineConfig.onnxruntime.intra_op_num_threads": (
                int(threads) if threads.isdecimal() else -1
            ),
        }
        with self._lock:
            # It gives probabilities only through its parts, which it builds on the first call.
            engine = RapidOCR(params=options)
            return engine._load_det_model(), engine._load_rec_model()

    def _lines(self, pixels: Image.Image, window: Box, zoom: float) -> list[Line]:
        found = self._along_the_print(self._detect(pixels, window, zoom))
        longest = sorted(found, key=lambda each: -math.dist(*each[:2]))[:_TRIED_BOTH_WAYS]
        tried = [self.line_at(pixels, each) for each in longest]
        if tried and _confidence(tried) < _SURELY_UPRIGHT:
            turned = [self.line_at(pixels, _turned(each, 2)) for each in longest]
            if _confidence(turned) > _confidence(tried):
                found, tried = [_turned(each, 2) for each in found], turned
        done = {tuple(line.corners): line for line in tried}
        lines = (done.get(tuple(each)) or self.line_at(pixels, each) for each in found)
        return [line for line in lines if line.confidence >= _LEAST_CONFIDENCE]

    def _detect(self, pixels: Image.Image, window: Box, zoom: float) -> list[Corners]:
        scale = zoom * _scale(window)
        size = [max(round(side * scale / 32), 1) * 32 for side in (window.width, window.height)]
        scaled = pixels.resize((size[0], size[1]), Image.Resampling.BILINEAR, window)
        boxes = self._models[0](np.asarray(scaled)[..., ::-1]).boxes
        if boxes is None:
            return []
        boxes = boxes * [window.width / size[0], window.height / size[1]] + window[:2]
        return [[(x, y) for x, y in box] for box in boxes.tolist()]

    def _along_the_print(self, boxes: Sequence[Corners]) -> list[Corners]:
        """Turns each box to run as most of the print does, since a short one has no long side."""
        sides = [max(_sides(each), key=abs) for each in boxes]
        # Squared, opposite directions add up.
        usual = cmath.sqrt(sum(side * side for side in sides))

        def lengthwise(box: Corners) -> Corners:
            along = [(side * usual.conjugate()).real / (abs(side) or 1) for side in _sides(box)]
            best = max(range(4), key=along.__getitem__)
            width, height = (abs(_sides(box)[(best + n) % 4]) for n in (0, 1))
            return _turned(box, best - 1 if height > 3 * width else best)  # print in the margin

        return [lengthwise(box) for box in boxes]

    def _decoded(self, probabilities: Any, corners: Corners, places: list[float]) -> Line:
        alphabet, best = self._alphabet, probabilities.argmax(1).tolist()
        frames: list[dict[str, float]] = [{} for _ in best]
        rows, classes = np.nonzero(probabilities > _LEAST_PROBABILITY)
        tops = probabilities[np.arange(len(best)), best]
        behind = np.log(tops[rows] / probabilities[rows, classes])
        for frame, index, nats in zip(
            rows.tolist(), classes.tolist(), behind.tolist(), strict=True
        ):
            key = fold(alphabet[index])
            frames[frame][key] = min(nats, frames[frame].get(key, nats))
        written = [
            n for n, (last, index) in enumerate(pairwise([0, *best])) if index not in (0, last)
        ]
        inked = [n for n in written if alphabet[best[n]].strip()]
        written = [n for n in written if inked and inked[0] <= n <= inked[-1]]
        for last, then in list(pairwise(written)):
            pair = alphabet[best[last]] + alphabet[best[then]]
            spaces = probabilities[last + 1 : then, -1]
            # The recogniser is slow to commit itself to a space between words.
            if pair.isascii() and pair.isalpha() and spaces.max(initial=0) > _A_SPACE:
                insort(written, at := last + 1 + int(spaces.argmax()))
                best[at] = -1
        text = "".join(alphabet[best[n]][0] for n in written)
        confidence = float(tops[inked].mean()) if inked else 0
        return Line(text, corners, frames, written, places, confidence)


def _scale(window: Box) -> float:
    short, long = sorted((window.width, window.height))
    return min(LONGEST_SIDE / long, max(_SHORT_SIDE / short, 1), _MOST_ZOOM)


def _sides(box: Corners) -> list[complex]:
    return [complex(*box[(n + 1) % 4]) - complex(*box[n]) for n in range(4)]


def _turned(box: Corners, quarters: int) -> Corners:
    return [box[(n + quarters) % 4] for n in range(4)]


def _confidence(lines: Sequence[Line]) -> float:
    return mean(line.confidence for line in lines)


def _straightened(pixels: Image.Image, corners: Corners) -> Any:
    """The line, level and at the recogniser's height, in BGR."""
    length, height = (max(round(math.dist(corners[0], corners[n])), 1) for n in (1, 3))
    points = np.array(corners, np.float32)
    (x1, y1), (x2, y2) = np.floor(points.min(0)), np.ceil(points.max(0)) + 1
    part = np.asarray(pixels.crop(Box.within((x1, y1, x2, y2), pixels.size)))
    if not part.size:
        return np.full((_HEIGHT, _HEIGHT, 3), 255, np.uint8)
    level = np.array([(0, 0), (length, 0), (length, height), (0, height)], np.float32)
    warp = cv2.getPerspectiveTransform(points - np.array([x1, y1], np.float32).clip(0), level)
    strip = cv2.warpPerspective(
        part, warp, (length, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    size = min(max(round(length * _HEIGHT / height), _STRIDE), _WIDEST), _HEIGHT
    method = cv2.INTER_AREA if height > _HEIGHT else cv2.INTER_LINEAR
    return cv2.resize(strip, size, interpolation=method)[..., ::-1]
