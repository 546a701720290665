"""Tables, PDFs and links among a knowledge base's articles, and a server's credentials."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

import pytest

from langgraph_reflect.knowledge.articles import read_articles
from langgraph_reflect.knowledge.connection import Server
from langgraph_reflect.knowledge.entries import Problem, passages_of
from tests.support.pages import pdf, scan

pytestmark = pytest.mark.usefixtures("here")
PARTS = [(f"P-{n}", f"Bolt of size {n}", f"{n}.50") for n in range(60)]
WANTED = [f"Prices: Part: {a}; Name: {b}; Price: {c}." for a, b, c in PARTS]


def passages(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    [entry] = read_articles(Path(name))
    return passages_of(entry.text)


@pytest.mark.parametrize("name", ["parts.md", "parts.txt"])
@pytest.mark.parametrize("edge", ["|", ""])
def test_each_row_of_a_table_is_a_passage_with_its_header(name, edge):
    rows = [("Part", "Name", "Price"), ("---", ":--", "--:"), *PARTS]
    table = "\r\n".join(f"{edge} {' | '.join(row)} {edge}" for row in rows)
    heading = "## Prices" if name.endswith("md") else "Prices:"
    assert passages(name, f"{heading}\n\n{table}\n\nThat is all.") == [*WANTED, "That is all."]


def test_a_table_in_html():
    rows = "".join(f"<tr>\n<td>{a}</td><td><b>{b}</b></td><td>{c}</td></tr>" for a, b, c in PARTS)
    table = f"<table><thead><tr><th>Part<th>Name<th>Price</tr></thead>{rows}</table>"
    assert passages("parts.md", f"## Prices\n\n{table}") == WANTED


def test_a_long_row_stays_whole_and_a_bar_stays_text():
    long = "It is long. " * 80 + "a \\| b"
    [row] = passages("a.md", f"| Name | Note | Empty |\n|-|-|-|\n| **x** | {long} | |")
    assert row == f"Name: x; Note: {'It is long. ' * 80}a | b."


@pytest.mark.parametrize("scanned", [False, True])
def test_a_pdf_gives_its_prose_and_its_tables(scanned):
    rows = "Otters live by rivers.", "Species\tWeight", "Sea otter\t30 kg", "Giant otter\t28 kg"
    content = pdf(rows)
    if scanned:
        scan(*rows).save(file := io.BytesIO(), "PDF")
        content = file.getvalue()
    assert passages("otters.pdf", content) == [
        "Otters live by rivers.",
        "Species: Sea otter; Weight: 30 kg.",
        "Species: Giant otter; Weight: 28 kg.",
    ]


def test_a_pdf_beside_its_article_takes_neither_its_id_nor_its_pictures():
    Path("a.md").write_text("Otters swim.")
    Path("a.pdf").write_bytes(pdf(["Otters swim."]))
    Path("cut.pdf").write_bytes(pdf(["Otters swim."])[:99])
    text, copy, cut = read_articles(Path())
    assert (text.id, copy.id, text.images) == ("a", "a.pdf", [Path("a.png")])
    assert isinstance(cut, Problem) and "cut.pdf" in cut.message


def test_a_linked_folder_is_read_once():
    for folder in ("notes/own", "elsewhere"):
        Path(folder).mkdir(parents=True)
        Path(folder, "a.md").write_text("Text.")
    for link, target in {"linked": "elsewhere", "alias": "notes/own", "own/up": "notes"}.items():
        Path("notes", link).symlink_to(Path(target).resolve())
    Path("elsewhere/again").symlink_to(Path("elsewhere").resolve())
    assert [entry.id for entry in read_articles(Path("notes"))] == ["linked/a", "own/a"]


@pytest.mark.parametrize(
    ("userinfo", "header"),
    [("ann:p%40ss@", "Basic YW5uOnBAc3M="), ("t0k@", "Bearer t0k"), ("", None)],
)
def test_a_servers_credentials_go_with_every_request(userinfo, header):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            user = {"user_id": "", "databases": ["*"]}
            named = {"id": str(uuid4()), "name": "default_tenant"}
            own = user if self.path.endswith("/identity") else named
            body = json.dumps({"tenant": "default_tenant", **own})
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        server = Server(f"http://{userinfo}127.0.0.1:{mock.server_port}/zoo")
        with server.open():
            mock.shutdown()
    assert len(seen) > 1 and set(seen) == {header} and "@" not in server.place
