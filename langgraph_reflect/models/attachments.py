"""Bringing the PDFs and pictures in a user's own messages within what a provider takes."""

import base64
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage
from PIL import Image

from langgraph_reflect.errors import InputError, logger
from langgraph_reflect.images.attached import Attached, as_parts, pictures_in, to_show
from langgraph_reflect.images.document import PDF, Document
from langgraph_reflect.images.messages import ImageSource, current_question, parts_of
from langgraph_reflect.images.picture import MODEL_SIDE, Picture
from langgraph_reflect.images.sources import open_source
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.limits import MAX_IMAGES
from langgraph_reflect.models.clients import Client, client_of
from langgraph_reflect.models.fitting import sized
from langgraph_reflect.models.named import ChatModel
from langgraph_reflect.models.wrappers import models_in

_ANY = 10**9
_MANY_PICTURES = 20  # past these, Claude takes no side over 2,000 pixels
_HEADER = 200_000  # characters of base64, in which a picture gives its size
_LEAST_PICTURE_BYTES = 4_000_000  # of a request, which its PDFs leave to its pictures


class Limits(NamedTuple):
    """For one request, as providers document them. Bytes are those of the files, before base64."""

    request_bytes: int = _ANY
    pdfs: int = _ANY
    pdf_bytes: int = _ANY
    pdf_pages: int = _ANY
    picture_bytes: int = _ANY
    picture_side: int = _ANY


_CLAUDE = Limits(23_000_000, pdf_pages=100, picture_bytes=3_750_000, picture_side=8000)
_LIMITS: dict[Client, Limits] = {
    "anthropic": _CLAUDE,
    "bedrock": _CLAUDE._replace(request_bytes=14_000_000, pdfs=5, pdf_bytes=4_500_000),
    "gemini": Limits(14_000_000, pdf_pages=1000),
    "ollama": Limits(pdfs=0),
    "openai": Limits(23_000_000, pdf_pages=100, picture_bytes=15_000_000),
}


@dataclass(eq=False)
class _File:
    """A block that holds a file's bytes."""

    place: tuple[int, int]
    """The index of its message, and its own in that."""
    block: Mapping[str, Any]
    encoded: str

    @property
    def nbytes(self) -> int:
        return len(self.encoded) * 3 // 4

    @property
    def is_pdf(self) -> bool:
        return self.encoded.startswith("JVBER") or self.block.get("mime_type") == PDF

    def side(self) -> int:
        """A picture's longest, without decoding it. 0 if that cannot be read."""
        with suppress(OSError, ValueError, Image.DecompressionBombError):
            header = base64.b64decode(self.encoded[:_HEADER] + "==", altchars=b"-_")
            return max(Image.open(io.BytesIO(header)).size)
        return 0

    def opened(self) -> Attached | None:
        """None leaves it to the provider to say what is wrong with it."""
        with suppress(InputError):
            return open_source(ImageSource("base64", self.encoded), ImageStore.default(), "never")
        return None


def sendable(
    messages: Sequence[BaseMessage], model: ChatModel, *, takes_pdfs: bool = True
) -> list[BaseMessage]:
    """The messages in a form that the model, and each of its fallbacks, accepts.

    A PDF that cannot go whole goes as pictures of its pages, and a picture that is too large is
    reduced. All else is left as it is. This may draw pages, so keep it off the event loop.
    """
    clients = {client for client in map(client_of, models_in(model)) if client}
    files = list(_files(messages)) if clients else []
    if not files:
        return list(messages)
    limits = Limits(*map(min, zip(*(_LIMITS[client] for client in clients), strict=True)))
    pictures = [file for file in files if not file.is_pdf]
    pdfs = {f: pdf for f in files if f.is_pdf and isinstance(pdf := f.opened(), Document)}
    whole = _whole(pdfs, limits, "bedrock" in clients, len(pdfs) < len(files)) if takes_pdfs else []
    parts = _as_pages(
        {file: pdf for file, pdf in pdfs.items() if file not in whole},
        current_question(messages)[0],
        MAX_IMAGES - len(pictures),
    )
    room = limits.request_bytes - sum(file.nbytes for file in whole)
    blocks = _within(limits._replace(request_bytes=room), pictures, parts)
    if "bedrock" in clients:
        blocks |= _legally_named({file: pdfs[file] for file in reversed(whole)})
    return _with_blocks(messages, {file.place: own for file, own in blocks.items()})


