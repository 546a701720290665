"""Files of several pages: PDFs and TIFFs. A page is a picture that is drawn when first used."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from PIL import Image

from langgraph_reflect.cache import ByteCache, cached_property
from langgraph_reflect.images import pdf
from langgraph_reflect.images.decode import decode, tiff_pages
from langgraph_reflect.images.picture import Picture, reduced_for_model
from langgraph_reflect.images.regions import Box, Region, Size
from langgraph_reflect.limits import check_image_bytes

if TYPE_CHECKING:
    from langgraph_reflect.images.characters import Characters

PDF, TIFF = "application/pdf", "image/tiff"

_drawn = ByteCache[Image.Image](128 * 2**20, lambda pixels: 4 * pixels.width * pixels.height)
_files = ByteCache[Picture](128 * 2**20, lambda picture: picture.nbytes)


@dataclass(frozen=True, eq=False)
class Document:
    data: bytes = field(repr=False)
    mime_type: str
    name: str
    sizes: dict[int, Size]
    """Of each page, by its index in the file."""

    @classmethod
    def within(cls, data: bytes, name: str) -> "Document | None":
        """None for anything but a PDF, or a TIFF of several pages."""
        check_image_bytes(len(data), name)
        if pdf.is_pdf(data):
            return cls(data, PDF, name, dict(enumerate(pdf.page_sizes(data, name))))
        sizes = tiff_pages(data, name)
        return cls(data, TIFF, name, sizes) if len(sizes) > 1 else None

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def pages(self) -> "list[Page]":
        return [Page(self, number, index) for number, index in enumerate(self.sizes, 1)]

    @property
    def nbytes(self) -> int:
        return len(self.data)

    def blocks(self) -> list[dict[str, Any]]:
        """LangChain's standard content. No provider takes a TIFF, so it goes as pictures."""
        if self.mime_type == TIFF:
            return [page.block() for page in self.pages]
        encoded = base64.b64encode(self.data).decode()
        return [{"type": "file", "base64": encoded, "mime_type": PDF, "filename": "document.pdf"}]


class Page(Picture):
    """Its hash is its document's, then a dash and its number."""

    document: Document
    number: int
    _index: int

    def __init__(self, document: Document, number: int, index: int) -> None:
        vars(self).update(document=document, number=number, _index=index)

    def __repr__(self) -> str:
        return f"Page({self.document.name!r}, {self.number})"

    @property
    def pixels(self) -> Image.Image:
        return _drawn.get(self.hash, self._draw)

    @property
    def data(self) -> bytes:
        return self.plain().data

    @property
    def mime_type(self) -> str:
        return self.plain().mime_type

    @property
    def hash(self) -> str:
        return f"{self.document.hash}-{self.number}"

    @property
    def size(self) -> Size:
        return self.document.sizes[self._index]

    def region(self, label: str, box: Box, score: float | None = None) -> Region:
        return {**super().region(label, box, score), "page": self.number}

    def plain(self) -> Picture:
        """The same pixels, as a picture of its own."""
        return _files.get(self.hash, lambda: Picture.from_pixels(self.pixels))

    def for_model(self) -> Picture:
        return _files.get((self.hash, "for a model"), lambda: reduced_for_model(self.pixels))

    @cached_property
    def text(self) -> str:
        """The file's own text layer, which need not be what is drawn. A scan has none."""
        return pdf.text_of(*self._place) if self.document.mime_type == PDF else ""

    def layer(self) -> tuple["Characters", Any]:
        """A PDF's characters, and the page in greys. Neither is kept. It needs numpy."""
        return pdf.layer(*self._place, self.size)

    def covers(self) -> Any:
        """The boxes of a PDF's pictures and annotations that may lie over its text."""
        return pdf.covers(*self._place, self.size)

    @property
    def _place(self) -> tuple[bytes, str, int]:
        return self.document.data, self.document.name, self._index

    def _draw(self) -> Image.Image:
        if self.document.mime_type == PDF:
            return pdf.rendered(*self._place, self.size)
        return decode(*self._place)[0]


def likeliest_first(pictures: Sequence[Picture], wanted: str) -> list[Picture]:
    """By the words of `wanted` in their text layers, rare ones most. Else the ends come first."""
    if len(pictures) < 2:
        return [*pictures]
    words = set(_words(wanted))
    held = [words.intersection(_words(p.text if isinstance(p, Page) else "")) for p in pictures]
    pages_with = {word: sum(word in each for each in held) for word in words}

    def rank(index: int) -> tuple[bool, float, bool]:
        fit = sum(1 / pages_with[word] for word in sorted(held[index]))
        return isinstance(pictures[index], Page), -fit, 0 < index < len(pictures) - 1

    return [pictures[index] for index in sorted(range(len(pictures)), key=rank)]


def _words(text: str) -> list[str]:
    """An amount is one word, whatever its marks and however many zeros end it."""
    words = re.findall(r"\d+(?:[.,]\d+)*|[^\W\d]{3,}", text.casefold())
    return [re.sub("[.,]", "", word).rstrip("0") or word for word in words]
