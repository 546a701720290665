"""A training run's curves, as a page."""

from collections.abc import Mapping, Sequence
from typing import Any

from langgraph_reflect.evaluation.html.markup import Html, page, tag

_WIDTH, _HEIGHT, _MARGIN = 640, 160, 70


def curves_page(title: str, history: Sequence[Mapping[str, Any]]) -> bytes:
    names = dict.fromkeys(name for logged in history for name in logged if name != "step")
    series = {name: [(e["step"], e[name]) for e in history if name in e] for name in names}
    return page(title, *(tag("div", tag("h2", n), _plot(points)) for n, points in series.items()))


def _plot(points: Sequence[tuple[int, float]]) -> Html:
    last = points[-1][0]
    low, high = min(value for _, value in points), max(value for _, value in points)
    line = " ".join(
        f"{_MARGIN + _WIDTH * step / last:.1f},{10 + _HEIGHT * (high - y) / (high - low or 1):.1f}"
        for step, y in points
    )
    right, bottom = _MARGIN + _WIDTH, 10 + _HEIGHT
    return tag(
        "svg",
        tag("path", d=f"M{_MARGIN},10V{bottom}H{right}", class_="axis", fill="none"),
        tag("polyline", points=line, fill="none", stroke="currentColor"),
        tag("text", f"{high:.3g}", x=_MARGIN - 6, y=15, text_anchor="end"),
        tag("text", f"{low:.3g}", x=_MARGIN - 6, y=bottom, text_anchor="end"),
        tag("text", f"step {last}", x=right, y=bottom + 16, text_anchor="end"),
        viewBox=f"0 0 {right + 10} {bottom + 22}",
        width=right + 10,
        role="img",
    )
