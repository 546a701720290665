"""A checker that did not write a short answer first answers the question itself, blind."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from benchmarks.capable import Capable, claim
from langgraph_reflect import check, create_reflect, image_message
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import knowing, pictures_in, scene

DOG, DOGS, TOTAL = "Is there a dog?", "How many dogs are there?", "What is the total?"
COLOUR, CITY = "What colour is the van?", "Which city is it?"


def checked(question, draft, first, kind=None, sentence=None, then=None, claims=(), **options):
    """`first` is the checker's opinion, and `then` what it reads afterwards if that differs."""
    opinion = {"value": first, "kind": kind, "sentence": sentence, "box": [100, 100, 400, 400]}
    opinion |= dict.fromkeys(("working", "thing", "question", "picture"))  # as models write them
    replies = {name: options.pop(name) for name in ("verdict", "rewords") if name in options}
    capable = Capable({"": then or first}, claims, opinion=opinion, **replies)
    return check(scene(), draft, question=question, model=capable.model, **options), capable


@pytest.mark.parametrize(
    ("question", "draft", "opinion"),
    [
        (DOG, "Yes", ("yes", "presence")),
        (DOG, "No, there is no dog in the image.", ("no", "presence")),
        (DOG, "I can't see any dogs.", ("no", "presence")),
        (DOGS, "There are three dogs.", ("3", "count")),
        (TOTAL, "The total is $12.50.", ("12.5", "number")),
        ("What is the peak?", "It tops out at 45%.", ("45%", "number", "It tops out at 45%.")),
        (COLOUR, "The van is red.", ("Red", "text")),
        ("When is it due?", "2024-03-07", ("7 March 2024", "date")),
        ("Wie viele Hunde sind da?", "Es sind drei Hunde.", ("3", "count", "Es sind 3 Hunde.")),
        ("Ist die Tür offen?", "Nein.", ("nein", "yes_no")),
    ],
)
def test_a_right_answer_costs_one_call_and_gets_a_box(question, draft, opinion):
    report, capable = checked(question, draft, *opinion)
    assert (report["status"], capable.purposes) == ("confirmed", ["opinion"])
    assert report["claims"][0]["regions"][0]["box"] == [40, 30, 160, 120]


@pytest.mark.parametrize(
    ("question", "draft", "opinion", "answer"),
    [
        (DOG, "No", ("yes", "presence"), "Yes."),
        (DOGS, "There are three dogs.", ("5", "count"), "There are five dogs."),
        (TOTAL, "The total is $12.50.", ("17.50", "number"), "The total is $17.50."),
        (TOTAL, "-4", ("250", "number"), "250"),
        (COLOUR, "The van is red.", ("blue", "text"), "The van is blue."),
        (CITY, "New York", ("New Delhi", "text", "It is New Delhi."), "New Delhi"),
    ],
)
def test_two_readings_that_agree_correct_a_wrong_one(question, draft, opinion, answer):
    report, capable = checked(question, draft, *opinion)
    assert (report["answer"], capable.purposes) == (answer, ["opinion", "read", "judge"])


def test_neither_reading_is_shown_the_draft_and_both_get_the_question_as_it_was_asked():
    _, capable = checked(question := "and the bar's   VALUE, in 2019?", "4711", "12", "number")
    for [request] in (capable.requests("opinion"), capable.requests("read")):
        assert question in request[-1].text and "4711" not in str([m.text for m in request])
    whole, crop = pictures_in(capable.requests("read")[0])
    assert whole.size == scene().size != crop.size


@pytest.mark.parametrize(
    ("then", "verdict", "answer", "calls"),
    [("3", "unsure", "3", 3), ("3", "claim", "2", 3), ("2", "claim", "2", 2), ("4", "", "2", 2)],
)
def test_what_is_not_corrected_after_a_mismatch_is_a_doubt(then, verdict, answer, calls):
    report, capable = checked(DOGS, "2", "3", "count", then=then, verdict=verdict)
    assert (report["answer"], len(capable.purposes)) == (answer, calls)
    assert report["doubts"] == (["c1"] if answer == "2" else [])


@pytest.mark.parametrize(
    ("question", "draft", "opinion"),
    [
        (DOG, "Yes, a red dog.", ("yes", "presence")),
        (COLOUR, "The van is not red.", ("red", "text")),
        (DOGS, "3 dogs and 2 cats.", ("3", "count")),
        (CITY, "New York", ("York", "text")),
        (TOTAL, "12.50", (None,)),
    ],
)
def test_agreement_confirms_nothing_that_the_draft_says_besides(question, draft, opinion):
    report, capable = checked(question, draft, *opinion)
    assert capable.purposes[:2] == ["opinion", "plan"] and report["status"] != "confirmed"


def test_it_still_counts_for_the_answer_among_the_planned_claims():
    claims = [claim("3", DOGS, kind="count"), claim("2", "How many cats?", kind="count")]
    report, capable = checked(DOGS, "3 dogs and 2 cats.", "3", "count", then="2", claims=claims)
    assert (report["status"], capable.purposes) == ("confirmed", ["opinion", "plan", "read"])


def test_a_model_is_not_asked_for_an_opinion_on_its_own_answer():
    _, capable = checked(DOGS, "2", "2", "count", drafted_by="scripted")
    assert capable.purposes[0] == "plan"


def test_a_verifier_is_heard_though_the_opinion_agrees():
    verifiers = [knowing({"c1": 3}, decisive=True)]
    report, capable = checked(DOGS, "2", "2", "count", verifiers=verifiers)
    assert (report["answer"], capable.purposes) == ("3", ["opinion"])


def test_a_bare_reply_is_an_opinion_too():
    report = check(scene(), "There are 3.", question=DOGS, model=ScriptedModel(["3"]))
    assert (report["status"], report["usage"]["model_calls"]) == ("confirmed", 1)


def test_a_follow_up_is_put_in_full_by_the_model_and_not_by_rules():
    opinion = {"value": "yes", "kind": "presence", "question": "Can a cat be seen?"}
    capable = Capable({"cat": "yes"}, opinion=opinion)
    messages = [image_message(scene(), DOG), AIMessage("Yes."), HumanMessage("and a cat?")]
    out = create_reflect(capable.model).compile().invoke({"messages": messages, "draft": "No."})
    assert out["reflection"]["answer"] == "Yes."
    assert capable.requests("opinion")[0][-1].text.startswith("and a cat?")
    assert "Can a cat be seen?" in capable.requests("read")[0][-1].text
