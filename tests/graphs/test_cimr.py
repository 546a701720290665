import json
import re
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from langgraph_reflect import InputError, Picture, ReflectMiddleware, create_cimr, image_message
from langgraph_reflect.cli.main import main
from langgraph_reflect.english.instructions import checks_of
from langgraph_reflect.environments import HumanEnvironment, Observation, Tabletop
from langgraph_reflect.environments.drawing import COLOURS
from langgraph_reflect.environments.tabletop import FAMILIES
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import pictures_in, scene
from tests.support.knowledge import plain

THREAD = {"configurable": {"thread_id": "1"}}
TASK = "Open the door that has a green room behind it."


class Doors:
    def __init__(self, right=3):
        self.right, self.opened = str(right), []

    def act(self, response):
        self.opened.append(response)
        return Observation(plain("lime" if response == self.right else "red"))


def forgetful():
    """Tries the first door that it was not told is wrong, and judges a room by its pixels."""

    def reply(messages):
        text = messages[-1].text
        if "List each thing" in text:
            green = pictures_in(messages)[-1].getpixel((0, 0)) == (0, 255, 0)
            return {
                "constraints": [
                    {"constraint": "The room is green.", "met": green, "seen": "a room"}
                ]
            }
        wrong = re.findall(r"Tried: (\d+) ->", text)
        return next(door for door in "12345" if door not in wrong)

    return ScriptedModel(reply)


def run(model, question=TASK, **options):
    graph = create_cimr(model, **options).compile()
    return graph.invoke({"messages": [image_message(scene(), question)]})["reflection"]


@pytest.mark.parametrize(
    ("options", "opened", "status"),
    [
        ({}, "123", "revised"),
        ({"context_update": False}, "1212", "unsure"),
        ({"feedback": "none"}, "1111", "unsure"),
        ({"self_correction": False}, "1", "unsure"),
    ],
)
def test_feedback_and_context_each_change_the_outcome(options, opened, status):
    doors = Doors()
    report = run(forgetful(), environment=doors, max_rounds=4, **options)
    assert ("".join(doors.opened), report["status"]) == (opened, status)
    assert (report["draft"], report["answer"], report["rounds"]) == ("1", opened[-1], len(opened))


def test_a_first_success_is_confirmed():
    report = run(forgetful(), environment=Doors(1))
    assert (report["status"], report["claims"][0]["verdict"]) == ("confirmed", "supported")


def test_the_context_stays_bounded():
    replies = iter(range(999))
    fault = {"constraints": [{"constraint": "long " * 400, "met": False}]}
    model = ScriptedModel(
        lambda m: fault if "List each" in m[-1].text else f"{next(replies)} " * 500
    )
    report = run(model, environment=Doors(), max_rounds=40, max_calls=99)
    sizes = [len(step["context"]) for step in report["steps"][:-1]]
    assert len(sizes) == 39
    assert sizes[-1] == sizes[-10] < 4000


def test_after_a_failure_the_answer_is_the_last_response_carried_out():
    class Jamming(Doors):
        def act(self, response):
            return 1 / 0 if response == "3" else super().act(response)

    report = run(forgetful(), environment=Jamming())
    assert (report["status"], report["answer"]) == ("error", "2")


def test_a_consistency_check_needs_no_environment():
    def verdict(met):
        return {"constraints": [{"constraint": "Two words.", "met": met}]}

    report = run(ScriptedModel(["One", verdict(False), "Two words", verdict(True)]))
    assert (report["status"], report["answer"]) == ("revised", "Two words")
    report = run(ScriptedModel(["One", verdict(False), "No", verdict(False)]), max_rounds=2)
    assert (report["status"], report["answer"]) == ("unsure", "One")
    both = ScriptedModel(["1", verdict(True), verdict(True)])
    [step] = run(both, environment=Doors(), feedback="both")["steps"]
    assert [each["source"] for each in step["feedback"]] == ["observation", "consistency"]
    with pytest.raises(InputError, match="needs an environment"):
        create_cimr(both, feedback="both")


def test_a_tool_is_an_environment():
    @tool
    def open_door(door: str) -> list:
        """Opens it."""
        room = Picture.from_pixels(plain("lime" if door == "2" else "red"))
        return [room.block(), {"type": "text", "text": f"/etc/door{door}"}]

    report = run(forgetful(), environment=open_door)
    assert (report["answer"], report["steps"][0]["observation"]) == ("2", "/etc/door1")


async def test_an_async_tool_that_gives_no_picture():
    @tool
    async def count(response: str) -> dict:
        """Notes it."""
        return {"ok": True}

    graph = create_cimr(ScriptedModel(["3"]), environment=count, critic="small").compile()
    report = (await graph.ainvoke({"messages": [image_message(scene(), "How many cups?")]}))[
        "reflection"
    ]
    assert (report["status"], report["steps"][0]["observation"]) == ("unsure", '{"ok": true}')


@pytest.mark.parametrize("mode", ["shadow", "review"])
def test_what_cannot_be_taken_back_is_refused(mode):
    with pytest.raises(InputError, match="cannot take back"):
        ReflectMiddleware(environment=Doors(), **{mode: True})


