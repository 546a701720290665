import json
import subprocess
import sys

import pytest

from langgraph_reflect import InputError, TraceStore
from langgraph_reflect.images.regions import Box
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.traces.stats import run_of
from tests.support.fakes import FixedGrounder, pictures_in, reflect
from tests.support.paths import STORED


def logged_run(folder):
    model = ScriptedModel(["No.", "No.", "Yes."])
    grounder = FixedGrounder(Box(40, 40, 100, 100))
    return model, reflect(
        model, "Is there a dog?", grounder=grounder, critic="small", traces=folder
    )


def test_traces_are_opt_in():
    assert logged_run(None)[1]["trace_id"] is None


def test_a_trace_holds_every_call_as_the_model_saw_it(tmp_path):
    model, report = logged_run(tmp_path)
    store = TraceStore(tmp_path)
    trace = store.read(report["trace_id"])
    assert trace.report == report
    assert [event["step"] for event in trace.of_type("step")] == report["steps"]
    calls = trace.of_type("call")
    assert [call["reply"]["text"] for call in calls] == ["No.", "No.", "Yes."]
    for call, sent in zip(calls, model.calls, strict=True):
        image, text = call["messages"][0]["content"]
        assert text["text"] == sent[0].text
        assert store.images.get(image["sha256"]).pixels.tobytes() == pictures_in(sent)[0].tobytes()


def test_each_picture_is_stored_once(tmp_path):
    ids = [logged_run(tmp_path)[1]["trace_id"] for _ in range(3)]
    assert TraceStore(tmp_path).ids() == ids
    assert len(list((tmp_path / "images").iterdir())) == 3  # original, marked, crop


def test_a_trace_cut_at_any_point_reads_and_can_be_added_to(tmp_path):
    trace_id = logged_run(tmp_path)[1]["trace_id"]
    store, path = TraceStore(tmp_path), tmp_path / "runs" / f"{trace_id}.jsonl"
    whole = path.read_bytes()
    for length in range(0, len(whole) - 2, 97):
        path.write_bytes(whole[:length])
        before = store.read(trace_id)
        store.append(trace_id, "later", "note", {})
        assert before.report is None
        assert store.read(trace_id).events[:-1] == before.events
        assert path.read_bytes().startswith(whole[:length])


def test_several_processes_write_one_folder_and_one_trace(tmp_path):
    program = (
        "import sys; from tests.traces.test_traces import *\n"
        "for n in range(3): logged_run(sys.argv[1])\n"
        "for n in range(200): TraceStore(sys.argv[1]).append("
        "'0', f'{sys.argv[2]}/{n}', 'note', {'text': 'x' * 20000})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", program, tmp_path, w]) for w in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    common, *runs = TraceStore(tmp_path)
    assert len(common.events) == 600
    assert [run.report["answer"] for run in runs] == ["Yes."] * 9
    assert len(list((tmp_path / "images").iterdir())) == 3


def test_a_trace_that_cannot_be_written_does_not_cost_the_answer(tmp_path, caplog):
    (blocked := tmp_path / "a-file").touch()
    assert logged_run(blocked)[1]["answer"] == "Yes."
    assert "the trace is incomplete" in caplog.text


def test_a_newer_version_is_refused_by_name(tmp_path):
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "a.jsonl").write_text(json.dumps({"version": 9}))
    with pytest.raises(InputError, match="version 9 needs a newer"):
        TraceStore(tmp_path).read("a")
    with pytest.raises(InputError, match="not a trace id"):
        TraceStore(tmp_path).read("../a")


def test_a_version_1_trace_opens_whole():
    store = TraceStore(STORED / "traces-1")
    [trace] = store
    assert (trace.report["draft"], trace.report["answer"]) == ("No.", "Yes.")
    assert [call["purpose"] for call in trace.of_type("call")] == [
        "draft",
        "read_whole",
        "read_crop",
    ]
    assert store.images.get(trace.report["regions"][0]["image"]).size == (400, 300)


def test_version_2_opens_whole():
    """A guarded call on a PDF that a person corrected, and the turn's unchecked reply."""
    store = TraceStore(STORED / "traces-2")
    call, reply = store
    [label], [region] = call.of_type("claim_label"), call.report["regions"]
    assert (label["claim"], label["value"], call.report["doubts"]) == ("/total", 9.95, ["/total"])
    assert "Total 9.90" in store.images.get(region["image"]).text and region["page"] == 1
    assert [(run["tool"], run["status"]) for run in map(run_of, (call, reply))] == [
        ("book", "revised"),
        (None, "skipped"),
    ]
