import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PIL import Image, ImageChops, ImageDraw

from langgraph_reflect import InputError
from langgraph_reflect.cli.main import main
from langgraph_reflect.evaluation.questions import read_questions
from tests.support.command import row, write_rows
from tests.support.fakes import scene
from tests.support.paths import STORED


def results():
    return [json.loads(line) for line in Path("out/results.jsonl").read_text().splitlines()]


def run(server, *more):
    return main(["run", "q.jsonl", "--out", "out", *server.options, *more])


def test_ask_shows_steps_apart_from_the_answer(here, server, capsys):
    server.reply = lambda: "Yes, [bold]it[/nope] is \x1b[2J."
    assert main(["ask", "a.png", "Is there a dog?", "--marked", "new/m.png", *server.options]) == 0
    out, err = capsys.readouterr()
    assert out == "Yes, [bold]it[/nope] is \ufffd[2J.\n"
    labels = [line.split()[0] for line in err.splitlines() if line[0] != " "]
    assert labels == ["draft", "critique", "regions", "evidence", "confirmed", "cost", "wrote"]
    assert "[bold]it[/nope]" in err and "\x1b" not in err
    assert ImageChops.difference(Image.open("new/m.png"), scene()).getbbox()


def test_direct_is_the_draft_alone(here, server, capsys):
    assert (
        main(["ask", "a.png", "Is there a dog?", "--json", "--method", "direct", *server.options])
        == 0
    )
    report = json.loads(capsys.readouterr().out)
    assert (report["status"], report["method"], len(server.requests)) == ("skipped", ["direct"], 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", "b.png", "What?"], "b.png: No such file"),
        (["ask", ".", "What?"], "is a folder"),
        (["ask", "a.png", " "], "the question is empty"),
        (["ask", "a.png", "What?", "--marked", "a.png"], "overwrite the original"),
        (["ask", "a.png", "What?", "--marked", "m.txt"], "must end in .png"),
        (["ask", "a.png", "What?", "--traces", "a.png/t"], "cannot write there"),
        (["ask", "a.png", "What?", "--prompts", "p.json"], "p.json: No such file"),
        (["ask", "a.png", "What?", "--color", "reddish"], "unknown colour"),
        (["ask", "a.png", "What?", "--rule", "best"], "weighed"),
        (["run", "a.png", "--out", "out"], "a.png: not UTF-8"),
        (["run", "q.jsonl", "--out", "out"], "q.jsonl: No such file"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(here, server, capsys, arguments, message):
    assert main([*arguments, *server.options]) == 2
    out, err = capsys.readouterr()
    assert out == "" and len(err.splitlines()) == 1 and message in err


def test_a_bad_row_costs_only_itself_and_runs_again_once_mended(here, server):
    hidden = row("cat", answers=["SECRET"], kind="SECRET", entry="SECRET")
    write_rows(
        hidden, row("dog", image="b.png"), '{"id": "cow", ', row("ox", question=None), row("hen")
    )
    assert run(server) == 1
    assert [r["status"] for r in results()] == ["confirmed", "error", "error", "error", "confirmed"]
    assert "b.png: No such file" in results()[1]["reason"]
    assert "q.jsonl, line 3: not valid JSON" in results()[2]["reason"]
    assert "SECRET" not in "".join(server.requests)

    write_rows(hidden, *map(row, ["dog", "cow", "ox", "hen"]))
    server.requests.clear()
    assert run(server) == 0
    assert [r["id"] for r in results()] == ["cat", "hen", "dog", "cow", "ox"]
    assert "a cat" not in "".join(server.requests)


def test_run_resumes_after_a_kill_and_admits_one_writer(here, server, capsys):
    write_rows(*map(row, ["cat", "dog", "hen"]))
    reached, release = threading.Event(), threading.Event()

    def hang_on_dog():
        if "a dog" in server.requests[-1]:
            reached.set()
            release.wait(60)
        return "Yes."

    server.reply = hang_on_dog
    command = [sys.executable, "-m", "langgraph_reflect", "run", "q.jsonl", "--out", "out"]
    with subprocess.Popen([*command, *server.options]) as first:
        assert reached.wait(60)
        second = run(server)
        first.kill()
    release.set()
    assert second == 2 and "another run is writing" in capsys.readouterr().err
    with Path("out/results.jsonl").open("a") as file:
        file.write('{"id": "dog", "sta')
    server.requests.clear()
    assert run(server) == 0
    assert [r["id"] for r in results()] == ["cat", "dog", "hen"]
    assert "a cat" not in "".join(server.requests)


def test_results_of_other_settings_or_questions_do_not_mix(here, server, capsys):
    write_rows(row("cat"))
    run(server)
    before = results()
    assert run(server, "--rule", "last") == 2
    assert "rule=weighed, not last" in capsys.readouterr().err
    write_rows(row("cat", question="Is there a lion?"))
    assert run(server) == 2
    assert "another question with the id cat" in capsys.readouterr().err
    assert results() == before


def test_version_1_results_resume(here, server):
    shutil.copytree(STORED / "results-1", "out")
    before = results()
    write_rows(row("cat"), row("dog"))
    assert run(server) == 0
    assert results()[:1] == before and len(results()) == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "q.jsonl",
            '\ufeff{"id": 7, "image": "i/a.png", "question": "Où, là?", "answers": [2]}\r\n\r\n',
        ),
        ("q.json", '[\n{"ID": 7, "Image": "i/a.png", "Question": "Où, là?", "answers": 2}\n]'),
        ("q.json", '{"question_id": 7, "image": "i/a.png", "text": "Où, là?", "label": "2"}'),
        ("q.csv", 'id,image,question,answers\n7,i/a.png,"Où, là?",2'),
        (
            "q.csv",
            "\ufeffMy questions;;\r\n;;\r\n ID ;Image;QUESTION;Answers;\r\n;;\r\n"
            "7;i\\a.png;Où, là? ;2;",
        ),
        ("q.txt", "id\timage\tquestion\tanswers\n7\ti/a.png\tOù, là?\t2\n"),
    ],
)
def test_question_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    [read] = read_questions(tmp_path / name)
    assert (str(read.id), read.question, read.answers) == ("7", "Où, là?", ("2",))
    assert read.images == (tmp_path / "i" / "a.png",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no questions"),
        ("picture,query\na,b", "no header with the columns image and question"),
        ("id,image,question\n1,a,b\n1,a,c", "line 3: the id '1' is used twice"),
        ("image,question\na,Red, or blue?", "line 2: more cells than the header"),
        ('image,question\na,"Red?\nb,Blue?\n', "line 3: unexpected end of data"),
    ],
)
def test_a_question_file_that_cannot_be_used_names_the_cause(tmp_path, text, message):
    (tmp_path / "q.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / "q.csv")


@pytest.mark.weights
def test_the_small_preset_corrects_the_count_of_spoons(here, photos, capsys):
    options = [
        "--preset",
        "small",
        "--mark",
        "mask",
        "--color",
        "cyan",
        "--marked",
        "m.png",
        "--json",
    ]
    assert main(["ask", str(photos / "coffee.png"), "How many spoons are there?", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["draft"], report["answer"]) == ("There are two spoons.", "1")
    changed = ImageChops.difference(Image.open("m.png"), Image.open(photos / "coffee.png"))
    assert sum(changed.getpixel((360, 280))) > 50  # on the spoon
    assert sum(changed.getpixel((340, 100))) == 0  # inside its box, but on the cup


@pytest.mark.weights
@pytest.mark.slow
def test_the_small_preset_reads_print_that_is_too_small_for_one_view(here, capsys):
    page = Image.new("RGB", (3000, 4000), "white")
    lines = [
        "CORNER SHOP",
        "",
        "Bread  2.10",
        "Milk  1.35",
        "Tea  4.42",
        "",
        "TOTAL  7.87",
        "",
        "Thank you",
    ]
    ImageDraw.Draw(page).text((400, 300), "\n".join(lines), fill="black", font_size=28, spacing=14)
    page.save("page.png")
    assert main(["ask", "page.png", "What is the total?", "--preset", "small", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert "7.87" in report["answer"] and "7.87" not in report["draft"]
