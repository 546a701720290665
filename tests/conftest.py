import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.cluster import LOCAL_ONLY
from tests.support.fakes import scene
from tests.support.server import completion, serving

os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "LANGSMITH_TRACING": "false", **LOCAL_ONLY}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "tiny" in item.fixturenames:
            item.add_marker("random_weights")


@pytest.fixture(scope="session", autouse=True)
def image_folder(tmp_path_factory):
    os.environ["LANGGRAPH_REFLECT_IMAGES"] = str(tmp_path_factory.mktemp("images"))


@pytest.fixture(scope="session")
def photos():
    """The freely licensed photos that ship with scikit-image."""
    import skimage.data

    return Path(skimage.data.data_dir)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A tiny model's folder, by name."""
    from functools import cache

    from tests.support import tiny as build

    builders = {
        "Qwen2.5-VL": lambda folder: build.qwen(folder, "2.5"),
        "Qwen3-VL": lambda folder: build.qwen(folder, "3"),
        "Idefics3": build.idefics3,
        "llava": build.llava,
        "owlv2": build.owlv2,
        "grounding-dino": build.grounding_dino,
        "sam2": build.sam2,
    }
    return cache(lambda name: builders[name](tmp_path_factory.mktemp("models") / name))


@pytest.fixture(scope="session")
def smolvlm():
    from langgraph_reflect import LocalVLM
    from langgraph_reflect.models.presets import PRESETS

    return LocalVLM(PRESETS["small"].backbone, max_tokens=24)


@pytest.fixture(params=["sync", "async"])
def drive(request):
    from tests.support.agents import Driver

    return Driver(request.param)


@pytest.fixture
def saver(tmp_path):
    """A real SqliteSaver, whose own methods also stand behind the async ones that it lacks."""
    from langgraph.checkpoint.sqlite import SqliteSaver

    class Saver(SqliteSaver):
        async def aget_tuple(self, config):
            return self.get_tuple(config)

        async def aput(self, *args, **kwargs):
            return self.put(*args, **kwargs)

        async def aput_writes(self, *args, **kwargs):
            return self.put_writes(*args, **kwargs)

    with Saver.from_conn_string(str(tmp_path / "checkpoints.db")) as opened:
        yield opened


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene().save("a.png")
    return tmp_path


@pytest.fixture
def server():
    """A served model that says `server.reply()`."""

    def respond(_, body):
        respond.requests.append(json.dumps(body))
        return completion(respond.reply())

    respond.requests, respond.reply = [], lambda: "Yes."
    with serving(respond) as url:
        respond.options = ["--base-url", url, "--model", "m", "--critic", "small"]
        yield respond


@pytest.fixture
def as_stored(monkeypatch):
    """The options of the stored results, which name their verifier by an earlier path."""
    from tests.evaluation import test_drafts

    monkeypatch.setitem(sys.modules, "tests.test_drafts", test_drafts)
    return ["--model", "none", "--verifiers", "tests.test_drafts:oracle"]
