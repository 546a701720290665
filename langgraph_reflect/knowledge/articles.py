"""Entries from a folder of Markdown or text files, with their pictures."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml

from langgraph_reflect.core.errors import InputError
from langgraph_reflect.core.tables import listed, open_text
from langgraph_reflect.images.named import PICTURE_SUFFIXES
from langgraph_reflect.knowledge.entries import Entry, Problem
from langgraph_reflect.knowledge.indexing import is_url

ARTICLE_SUFFIXES = (".md", ".markdown", ".txt")

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"\A\s*# +(.+?)[ #]*$", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} +(.+?)[ #]*$", re.MULTILINE)
_PICTURE = re.compile(r"!\[[^\]\n]*\]\( *<?((?:[^()\n]|\([^()\n]*\))+?)>?(?: +\"[^\"\n]*\")? *\)")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?:[^()\n]|\([^()\n]*\))*\)")
_NUMBERED = re.compile(r"[-_ ]*\(?\d+\)?$")


def read_articles(source: Path) -> Iterator[Entry | Problem]:
    """An entry's id is its file's path within the folder, without the ending."""
    if not source.is_dir():
        beside = _pictures_by_article(source.parent, [source], alone_takes_all=False)
        yield _article(source, source.parent, beside[source])
        return
    unlisted: list[OSError] = []
    for folder, subfolders, names in os.walk(source, onerror=unlisted.append):
        subfolders[:] = sorted(name for name in subfolders if _is_visible(name))
        articles = _files(Path(folder), names, ARTICLE_SUFFIXES)
        pictures = _pictures_by_article(Path(folder), articles, alone_takes_all=True)
        for path in articles:
            yield _article(path, source, pictures[path])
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


def _article(path: Path, root: Path, beside: list[Path]) -> Entry | Problem:
    try:
        with open_text(path) as file:
            text = file.read()
    except InputError as error:
        return Problem(str(error))
    front, text = _front_matter(text)
    heading = _TITLE.match(text)
    title = front.get("title") or (heading[1] if heading else path.stem.replace("_", " "))
    text = text[heading.end() :] if heading else text
    linked = [*listed(front.get("images") or front.get("image")), *_PICTURE.findall(text)]
    pictures = [name if is_url(name) else _local(path.parent, str(name)) for name in linked]
    if path.suffix.lower() != ".txt":
        text = _HEADING.sub(r"\n\1:", _LINK.sub(r"\1", _PICTURE.sub("", text)))
    id = path.relative_to(root).with_suffix("").as_posix()
    return Entry(id, str(title), text, list(dict.fromkeys([*pictures, *beside])))


def _local(folder: Path, link: str) -> Path:
    return folder / unquote(link).replace("\\", "/")


def _front_matter(text: str) -> tuple[dict[str, Any], str]:
    """What only looks like it, between two rules, stays text."""
    match = _FRONT_MATTER.match(text)
    try:
        front = yaml.load(match[1], yaml.BaseLoader) if match else None  # every value stays text
    except yaml.YAMLError:
        front = None
    if not match or not isinstance(front, dict):
        return {}, text
    return {str(key).lower(): value for key, value in front.items()}, text[match.end() :]