def test_a_resumed_run_does_not_repeat_an_action(saver):
    doors, model = Doors(2), forgetful()
    graph = create_cimr(model, environment=doors).compile(saver, interrupt_after=["act"])
    graph.invoke({"messages": [image_message(scene(), TASK)]}, THREAD)
    assert doors.opened == ["1"]
    out = create_cimr(model, environment=doors).compile(saver).invoke(None, THREAD)
    assert (doors.opened, out["reflection"]["answer"]) == (["1", "2"], "2")


@pytest.mark.parametrize("method", [None, "cimr", "auto"])
def test_a_person_is_an_environment(method):
    options = {"environment": HumanEnvironment()}
    graph = create_cimr(forgetful(), **options).compile(InMemorySaver())
    if method:
        middleware = [ReflectMiddleware(method=method, **options)]
        graph = create_agent(forgetful(), [], middleware=middleware, checkpointer=InMemorySaver())
    out, asked = graph.invoke({"messages": [image_message(scene(), TASK)]}, THREAD), []
    for colour in ("red", "lime"):
        asked.append(out["__interrupt__"][0].value["response"])
        out = graph.invoke(Command(resume=[Picture.from_pixels(plain(colour)).block()]), THREAD)
    assert (asked, out["messages"][-1].text) == (["1", "2"], "2")


@pytest.mark.parametrize(
    ("instruction", "checks"),
    [
        (
            "Put the cup directly left of the jar. Reply with a cell.",
            [("Is the cup left of the jar?", "yes")],
        ),
        (
            "Grab a red mug.",
            [("What colour is the object?", "red"), ("Is the object a mug?", "yes")],
        ),
        ("How many cups are there?", [("How many cups are there?", "4")]),
        ("Tidy up.", [('Has this been done: "Tidy up."?', "yes")]),
    ],
)
def test_a_small_models_checks(instruction, checks):
    assert checks_of(instruction, "4") == checks


def test_a_small_model_recounts_from_the_new_view():
    model = ScriptedModel(["2", "3", "3", "3"])
    report = run(model, "How many cups are there?", environment=Doors(), critic="small")
    assert (report["status"], report["answer"]) == ("revised", "3")
    assert "Seen: 3" in model.calls[2][-1].text
    assert pictures_in(model.calls[1])[0].size == plain("red").size


def colour_at(image, cell):
    row, column = divmod(cell - 1, 3)
    pixel = "#{:02x}{:02x}{:02x}".format(*image.getpixel((170 * column + 95, 170 * row + 105)))
    return next((name for name, code in COLOURS.items() if code == pixel), None)


def solutions(table):
    return [n for n in range(1, 10) if table.accepts(str(n))]


@pytest.mark.parametrize("family", FAMILIES)
def test_scenes_are_seeded_varied_and_have_one_solution(family):
    tables = [Tabletop(family, seed) for seed in range(40)]
    assert all(len(solutions(table)) == 1 for table in tables)
    assert len({solutions(table)[0] for table in tables}) >= 4
    assert Tabletop(family, 7).picture.tobytes() == tables[7].picture.tobytes()
    table = tables[0]
    assert table.act(f"Cell {solutions(table)[0]}.").text is None
    assert table.succeeded
    table.act("1 or 2")
    assert not table.succeeded


@pytest.mark.parametrize("seed", range(12))
def test_the_pictures_agree_with_the_state(seed):
    table = Tabletop("placement", seed)
    moved, relation, anchor = re.match(
        r"Put the (\w+) \w+ directly (\w+).* the (\w+) \w+\. R", table.instruction
    ).groups()
    [cell] = solutions(table)
    beside = cell + {"left": 1, "right": -1, "above": 3, "below": -3}[relation]
    assert (colour_at(table.picture, cell), colour_at(table.picture, beside)) == (None, anchor)
    assert colour_at(table.act(str(cell)).image, cell) == moved

    table = Tabletop("selection", seed)
    assert f" {colour_at(table.picture, solutions(table)[0])} " in table.instruction

    table = Tabletop("counting", seed)
    seen = [
        sum(bool(colour_at(view, n)) for n in range(1, 10))
        for view in (table.picture, table.act("1").image)
    ]
    assert seen[1] == seen[0] + 1


def test_eval_reports_completion_and_the_ablations(here, server, capsys):
    right = solutions(Tabletop("placement", 5))[0]
    replies = iter(["0", "No.", str(right), "Yes.", "0"])
    server.reply = lambda: next(replies)
    command = ["eval", "tabletop", "--out", "o", "--limit", "1", "--seed", "5", "--max-rounds", "2"]
    assert main([*command, *server.options, "--controls", "no_self_correction", "no_feedback"]) == 0
    assert "Complete by round: 0, 1 of 1. Recovered 1 of 1 errors." in capsys.readouterr().out
    controls = json.loads(Path("o/summary.json").read_text())["controls"]
    assert [each["completion"]["by_round"] for each in controls.values()] == [[0], [0, 0]]
