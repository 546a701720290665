"""`--marked`: a picture with what a check found on it."""

import io
from pathlib import Path

from PIL import Image, ImageDraw

from langgraph_reflect.errors import InputError
from langgraph_reflect.files import write_whole
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.printable import printable
from langgraph_reflect.report import Report
from langgraph_reflect.report.claims import Checked, claim_in_words, is_doubted

_FORMATS = ("PNG", "JPEG", "WEBP")
_SUPPORTED, _CORRECTED, _DOUBTED, _UNSURE = "#1a7f37", "#0969da", "#cf222e", "#6e7781"
_LONGEST_NOTE = 60


def require_a_picture_name(path: Path | None) -> None:
    if path and Image.registered_extensions().get(path.suffix.lower()) not in _FORMATS:
        raise InputError(f"{path}: the marked picture's name must end in .png, .jpg or .webp")


def save_marked(pixels: Image.Image, path: Path) -> None:
    pixels.save(file := io.BytesIO(), Image.registered_extensions()[path.suffix.lower()])
    write_whole(path, file.getvalue())


def page_to_mark(report: Report, first: Picture) -> Picture:
    """Of a document, the first page with a doubt, or else with anything."""
    doubted = (r for claim in report["claims"] if is_doubted(claim) for r in claim["regions"])
    regions = [*doubted, *report["regions"]]
    return ImageStore.default().get(regions[0]["image"]) if regions else first


def with_fields(report: Report, picture: Picture) -> Image.Image:
    """Each field's box in its verdict's colour. In the margin, what was doubted or corrected."""
    boxed = [
        (claim, Box(*region["box"]))
        for claim in report["claims"]
        for region in claim["regions"][:1]
        if region["image"] == picture.hash
    ]
    width, height = picture.size
    size = max(width // 26, 12)
    noted = [
        (printable(_note(c)), c, box) for c, box in boxed if _colour(c) in (_CORRECTED, _DOUBTED)
    ]
    ruler = ImageDraw.Draw(Image.new("RGB", (1, 1)))
    margin = max((ruler.textlength(note, font_size=size) + size for note, *_ in noted), default=0)
    canvas = Image.new("RGB", (width + round(margin), height), "white")
    canvas.paste(picture.pixels)
    pen, line, free_from = ImageDraw.Draw(canvas), max(size // 8, 2), 0.0
    for claim, box in sorted(boxed, key=lambda pair: is_doubted(pair[0])):
        around = box.x1 - line, box.y1 - line, box.x2 + line, box.y2 + line
        pen.rectangle(around, outline=_colour(claim), width=line)
    for note, claim, box in sorted(noted, key=lambda each: each[2].y1):
        y = max(box.center[1], free_from)
        pen.line((box.x2 + line, box.center[1], width, y), _colour(claim), line // 2)
        pen.text((width + size // 2, y), note, _colour(claim), anchor="lm", font_size=size)
        free_from = y + 1.2 * size
    return canvas


def _note(claim: Checked) -> str:
    note = " ".join(f"{claim['id']} {claim['answer']}: {claim_in_words(claim)}".split())
    return (
        note
        if len(note) <= _LONGEST_NOTE
        else f"{claim['id']}: {claim_in_words(claim)}"[:_LONGEST_NOTE]
    )


def _colour(claim: Checked) -> str:
    if is_doubted(claim):
        return _DOUBTED
    if claim["correction"] is not None:
        return _CORRECTED
    return _SUPPORTED if claim["verdict"] == "supported" else _UNSURE
