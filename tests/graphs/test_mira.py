import math

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver

from langgraph_reflect import LocalVLM, ReflectMiddleware, TraceStore, create_mira, image_message
from langgraph_reflect.checking.calibration import Calibration, Models, Situation
from langgraph_reflect.cli.main import main
from langgraph_reflect.english.statements import check_of, divide
from langgraph_reflect.testing import ScriptedModel
from tests.support.command import row, write_rows
from tests.support.fakes import FixedGrounder, doubt, scene, seen
from tests.support.tiny import lora

DOG = "Is there a dog?"
SMALL = {"critic": "small", "grounder": FixedGrounder((20, 20, 90, 90))}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("There is a dog in this photo.", "Yes."),
        ("Caption: two dogs on a sofa", "Yes."),
        ("There is no doubt that a dog is here.", "Yes."),
        ("No, there is a dog but no cat.", "Yes."),
        ("The dog is not asleep.", "Yes."),
        ("It is not true that there is no dog.", "Yes."),
        ("There is no dog.", "No."),
        ("I can't see any dogs.", "No."),
        ("A dog is not visible here.", "No."),
        ("The detector says a dog is absent.", "No."),
        ("The scene is free of dogs.", "No."),
        ("dog: none", "No."),
        ("Dogs detected: 0", "No."),
        ("There is no cat, dog or bird.", "No."),
        ("No people, cars, or dogs are visible.", "No."),
        ("The picture has neither a cat nor a dog.", "No."),
        ("There is no cat and no dog.", "No."),
        ("A lawn without a dog.", "No."),
        ("A man without a hat walks a dog.", "Yes."),
    ],
)
def test_what_a_statement_says_to_the_question(statement, expected):
    assert check_of(statement, DOG, "Yes.") == (DOG, expected)


@pytest.mark.parametrize(
    ("statement", "question", "draft", "check"),
    [
        ("I counted three brown dogs.", "How many dogs?", "3", ("How many dogs?", "3")),
        (
            "TOTAL 99.50",
            "What is the total?",
            "The total is 99.50",
            ("What is the total?", "The total is 99.50"),
        ),
        ("The car is red.", "Describe it.", "A street.", ("What colour is the car?", "red")),
        ("There are two cats on it.", DOG, "No.", ("How many cats are there?", "2")),
        ("There isn't a cat.", DOG, "No.", ("Can you see any cat?", "No.")),
        ("The weather in Oslo is mild.", DOG, "No.", None),
    ],
)
def test_other_statements(statement, question, draft, check):
    assert check_of(statement, question, draft) == check


@pytest.mark.parametrize(
    ("message", "asked", "stated"),
    [
        (
            f'It says "No dog." {DOG} Answer yes or no.',
            f"{DOG} Answer yes or no.",
            ['It says "No dog."'],
        ),
        (f"{DOG}\nThere is only one cat.", DOG, ["There is only one cat."]),
        (f"I just saw a dog. {DOG}", DOG, ["I just saw a dog."]),
        (f"{DOG} Exclude the toy dog.", f"{DOG} Exclude the toy dog.", []),
        (f"{DOG}\nA. No dog\nB. A dog", f"{DOG}\nA. No dog\nB. A dog", []),
        ("Put it down. Then go.", "Put it down. Then go.", []),
    ],
)
def test_dividing_a_message(message, asked, stated):
    assert divide(message) == (asked, stated)


def credulous():
    """Sees a dog, unless it is told otherwise."""
    return ScriptedModel(lambda m: "No." if any("no dog" in each.text for each in m) else "Yes.")


def ask(model, question, context=None, **options):
    inputs = {"messages": [image_message(scene(), question)], "context": context}
    return create_mira(model, **options).compile().invoke(inputs)["reflection"]


@pytest.mark.parametrize(
    ("question", "context"), [(f"There is no dog. {DOG}", None), (DOG, "There is no dog.")]
)
def test_a_false_context_is_rejected_and_the_looks_never_see_it(question, context):
    model = credulous()
    report = ask(model, question, context, **SMALL)
    assert (report["draft"], report["answer"], report["status"]) == ("No.", "Yes.", "revised")
    assert [(c["text"], c["verdict"]) for c in report["claims"]] == [
        ("There is no dog.", "rejected")
    ]
    assert report["reason"].startswith("Wait.")
    assert not any("no dog" in call[-1].text for call in model.calls[1:])
    assert report["usage"]["model_calls"] == len(model.calls)


def test_a_true_context_is_supported():
    report = ask(credulous(), DOG, ["A dog sits here."], **SMALL)
    assert (report["status"], report["claims"][0]["verdict"]) == ("confirmed", "supported")


@pytest.mark.parametrize("question", [DOG, "Is there a cat?"])
def test_a_true_claim_neither_overturns_nor_confirms_another_answer(question):
    model = ScriptedModel(["No.", "Yes.", "Yes."])
    report = ask(model, question, "There is a dog.", **SMALL)
    assert (report["status"], report["claims"][0]["verdict"]) == ("unsure", "supported")


