"""CIMR with feedback from verifiers, and its form in a real browser."""

import json
import shutil
from pathlib import Path

import pytest

from langgraph_reflect import InputError, create_cimr, create_reflect, image_message
from langgraph_reflect.environments import Form, Observation
from langgraph_reflect.graphs.cimr.verified import goal_in
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.verifiers import Finding
from tests.support.fakes import scene
from tests.support.pages import bill

VALUES = {"City": "Northport", "Email": "desk@example.org", "Order <no>": "PO-77120"}
TASK = f"Fill in the form with {json.dumps(VALUES)}, please."
in_a_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")


@pytest.fixture(scope="module")
def form():
    with Form(list(VALUES)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("instruction", "response", "goal"),
    [
        ('Enter {"a": 1}.', {"a": 2, "b": 3}, {"a": 1, "b": 3}),
        (
            "Enter these:\n- City: Oslo\n- Zip: 0150",
            {"City": "Olso"},
            {"City": "Oslo", "Zip": "0150"},
        ),
        ("Copy the bill.\nNote: be careful", {"Total": 9}, {"Total": 9}),
        ('Press {"the button', None, None),
    ],
)
def test_the_goal_is_the_instructions_where_it_states_one(instruction, response, goal):
    assert goal_in(instruction, response) == goal


@in_a_browser
@pytest.mark.parametrize(
    ("slip", "wrong"),
    [
        ({"Order <no>": "PO-77210"}, ["Order <no>"]),
        ({"Email": ""}, ["Email"]),
        ({"City": VALUES["Email"], "Email": VALUES["City"]}, ["City", "Email"]),
    ],
)
async def test_the_feedback_names_the_wrong_field_with_no_model_call(form, slip, wrong):
    agent = ScriptedModel([VALUES | slip, VALUES])
    graph = create_cimr(agent, environment=form, verifiers=["text"]).compile()
    report = (await graph.ainvoke({"messages": [image_message(scene(), TASK)]}))["reflection"]
    assert (report["status"], json.loads(report["answer"])) == ("revised", VALUES)
    told = agent.calls[1][-1].text.partition(" -> ")[2].partition("Try again")[0]
    assert [label for label in VALUES if f'"{label}" is' in told] == wrong
    assert report["usage"]["model_calls"] == 2


@in_a_browser
def test_a_form_of_ones_own(tmp_path):
    Path(page := tmp_path / "form.html").write_text(
        "<label>Size <select><option>Small<option>Large</select></label>"
        "<label>Gift <input type=checkbox></label><label>Count: <input type=number></label>"
    )
    with Form(page.as_uri()) as own:
        filled = own.act('{"Size": "Large", "Gift": true, "Count": 3}')
        assert not filled.text and filled.image != own.picture
        assert own.act('{"Count": "many", "Colour": "red"}').text == (
            "The field 'Count' does not take 'many'. There is no single field called 'Colour'."
        )
        assert "no JSON object" in own.act("Done!").text
    with pytest.raises(InputError, match="with block"):
        own.act("{}")
    with pytest.raises(InputError, match="cannot open the form"), Form((tmp_path / "no").as_uri()):
        pass


class Printer:
    def act(self, response):
        return Observation(bill(*(f"{k}\t{v}" for k, v in json.loads(response).items())))


def test_the_default_graph_gives_its_verifiers_to_the_environments_loop():
    agent = ScriptedModel([{"Total": "9.60"}, {"Total": "9.90"}])
    graph = create_reflect(agent, environment=Printer(), verifiers=["text"]).compile()
    asked = image_message(bill("Total\t1.00"), "Print this bill.\nTotal: 9.90")
    report = graph.invoke({"messages": [asked]})["reflection"]
    assert (report["status"], report["doubts"], report["rounds"]) == ("revised", [], 2)
    assert "its label has 'Total 9.60'" in report["steps"][0]["critique"]


def test_the_model_is_asked_where_no_verifier_can_tell():
    def unsure(claims, scene):
        return [Finding(claim.id, None) for claim in claims]

    agent = ScriptedModel([{"Total": 1}, {"constraints": [{"constraint": "Printed", "met": True}]}])
    graph = create_cimr(agent, environment=Printer(), verifiers=[unsure]).compile()
    report = graph.invoke({"messages": [image_message(scene(), "Print a bill.")]})["reflection"]
    assert (report["status"], report["usage"]["model_calls"]) == ("confirmed", 2)


def test_what_is_missing_is_named():
    with pytest.raises(InputError, match="verifiers need an environment"):
        create_cimr(ScriptedModel([]), verifiers=["text"])
    with pytest.raises(InputError, match="/no/browser was not found"):
        Form(["Name"], browser="/no/browser")


@in_a_browser
def test_a_box_is_ticked_by_any_plain_yes_and_refuses_the_rest(tmp_path):
    (page := tmp_path / "form.html").write_text("<label>Gift <input type=checkbox></label>")
    with Form(page.as_uri()) as own:
        ticked, unticked = (own.act(json.dumps({"Gift": each})) for each in (True, False))
        assert ticked != unticked
        for value, seen in ("Yes", ticked), ("true", ticked), (1, ticked), ("no", unticked):
            assert own.act(json.dumps({"Gift": value})) == seen
        assert own.act('{"Gift": "maybe"}').text == "The field 'Gift' does not take 'maybe'."
