"""What is drawn on a PDF's pages, and the text that it says is there."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from PIL import Image

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.regions import Size
from langgraph_reflect.limits import check_pages
from langgraph_reflect.workers.threads import QueueLock

if TYPE_CHECKING:
    from langgraph_reflect.images.characters import Characters

_DPI = 200
_LEAST_DPI = 100
_USUAL_SIDE = 2400
_MOST_PIXELS = 30_000_000
_TINY = 144  # points: no sheet is that small, so its units are not points
_USER_UNIT = re.compile(rb"/UserUnit\s+(\d*\.?\d+)\.?(\s+\d+\s+R)?")

_lock = QueueLock()
"""PDFium may not be called from two threads at once, even on different files."""


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024] and not data.startswith((b"\x89PNG", b"\xff\xd8", b"II", b"MM"))


def page_sizes(data: bytes, name: str) -> list[Size]:
    """In pixels."""
    with _opened(data, name) as pdf:
        check_pages(len(pdf), name)
        every = [*range(len(pdf))]
        may_be_scaled = b"/UserUnit" in data or b"/ObjStm" in data  # which may hide it
        is_scaled = may_be_scaled and b"/UserUnit" in _copied(pdf, every)
        units = [_user_unit(_copied(pdf, [index])) if is_scaled else 1 for index in every]
        return [_in_pixels(*(units[n] * side for side in pdf.get_page_size(n))) for n in every]


def rendered(data: bytes, name: str, index: int, size: Size) -> Image.Image:
    """As a viewer shows it, with filled-in forms and annotations."""
    with _opened(data, name, index) as page:
        scale = (size[0] - 0.5) / page.get_width()  # its size is rounded up
        with closing(page.render(scale=scale)) as bitmap:
            pixels: Image.Image = bitmap.to_pil().convert("RGB")
    return pixels if pixels.size == size else pixels.resize(size)


def text_of(data: bytes, name: str, index: int) -> str:
    with _opened(data, name, index) as page:
        return str(page.get_textpage().get_text_bounded())


def layer(data: bytes, name: str, index: int, size: Size) -> tuple["Characters", Any]:
    """The text layer's characters, and the page as an array of greys to compare them with.

    A page on which no character is painted is not drawn, and has None for its greys.
    """
    from langgraph_reflect.images.characters import characters_on

    with _opened(data, name, index) as page:
        scale = (size[0] - 0.5) / page.get_width()
        characters = characters_on(page, (size[0], math.ceil(page.get_height() * scale)))
        if not characters.are_painted.any():
            return characters, None
        greys = page.render(scale=scale, grayscale=True).to_numpy()  # Python owns the buffer
        return characters, greys.reshape(greys.shape[:2])


def covers(data: bytes, name: str, index: int, size: Size) -> Any:
    """The boxes of the pictures and annotations that may lie over text."""
    from langgraph_reflect.images.characters import covers_on

    with _opened(data, name, index) as page:
        return covers_on(page, size)


def _copied(pdf: Any, indices: list[int]) -> bytes:
    """These pages as a file whose dictionaries are plain text. One that PDFium refuses is empty."""
    import pypdfium2

    with closing(pypdfium2.PdfDocument.new()) as copy, suppress(pypdfium2.PdfiumError):
        copy.import_pages(pdf, indices)
        copy.save(file := io.BytesIO())
        return file.getvalue()
    return b""


def _user_unit(page: bytes) -> float:
    """The points in one of a page's units, which PDFium neither applies nor tells."""
    found = _USER_UNIT.search(page)
    if found and found[2]:
        found = re.search(rb"\s%b 0 obj\s+(\d*\.?\d+)" % found[1], page)
    return min(float(found[1]), 75_000) or 1 if found else 1


@contextmanager
def _opened(data: bytes, name: str, index: int | None = None) -> Iterator[Any]:
    """The file, or one of its pages. Closing it closes whatever was got from it."""
    import pypdfium2

    try:
        with _lock, closing(pypdfium2.PdfDocument(data)) as pdf:
            pdf.init_forms()
            yield pdf if index is None else pdf[index]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{name}: the PDF is locked: save a copy with no password") from None
        part = "the PDF" if index is None else f"page {index + 1} of the PDF"
        raise InputError(f"{name}: {part} is truncated or damaged, or has no pages") from None


def _in_pixels(width: float, height: float) -> Size:
    """From points. Scanners often give a page one point for each pixel, so large ones get fewer."""
    scale = min(_DPI / 72, max(_USUAL_SIDE / max(width, height, 1), _LEAST_DPI / 72))
    if max(width, height) < _TINY:
        scale = _USUAL_SIDE / max(width, height, 1)
    scale = min(scale, (_MOST_PIXELS / max(width * height, 1)) ** 0.5)
    return max(round(width * scale), 1), max(round(height * scale), 1)
