"""examples/expense_agent.py, run as a user runs it, on a PDF."""

import os
import runpy
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.drawn import RECEIPT
from tests.support.pages import pdf
from tests.support.paths import ROOT
from tests.support.providers import clerk, providers

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

COMMAND = [str(ROOT / "examples/expense_agent.py"), "openai:m", "receipt.pdf"]
# It stays alive after its first line, with its database open, for as long as its input is.
LINGERING = """
import builtins, runpy, sys
show = print
builtins.print = lambda *words: (show(*words, flush=True), sys.stdin.read())
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def mock(here, monkeypatch):
    Path("receipt.pdf").write_bytes(pdf(RECEIPT))
    with providers() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield running
    assert not running.refused


@pytest.fixture
def run(monkeypatch, capsys):
    def printed(*options):
        monkeypatch.setattr(sys, "argv", [*COMMAND, *options])
        runpy.run_path(COMMAND[0], run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return printed


def booked():
    with closing(sqlite3.connect("expenses.db")) as books:
        if not books.execute("select 1 from sqlite_master where name = 'expense'").fetchall():
            return []
        return [total for (total,) in books.execute("select total from expense")]


@pytest.mark.parametrize(
    ("totals", "outcomes"), [([9.9], ["booked"]), ([7.9, 9.9], ["stopped", "booked"])]
)
def test_only_the_right_total_is_booked(mock, run, totals, outcomes):
    mock.play(clerk(*totals))
    assert [line.split()[0] for line in run()] == [*outcomes, "Done."]
    assert booked() == [9.9]


def test_a_pause_takes_a_total_once(mock, run):
    mock.play(clerk(7.9))
    assert (run("--review"), booked()) == (["paused on /total [7.9, 9.9]"], [])
    assert (run("--total", "9.95")[-1], booked()) == ("Done.", [9.95])
    with pytest.raises(SystemExit, match="not waiting"):
        run("--total", "1")
    assert booked() == [9.95]


def test_a_run_killed_in_its_pause_resumes_in_a_new_process_and_books_once(mock):
    mock.play(clerk(7.9))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", LINGERING, *COMMAND, "--review"]
    with subprocess.Popen(command, **pipes) as first:
        said = first.stdout.readline()
        first.send_signal(signal.SIGKILL)
    assert (said, first.returncode) == ("paused on /total [7.9, 9.9]\n", -signal.SIGKILL)
    assert Path("expenses.db-wal").exists()  # it was never closed
    before = len(mock.requests)
    command = [sys.executable, *COMMAND, "--review", "--total", "9.95"]
    second = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (second.stdout.splitlines()[-1:], booked()) == (["Done."], [9.95]), second.stderr
    [call] = mock.requests[before].messages[1].tool_calls  # neither drafted nor checked again
    assert call["args"]["total"] == 9.95
