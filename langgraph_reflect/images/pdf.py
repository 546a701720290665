"""What is drawn on a PDF's pages, and the text that it says is there."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from PIL import Image

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.regions import Box, Size
from langgraph_reflect.limits import check_pages

_DPI = 200
_LEAST_DPI = 100
_USUAL_SIDE = 2400
_MOST_PIXELS = 30_000_000
_LARGE_PICTURE = 0.05  # of a page

_lock = threading.RLock()
"""PDFium may not be called from two threads at once, even on different files."""


class Character(NamedTuple):
    text: str
    box: Box
    """In the page's pixels, and as tall as its font."""


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024] and not data.startswith((b"\x89PNG", b"\xff\xd8", b"II", b"MM"))


def page_sizes(data: bytes, name: str) -> list[Size]:
    """In pixels."""
    with _opened(data, name) as pdf:
        check_pages(len(pdf), name)
        return [_in_pixels(*pdf.get_page_size(index)) for index in range(len(pdf))]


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


def characters(data: bytes, name: str, index: int, size: Size) -> list[Character]:
    """Those of the text layer that lie on the page, in the file's order."""
    import pypdfium2

    with _opened(data, name, index) as page:
        layer, found = page.get_textpage(), []
        to_pixels = pypdfium2.PdfPosConv(page, (0, 0, *size, 0)).to_bitmap
        for number in range(layer.count_chars()):
            code = pypdfium2.raw.FPDFText_GetUnicode(layer, number)
            text = "-" if code == 2 else chr(min(code, 0x10FFFF))  # 2 is a hyphen at a line's end
            left, bottom, right, top = layer.get_charbox(number, loose=True)
            box = Box.within((*to_pixels(left, top), *to_pixels(right, bottom)), size)
            if text.isspace() or (text.isprintable() and box.area):
                found.append(Character(text, box))
        return found


def has_more_than_text(data: bytes, name: str, index: int) -> bool:
    """Whether a large picture, a form or an annotation may show print that the layer lacks."""
    from pypdfium2 import raw

    with _opened(data, name, index) as page:
        pictures = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
        is_pictured = covered > _LARGE_PICTURE * page.get_width() * page.get_height()
        return bool(is_pictured or (page.pdf.get_formtype() and raw.FPDFPage_GetAnnotCount(page)))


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
    scale = min(scale, (_MOST_PIXELS / max(width * height, 1)) ** 0.5)
    return max(round(width * scale), 1), max(round(height * scale), 1)
