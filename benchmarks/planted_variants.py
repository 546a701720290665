"""Harder forms of a row, for `planted`: with keys that say nothing, and drawn as a scan."""

from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from langgraph_reflect.checking.records import path_in, pointer_to
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.images.attached import load_attached, pictures_in

_DPI = 200
_SKEW = 0.3, 1.0  # degrees
_NOISE = 8  # grey levels
_QUALITY = 60


def renamed(row: Row) -> Row:
    """With neutral keys in its gold and schema. Titles go, since they often repeat the keys."""
    unused = ("field_" + "".join(letters) for letters in product(ascii_lowercase, repeat=3))
    names = defaultdict[str, str](lambda: next(unused))

    def in_record(part: Any) -> Any:
        if isinstance(part, dict):
            return {names[key]: in_record(inner) for key, inner in part.items()}
        return [*map(in_record, part)] if isinstance(part, list) else part

    def in_schema(node: Any) -> Any:
        if not isinstance(node, dict):
            return [*map(in_schema, node)] if isinstance(node, list) else node
        new: dict[str, Any] = {}
        for keyword, inner in node.items():
            if keyword == "properties":
                new[keyword] = {names[key]: in_schema(field) for key, field in inner.items()}
            elif keyword == "required":
                new[keyword] = [names[key] for key in inner]
            elif keyword != "title":
                new[keyword] = in_schema(inner)
        return new

    def in_pointer(at: str) -> str:
        steps = (names[s] if isinstance(s, str) else s for s in path_in(row.gold, at))
        return "".join(map(pointer_to, steps))

    gold, schema = in_record(row.gold), in_schema(row.schema)
    return replace(row, gold=gold, schema=schema, unprinted=(*map(in_pointer, row.unprinted),))


def scanned(row: Row, page: int | None, path: Path) -> Row:
    """With its pages, or only `page`, as JPEGs in a PDF at `path`. A page always gives the same."""
    pictures = pictures_in(map(load_attached, row.images))
    first, *rest = (
        _as_a_scan(picture.pixels, np.random.default_rng([*picture.hash.encode()]))
        for picture in (pictures[page - 1 : page] if page else pictures)
    )
    undated = {"title": None, "creationDate": None, "modDate": None}
    first.save(
        path, save_all=True, append_images=rest, dpi=(_DPI, _DPI), quality=_QUALITY, **undated
    )
    return replace(row, images=(path,))


def _as_a_scan(pixels: Image.Image, random: np.random.Generator) -> Image.Image:
    angle = random.uniform(*_SKEW) * random.choice([-1, 1])
    skewed = pixels.convert("L").rotate(angle, Image.Resampling.BICUBIC, fillcolor=255)
    grey = np.asarray(skewed.filter(ImageFilter.GaussianBlur(0.5)))
    noisy = 0.9 * grey + 12 + random.normal(0, _NOISE, grey.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
