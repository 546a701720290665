"""`langgraph dev` on loopback, serving the project's own langgraph.json with real weights."""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

pytestmark = pytest.mark.weights

ROOT = Path(__file__).parent.parent
STAGES = {"draft", "critique", "ground_and_mark", "revise", "terminate"}
GRAPHS = list(json.loads((ROOT / "langgraph.json").read_text())["graphs"])
OFFLINE = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")  # the server keeps its threads beside the config
    shutil.copy(ROOT / "langgraph.json", folder)
    shutil.copytree(ROOT / "graphs", folder / "graphs")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", folder / "log"
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--no-reload"]
    with log.open("w") as output:
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            cwd=folder,
            env=os.environ | OFFLINE,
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
    assert {node["id"].split(":")[-1] for node in nodes} >= STAGES


def ask(client, graph, photos, **options):
    # The form in which LangChain's Agent Chat UI uploads a picture.
    data = base64.b64encode((photos / "coffee.png").read_bytes()).decode()
    upload = {"type": "image", "mimeType": "image/png", "data": data}
    content = [{"type": "text", "text": "How many spoons are there?"}, upload]
    inputs = {"messages": [{"type": "human", "content": content}]}
    return client.runs.wait(client.threads.create()["thread_id"], graph, input=inputs, **options)


@pytest.mark.parametrize("graph", GRAPHS)
def test_an_upload_is_answered_with_its_marked_picture(client, graph, photos):
    out = ask(client, graph, photos)
    assert out["reflection"]["status"] == "revised", out["reflection"]["reason"]
    text, picture = out["messages"][-1]["content"]
    assert text["text"] == "1"
    assert picture["image_url"]["url"].startswith("data:image/jpeg;base64,")


def test_settings_can_be_edited(client, photos):
    settings = client.assistants.get_schemas(assistant(client, "mirror"))["context_schema"]
    assert settings["properties"]["rule"]["enum"] == ["weighed", "last"]
    assert ask(client, "mirror", photos, context={"max_rounds": 0})["reflection"]["rounds"] == 0
