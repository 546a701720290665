"""`langgraph dev` on loopback, serving the project's own langgraph.json with real weights."""

import base64
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

from benchmarks.drawn import RECEIPT
from langgraph_reflect import KnowledgeBase
from tests.support.knowledge import GROUP, write_articles
from tests.support.pages import pdf
from tests.support.paths import ROOT
from tests.support.providers import clerk, providers

pytestmark = pytest.mark.weights

LOOKING = {"draft", "critique", "ground_and_mark", "revise", "terminate"}
STAGES = {
    "mirror": LOOKING,
    "mr2ag": {"decide_retrieval", "retrieve", "relevance_filter", "answer", "terminate"},
    "cimr": {"respond", "act", "parse_feedback", "update_context", "refine", "terminate"},
    "mira": {"extract_claims", "ground_and_mark", "doubt", "revise", "terminate"},
    **dict.fromkeys(
        ("reflect", "agent"),
        LOOKING | {"measure", "decide", "look", "retrieve", "relevance_filter"},
    ),
    "expenses": {"measure", "decide", "tools"},
}
GRAPHS = list(json.loads((ROOT / "langgraph.json").read_text())["graphs"])
OFFLINE = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
}


@pytest.fixture(scope="module")
def mock():
    with providers() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The server keeps its threads beside the config."""
    return tmp_path_factory.mktemp("studio")


@pytest.fixture(scope="module")
def client(folder, photos, mock):
    shutil.copy(ROOT / "langgraph.json", folder)
    for name in ("graphs", "examples"):
        shutil.copytree(ROOT / name, folder / name)
    KnowledgeBase(folder / "kb", preset="small").index(write_articles(photos, folder / "notes"))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", folder / "log"
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload"]
    settings = {"LANGGRAPH_REFLECT_KB": "kb", "LANGGRAPH_REFLECT_CLERK": "openai:m"}
    with log.open("w") as output:
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            cwd=folder,
            env=os.environ | OFFLINE | settings | mock.environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        for _ in range(600):
            assert server.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                if httpx.get(f"{url}/ok", trust_env=False).is_success:
                    break
            time.sleep(0.2)
        yield get_sync_client(url=url, api_key=None)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def assistant(client, graph):
    return client.assistants.search(graph_id=graph)[0]["assistant_id"]


@pytest.mark.parametrize("graph", GRAPHS)
def test_schemas_and_stages_are_published(client, graph):
    schemas = client.assistants.get_schemas(assistant(client, graph))
    assert "messages" in schemas["input_schema"]["properties"]
    assert {"messages", "reflection"} <= schemas["output_schema"]["properties"].keys()
    assert "reflection" in schemas["state_schema"]["properties"]
    nodes = client.assistants.get_graph(assistant(client, graph), xray=True)["nodes"]
    assert {node["id"].split(":")[-1] for node in nodes} >= STAGES[graph]


def upload(path):
    """The form in which LangChain's Agent Chat UI sends a picture."""
    return {
        "type": "image",
        "mimeType": "image/png",
        "data": base64.b64encode(path.read_bytes()).decode(),
    }


def ask(
    client,
    graph,
    photos,
    text="How many spoons are there?",
    name="coffee.png",
    thread=None,
    **options,
):
    content = [{"type": "text", "text": text}, upload(photos / name)]
    inputs = {"messages": [{"type": "human", "content": content}]}
    thread = thread or client.threads.create()["thread_id"]
    return client.runs.wait(thread, graph, input=inputs, **options)


@pytest.mark.slow
def test_mr2ag_cites_its_passage(client, photos):
    report = ask(client, "mr2ag", photos, GROUP, "chelsea.png")["reflection"]
    assert "clowder" in report["answer"].lower(), report["reason"]
    assert report["passages"][0]["entry"] == "cat"


@pytest.mark.slow
def test_mira_rejects_a_false_claim(client, photos):
    report = ask(client, "mira", photos, "There is no spoon. Is there a spoon?")["reflection"]
    assert report["claims"][0]["verdict"] == "rejected", report["reason"]


def test_cimr_waits_for_a_person(client, photos):
    thread = client.threads.create()["thread_id"]
    out = ask(
        client, "cimr", photos, "How many cups are there?", thread=thread, context={"max_rounds": 1}
    )
    response = out["__interrupt__"][0]["value"]["response"]
    out = client.runs.wait(thread, "cimr", command={"resume": [upload(photos / "coffee.png")]})
    [step] = out["reflection"]["steps"]
    assert (step["answer"], step["feedback"][0]["seen"]) == (response, "1")


@pytest.mark.parametrize(
    "graph", ["agent", *(pytest.param(g, marks=pytest.mark.slow) for g in ("mirror", "reflect"))]
)
def test_an_upload_is_answered_with_its_marked_picture(client, graph, photos):
    out = ask(client, graph, photos)
    assert out["reflection"]["status"] == "revised", out["reflection"]["reason"]
    text, picture = out["messages"][-1]["content"]
    assert text["text"] == "1"
    assert picture["image_url"]["url"].startswith("data:image/jpeg;base64,")


def test_an_expense_waits_for_a_person(client, mock, folder):
    mock.play(clerk(7.9))
    data, thread = base64.b64encode(pdf(RECEIPT)).decode(), client.threads.create()["thread_id"]
    file = {"type": "file", "mimeType": "application/pdf", "data": data}
    content = [{"type": "text", "text": "Book this."}, {**file, "metadata": {"filename": "a.pdf"}}]
    inputs = {"messages": [{"type": "human", "content": content}]}
    [pause] = client.runs.wait(thread, "expenses", input=inputs)["__interrupt__"]
    [doubt] = pause["value"]["claims"]
    assert [each["value"] for each in doubt["candidates"]] == [7.9, 9.9]
    out = client.runs.wait(thread, "expenses", command={"resume": {"values": {"/total": 9.95}}})
    assert (out["messages"][-1]["content"], mock.refused) == ("Done.", [])
    with closing(sqlite3.connect(folder / "expenses.db")) as books:
        assert books.execute("select total from expense").fetchall() == [(9.95,)]


def test_settings_can_be_edited(client, photos):
    settings = client.assistants.get_schemas(assistant(client, "mirror"))["context_schema"]
    assert settings["properties"]["rule"]["enum"] == ["weighed", "last"]
    assert ask(client, "mirror", photos, context={"max_rounds": 0})["reflection"]["rounds"] == 0
