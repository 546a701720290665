"""A person's decision on a record, and reviews that were paused under an earlier release."""

import zipfile

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from benchmarks.capable import Capable, claim
from langgraph_reflect import ReflectMiddleware, TraceStore
from langgraph_reflect.checking.pairing import paired_items
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import ANSWER, DOG, THREAD, call, question
from tests.support.fakes import knowing
from tests.support.paths import STORED
from tests.support.paused import Sighting, book, program

ROWS = [{"name": f"Item {n}", "qty": 1, "price": n + 0.5} for n in range(39)]
NEW = {"name": "Rent", "qty": 1, "price": 800}
RECORD = {"rows": ROWS, "total": 7.9}
READER = knowing({"/total": 9.9}, "reader", region=(10, 10, 90, 40))


def resumed(decision, draft=RECORD, **options):
    ours = ReflectMiddleware(review="doubts", verifiers=[READER], max_rounds=0, **options)
    turns = iter([draft, "Done."])
    model = Capable({}, draft=lambda _: next(turns)).model
    agent = create_agent(model, [book], middleware=[ours], checkpointer=InMemorySaver())
    assert agent.invoke(question("Read it."), THREAD)["__interrupt__"]
    return agent.invoke(Command(resume=decision), THREAD)


@pytest.mark.parametrize("answer", ["1,234.50", "1,000", "€9.90", "It is 9.90.", "[1]", [1]])
def test_text_never_takes_a_records_place(answer):
    [pause] = resumed({"answer": answer})["__interrupt__"]
    assert "record" in pause.value["error"]


@pytest.mark.parametrize(
    ("decision", "rows"),
    [
        (
            {"answer": {"rows": [*ROWS[:3], NEW, *ROWS[3:]], "total": 9.9}},
            [*ROWS[:3], NEW, *ROWS[3:]],
        ),
        ({"answer": {"rows": ROWS[:0:-1], "total": 9.9}}, ROWS[:0:-1]),
        ({"values": {"/rows/-": NEW, "/total": 9.9}}, [*ROWS, NEW]),
        ({"values": {"/rows/39": NEW, "/rows/40": NEW, "/total": 9.9}}, [*ROWS, NEW, NEW]),
        ({"values": {"/rows/0": None, "/rows/-": NEW, "/total": 9.9}}, [*ROWS[1:], NEW]),
        ({"values": {"/rows/0": None, "/rows/2": None, "/total": 9.9}}, [ROWS[1], *ROWS[3:]]),
    ],
)
def test_a_row_that_is_added_or_removed_labels_no_other(tmp_path, decision, rows):
    report = resumed(decision, traces=tmp_path)["reflection"]
    assert (report["record"], report["doubts"]) == ({"rows": rows, "total": 9.9}, [])
    [trace] = TraceStore(tmp_path)
    assert {e["claim"]: e["value"] for e in trace.of_type("claim_label")} == {"/total": 9.9}


def test_a_value_that_is_changed_in_a_row_that_moved_is_labelled(tmp_path):
    rows = [NEW, *ROWS[:5], {**ROWS[5], "price": 6}, *ROWS[6:]]
    resumed({"answer": {"rows": rows, "total": 7.9}}, traces=tmp_path)
    labels = {
        e["claim"]: e["value"] for e in next(iter(TraceStore(tmp_path))).of_type("claim_label")
    }
    assert labels == {"/rows/5/price": 6, "/total": 7.9}


@pytest.mark.parametrize("pointer", ["/rows/41", "/rows/x", "/total/0", "/rows/-1", "rows", ""])
def test_a_row_that_is_not_there_is_refused(pointer):
    [pause] = resumed({"values": {pointer: NEW}})["__interrupt__"]
    assert "names nothing" in pause.value["error"]


