"""Replies that are cut off, empty or refused."""

import json

import pytest
from langchain_core.messages import AIMessage

from benchmarks.capable import Capable, box, claim, entries_in, purpose_of
from langgraph_reflect import InputError, check, create_mirror
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import question
from tests.support.fakes import scene

PHOTO = scene((120, 90))
RECORD = {f"field{number}": 1234 for number in range(40)}
PROSE = "A red van, a green door and a blue sign."
CLAIMS = [
    claim(colour, f"What colour is thing {n}?", box=box(n))
    for n, colour in enumerate(["red", "green", "blue"])
]
SEES = {"thing 0": "red", "thing 1": "green", "thing 2": "blue"}
NO_ANSWERS = [
    "",
    "I cannot help with that.",
    AIMessage("", additional_kwargs={"refusal": "I cannot help with that."}),
    AIMessage('{"', response_metadata={"finish_reason": "length"}),
]


def cut(reply, characters, says_so=True):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    ending = "length" if says_so and len(text) > characters else "stop"
    return AIMessage(text[:characters], response_metadata={"finish_reason": ending})


@pytest.mark.parametrize("says_so", [True, False])
def test_what_a_cut_reply_left_out_is_asked_again(says_so):
    reader = Capable({"field": "1234"})
    limits = {"locate": 1200, "fields": 400}
    model = ScriptedModel(lambda m: cut(reader.reply(m), limits[purpose_of(m)], says_so))
    report = check(PHOTO, RECORD, model=model, mark="box")
    assert (report["status"], report["cause"]) == ("confirmed", None), report["reason"]


def test_what_the_calls_do_not_reach_is_reported():
    reader = Capable({"field": "1234"})
    model = ScriptedModel(lambda messages: cut(reader.reply(messages), 400))
    report = check(PHOTO, RECORD, model=model, max_calls=3)
    unchecked = sum(each["verdict"] == "unsure" for each in report["claims"])
    assert (report["status"], report["cause"]) == ("unsure", "unreadable") and 0 < unchecked < 40
    assert (
        f"{unchecked} claims were not checked" in report["reason"] and "cut off" in report["reason"]
    )


def test_half_of_a_number_is_no_reading():
    def read(messages):
        answers = [{"number": each["number"], "value": 1234} for each in entries_in(messages)]
        text = json.dumps({"values": answers})
        return cut(text, text.rindex("34"))

    report = check(PHOTO, {"a": 1234, "b": 1234}, model=Capable({}, fields=read).model)
    assert [each["verdict"] for each in report["claims"]] == ["supported", "unsure"]
    assert not report["doubts"] and report["cause"] == "unreadable"


def test_a_question_that_a_whole_reply_skips_is_reported():
    reader = Capable({}, fields={"values": [{"number": 1, "value": "1"}]})
    report = check(PHOTO, {"a": 1, "b": 2}, model=reader.model)
    assert report["cause"] == "unreadable" and "1 claim was not checked" in report["reason"]


def test_a_field_that_the_picture_does_not_show_is_no_fault():
    report = check(PHOTO, {"a": 1}, model=Capable({}, locate={"fields": []}).model, mark="box")
    assert report["cause"] is None


@pytest.mark.parametrize(
    ("goes_on", "outcome"), [(True, ("confirmed", None)), (False, ("unsure", "unreadable"))]
)
def test_a_cut_plan_confirms_nothing_until_it_is_finished(goes_on, outcome):
    def plan(messages):
        if goes_on and '["green", "What colour is thing 1?"]' in messages[-1].text:
            return {"claims": CLAIMS[2:]}
        text = json.dumps({"claims": CLAIMS})
        return cut(text, text.index("blue"))

    report = check(PHOTO, PROSE, model=Capable(SEES, plan=plan).model)
    assert (report["status"], report["cause"]) == outcome, report["reason"]
    assert len(report["claims"]) == 2 + goes_on


@pytest.mark.parametrize("reply", NO_ANSWERS, ids=["empty", "declined", "refusal", "cut"])
@pytest.mark.parametrize(
    ("draft", "asked"),
    [
        ({"total": 9.9}, ""),
        (PROSE, ""),
        ("No.", "Is there a dog?"),
        ("Two.", "How many dogs are there?"),
    ],
)
def test_a_model_that_gives_no_answer_is_a_cause(reply, draft, asked):
    report = check(PHOTO, draft, question=asked, model=ScriptedModel(lambda _: reply))
    assert report["cause"] == "unreadable" and "could not be read" in report["reason"]


@pytest.mark.parametrize("reply", NO_ANSWERS, ids=["empty", "declined", "refusal", "cut"])
@pytest.mark.parametrize("critic", ["auto", "capable"])
def test_so_it_is_in_mirrors_own_loop(reply, critic):
    graph = create_mirror(ScriptedModel(lambda _: reply), critic=critic).compile()
    report = graph.invoke({**question(), "draft": "Yes."})["reflection"]
    assert report["cause"] == "unreadable", report["reason"]


def test_a_drafted_record_that_is_cut_is_never_checked_as_if_it_were_whole():
    whole = {"lines": [{"sum": 1}, {"sum": 1}]}
    drafts = iter([cut(whole, 25), whole, cut(whole, 25), cut(whole, 25)])
    model = Capable({"sum": "1"}, draft=lambda _: next(drafts)).model
    assert check(PHOTO, question="Read it.", model=model)["record"] == whole
    with pytest.raises(InputError, match="cut off"):
        check(PHOTO, question="Read it.", model=model)
