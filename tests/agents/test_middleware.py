"""Real `create_agent` and `SqliteSaver`, through both the sync and the async API."""

import json
import os
import random
import subprocess
import sys

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    wrap_model_call,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from PIL import Image
from pydantic import BaseModel

from benchmarks.capable import box
from langgraph_reflect import (
    InputError,
    Picture,
    ReflectMiddleware,
    TraceStore,
    create_mirror,
    create_reflect,
)
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import (
    ANSWER,
    CONFIRMING,
    DOG,
    DRAFT,
    MIRROR_REVISING,
    REVISING,
    THREAD,
    agent_on,
    call,
    overruled,
    planned,
    question,
    read,
    revising,
)
from tests.support.fakes import doubt, file_bytes, pictures_in, scene


def texts(messages):
    return [str(message.text) for message in messages]


def say(text):
    return {"messages": [HumanMessage(text)]}


@pytest.mark.parametrize("subgraphs", [False, True])
def test_stream_state_and_history_agree(drive, saver, subgraphs):
    _, agent = agent_on([DRAFT, *REVISING], checkpointer=saver)
    events = drive.stream(
        agent, question(), stream_mode=["messages", "updates", "custom"], subgraphs=subgraphs
    )

    def of(mode):
        return [event[-1] for event in events if event[-2] == mode]

    [(streamed, where)] = of("messages")
    state = agent.get_state(THREAD).values
    assert texts(state["messages"]) == ["Is there a dog?", ANSWER]
    assert (streamed, where["langgraph_node"]) == (state["messages"][-1], "model")
    assert streamed.response_metadata["reflection"] == state["reflection"]
    assert (state["reflection"]["status"], state["reflection"]["draft"]) == ("revised", DRAFT)
    stages = [event["stage"] for event in of("custom")]
    assert stages == ["draft", *["ground_and_mark", "look"] * 2, "terminate"]
    history = [snapshot.values["messages"] for snapshot in agent.get_state_history(THREAD)]
    assert {text for messages in history for text in texts(messages)} == {"Is there a dog?", ANSWER}


async def test_the_event_stream_shows_no_draft_or_critic_token():
    _, agent = agent_on([DRAFT, *REVISING, "Hello there."])

    async def tokens(inputs):
        events = [event async for event in agent.astream_events(inputs, version="v2")]
        return "".join(
            e["data"]["chunk"].text for e in events if e["event"] == "on_chat_model_stream"
        )

    assert await tokens(question()) == ""
    assert await tokens(say("Hi")) == "Hello there."


def test_a_turn_without_an_image_streams_as_usual_at_no_cost(drive):
    model, agent = agent_on(["Hello to you."])
    chunks = [chunk for chunk, _ in drive.stream(agent, say("Hi?"), stream_mode="messages")]
    assert texts(chunks) == ["Hello", " to", " you.", ""]
    assert len(model.calls) == 1


def test_each_turn_has_its_own_report(drive, saver):
    script = [DRAFT, *REVISING, "Welcome.", "Yes.", *CONFIRMING, "Paris."]
    model, agent = agent_on(script, checkpointer=saver, reflect={"lookback": 9})
    turns = [
        question(),
        say("Thanks!"),
        say("Do you see a dog?"),
        say("What is the capital of France?"),
    ]
    reports = [drive.invoke(agent, turn)["reflection"] for turn in turns]
    assert [(report["status"], report["answer"]) for report in reports] == [
        ("revised", ANSWER),
        ("skipped", "Welcome."),
        ("confirmed", "Yes."),
        ("skipped", "Paris."),
    ]
    assert texts(model.calls[1 + len(REVISING)]) == ["Is there a dog?", ANSWER, "Thanks!"]


@pytest.mark.parametrize("place", ["before", "after"])
def test_a_guardrail_sees_the_revised_answer_in_either_order(drive, place):
    guard = PIIMiddleware("email", apply_to_output=True)
    script = [DRAFT, *revising("Yes, rex@example.com.")]
    _, agent = agent_on(script, **{place: [guard]})
    assert drive.invoke(agent, question())["messages"][-1].text == "Yes, [REDACTED_EMAIL]."


def test_a_guardrail_that_wraps_the_model_sees_it_too():
    @wrap_model_call
    def shout(request, handler):
        return AIMessage(handler(request).result[0].text.upper())

    out = agent_on([DRAFT, *REVISING], before=[shout])[1].invoke(question())
    assert (out["messages"][-1].text, out["reflection"]["status"]) == (ANSWER.upper(), "revised")


