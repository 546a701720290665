"""Question files that bring their own drafts, and labels that are finer than an answer."""

import json
import shutil
from pathlib import Path

import pytest

from langgraph_reflect import TraceStore
from langgraph_reflect.cli.main import main
from langgraph_reflect.evaluation.calibration.examples import examples_in
from langgraph_reflect.evaluation.labelled import field_is_right
from langgraph_reflect.evaluation.questions import Row, read_questions
from langgraph_reflect.report import upgraded
from langgraph_reflect.verifiers import Finding
from tests.support.command import row, write_rows
from tests.support.paths import STORED

pytestmark = pytest.mark.usefixtures("here")
TOOLS = ["--model", "none", "--verifiers", "tests.evaluation.test_drafts:oracle"]


def oracle(claims, scene):
    """It corrects every total to 9.9, doubts every date, and finds no cat."""
    for each in claims:
        if each.at == "/total":
            yield Finding(each.id, each.value == 9.9, 9.9, region=(1, 1, 9, 9), decisive=True)
        elif each.at == "/date" or each.subject:
            yield Finding(each.id, each.at != "/date" and each.subject != "cat")


def broken(claims, scene):
    raise RuntimeError("out of order")


def evaluated(*options):
    assert main(["eval", "q.jsonl", "--out", "out", *TOOLS, *options]) == 0
    return json.loads(Path("out/summary.json").read_text())["claims"]


def results():
    return [json.loads(line) for line in Path("out/results.jsonl").read_text().splitlines()]


def test_results_of_version_2_resume_and_their_trace_opens(capsys, as_stored):
    shutil.copytree(STORED / "results-2", "out")
    write_rows(row("bill", draft={"total": 7.9, "date": "2017-02-07"}, fields={"total": 9.9}))
    assert evaluated(*as_stored)["fields"]["fixed"] == 1
    assert "1 of 1 are already done" in capsys.readouterr().err
    [trace] = TraceStore(STORED / "traces-report-2")
    assert (trace.report["record"]["total"], trace.report["doubts"]) == (9.9, ["/date"])
    assert main(["traces", "show", trace.id, "--traces", str(STORED / "traces-report-2")]) == 0
    assert "corrected to 9.9" in capsys.readouterr().out


def test_results_that_began_under_the_presets_first_calibration_go_on_under_it(capsys):
    shutil.copytree(STORED / "results-1-small", "out")
    write_rows(row("dog", answers=["no"]))
    command = "eval q.jsonl --out out --preset small --max-tokens 8".split()
    assert main(command) == 0
    assert "1 of 1 are already done" in capsys.readouterr().err
    stored = (STORED / "results-1-small/results.jsonl").read_text()
    assert Path("out/results.jsonl").read_text() == stored
    assert main([*command, "--cut"]) == 2
    assert "cut=False, not True" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "began"),
    [
        ("--preset small --method mirror", {"method": "mirror", "calibration": "c1e634e4755e0ba7"}),
        ("--preset small --method mira", {"method": "mira", "calibration": "c1e634e4755e0ba7"}),
        ("--preset base --method mirror", {"method": "mirror", "calibration": None}),
        ("--preset base --critic small", {"calibration": None}),
        (f"--preset small --adapter {STORED / 'adapter-1'}", {"calibration": None}),
        (
            "--preset small --method mirror --rule last",
            {"method": "auto", "rule": "last", "top_k": 5},
        ),
    ],
)
def test_results_resume_that_began_when_flags_meant_other_settings(flags, began, capsys):
    shutil.copytree(STORED / "results-1-small", "out")
    run = json.loads(Path("out/run.json").read_text())
    Path("out/run.json").write_text(json.dumps({**run, "settings": began}))
    write_rows(row("dog"))
    command = ["run", "q.jsonl", "--out", "out", *flags.split()]
    for _ in ("as it was stored", "as it was written again"):
        assert main(command) == 0 and "1 of 1 are already done" in capsys.readouterr().err


def test_a_report_of_version_1_gains_the_new_keys_and_can_still_be_fitted_on():
    stored = json.loads((STORED / "results-1/results.jsonl").read_text())
    report = upgraded(stored)
    assert all(report[key] == stored[key] for key in stored.keys() - {"claims"})
    assert report["claims"][0].items() >= {**stored["claims"][0], "id": "c1"}.items()
    assert (report["doubts"], report["failures"], report["cause"]) == ([], [], None)
    [example] = examples_in(Row("cat", "Is there a cat?", answers=("no",)), report, "auto")
    assert (example.draft_right, example.evidence[0]["view"]) == (False, "tiles")


def test_a_rows_draft_is_what_gets_checked_and_a_changed_one_is_not_resumed(server, capsys):
    command = ["run", "q.jsonl", "--out", "out", *server.options]
    write_rows(row("dog", draft="No."))
    assert main(command) == 0
    assert [(result["draft"], result["doubts"]) for result in results()] == [("No.", ["c1"])]
    write_rows(row("dog", draft="Yes."))
    assert main(command) == 2
    assert "another question with the id dog" in capsys.readouterr().err


