"""What the command writes: whose results they are, who may read them, and what reaches a screen."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from langgraph_reflect import TraceStore
from langgraph_reflect.cli.main import main
from langgraph_reflect.files import digest_of
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.knowledge import Entry
from langgraph_reflect.printable import printable
from tests.support.command import row, write_rows
from tests.support.knowledge import base_at, plain
from tests.support.pages import pdf
from tests.support.paths import STORED

pytestmark = pytest.mark.usefixtures("here")
TOOLS = ["--model", "none", "--verifiers", "tests.evaluation.test_drafts:oracle"]
BILL = {"total": 7.9, "date": "2017-02-07"}
ODD = "\u202e\u2066\u200f\x1b\x9b\r\x08\u2028\U000e0041"


@pytest.fixture
def lax():
    before = os.umask(0)
    yield
    os.umask(before)


def open_to_others(*tops):
    paths = [path for top in map(Path, tops) for path in (top, *top.rglob("*"))]
    return [path for path in paths if path.stat().st_mode & 0o077 and path.name != ".lock"]


@pytest.mark.parametrize("command", ["run", "eval"])
def test_a_result_is_kept_only_for_the_same_file(command, capsys):
    for month, total in ("jan", "9.90"), ("feb", "7.90"), ("moved", "9.90"), ("empty", None):
        Path(month).mkdir()
        if total:
            Path(month, "1.pdf").write_bytes(pdf([f"Total {total}"]))
    write_rows(row("bill", image="1.pdf", draft=BILL, fields={"total": 9.9}))
    command = [command, "q.jsonl", "--out", "out", *TOOLS, "--images"]
    assert main([*command, "jan"]) == 0
    january = Path("out/results.jsonl").read_text()
    for folder, cause in ("feb", "has changed"), ("empty", "1.pdf is not there"):
        assert main([*command, folder]) == 2 and cause in capsys.readouterr().err
    assert main([*command, "moved"]) == 0 and "1 of 1 are already done" in capsys.readouterr().err
    write_rows(row("bill", image="", draft=BILL), row("b", draft=BILL, fields={"total": 9.9}))
    assert main([*command, "jan"]) == 2 and '"image" is missing' in capsys.readouterr().err
    assert Path("out/results.jsonl").read_text() == january


@pytest.mark.parametrize("folder", ["results-2", "results-by-content"])
def test_stored_results_resume_with_their_own_picture_and_no_other(folder, capsys, as_stored):
    shutil.copytree(STORED / folder, "out")
    shutil.copy(next(STORED.glob("traces-report-2/images/*.png")), "a.png")
    Path("other").mkdir()
    Image.new("RGB", (40, 40), "red").save("other/a.png")
    write_rows(row("bill", draft=BILL))
    command = ["run", "q.jsonl", "--out", "out", *as_stored]
    for _ in ("as it was stored", "as it was written again"):
        assert main([*command, "--images", "other"]) == 2
        assert "another question with the id bill" in capsys.readouterr().err
        assert main(command) == 0 and "1 of 1 are already done" in capsys.readouterr().err


def test_all_that_the_commands_write_is_private(lax):
    write_rows(row("bill", draft=BILL, fields={"total": 9.9}))
    Path("draft.json").write_text(json.dumps(BILL))
    assert main(["eval", "q.jsonl", "--out", "new/out", "--traces", "new/traces", *TOOLS]) == 0
    files = "--out fixed.json --html page.html --marked marked.png".split()
    assert main(["check", "a.png", "--draft", "draft.json", *files, *TOOLS]) == 1
    TraceStore("deep/traces").append("run", "start", "start", {})
    assert open_to_others("new", "deep", *files[1::2]) == []


def test_a_knowledge_base_is_private_even_in_a_folder_that_is_not(lax):
    Path("kb").mkdir()
    base_at(Path("kb").resolve()).add([Entry("fox", "Fox", "Secret.", [plain("red")])])
    own = [path for path in Path("kb").iterdir() if not path.name.startswith(".")]
    assert own and not any(path.stat().st_mode & 0o077 for path in own)


def test_deleting_a_trace_leaves_no_copy_of_its_document():
    Path("1.pdf").write_bytes(pdf(["Private"]))
    main(["ask", "1.pdf", "--draft", json.dumps(BILL), "--traces", "traces", *TOOLS])
    copy = ImageStore.default().path(digest_of(Path("1.pdf")))
    assert main(["traces", "delete", *TraceStore("traces").ids(), "--traces", "traces"]) == 0
    assert not copy.exists() and not any(Path("traces/images").iterdir())


def test_indexing_does_not_overwrite_another_sources_entry():
    base = base_at(Path("kb").resolve())
    for name in ("otters", "foxes"):
        Path(name).mkdir()
        Path(name, "index.md").write_text(f"All about {name}.")
    base.index("otters")
    done = base.index("foxes")
    assert done.left_out == 1 and "would replace another entry" in done.problems[0]
    assert base.invoke("All about")[0].page_content == "All about otters."
    shutil.rmtree("otters")
    assert base.index("foxes").updated == 1


def test_no_command_shows_a_control_or_direction_character(capsys):
    draft = {f"to{ODD}": f"{ODD}09.9", "date": ODD}
    shutil.copy("a.png", image := f"a{ODD}.png")
    Path("draft.json").write_text(json.dumps(draft))
    write_rows(row(f"b{ODD}c", draft=draft, answers=[f"x{ODD}x"]))
    questions = shutil.copy("q.jsonl", f"q{ODD}.jsonl")
    shared = [*TOOLS, "--traces", "traces"]
    main(["check", image, "--draft", "draft.json", "--html", "check.html", *shared])
    main(["ask", image, ODD + "?", "--draft", json.dumps(draft, ensure_ascii=False), *shared])
    for command in ("run", "eval"):
        assert main([command, questions, "--out", f"out{ODD}", *shared]) == 0
    for action in (["list"], ["stats"], *(["show", id] for id in TraceStore("traces").ids())):
        assert main(["traces", *action, "--traces", "traces"]) == 0
    assert main(["check", f"gone{ODD}", "--draft", "draft.json"]) == 2
    pages = (Path(each).read_bytes().decode() for each in ("check.html", f"out{ODD}/report.html"))
    for shown in (*capsys.readouterr(), *pages):
        assert "\\u202e" in shown and not set(shown) & set(ODD)


def test_ordinary_text_in_any_script_is_shown_as_it_is():
    text = "שלום مرحبا می\u200cشود 東京\u3000é 1\u202f234 👩\u200d🔬\n\tend"
    assert printable(text) == text
    assert json.loads(printable('"\u200f5\u202e"')) == "\u200f5\u202e"
