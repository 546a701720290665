"""A check connects to nothing, and writes only where the docs say."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from langgraph_reflect import InputError
from langgraph_reflect.documents.ocr import Ocr
from langgraph_reflect.telemetry import OFF_SWITCHES
from tests.support.pages import pdf, scan

WATCHED = """
import json, os, sys

seen = {"network": [], "written": [], "switch": None}

def watch(event, arguments):
    # As it is imported, urllib3 binds a socket to ::1 and closes it, to see if there is IPv6.
    is_probe = event == "socket.bind" and arguments[1] == ("::1", 0)
    if event.startswith("socket.") and event != "socket.__new__" and not is_probe:
        seen["network"].append(f"{event} {arguments}")
        raise OSError("there is no network")
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        seen["written"].append(str(arguments[0]))
    if event == "import" and arguments[0].startswith("onnxruntime") and not seen["switch"]:
        seen["switch"] = os.environ["ORT_DISABLE_TELEMETRY"]  # without it, it does not load

sys.addaudithook(watch)
from langgraph_reflect import check
from langgraph_reflect.cli.main import main

seen["status"] = check("a.png", {"total": 9.9}, verifiers=["text"])["status"]
seen["exit"] = main(["check", "a.pdf", "--draft", "a.json"])
print(json.dumps(seen))
"""


def output_of(code, **variables):
    unset = (*OFF_SWITCHES, "LANGGRAPH_REFLECT_IMAGES")
    kept = {k: v for k, v in os.environ.items() if k not in unset and not k.startswith("XDG_")}
    ended = subprocess.run(
        [sys.executable, "-B", "-c", code], env=kept | variables, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.splitlines()[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="the cache's folder is Linux's")
def test_a_check_with_text_sends_nothing_and_writes_only_its_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scan("Total 9.90").save("a.png")
    Path("a.pdf").write_bytes(pdf(["Total 9.90"]))
    Path("a.json").write_text('{"total": 9.9}')
    Path("tmp").mkdir()
    before = set(tmp_path.rglob("*"))
    seen = json.loads(output_of(WATCHED, HOME=str(tmp_path / "home"), TMPDIR=str(tmp_path / "tmp")))
    assert (seen["status"], seen["exit"], seen["switch"]) == ("confirmed", 0, "1")
    assert seen["network"] == []
    # Native code passes no audit hook, but what it writes stays in these folders.
    left = [each for each in set(tmp_path.rglob("*")) - before if each.is_file()]
    folders = {Path(each).parent for each in [*left, *seen["written"]]}
    assert folders == {tmp_path / "home/.cache/langgraph-reflect/images"}


def test_the_users_choice_stands_and_libraries_that_came_first_are_told():
    code = """
import os, sys, types
from huggingface_hub import constants
told = []
sys.modules["onnxruntime"] = types.SimpleNamespace(disable_telemetry_events=lambda: told.append(1))
import langgraph_reflect
print(told, constants.HF_HUB_DISABLE_TELEMETRY, os.environ["DISABLE_SAFETENSORS_CONVERSION"])
"""
    assert output_of(code, DISABLE_SAFETENSORS_CONVERSION="0") == "[1] True 0"


def test_a_recogniser_without_its_characters_is_refused_and_none_are_downloaded():
    import rapidocr

    detector = Path(rapidocr.__file__).with_name("models") / "PP-OCRv6_det_small.onnx"
    with pytest.raises(InputError, match="does not list its characters"):
        _ = Ocr(str(detector)).known
