"""What a PDF's page shows that its text layer does not tell. Callers hold PDFium's lock."""

import hashlib
from collections.abc import Iterator
from ctypes import c_float
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

_LARGE = 0.05  # of a page
_UNDRAWN = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)  # unless they bring an appearance
_MOST_RULES = 16  # in one path, before it may be lettering made of straight strokes


class Drawings(NamedTuple):
    """A page's pictures, and its shapes other than rules and boxes, which may be lettering."""

    digest: bytes
    """Of what they are and where."""
    are_small: bool


def drawings_on(page: Any) -> Drawings | None:
    digest, area, count = hashlib.sha256(), 0.0, 0
    for drawn, placed in _objects(page, None, PdfMatrix()):
        if drawn.type == raw.FPDF_PAGEOBJ_IMAGE:
            digest.update(drawn.get_data())
        elif drawn.type == raw.FPDF_PAGEOBJ_PATH and not _is_ruling(steps := _steps(drawn)):
            digest.update(repr(steps).encode())
        else:
            continue
        left, bottom, right, top = bounds = placed.on_rect(*drawn.get_bounds())
        digest.update(repr(bounds).encode())
        area, count = area + (right - left) * (top - bottom), count + 1
    is_small = area <= _LARGE * page.get_width() * page.get_height()
    return Drawings(digest.digest(), is_small) if count else None


def has_annotations(page: Any) -> bool:
    """Whether any is drawn: a comment, a stamp, a signature or a form's field."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        has_appearance = raw.FPDFAnnot_HasKey(annotation, b"AP")
        raw.FPDFPage_CloseAnnot(annotation)
        if has_appearance or kind not in _UNDRAWN:
            return True
    return False


def _objects(page: Any, form: Any, placed: Any) -> Iterator[tuple[Any, Any]]:
    """Each object, with the matrix that takes the bounds within its form to the page."""
    for drawn in page.get_objects(max_depth=1, form=form):
        if drawn.type == raw.FPDF_PAGEOBJ_FORM:
            yield from _objects(page, drawn, drawn.get_matrix().multiply(placed))
        else:
            yield drawn, placed


def _steps(path: Any) -> list[tuple[int, float, float]]:
    steps, x, y = [], c_float(), c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        steps.append((raw.FPDFPathSegment_GetType(segment), x.value, y.value))
    return steps


def _is_ruling(steps: list[tuple[int, float, float]]) -> bool:
    """Whether a path is only a few level and upright lines or boxes."""
    strokes = sum(kind == raw.FPDF_SEGMENT_MOVETO for kind, *_ in steps)
    return len(steps) <= 5 * min(strokes, _MOST_RULES) and all(
        kind == raw.FPDF_SEGMENT_MOVETO
        or (kind == raw.FPDF_SEGMENT_LINETO and (x == last_x or y == last_y))
        for (_, last_x, last_y), (kind, x, y) in pairwise(steps)
    )