def test_fields_are_scored_one_by_one():
    draft = {"total": 7.9, "date": "2017-02-07", "shop": "Kiosk-Nord"}
    labels = {"total": ["RM 9.90"], "date": "07/02/17", "/shop": ["KIOSK NORD"]}
    write_rows(row("a", draft=draft, fields=labels), row("b", draft=draft, fields={"total": 7.9}))
    counted = evaluated()["fields"]
    keys = "n", "wrong", "wrong_flagged", "right_flagged", "fixed", "broken", "with_a_box"
    assert [counted[key] for key in keys] == [4, 1, 1, 2, 1, 1, 2]
    assert "corrected to 9.9" in Path("out/report.html").read_text()
    assert main(["eval", "q.jsonl", "--out", "out", *TOOLS, "--max-break-rate", "0.1"]) == 1


@pytest.mark.parametrize(
    ("value", "label", "right"),
    [
        (9, "9.00", True),
        (90, "9.0", False),
        ("No. 5, Jalan", "NO 5 JALAN", True),
        (None, "x", False),
    ],
)
def test_a_field_is_compared_as_what_it_is(value, label, right):
    assert field_is_right(value, [label]) == right


@pytest.mark.parametrize(
    ("options", "kept"), [([], "1 of 1 (100.0 %)"), (["--cut"], "0 of 1 (0.0 %)")]
)
def test_mentions_and_whole_drafts_are_scored(capsys, options, kept):
    labels = {"true_mentions": ["dog"], "false_mentions": ["cat"], "draft_true": False}
    write_rows(row("a", question="Describe it.", draft="There is a dog and a cat.", **labels))
    figures = evaluated(*options)
    assert figures["mentions"]["wrong_flagged"] == figures["drafts"]["wrong_flagged"] == 1
    assert f"Kept {kept} false mentions, 1 of 1 (100.0 %) true ones" in capsys.readouterr().out


def test_a_spreadsheet_needs_no_question_and_eval_no_folder(capsys, monkeypatch, here):
    monkeypatch.setattr("tempfile.tempdir", str(here))
    Path("q.csv").write_text('Image;Draft;Fields\na.png;"{""total"": 7.9}";"{""total"": ""9,90""}"')
    assert main(["eval", "q.csv", *TOOLS]) == 0
    assert "1 of 1 (100.0 %)" in capsys.readouterr().out


def test_headers_may_be_words_and_a_draft_a_number():
    Path("q.csv").write_text("Image,Draft,Draft True,False-Mentions\na.png,A cat.,FALSE,cat.")
    [read] = read_questions("q.csv")
    assert (read.draft_true, read.mentions) == (False, {"cat": False})
    write_rows({"image": "a.png", "draft": 0})
    assert read_questions("q.jsonl")[0].draft == "0"


def test_a_bad_row_costs_only_itself_and_a_failed_verifier_runs_again(capsys):
    write_rows(row("a", draft=[1]), row("b"), row("c", draft=[1], fields="total"))
    command = ["run", "q.jsonl", "--out", "out", *TOOLS, "tests.evaluation.test_drafts:broken"]
    assert [main(command), main(command)] == [1, 1]
    assert [each["status"] for each in results()] == ["skipped", "error", "error"]
    said = capsys.readouterr().err
    assert all(cause in said for cause in ("out of order", "no draft to check", "a JSON object"))
    assert "already done" not in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "none"], "nothing to check with"),
        ([*TOOLS, "ocr"], "unknown verifier 'ocr'"),
        ([*TOOLS, "lost:it"], "cannot load the verifier lost:it"),
        ([*TOOLS, "--method", "mirror"], "takes no --method"),
        ([*TOOLS, "--skip-fields", "total"], "takes JSON Pointers"),
    ],
)
def test_bad_options_are_named(capsys, options, cause):
    write_rows(row("a", draft=[1]))
    assert main(["run", "q.jsonl", "--out", "out", *options]) == 2
    assert cause in capsys.readouterr().err


def test_a_flag_that_the_method_lacks_is_named(server, capsys):
    ask = ["ask", "a.png", "Is there a dog?", *server.options]
    assert main([*ask, "--method", "cimr", "--cut", "--mark", "box", "--max-rounds", "1"]) == 0
    assert main([*ask, "--top-k", "2"]) == 0
    warned = [line.split()[2] for line in capsys.readouterr().err.splitlines() if "warning" in line]
    assert warned == ["--cut", "--mark", "--top-k"]


def test_true_and_false_in_a_csv_are_yes_and_no_as_in_json(tmp_path):
    (path := tmp_path / "q.csv").write_text("image,question,answers\na,Is it?,TRUE\na,Is it?,False")
    assert [row.answers for row in read_questions(path)] == [("yes",), ("no",)]