def test_a_picture_from_a_tool_is_checked(drive):
    @tool
    def camera() -> list:
        """Take a photo."""
        return [Picture.from_pixels(scene()).block()]

    model, agent = agent_on(
        [call("camera"), DRAFT, *REVISING], tools=[camera], system_prompt="Be kind."
    )
    out = drive.invoke(agent, say("Is there a dog?"))
    assert [message.type for message in out["messages"]] == ["human", "ai", "tool", "ai"]
    assert out["messages"][-1].text == ANSWER
    critique = model.calls[2]
    assert [message.type for message in critique] == [
        "system",
        "human",
        "ai",
        "human",
        "ai",
        "human",
    ]
    assert [image.size for image in pictures_in(critique)] == [(400, 300)]


@pytest.mark.parametrize("direct", [False, True])
def test_tools_still_run_and_stream_in_a_turn_with_a_picture(drive, direct):
    @tool(return_direct=direct)
    def weather() -> str:
        """Look outside."""
        return "sunny"

    _, agent = agent_on([call("weather"), DRAFT, *REVISING], tools=[weather])
    events = drive.stream(agent, question(), stream_mode=["messages", "values"])
    streamed = [event[0] for mode, event in events if mode == "messages"]
    assert streamed[0].tool_calls[0]["name"] == "weather"
    assert texts(streamed) == ["", "sunny", *([] if direct else [ANSWER])]
    assert events[-1][1]["reflection"]["status"] == ("skipped" if direct else "revised")


class Sighting(BaseModel):
    dog: bool


LOCATED = {"fields": [{"number": 1, "question": "Is there a dog?", "box": box(1)}]}
SEEN = {"values": [{"number": 1, "value": True}]}
SEEN_AGAIN = [SEEN, LOCATED, *overruled("yes")[1:]]
BY_MIRROR = {"method": "mirror", "grounder": DOG}
PROPOSING = [doubt("dog", check="Is there a dog?", expected="no"), *MIRROR_REVISING[1:]]


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
@pytest.mark.parametrize(
    ("script", "options", "status", "final"),
    [
        ([False, *SEEN_AGAIN], {}, "revised", True),
        ([True, SEEN], {}, "confirmed", True),
        ([False, SEEN, LOCATED, read("no")], {}, "unsure", False),
        ([False, *PROPOSING, True], BY_MIRROR, "revised", True),
        ([False, *PROPOSING, False], BY_MIRROR, "unsure", False),
        ([False, *PROPOSING, TimeoutError()], BY_MIRROR, "error", False),
    ],
)
def test_structured_output_is_never_stale(drive, saver, strategy, script, options, status, final):
    def reply(dog):
        if not isinstance(dog, bool):
            return dog
        return call("Sighting", dog=dog) if strategy is ToolStrategy else {"dog": dog}

    script = [*map(reply, script)]
    _, agent = agent_on(
        script, response_format=strategy(Sighting), checkpointer=saver, reflect=options
    )
    out = drive.invoke(agent, question())
    assert out["structured_response"] == Sighting(dog=final)
    assert (out["reflection"]["status"], json.loads(out["reflection"]["answer"])) == (
        status,
        {"dog": final},
    )
    assert [m.type for m in out["messages"]] == [
        "human",
        "ai",
        *["tool"] * (strategy is ToolStrategy),
    ]


@pytest.mark.parametrize(
    ("decisions", "status", "answer"),
    [
        (["approve"], "revised", ANSWER),
        (["reject"], "unsure", DRAFT),
        ([{"answer": "A wolf."}], "revised", "A wolf."),
        (["aprove", "approve"], "revised", ANSWER),
    ],
)
def test_review_pauses_and_resuming_repeats_nothing(
    drive, saver, tmp_path, decisions, status, answer
):
    options = {"review": True, "traces": tmp_path / "traces"}
    model, agent = agent_on(
        [ConnectionError(), DRAFT, *REVISING],
        checkpointer=saver,
        reflect=options,
        before=[
            ModelRetryMiddleware(initial_delay=0, retry_on=(ConnectionError,), on_failure="error")
        ],
    )
    out = drive.invoke(agent, question())
    for decision in decisions:
        [pause] = out["__interrupt__"]
        assert (pause.value["draft"], pause.value["answer"]) == (DRAFT, ANSWER)
        assert len(out["messages"]) == 1
        out = drive.invoke(agent, Command(resume=decision))
    assert texts(out["messages"][1:]) == [answer]
    assert (out["reflection"]["status"], out["reflection"]["answer"]) == (status, answer)
    assert len(model.calls) == 2 + len(REVISING)
    assert len(TraceStore(tmp_path / "traces").ids()) == 1


async def test_review_under_the_async_saver(tmp_path):
    async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "a.db")) as saver:
        _, agent = agent_on([DRAFT, *REVISING], checkpointer=saver, reflect={"review": True})
        assert "__interrupt__" in await agent.ainvoke(question(), THREAD)
        assert (await agent.ainvoke(Command(resume="approve"), THREAD))["messages"][
            -1
        ].text == ANSWER


