"""A Markdown article's title, plain text and pictures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from langgraph_reflect.tables import listed

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_HTML_PICTURE = re.compile(r"<img\b[^<>]*?\bsrc=[\"']([^\"'<>]+)", re.IGNORECASE)
_HTML_TAG = re.compile(r"<[^<>]*>")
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
    tokens = MarkdownIt().parse(text)
    for index, token in enumerate(tokens):
        plain = "".join(_plain(token, article.pictures)).strip()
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
        yield unescape(_HTML_TAG.sub(" ", token.content))
    elif token.type == "text":
        pictures += _WIKI_PICTURE.findall(token.content)
        yield _WIKI_PICTURE.sub("", token.content)
    elif token.children is not None:
        for child in token.children:
            yield from _plain(child, pictures)
    else:
        yield " " if token.type.endswith("break") else token.content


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
