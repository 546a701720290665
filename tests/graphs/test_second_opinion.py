"""A checker that did not write a short answer first answers the question itself, blind."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from benchmarks.capable import Capable, claim
from langgraph_reflect import check, create_reflect, image_message
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import knowing, pictures_in, scene

DOG, DOGS, TOTAL = "Is there a dog?", "How many dogs are there?", "What is the total?"
COLOUR, CITY = "What colour is the van?", "Which city is it?"
CHOICE, WEIGHT = "Which animal is it?\nA. cat\nB. dog\nC. cow", "How heavy is it?"
EITHER, SIDE = "Is the van red or blue?", "Is the cat left or right of the dog?"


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
        (DOG, "**Answer:** Yes", ("yes", "presence")),
        (DOGS, "There are no dogs.", ("0", "count")),
        (DOGS, "About 40", ("40", "count")),
        (DOGS, "At least 3", ("at least 3", "count")),
        (WEIGHT, "5 kg", ("5 kg", "number")),
        (CHOICE, "The answer is B.", ("dog", "text")),
        (CHOICE, "**B. dog**", ("B", "text")),
        ("Which is it? (A) 3 (B) 5", "B", ("5", "count")),
        ("When is it due?", "It is due on March 7, 2024.", ("2024-03-07", "date")),
        ("车是什么颜色?", "车是红色的。", ("红色", "text", "车是红色的。")),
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
        (CHOICE, "Answer: **A**", ("B", "text"), "Answer: **B**"),
        (EITHER, "The van is red.", ("blue", "text"), "The van is blue."),
        (WEIGHT, "5 kg", ("7 kg", "number"), "7 kg"),
        (
            "When is it due?",
            "It is due on 7 March 2024.",
            ("2024-03-09", "date", "It is due on 9 March 2024."),
            "It is due on 2024-03-09.",
        ),
        ("车是什么颜色?", "车是红色的。", ("蓝色", "text", "车是蓝色的。"), "车是蓝色的。"),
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
        (DOG, "Yes, there is no dog.", ("yes", "presence")),
        (DOG, "No, there is a dog.", ("no", "presence")),
        (COLOUR, "The van is not red.", ("red", "text", "The van is red, not blue.")),
        (CHOICE, "B. cat", ("B", "text")),
        (EITHER, "Red or blue", ("blue", "text")),
        (SIDE, "The dog is left of the cat.", ("left", "text")),
        ("What is the grade?", "A-", ("A", "text")),
        (DOGS, "<3", ("3", "count")),
        (DOGS, "3", ("at least 3", "count")),
    ],
)
def test_agreement_confirms_nothing_that_the_draft_says_besides(question, draft, opinion):
    report, capable = checked(question, draft, *opinion)
    assert capable.purposes[:2] == ["opinion", "plan"] and report["status"] != "confirmed"


@pytest.mark.parametrize(
    ("question", "draft", "opinion"),
    [
        (DOGS, "3-5", ("4", "count")),
        (DOGS, "42", ("about 40", "count")),
        (COLOUR, "The red van is parked outside today.", ("blue", "text")),
        (COLOUR, "The van is red and has a ladder.", ("blue", "text")),
        (TOTAL, "I cannot determine the total.", ("12.50", "number")),
        (COLOUR, "I can't help with that.", ("red", "text")),
    ],
)
def test_an_opinion_replaces_only_a_value_that_it_contradicts(question, draft, opinion):
    report, capable = checked(question, draft, *opinion)
    assert (report["answer"], capable.purposes[-1]) == (draft, "plan")


def test_the_same_number_in_another_unit_is_no_support():
    claims = [claim("5 kg", WEIGHT, kind="number")]
    report, _ = checked(WEIGHT, "5 kg", "5 lb", "number", claims=claims)
    assert (report["status"], report["answer"]) == ("unsure", "5 kg")


def test_an_opinion_can_take_away_a_minus_sign():
    report, _ = checked(TOTAL, "-4", "4", "number")
    assert (report["status"], report["answer"]) == ("revised", "4")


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