def test_a_review_that_could_never_be_resumed_gives_the_draft():
    out = agent_on([DRAFT, *REVISING], reflect={"review": True})[1].invoke(question())
    assert (out["messages"][-1].text, out["reflection"]["status"]) == (DRAFT, "error")


def test_structured_output_keeps_its_class_across_a_strict_review():
    saver = InMemorySaver(serde=JsonPlusSerializer(allowed_msgpack_modules=None))
    script = [call("Sighting", dog=False), *SEEN_AGAIN]
    _, agent = agent_on(
        script, response_format=Sighting, checkpointer=saver, reflect={"review": True}
    )
    agent.invoke(question(), THREAD)
    assert agent.invoke(Command(resume="reject"), THREAD)["structured_response"] == Sighting(
        dog=False
    )


def test_a_turn_that_other_middleware_ends_does_not_keep_the_last_report(drive, saver):
    script = ["Yes.", *CONFIRMING, ConnectionError()]
    _, agent = agent_on(script, checkpointer=saver, before=[ModelRetryMiddleware(max_retries=0)])
    statuses = [drive.invoke(agent, question())["reflection"]["status"] for _ in range(2)]
    assert statuses == ["confirmed", "skipped"]


def test_a_confirmed_answer_needs_no_review(saver):
    _, agent = agent_on(["Yes.", *CONFIRMING], checkpointer=saver, reflect={"review": True})
    assert agent.invoke(question(), THREAD)["messages"][-1].text == "Yes."


def test_shadow_mode_reports_and_changes_nothing(drive, tmp_path):
    _, agent = agent_on([DRAFT, *REVISING], reflect={"shadow": True, "traces": tmp_path})
    events = drive.stream(agent, question(), stream_mode=["messages", "values"])
    assert texts(event[0] for mode, event in events if mode == "messages") == [
        "No,",
        " the",
        " yard",
        " is",
        " empty.",
        "",
    ]
    out = events[-1][1]
    assert out["messages"][-1].text == DRAFT
    assert (out["reflection"]["answer"], out["reflection"]["shadow"]) == (ANSWER, True)
    assert [trace.report["status"] for trace in TraceStore(tmp_path)] == ["revised"]


BROKEN_PICTURE = {"type": "image", "mime_type": "image/png", "base64": "AAAA"}


@pytest.mark.parametrize(
    ("inputs", "status", "cause"),
    [
        (question(), "error", "critique failed: ConnectionError: down"),
        (
            {"messages": [HumanMessage([BROKEN_PICTURE, "Is there a dog?"])]},
            "error",
            "not an image",
        ),
        (
            {"messages": [HumanMessage(question()["messages"][0].content * 17)]},
            "error",
            "limit of 16",
        ),
        (
            {"messages": [HumanMessage([{"type": "image", "url": "/a.png"}, "What?"])]},
            "skipped",
            "never opened",
        ),
        (
            {"messages": [HumanMessage([{"type": "image", "file_id": "f1"}, "What?"])]},
            "skipped",
            "file id",
        ),
    ],
)
def test_whatever_goes_wrong_the_user_gets_the_draft(drive, inputs, status, cause):
    _, agent = agent_on([DRAFT, ConnectionError("down")])
    events = drive.stream(agent, inputs, stream_mode=["messages", "values"])
    assert texts(event[0] for mode, event in events if mode == "messages") == [DRAFT]
    report = events[-1][1]["reflection"]
    assert (report["status"], report["answer"]) == (status, DRAFT)
    assert cause in report["reason"]


