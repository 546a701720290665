"""The docs' diagrams are the graphs'. `python -m tests.project.test_diagrams` redraws them."""

import re

import pytest

from langgraph_reflect import create_reflect
from langgraph_reflect.testing import ScriptedModel
from tests.support.paths import ROOT

DOCS = ROOT / "docs"
PAGES = {"mirror": "mirror", "mr2ag": "mr2ag", "cimr": "cimr", "mira": "mira", "auto": "claims"}


def redrawn(method):
    options = {"knowledge": "kb"} if method in ("mr2ag", "auto") else {}
    graph = create_reflect(ScriptedModel([]), method=method, **options).compile().get_graph()
    diagram = graph.draw_mermaid(with_styles=False).replace("\t", "  ")
    page = (DOCS / f"{PAGES[method]}.md").read_text("utf-8")
    page, count = re.subn(r"(?s)```mermaid\n.*?```", lambda _: f"```mermaid\n{diagram}```", page)
    assert count == 1
    return page


@pytest.mark.parametrize("method", PAGES)
def test_the_diagram_is_the_graphs(method):
    assert (DOCS / f"{PAGES[method]}.md").read_text("utf-8") == redrawn(method)


if __name__ == "__main__":
    for method, name in PAGES.items():
        (DOCS / f"{name}.md").write_text(redrawn(method), "utf-8")