@pytest.mark.parametrize(
    ("values", "answer"),
    [
        ({"c1": "Navy with a white roof"}, "The van is Navy with a white roof. It says 12."),
        ({"c1": "red", "c2": 7}, "The van is red. It says 7."),
        ({"c2": "twelve"}, "The van is blue. It says twelve."),
        ({"c2": None}, None),
    ],
)
def test_a_persons_values_go_into_revised_prose_word_for_word(values, answer):
    claims = [claim("red", "What colour?"), claim("12", "What number?", kind="number")]
    model = Capable({"colour": "blue", "number": "12"}, claims, "The van is red. It says 12.").model
    ours = ReflectMiddleware(review=True)
    agent = create_agent(model, middleware=[ours], checkpointer=InMemorySaver())
    agent.invoke(question("Describe it."), THREAD)
    out = agent.invoke(Command(resume={"values": values}), THREAD)
    if answer:
        assert out["messages"][-1].text == answer
    else:
        assert "cannot be set" in out["__interrupt__"][0].value["error"]


def test_items_with_nothing_in_common_are_paired_only_in_the_same_place():
    assert paired_items(["a", "b", "c"], ["a", "x", "c"]) == {0: 0, 1: 1, 2: 2}
    assert paired_items(["a", "b", "c"], ["x", "a", "c"]) == {0: 1, 2: 2}
    assert paired_items([1] * 60, [1] * 61) == {n: n for n in range(60)}


@pytest.mark.parametrize(
    ("decision", "result"),
    [
        ({"type": "approve"}, "booked 7.9"),
        ({"type": "reject", "message": "No."}, "This call was not made"),
        ({"type": "edit", "edited_action": {"name": "book", "args": {"total": 5}}}, "booked 5"),
    ],
)
def test_langchains_own_decisions_are_taken(decision, result):
    for given in (decision, {"decisions": [decision]}):
        assert resumed(given, call("book", total=7.9), guard=True)["messages"][2].text.startswith(
            result
        )


def test_but_not_one_for_another_tool():
    other = {"type": "edit", "edited_action": {"name": "wire", "args": {"total": 5}}}
    out = resumed({"decisions": [other]}, call("book", total=7.9), guard=True)
    assert "no other tool" in out["__interrupt__"][0].value["error"]


@pytest.fixture
def resume(tmp_path):
    """Of a run that was paused by the release of this format version. Its pictures are gone."""

    def run(version, name, decision, *script, **options):
        with zipfile.ZipFile(STORED / f"paused-{version}.zip") as stored:
            path = stored.extract(f"paused-{version}.db", tmp_path)
        model = ScriptedModel(script)
        with SqliteSaver.from_conn_string(path) as saver:
            graph = program(name, model, saver, **options)
            out = graph.invoke(Command(resume=decision), {"configurable": {"thread_id": name}})
        assert "__interrupt__" not in out and len(model.calls) == len(script)
        return out

    return run


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["answer", "node"])
@pytest.mark.parametrize(
    ("decision", "answer"),
    [("approve", ANSWER), ("reject", "No, I see none."), ({"answer": "A wolf."}, "A wolf.")],
)
def test_an_earlier_releases_pause_resumes(resume, version, name, decision, answer):
    assert resume(version, name, decision, grounder=DOG)["messages"][-1].text == answer


@pytest.mark.parametrize("version", [1, 2])
def test_also_for_structured_output(resume, version):
    out = resume(version, "structured", "approve", call("Sighting", dog=True), grounder=DOG)
    assert out["structured_response"] == Sighting(dog=True)


def test_also_for_a_record(resume):
    out = resume(2, "record", {"values": {"/total": 9.95}}, verifiers=[READER])
    assert out["reflection"]["record"] == {"total": 9.95}


@pytest.mark.parametrize(
    ("name", "decision", "second"),
    [
        ("calls", {"values": {"/total": 9.95}}, "booked 9.95"),
        ("approval", {"decisions": [{"type": "approve"}] * 2}, "This call w"),
    ],
)
def test_also_for_guarded_calls(resume, name, decision, second):
    out = resume(2, name, decision, "Done.", {"claims": []}, verifiers=[READER])
    assert [m.text[:11] for m in out["messages"] if m.type == "tool"] == ["booked 9.9", second]
    assert [report["call"]["id"] for report in out["reflection_calls"]] == ["call-0", "call-1"]