def test_an_image_store_that_cannot_be_written_keeps_the_draft(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LANGGRAPH_REFLECT_IMAGES", str(tmp_path / "file"))
    out = agent_on([DRAFT])[1].invoke(question())
    assert (out["messages"][-1].text, out["reflection"]["status"]) == (DRAFT, "error")


def test_a_failure_of_the_agents_own_call_is_still_the_agents(drive):
    with pytest.raises(ConnectionError):
        drive.invoke(agent_on([ConnectionError()])[1], question())


def test_it_checks_with_the_model_that_this_call_uses():
    models = {name: ScriptedModel([DRAFT, *REVISING]) for name in "ab"}

    class PerUser(AgentMiddleware):
        def wrap_model_call(self, request, handler):
            return handler(request.override(model=models[request.runtime.context["user"]]))

    _, agent = agent_on([], before=[PerUser()])
    for name, model in models.items():
        # The agent's own context is not taken for the graph's settings.
        out = agent.invoke(question(), context={"user": name, "max_rounds": 0, "color": "plaid"})
        assert (out["messages"][-1].text, len(model.calls)) == (ANSWER, 1 + len(REVISING))


def test_a_papers_graph_is_built_by_its_name():
    out = agent_on([DRAFT, *MIRROR_REVISING], reflect=BY_MIRROR)[1].invoke(question())
    assert (out["messages"][-1].text, out["reflection"]["steps"][0]["grounder"]) == (
        ANSWER,
        "fixed",
    )


@pytest.mark.parametrize("compiled", [False, True])
def test_a_given_graph_keeps_its_own_model(compiled):
    graph = create_mirror(ScriptedModel(MIRROR_REVISING), grounder=DOG)
    middleware = ReflectMiddleware(graph=graph.compile() if compiled else graph)
    agent = create_agent(ScriptedModel([DRAFT]), middleware=[middleware])
    assert agent.invoke(question())["messages"][-1].text == ANSWER


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "auto, claims, mirror"),
        ({"model": "other"}, "graph=create_mirror"),
        ({"method": "mirror", "rule": "best"}, "weighed, last"),
        ({"rule": "last"}, 'option rule: add method="mirror"'),
        ({"rule": "last", "guard": True}, 'option rule: add method="mirror"'),
        ({"shadow": True, "review": True}, "nothing to review"),
        ({"graph": create_reflect(ScriptedModel([])), "max_rounds": 1}, "give max_rounds when"),
    ],
)
def test_bad_options_fail_at_once(options, message):
    with pytest.raises(InputError, match=message):
        ReflectMiddleware(**options)


def test_the_agents_diagram_shows_the_stages():
    nodes = agent_on([])[1].get_graph(xray=True).nodes
    assert {"critique", "ground_and_mark", "revise"} <= {name.split(":")[-1] for name in nodes}


def test_a_preview_is_shown_to_the_user_and_never_to_the_model(saver):
    model, agent = agent_on(
        [DRAFT, *REVISING, "Bye."], checkpointer=saver, reflect={"show_marks": True}
    )
    answer = agent.invoke(question(), THREAD)["messages"][-1]
    assert answer.text == ANSWER
    assert answer.content[-1]["image_url"]["url"].startswith("data:image/jpeg;base64,")
    agent.invoke(say("Thanks"), THREAD)
    assert model.calls[-1][1].content == [{"type": "text", "text": ANSWER}]


def megabyte_question():
    noise = Image.frombytes("RGB", (577, 577), random.Random(0).randbytes(577 * 577 * 3))
    data = file_bytes(noise)
    assert len(data) == pytest.approx(1_000_000, rel=0.01)
    return question("What colour is the cap?", data)


TWO_ROUNDS = [planned("red", "What colour is the cap?", "text"), *overruled("blue")]


def test_two_rounds_add_little_to_the_one_copy_of_the_picture_that_after_agent_writes(tmp_path):
    def written(name, middleware):
        with SqliteSaver.from_conn_string(str(tmp_path / name)) as saver:
            agent = create_agent(
                ScriptedModel(["red", *TWO_ROUNDS]), middleware=middleware, checkpointer=saver
            )
            out = agent.invoke(megabyte_question(), THREAD)
        return out, (tmp_path / name).stat().st_size

    _, bare = written("bare.db", [])
    out, checked = written("checked.db", [ReflectMiddleware()])
    assert out["reflection"]["rounds"] == 2
    assert checked - bare <= 1_550_000


RESUMING = """
import json, os, sys
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command
from tests.support.agents import *

database, step = sys.argv[1:]
replies = iter({"crash": [DRAFT, REVISING[0]], "go on": REVISING[1:], "approve": []}[step])
inputs = {"crash": question(), "go on": None, "approve": Command(resume="approve")}[step]
with SqliteSaver.from_conn_string(database) as saver:
    script = lambda _: next(replies, None) or os._exit(9)
    _, agent = agent_on(script, checkpointer=saver, reflect={"review": True})
    out = agent.invoke(inputs, THREAD, durability="sync")
print(json.dumps([[m.text for m in out["messages"][1:]], out.get("reflection", {}).get("draft")]))
"""


def test_a_crash_and_a_review_each_resume_in_a_new_process_under_strict_msgpack(tmp_path):
    def process(step):
        command = [sys.executable, "-c", RESUMING, tmp_path / "c.db", step]
        done = subprocess.run(
            command, capture_output=True, env=os.environ | {"LANGGRAPH_STRICT_MSGPACK": "true"}
        )
        assert done.stderr == b""
        return json.loads(done.stdout) if done.returncode == 0 else done.returncode

    assert process("crash") == 9
    assert process("go on") == [[], None]
    assert process("approve") == [[ANSWER], DRAFT]
