"""Building HTML in which text can only ever be text."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from langgraph_reflect.printable import printable


class Html(str):
    """Markup. Any other string is escaped on its way in."""


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """In an attribute's name, `class_` is `class` and `stroke_width` is `stroke-width`."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_as_text(value)}"'
        for key, value in attributes.items()
    )
    inner = "".join(c if isinstance(c, Html) else _as_text(c) for c in children if c is not None)
    return Html(
        f"<{name}{pairs}>" if name in ("img", "meta") else f"<{name}{pairs}>{inner}</{name}>"
    )


def _as_text(value: object) -> str:
    return escape(printable(str(value)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], class_: str = "") -> Html:
    head = tag("tr", *(tag("th", cell) for cell in header))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, *body, class_=class_), class_="scroll")


def page(title: str, *body: Html | None) -> bytes:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html((files(__package__) / "style.css").read_text("utf-8"))),
    )
    document = tag("html", head, tag("body", tag("h1", title), *body), lang="en")
    return f"<!doctype html>{document}".encode(errors="replace")
