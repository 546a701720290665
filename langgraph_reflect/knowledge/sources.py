"""Entries from files: JSON Lines, JSON and CSV, in our form, INFOSEEK's or Encyclopedic-VQA's."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from langgraph_reflect.errors import InputError, require_extra
from langgraph_reflect.images.named import picture_named
from langgraph_reflect.knowledge.articles import ARTICLE_SUFFIXES, read_articles
from langgraph_reflect.knowledge.embedding import is_url
from langgraph_reflect.knowledge.entries import Entry, Problem
from langgraph_reflect.tables import fields_of, listed, open_text, read_table

_OTHER_NAMES = {
    "image": "images",
    "wikidata_id": "id",
    "wikipedia_title": "title",
    "wikipedia_content": "text",
    "wikipedia_image_url": "images",
    "section_texts": "text",
    "image_urls": "images",
}
_OBJECT_OF_OBJECTS = re.compile(r'\s*\{\s*"https?:(?:[^"\\]|\\.)*"\s*:\s*\{')


def read_source(path: Path, images: Path | None) -> Iterator[Entry | Problem]:
    if images and not images.is_dir():
        raise InputError(f"{images}: not a folder")
    if path.is_dir() or (path.suffix.lower() in ARTICLE_SUFFIXES and path.exists()):
        yield from read_articles(path)
        return
    with open_text(path) as file:
        by_address = _OBJECT_OF_OBJECTS.match(file.read(4096))
    rows = _by_address(path) if by_address else read_table(path, _is_header, "title and text")
    for place, row in rows:
        yield _entry(row, f"{path}, {place}", path.parent, images)


def _is_header(cells: list[str]) -> bool:
    names = fields_of(dict.fromkeys(cells, "?"), _OTHER_NAMES).keys()
    return "text" in names and bool(names & {"id", "title"})


def _by_address(path: Path) -> Iterator[tuple[str, Any]]:
    """Encyclopedic-VQA's file is one object of several gigabytes."""
    require_extra("knowledge", "ijson")
    import ijson

    with open_text(path) as file:
        raw: Any = getattr(file, "buffer", file)  # ijson wants the bytes after any byte-order mark
        raw.seek(0)
        raw.seek(3 if raw.read(3) == b"\xef\xbb\xbf" else 0)
        try:
            for address, page in ijson.kvitems(raw, ""):
                yield address, {**page, "id": address} if isinstance(page, dict) else page
        except ijson.JSONError as error:
            raise InputError(f"{path}: not valid JSON ({str(error).splitlines()[0]})") from None


def _entry(row: Any, place: str, folder: Path, images: Path | None) -> Entry | Problem:
    if not isinstance(row, dict):
        return Problem(f"{place}: {row if isinstance(row, str) else 'expected an object'}")
    fields = fields_of(row, _OTHER_NAMES)
    id = fields.get("id", fields.get("title"))
    if not isinstance(id, str | int):
        return Problem(f'{place}: it has no "id" or "title"')
    sections, pictures = listed(fields.get("text")), listed(fields.get("images"))
    has_text = _is_header([*row])  # also if the cell is empty
    if not has_text or not all(isinstance(each, str) for each in (*sections, *pictures)):
        return Problem(f'{place}: "text" is missing, or it or "images" is not text')
    headings = listed(fields.get("section_titles"))
    if len(headings) == len(sections):
        pairs = zip(headings, sections, strict=True)
        sections = [f"{heading}: {text}" for heading, text in pairs if text.strip()]
    names = [name.strip() for each in pictures for name in each.split("|") if name.strip()]
    found = [_located(name, folder, images) for name in names]
    if images and not any(isinstance(each, Path) for each in found):
        found = [own] if (own := picture_named(images, str(id))) else found
    return Entry(str(id), str(fields.get("title", id)), "\n\n".join(sections), found)


def _located(name: str, folder: Path, images: Path | None) -> Path | str:
    """An address stays one, unless its file was already downloaded."""
    if not is_url(name):
        return (images or folder) / name.replace("\\", "/")
    downloaded = images and picture_named(images, Path(unquote(urlsplit(name).path)).name)
    return downloaded or name
