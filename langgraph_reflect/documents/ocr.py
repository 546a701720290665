"""rapidocr's two models: one finds lines of print, and the other reads them, with probabilities."""

import cmath
import math
import os
import re
import sys
import unicodedata
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import mean, median
from typing import Any

import cv2
import numpy as np
from PIL import Image

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.lines import BLANK, Line, Point, fold
from langgraph_reflect.documents.tiling import STRIDE, line_frames, print_map
from langgraph_reflect.errors import InputError
from langgraph_reflect.images.regions import Box
from langgraph_reflect.workers.threads import QueueLock

LONGEST_SIDE = 2000
_SHORT_SIDE = 736
_MOST_ZOOM = 3
_FAR_OFF, _CLOSER_SCALE = 0.35, 0.5
_SMALL_PRINT = 10  # the height of a box, in the pixels that the detector sees
_LONG = 4
_HEIGHT = 48
_WIDEST = 48_000  # about 2,000 characters
_MARGIN = 8
_LEAST_PROBABILITY = 1e-6
_A_SPACE = 0.05
_LEAST_CONFIDENCE = 0.5
_SURELY_UPRIGHT = 0.9
_TRIED_BOTH_WAYS = 4
_IN_PIECES = 0.25
_FARTHER = 0.65
_IDEOGRAPHS = re.compile("[\u3400-\u9fff]")  # most of an alphabet, and slow to fold to themselves
_AN_ALPHABET = 20  # letters

Corners = Sequence[Point]


