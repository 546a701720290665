"""Made-up forms: words, boxes, rings and strokes at given points, as PDFs and as scans."""

import io

import numpy as np
from PIL import Image, ImageFilter

from benchmarks.drawn import pdf_of
from langgraph_reflect.images.attached import load_attached

_DINGBATS = "/Z<</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>"


def y_of(row):
    return 540 - 22 * row


def words(x, row, text, font="F", size=11):
    return f"BT /{font} {size} Tf {x} {y_of(row)} Td <{text.encode('cp1252').hex()}> Tj ET "


def stroke(x, row, *points, width=1):
    """Through points that are given from the start of the row's baseline at `x`."""
    path = [f"{x + right} {y_of(row) + up}" for right, up in points]
    return f"q {width} w {path[0]} m {' l '.join(path[1:])} l S Q "


def oval(x, row, wide, tall, paint="S", turn=360):
    """Around the middle of the row at `x`."""
    angles = np.radians(np.arange(60, 61 + turn, 10))
    points = [(wide * np.cos(at), 4 + tall * np.sin(at)) for at in angles]
    return stroke(x, row, *np.round(points, 2), width=0.8).replace(" S ", f" {paint} ")


def _square(x, row):
    return f"q 0.7 w {x} {y_of(row) - 1} 10 10 re S Q "


def _dingbat(x, row, letter, size=12):
    return words(x, row, letter, "Z", size)


STYLES = {
    "cross": lambda x, row, on: (
        _square(x, row) + (stroke(x, row, (0, -1), (10, 9)) + stroke(x, row, (0, 9), (10, -1))) * on
    ),
    "long tick": lambda x, row, on: (
        _square(x, row) + stroke(x, row, (1, 5), (4, 1), (14, 14), width=1.2) * on
    ),
    "filled": lambda x, row, on: _square(x, row) + f"{x} {y_of(row) - 1} 10 10 re f " * on,
    "typed": lambda x, row, on: _square(x, row) + words(x + 2, row - 0.03, "X", size=9) * on,
    "grey": lambda x, row, on: (
        f"q 0.7 G {_square(x, row)} Q " + _dingbat(x + 1, row - 0.03, "4", 9) * on
    ),
    "radio": lambda x, row, on: oval(x + 5, row, 5, 5) + oval(x + 5, row, 2.5, 2.5, "f") * on,
    "dingbats": lambda x, row, on: _dingbat(x, row, "n" if on else "o"),
    "round dingbats": lambda x, row, on: _dingbat(x, row, "l" if on else "m"),
    "brackets": lambda x, row, on: words(x, row, "[x]" if on else "[  ]"),
    "parentheses": lambda x, row, on: words(x - 2, row, "(x)" if on else "(  )"),
}


def option(x, row, text, on, style="cross"):
    return STYLES[style](x, row, on) + words(x + 16, row, text)


def options(row, label, *texts, style="cross"):
    """In one row. The ticked ones begin with a star."""
    boxes = (
        option(170 + 80 * n, row, text.lstrip("*"), text[0] == "*", style)
        for n, text in enumerate(texts)
    )
    return words(30, row, label) + "".join(boxes)


def form(*drawn, annotations="", more=()):
    """With a heading, so that it is taken for a document. `more` are further pages."""
    head = ["Larkfield Rowing Club", "Application for membership", "Name: Odile Marsh"]
    content = "".join(words(30, row - 1.5, text) for row, text in enumerate(head))
    pages = (*more, content + "".join(drawn))
    file = pdf_of(*pages, more=f"/Annots[{annotations}]" if annotations else "")
    file = file.replace(b"/Font<</F", f"/Font<<{_DINGBATS}/F".encode())
    has_fields = "/Widget" in annotations
    return file.replace(b"/Catalog", b"/Catalog/AcroForm<</Fields[]>>") if has_fields else file


def scanned(file, degrees=1.2, scale=0.75, seed=0):
    """Askew, blurred, grainy and compressed."""
    page = load_attached(file).pages[-1].pixels.convert("L")
    page = page.crop((0, 0, page.width, page.point(lambda grey: 255 - grey).getbbox()[3] + 60))
    page = page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    page = page.resize([round(side * scale) for side in page.size], Image.Resampling.LANCZOS)
    greys = np.asarray(page.filter(ImageFilter.GaussianBlur(0.6))) * 0.8 + 30
    greys += np.random.default_rng(seed).normal(0, 6, greys.shape)
    Image.fromarray(greys.clip(0, 255).astype(np.uint8)).save(saved := io.BytesIO(), "JPEG")
    return saved.getvalue()
