import pytest

from langgraph_reflect import TraceStore, create_reflect, image_message
from langgraph_reflect.testing import ScriptedModel
from tests.graphs.test_cimr import TASK, Doors, forgetful
from tests.graphs.test_mira import DOG, credulous
from tests.graphs.test_mr2ag import YOUNG, scholar
from tests.support.fakes import FixedGrounder
from tests.support.knowledge import filled, plain

SMALL = {"critic": "small", "grounder": FixedGrounder((2, 2, 9, 9))}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("kb"))


def inputs(question):
    return {"messages": [image_message(plain("red"), question)]}


def ask(model, question, **options):
    return create_reflect(model, **options).compile().invoke(inputs(question))["reflection"]


@pytest.mark.parametrize(
    ("question", "methods"),
    [
        (DOG, ["mirror"]),
        (f"Good morning. {DOG}", ["mirror"]),
        (f"There is no dog. {DOG}", ["mira"]),
        ("There is no dog. Is there a dog bowl?", ["mira", "mirror"]),
    ],
)
def test_a_context_is_checked_first_and_nothing_is_checked_twice(question, methods):
    report = ask(credulous(), question, **SMALL)
    assert (report["method"], report["answer"]) == (methods, "Yes.")
    assert report["status"] == ("revised" if "no dog" in question else "confirmed")
    assert [step["round"] for step in report["steps"]] == list(range(1, len(methods) + 1))


def test_it_retrieves_when_it_must_and_else_looks(base):
    report = ask(scholar(), YOUNG, knowledge=base)
    assert (report["method"], report["answer"]) == (["mr2ag"], "kits")
    model = ScriptedModel(["No.", "Yes.", "Yes."])
    report = ask(model, "Is there a fence?", knowledge=base, **SMALL)
    assert (report["method"], report["answer"]) == (["mr2ag", "mirror"], "Yes.")
    assert report["retrieval"]["needed"] is False


def test_it_acts_when_there_is_an_environment():
    report = ask(forgetful(), TASK, environment=Doors())
    assert (report["method"], report["answer"]) == (["cimr"], "3")


def test_one_budget_and_one_trace_cover_the_run(here):
    model = credulous()
    report = ask(model, "There is no dog. Is there a dog bowl?", max_calls=3, traces="t", **SMALL)
    assert report["usage"]["model_calls"] == len(model.calls) == 3
    assert "budget of 3 model calls" in report["reason"]
    [trace] = TraceStore("t")
    assert [event["step"] for event in trace.of_type("step")] == report["steps"]


def test_an_error_in_a_later_method_gives_the_draft():
    model = ScriptedModel(["No.", "Yes.", "Yes.", "Yes.", RuntimeError("down")])
    report = ask(model, "There is no dog. Is there a dog bowl?", **SMALL)
    assert (report["status"], report["answer"], report["draft"]) == ("error", "No.", "No.")


async def test_the_subgraphs_are_drawn_and_their_progress_is_streamed(base):
    graph = create_reflect(credulous(), knowledge=base, **SMALL).compile()
    drawn = graph.get_graph(xray=True).nodes
    assert {
        "mira:check_claims:critique",
        "retrieve",
        "measure",
        "look",
        "mr2ag:retrieve",
        "mirror:critique",
    } <= drawn.keys()
    events = [each async for each in graph.astream(inputs(DOG), stream_mode="custom")]
    assert [each["method"] for each in events if "step" in each] == ["mirror"] * 3
