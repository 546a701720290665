import pytest
from langgraph.types import Command

from langgraph_reflect import InputError, ReflectMiddleware, TraceStore, create_mirror
from langgraph_reflect.cli.main import main
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.traces import label_of
from tests.support.agents import (
    ANSWER,
    DOG,
    DRAFT,
    MIRROR_REVISING,
    REVISING,
    agent_on,
    create_agent,
    question,
)
from tests.support.command import row, write_rows
from tests.support.training import log

store = TraceStore("traces")
pytestmark = pytest.mark.usefixtures("here")


def only_label():
    [trace] = store
    return label_of(trace)


@pytest.mark.parametrize(
    ("labels", "answers"),
    [
        ([{"answer": "yes"}], ("yes",)),
        ([{"answer": 0}], ("0",)),
        ([{"answer": ["2", "two"]}], ("2", "two")),
        ([{"thumb": "up"}], ("No.",)),
        ([{"thumb": "down"}], ()),
        ([{"thumb": "up"}, {"thumb": "down"}], ()),
        ([{"answer": "yes"}, {"thumb": "down"}], ("yes",)),
        ([{"answer": "a"}, {"answer": "b"}, {"entry": "fox"}], ("b",)),
        ([{"answer": "a"}, {"answer": "b", "by": "model"}], ("a",)),
        ([{"thumb": "down"}, {"answer": "b", "by": "model"}], ()),
    ],
)
def test_what_labels_come_to(labels, answers):
    trace_id = log("traces", "Is there a dog?", "No.")
    for label in labels:
        store.label(trace_id, **label)
    assert only_label().answers == answers


@pytest.mark.parametrize("label", [{}, {"answer": " "}, {"thumb": True}, {"answer": 1, "by": "me"}])
def test_a_bad_label_is_refused(label):
    with pytest.raises(InputError):
        store.label(log("traces", "Is there a dog?", "No."), **label)
    assert only_label() is None


def test_the_command_labels_lists_and_deletes(capsys):
    first, second, third = (log("traces", "What?", "Fog.", image=n) for n in (0, 0, 1))
    where = ["--traces", "traces"]
    assert main(["traces", "label", first, "--answer", "smoke", *where]) == 0
    assert main(["traces", "label", second, "--thumb", "down", "--by", "model", *where]) == 0
    assert main(["traces", "list", *where]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].endswith("person: smoke") and lines[2].endswith("model: thumbs down")
    assert main(["traces", "label", "nothing", "--thumb", "up", *where]) == 2
    assert main(["traces", "delete", first, "nothing", *where]) == 2
    assert len(store.ids()) == 3
    assert main(["traces", "delete", first, third, *where]) == 0
    assert store.ids() == [second]
    [kept] = store.images.folder.iterdir()
    assert [kept.stem] == store.read(second).of_type("start")[0]["images"]


def test_run_labels_its_traces_once_and_only_on_request(server):
    write_rows(row("dog", answers=["secret"], entry="fox"))
    command = ["run", "q.jsonl", "--out", "out", "--traces", "traces", *server.options]
    assert main(command) == 0
    assert only_label() is None
    for _ in range(2):
        assert main([*command, "--label-by", "model"]) == 0
    label = only_label()
    assert (label.by, label.answers, label.entry) == ("model", ("secret",), "fox")
    assert len(next(iter(store)).of_type("label")) == 1
    assert "secret" not in "".join(server.requests)


def test_a_thumb_in_shadow_mode_is_about_the_draft(drive):
    _, agent = agent_on([DRAFT, *REVISING], reflect={"shadow": True, "traces": "traces"})
    report = drive.invoke(agent, question())["reflection"]
    store.label(report["trace_id"], thumb="up")
    assert (report["answer"], only_label().answers) == (ANSWER, (DRAFT,))


@pytest.mark.parametrize(
    ("decision", "answers"),
    [("approve", (ANSWER,)), ({"answer": "Two."}, ("Two.",)), ("reject", None)],
)
def test_a_review_is_a_persons_label(drive, saver, decision, answers):
    graph = create_mirror(ScriptedModel(MIRROR_REVISING), grounder=DOG, traces="traces")
    middleware = [ReflectMiddleware(graph=graph, review=True)]
    agent = create_agent(ScriptedModel([DRAFT]), middleware=middleware, checkpointer=saver)
    drive.invoke(agent, question())
    drive.invoke(agent, Command(resume=decision))
    label = only_label()
    assert (label and label.answers) == answers
