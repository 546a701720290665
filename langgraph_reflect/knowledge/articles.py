"""Entries from a folder of Markdown, text or PDF files, with their pictures."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.named import PICTURE_SUFFIXES, picture_named
from langgraph_reflect.images.picture import ImageLike
from langgraph_reflect.knowledge.embedding import is_url
from langgraph_reflect.knowledge.entries import Entry, Problem
from langgraph_reflect.knowledge.markdown import Article, read_markdown
from langgraph_reflect.knowledge.pdfs import read_pdf
from langgraph_reflect.tables import open_text

_TEXT_SUFFIXES, _PDF = (".md", ".markdown", ".txt"), ".pdf"
ARTICLE_SUFFIXES = (*_TEXT_SUFFIXES, _PDF)

_NUMBERED = re.compile(r"[-_ ]*\(?\d+\)?$")


def read_articles(source: Path) -> Iterator[Entry | Problem]:
    """An entry's id is its file's path within the folder, without the ending of a text.

    A PDF keeps its ending, since it is often a copy of the text beside it.
    """
    if not source.is_dir():
        beside = _pictures_by_article(source.parent, [source], alone_takes_all=False)
        yield from _read(source, source.parent, beside[source])
        return
    unlisted: list[OSError] = []
    read = set()
    for folder, subfolders, names in os.walk(source, onerror=unlisted.append, followlinks=True):
        real = Path(folder).resolve()
        is_alias = real != source.resolve() / Path(folder).relative_to(source)
        # What a link leads to within the source is read under its own name.
        if real in read or (is_alias and real.is_relative_to(source.resolve())):
            subfolders.clear()
            continue
        read.add(real)
        subfolders[:] = sorted(name for name in subfolders if _is_visible(name))
        texts, pdfs = (_files(Path(folder), names, each) for each in (_TEXT_SUFFIXES, (_PDF,)))
        for articles, takes_all in (texts, True), (pdfs, not texts):
            pictures = _pictures_by_article(Path(folder), articles, alone_takes_all=takes_all)
            for path in articles:
                yield from _read(path, source, pictures[path])
    for error in unlisted:
        yield Problem(f"{error.filename}: {error.strerror}")


def _is_visible(name: str) -> bool:
    """Not .git, nor what macOS and Word leave beside a file."""
    return not name.startswith((".", "~$", "__MACOSX"))


def _files(folder: Path, names: list[str], suffixes: tuple[str, ...]) -> list[Path]:
    return [folder / n for n in sorted(names) if _is_visible(n) and n.lower().endswith(suffixes)]


def _pictures_in(folder: Path) -> list[Path]:
    return _files(folder, next(os.walk(folder), ("", [], []))[2], PICTURE_SUFFIXES)


def _pictures_by_article(
    folder: Path, articles: list[Path], *, alone_takes_all: bool
) -> dict[Path, list[Path]]:
    """`otter.md` takes `otter.jpg`, `otter-2.jpg` and those in the folder `otter`."""
    by_name = {article.stem.casefold(): article for article in articles}
    only = articles[0] if alone_takes_all and len(articles) == 1 else None
    found = defaultdict(list)
    for picture in _pictures_in(folder) if articles else []:
        name = picture.stem.casefold()
        if article := by_name.get(name) or by_name.get(_NUMBERED.sub("", name)) or only:
            found[article].append(picture)
    return {a: [*found[a], *_pictures_in(folder / a.stem)] for a in articles}


def _read(path: Path, root: Path, beside: list[Path]) -> list[Entry | Problem]:
    try:
        if path.suffix.lower() != _PDF:
            return [_article(path, root, beside)]
        text, unread = read_pdf(path)
    except InputError as error:
        return [Problem(str(error))]
    entry = Entry(path.relative_to(root).as_posix(), path.stem.replace("_", " "), text, beside)
    lacks = (f"{path}: no text could be read on page {number}" for number in unread)
    return [entry, *(Problem(each, has_entry=True) for each in lacks)]


def _article(path: Path, root: Path, beside: list[Path]) -> Entry:
    with open_text(path) as file:
        text = file.read()
    article = Article(paragraphs=[text]) if path.suffix.lower() == ".txt" else read_markdown(text)
    pictures = [_linked(link, path.parent, root) for link in article.pictures]
    return Entry(
        path.relative_to(root).with_suffix("").as_posix(),
        article.title or path.stem.replace("_", " "),
        "\n\n".join(article.paragraphs),
        list(dict.fromkeys([*pictures, *beside])),
    )


def _linked(link: str, folder: Path, root: Path) -> ImageLike:
    if is_url(link):
        return link
    if link.startswith("data:"):
        with suppress(ValueError):
            return base64.b64decode(link.partition(",")[2])
    name = unquote(link.partition("?")[0]).replace("\\", "/")
    within = picture_named(root, name.lstrip("/")) if name.startswith("/") else None
    return within or folder / name