class Ocr:
    """Threads take turns, since one page uses every core and a few hundred megabytes."""

    def __init__(self, recogniser: str | None = None) -> None:
        self._recogniser, self._lock = recogniser, QueueLock()

    def read(self, pixels: Image.Image, window: Box, most_pixels: float = math.inf) -> list[Line]:
        """The lines in a part of a picture, whichever way up it is.

        They are found in about `most_pixels`, at 250 MB a million, and read at full size. A very
        large picture gets more, if its print would otherwise be too small.
        """
        scale = min(math.sqrt(most_pixels / window.area), _scale(window))
        with self._lock:
            lines = self._lines(pixels, window, scale)
            # Large dotted print falls apart into single characters, and joins up from farther off.
            if sum(len(each.text) == 1 for each in lines) > _IN_PIECES * len(lines):
                farther = self._lines(pixels, window, scale * _FARTHER)
                return max(lines, farther, key=lambda way: sum(len(each.text) for each in way))
            return lines

    def line_at(self, pixels: Image.Image, corners: Corners) -> Line:
        strip = _straightened(pixels, corners)
        padded = np.pad(strip, ((0, 0), (_MARGIN, _MARGIN), (0, 0)), mode="edge")
        probabilities = line_frames(self._recognised, padded)
        middles = (np.arange(len(probabilities)) + 0.5) * STRIDE - _MARGIN
        return self._decoded(probabilities, corners, (middles / strip.shape[1]).clip(0, 1).tolist())

    @cached_property
    def known(self) -> frozenset[str]:
        """The folded characters that the recogniser can read.

        A few letters of a script, which it has as mathematical signs, do not let it read that.
        """
        alphabet = "".join(self._alphabet)
        letters = set("".join(map(fold, _IDEOGRAPHS.sub("", alphabet))))
        scripts = {letter: unicodedata.name(letter, "").partition(" ")[0] for letter in letters}
        sizes = Counter(scripts.values())
        known = (c for c in letters if c.isascii() or sizes[scripts[c]] >= _AN_ALPHABET)
        return frozenset((*known, *_IDEOGRAPHS.findall(alphabet)))

    @cached_property
    def _alphabet(self) -> list[str]:
        with self._lock:
            return [BLANK, *self._models[1].get_character_list(), " "]

    @cached_property
    def _models(self) -> tuple[Any, Any]:
        """The detector and the recogniser's session. Use them only under the lock.

        Each file is named, since rapidocr would download one that is missing or damaged.
        """
        import rapidocr
        from rapidocr.inference_engine.onnxruntime import OrtInferSession

        in_wheel = Path(rapidocr.__file__).with_name("models")
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options = {
            "Global.log_level": "error",
            "Det.model_path": str(in_wheel / "PP-OCRv6_det_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": LONGEST_SIDE,
            "Det.max_candidates": sys.maxsize,
            "Rec.model_path": self._recogniser or str(in_wheel / "PP-OCRv6_rec_small.onnx"),
            "EngineConfig.onnxruntime.intra_op_num_threads": (
                int(threads) if threads.isdecimal() else -1
            ),
        }
        # It gives probabilities only through its parts.
        engine = rapidocr.RapidOCR(params=options)
        engine.cfg.Rec.engine_cfg = engine.cfg.EngineConfig.onnxruntime
        recogniser = OrtInferSession(engine.cfg.Rec)
        if not recogniser.have_key("character"):
            raise InputError(
                f"{self._recogniser}: it does not list its characters: use one of rapidocr's models"
            )
        return engine._load_det_model(), recogniser

    def _recognised(self, strip: Any) -> Any:
        inputs = strip.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
        with self._lock:
            return self._models[1](inputs)[0]

    def _detected(self, pixels: Any) -> Any:
        with self._lock:
            detector = self._models[0]
            return detector.session(detector.get_preprocess()(pixels))[0, 0]

    def _lines(self, pixels: Image.Image, window: Box, scale: float) -> list[Line]:
        boxes = self._boxes(pixels, window, scale)
        heights = [scale * min(map(abs, _sides(each))) for each in boxes]
        if scale < _FAR_OFF and median(heights or [0]) < _SMALL_PRINT:
            boxes = self._boxes(pixels, window, _CLOSER_SCALE)
        found = self._along_the_print(boxes)
        longest = sorted(found, key=lambda each: -math.dist(*each[:2]))[:_TRIED_BOTH_WAYS]
        tried = [self.line_at(pixels, each) for each in longest]
        if tried and _confidence(tried) < _SURELY_UPRIGHT:
            turned = [self.line_at(pixels, _turned(each, 2)) for each in longest]
            if _confidence(turned) > _confidence(tried):
                found, tried = [_turned(each, 2) for each in found], turned
        done = {tuple(line.corners): line for line in tried}
        lines = (done.get(tuple(each)) or self.line_at(pixels, each) for each in found)
        return [line for line in lines if line.confidence >= _LEAST_CONFIDENCE]

    def _boxes(self, pixels: Image.Image, window: Box, scale: float) -> list[Corners]:
        size = [max(round(side * scale / 32), 1) * 32 for side in (window.width, window.height)]
        scaled = pixels.resize((size[0], size[1]), Image.Resampling.BILINEAR, window)
        chances, detector = (
            print_map(self._detected, np.asarray(scaled)[..., ::-1]),
            self._models[0],
        )
        boxes, _ = detector.postprocess_op(chances[None, None], (size[1], size[0]))
        if not len(boxes):
            return []
        boxes = detector.sorted_boxes(boxes)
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
        rows, classes = divmod(
            np.flatnonzero(probabilities > _LEAST_PROBABILITY), probabilities.shape[1]
        )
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
    if long > _LONG * short:  # as large as each of its bands would be
        long = min(long, max(LONGEST_SIDE, 2 * short))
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
    part = np.asarray(pixels.crop(Box.within((x1, y1, x2, y2), pixels.size)).convert("RGB"))
    if not part.size:
        return np.full((_HEIGHT, _HEIGHT, 3), 255, np.uint8)
    level = np.array([(0, 0), (length, 0), (length, height), (0, height)], np.float32)
    warp = cv2.getPerspectiveTransform(points - np.array([x1, y1], np.float32).clip(0), level)
    strip = cv2.warpPerspective(
        part, warp, (length, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    size = min(max(round(length * _HEIGHT / height), STRIDE), _WIDEST), _HEIGHT
    method = cv2.INTER_AREA if height > _HEIGHT else cv2.INTER_LINEAR
    return cv2.resize(strip, size, interpolation=method)[..., ::-1]