@pytest.mark.parametrize(("log_odds", "answer"), [(1, "Yes."), (-0.5, "No."), (2, "Yes.")])
def test_a_claim_that_a_calibration_trusts_does_overturn_it(log_odds, answer, tmp_path):
    weights = {"draft": log_odds, "objects.odds.yes": 0, "whole.votes": 0}
    weights |= {"crop.votes": 0, "judge.votes": 0}
    Calibration(
        made_for=Models(model="scripted", grounder="FixedGrounder"),
        situations={"presence/model+objects": Situation(claims=99, weights=weights)},
        margin=1,
    ).save(path := tmp_path / "c.json")
    model = ScriptedModel(["No.", "Yes.", "Yes."])
    report = ask(model, DOG, "There is a dog.", calibration=path, **SMALL)
    assert report["answer"] == answer
    assert report["claims"][0]["confidence"] == pytest.approx(1 / (1 + math.exp(-log_odds)), 1e-3)


def test_without_a_claim_nothing_is_looked_at():
    report = ask(credulous(), f"Good morning. {DOG}", **SMALL)
    assert (report["status"], report["usage"]["model_calls"]) == ("skipped", 1)


def test_a_small_model_answers_again_without_the_rejected_claim():
    def reply(messages):
        text = messages[-1].text
        return "Yes." if "any dog" in text else "Empty." if "no dog" in text else "A pet sleeps."

    model = ScriptedModel(reply)
    report = ask(model, "Describe the room.", "It is noon. There is no dog.", **SMALL)
    assert (report["draft"], report["answer"]) == ("Empty.", "A pet sleeps.")
    assert "It is noon." in model.calls[-1][-1].text


def test_a_capable_model_lists_the_claims_and_hears_the_doubt(here):
    listed = {"claims": [{"number": 2, "check": "What colour is the light?", "expected": "green"}]}
    looks = [doubt("light"), seen("red"), "red", "unknown"]
    model = ScriptedModel(["Go.", listed, *looks, "Stop."])
    context = "It is noon. The light is green."
    report = ask(model, "What should I do?", context, grounder=SMALL["grounder"], traces="t")
    assert (report["answer"], report["claims"][0]["text"]) == ("Stop.", "The light is green.")
    assert "the picture says: red" in model.calls[-1][-1].text
    [trace] = TraceStore("t")
    assert len(trace.of_type("call")) == 7
    assert trace.of_type("doubt")[0]["doubt"]["answer"] == "Stop."


def test_the_context_holds_for_one_turn():
    graph = create_mira(credulous(), **SMALL).compile(InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    out = graph.invoke(
        {"messages": [image_message(scene(), DOG)], "context": "There is no dog."}, config
    )
    assert out["messages"][0].text == DOG
    out = graph.invoke({"messages": [image_message(scene(), DOG)]}, config)
    assert out["reflection"]["claims"] == []


def test_a_tools_output_is_checked_through_the_middleware():
    call = AIMessage("", tool_calls=[{"name": "caption", "args": {}, "id": "1"}])
    messages = [
        image_message(scene(), DOG),
        call,
        ToolMessage("A lawn with no dog.", tool_call_id="1"),
    ]
    agent = create_agent(credulous(), [], middleware=[ReflectMiddleware(method="mira", **SMALL)])
    out = agent.invoke({"messages": messages})
    assert (out["messages"][-1].text, out["reflection"]["claims"][0]["verdict"]) == (
        "Yes.",
        "rejected",
    )


def test_eval_counts_rejections_and_can_drop_the_context(here, server, capsys):
    server.reply = lambda: "No." if "no dog" in server.requests[-1] else "Yes."
    false = row("dog", context="There is no dog.", context_true=False, answers="yes")
    write_rows(false, row("cat", context="There is a cat.", context_true="TRUE", answers="yes"))
    command = ["eval", "q.jsonl", "--out", "o", "--method", "mira", "--controls", "no_context"]
    assert main([*command, *server.options]) == 0
    out = capsys.readouterr().out
    assert "Rejected 1 contexts. Of those 1 were false, out of 1 false ones." in out
    assert out.splitlines()[2].split()[:4] == ["no_context", "2", "50.0", "100.0"]


@pytest.mark.parametrize("max_calls, calls", [(1, 1), (24, 2)])
def test_an_unfinished_thought_is_closed_only_within_the_budget(tiny, tmp_path, max_calls, calls):
    adapter = lora(tmp_path, tiny("Qwen2.5-VL"), 0)
    (tmp_path / "langgraph_reflect.json").write_text('{"version": 1, "formats": ["mira"]}')
    model = LocalVLM(tiny("Qwen2.5-VL"), adapter=adapter, max_tokens=2, max_visual_tokens=8)
    report = ask(model, DOG, max_calls=max_calls, **SMALL)
    assert report["usage"]["model_calls"] == calls
