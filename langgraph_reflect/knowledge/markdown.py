"""A Markdown article's title, plain text and pictures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from langgraph_reflect.knowledge.rows import as_table
from langgraph_reflect.tables import listed

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_HTML_PICTURE = re.compile(r"<img\b[^<>]*?\bsrc=[\"']([^\"'<>]+)", re.IGNORECASE)
_HTML_TAG = re.compile(r"<[^<>]*>")
_HTML_TABLE = re.compile(r"<table\b.*?(?:</table>|\Z)", re.IGNORECASE | re.DOTALL)
_HTML_ROW = re.compile(r"<tr\b[^<>]*>", re.IGNORECASE)
_HTML_CELL = re.compile(r"<t[dh]\b[^<>]*>", re.IGNORECASE)
_WIKI_PICTURE = re.compile(r"!\[\[([^\[\]|\n]+)(?:\|[^\[\]\n]*)?\]\]")


@dataclass
class Article:
    title: str | None = None
    paragraphs: list[str] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    """As they are linked."""


def read_markdown(text: str) -> Article:
    front, text = _front_matter(text)
    linked = listed(front.get("images") or front.get("image"))
    article = Article(str(front.get("title") or "") or None, pictures=list(map(str, linked)))
    tokens = MarkdownIt().enable("table").parse(text)
    rows: list[list[str]] = []
    for index, token in enumerate(tokens):
        plain = "".join(_plain(token, article.pictures)).strip()
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            plain, rows = as_table(rows), []
        elif rows and token.type == "inline":
            rows[-1].append(plain)
            continue
        heading = tokens[index - 1].tag if tokens[index - 1].type == "heading_open" else None
        if heading == "h1" and not article.paragraphs and article.title in (None, plain):
            article.title = plain
        elif plain:
            article.paragraphs.append(f"{plain}:" if heading else plain)
    return article


def _plain(token: Token, pictures: list[str]) -> Iterator[str]:
    """Its text. The pictures that it links to are added to `pictures`."""
    if token.type == "image":
        pictures.append(str(token.attrs["src"]))
    elif token.type.startswith("html_"):
        pictures += _HTML_PICTURE.findall(token.content)
        yield _without_tags(_HTML_TABLE.sub(_html_table, token.content))
    elif token.type == "text":
        pictures += _WIKI_PICTURE.findall(token.content)
        yield _WIKI_PICTURE.sub("", token.content)
    elif token.children is not None:
        for child in token.children:
            yield from _plain(child, pictures)
    else:
        yield " " if token.type.endswith("break") else token.content


def _without_tags(html: str) -> str:
    return unescape(_HTML_TAG.sub(" ", html))


def _html_table(table: re.Match[str]) -> str:
    rows = [_HTML_CELL.split(row)[1:] for row in _HTML_ROW.split(table[0])[1:]]
    return f"\n\n{as_table(rows)}\n\n" if len(rows) > 1 else table[0]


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