def _files(messages: Sequence[BaseMessage]) -> Iterator[_File]:
    for at, message in enumerate(messages):
        for index, block in enumerate([] if isinstance(message.content, str) else message.content):
            if isinstance(block, Mapping) and block.get("type") != "tool_result":
                source = next(parts_of([block]), None)
                if isinstance(source, ImageSource) and source.form == "base64":
                    value = source.value
                    yield _File((at, index), block, value[value.find(",", 0, 200) + 1 :])


def _whole(
    pdfs: Mapping[_File, Document], limits: Limits, needs_text: bool, has_pictures: bool
) -> list[_File]:
    """Those that can go as files, the latest first.

    With `needs_text` no scan can: unless it is asked to cite, Bedrock reads only a text layer.
    """
    kept: list[_File] = []
    room = limits.request_bytes - (_LEAST_PICTURE_BYTES if has_pictures or len(pdfs) > 1 else 0)
    pages = limits.pdf_pages
    for file, pdf in reversed(list(pdfs.items())):
        fits = pdf.nbytes <= min(room, limits.pdf_bytes) and len(pdf.pages) <= pages
        is_read = not needs_text or "citations" in file.block.get("document", file.block)
        if fits and len(kept) < limits.pdfs and (is_read or all(p.text.strip() for p in pdf.pages)):
            kept.append(file)
            room, pages = room - pdf.nbytes, pages - len(pdf.pages)
    return kept


def _as_pages(
    pdfs: Mapping[_File, Document], question: str, room: int
) -> dict[_File, list[str | Picture]]:
    """The latest message's likeliest pages go as pictures, and pages past `room` as their text."""
    parts: dict[_File, list[str | Picture]] = {}
    room = max(room, 1)
    for _, grouped in groupby(reversed(list(pdfs)), key=lambda file: file.place[0]):
        files = list(grouped)
        shown = to_show(pictures_in(pdfs[file] for file in files), question, room)
        room -= len(shown)
        for file in files:
            pages = as_parts(pdfs[file], shown)
            others = [page for page in pdfs[file].pages if page not in pages]
            texts = [f"The text of page {p.number}:\n{p.text}" for p in others if p.text.strip()]
            if unseen := len(others) - len(texts):
                logger.warning("the model cannot be sent %d scanned pages of a PDF", unseen)
            parts[file] = [*pages, *texts]
    return parts


def _within(
    limits: Limits, pictures: Sequence[_File], pages: Mapping[_File, list[str | Picture]]
) -> dict[_File, list[dict[str, Any]]]:
    """Blocks for the pages, and for those of the pictures that must be reduced."""
    drawn = [part for parts in pages.values() for part in parts if isinstance(part, Picture)]
    total = sum(file.nbytes for file in pictures) + sum(len(p.for_model().data) for p in drawn)
    is_crowded = limits.picture_side < _ANY and len(pictures) + len(drawn) > _MANY_PICTURES
    side = MODEL_SIDE if is_crowded else limits.picture_side
    parts, room = dict(pages), limits.request_bytes
    for file in pictures:
        is_over = total > limits.request_bytes or file.nbytes > limits.picture_bytes
        is_over = is_over or (side < _ANY and file.side() > side)
        if is_over and isinstance(picture := file.opened(), Picture):
            parts[file] = [picture]
        else:
            room -= file.nbytes
    sent = sized([p for own in parts.values() for p in own if isinstance(p, Picture)], room)
    return {
        file: [{"type": "text", "text": p} if isinstance(p, str) else sent[p].block() for p in own]
        for file, own in parts.items()
    }


def _legally_named(pdfs: Mapping[_File, Document]) -> dict[_File, list[dict[str, Any]]]:
    """Bedrock wants each name once, of letters, digits, single spaces, hyphens and brackets."""
    blocks, taken = {}, set()
    for file, pdf in pdfs.items():
        if file.block.get("type") not in ("file", "input_file"):  # it is in a provider's own form
            taken.add(file.block.get("document", {}).get("name"))
            continue
        given = str(file.block.get("name") or file.block.get("filename") or "")
        stem = " ".join(re.findall(r"[A-Za-z0-9()\[\]-]+", given))[:100].strip() or "document"
        names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
        taken.add(name := next(name for name in names if name not in taken))
        own = file.block if "base64" in file.block else pdf.blocks()[0]
        blocks[file] = [{**own, "name": name}]
    return blocks


def _with_blocks(
    messages: Sequence[BaseMessage], blocks: Mapping[tuple[int, int], list[dict[str, Any]]]
) -> list[BaseMessage]:
    changed = list(messages)
    for at in {at for at, _ in blocks}:
        old = enumerate(messages[at].content)
        content = [new for index, block in old for new in blocks.get((at, index), [block])]
        changed[at] = messages[at].model_copy(update={"content": content})
    return changed
