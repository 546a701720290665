"""What a user attaches to a question: a picture, or a document of several."""

import os
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.messages import HumanMessage

from langgraph_reflect.images.document import Document, Page, likeliest_first
from langgraph_reflect.images.picture import ImageLike, Picture, load_picture, read_image_file
from langgraph_reflect.limits import check_question

Attached = Picture | Document


def from_bytes(data: bytes, name: str) -> Attached:
    return Document.within(data, name) or Picture.from_bytes(data, name)


def load_attached(given: ImageLike | Document) -> Attached:
    """Raises `InputError`, naming the file and the cause, for anything else."""
    if isinstance(given, str | os.PathLike):
        return from_bytes(read_image_file(given), str(given))
    if isinstance(given, bytes):
        return from_bytes(given, "image")
    return given if isinstance(given, Document) else load_picture(given)


def pictures_in(attached: Iterable[Attached]) -> list[Picture]:
    """Each once."""
    every = (p for each in attached for p in (each.pages if isinstance(each, Document) else [each]))
    return list({picture.hash: picture for picture in every}.values())


def to_show(pictures: Sequence[Picture], wanted: str, most: int) -> list[Picture]:
    """In their order, without the pages that are least likely to be about `wanted`."""
    if len(pictures) <= most:
        return list(pictures)
    chosen = likeliest_first(pictures, wanted)[:most]
    return [each for each in pictures if each in chosen]


def as_parts(attached: Attached, shown: Sequence[Picture]) -> list[str | Picture]:
    """For a model, which is told if it sees only some pages."""
    if not isinstance(attached, Document):
        return [attached]
    hashes = {each.hash for each in shown}
    pages: list[Page] = [page for page in attached.pages if page.hash in hashes]
    numbers = ", ".join(str(page.number) for page in pages) or "none"
    note = f"(Of this document's {len(attached.pages)} pages, these are shown: {numbers}.)"
    return [*[note] * (len(pages) < len(attached.pages)), *pages]


def blocks_of(attached: Attached) -> list[dict[str, Any]]:
    """Bedrock prefers a file's `name` to its `filename`, and refuses a dot or a repeat in it."""
    blocks = attached.blocks() if isinstance(attached, Document) else [attached.block()]
    name = f"document-{secrets.token_hex(4)}"
    return [{**block, "name": name} if block["type"] == "file" else block for block in blocks]


def image_message(image: ImageLike | list[ImageLike], question: str) -> HumanMessage:
    """A human turn that asks `question` about one picture or PDF, or several.

    Each is a path, a file's bytes or a Pillow image. A picture goes in upright and at full size.
    """
    images = image if isinstance(image, list | tuple) else [image]
    check_question(question, len(images))
    blocks = [block for each in images for block in blocks_of(load_attached(each))]
    check_question(question, len(blocks))
    return HumanMessage([*blocks, {"type": "text", "text": question}])
