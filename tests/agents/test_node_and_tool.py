import operator
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import Command
from pydantic import BaseModel
from typing_extensions import TypedDict

from langgraph_reflect import InputError, Picture, create_reflect, reflect_node, reflect_tool
from langgraph_reflect.testing import ScriptedModel
from tests.support.agents import ANSWER, CONFIRMING, DRAFT, REVISING, call, question
from tests.support.fakes import scene

REDUCERS = pytest.mark.parametrize("combine", [add_messages, operator.add])


def custom_graph(combine, script, saver=None, answers_itself=False, **options):
    model = ScriptedModel(script)
    builder = StateGraph(TypedDict("State", {"chat": Annotated[list, combine], "audit": dict}))
    builder.add_node(
        "check",
        reflect_node(model, messages_key="chat", report_key="audit", **options),
    )
    if answers_itself:
        return builder.add_edge(START, "check").compile(saver)

    def answer(state):
        message = model.invoke(state["chat"])
        message.response_metadata["model_name"] = "scripted"  # as a provider's client does
        return {"chat": [message]}

    builder.add_node("answer", answer)
    return builder.add_edge(START, "answer").add_edge("answer", "check").compile(saver)


def chat():
    return {"chat": question()["messages"]}


@REDUCERS
@pytest.mark.parametrize("answers_itself", [False, True])
def test_the_history_holds_each_answer_once(drive, saver, combine, answers_itself):
    script = [DRAFT, *REVISING, "Yes.", *CONFIRMING]
    graph = custom_graph(combine, script, saver, answers_itself)
    streamed = [message for message, _ in drive.stream(graph, chat(), stream_mode="messages")]
    assert streamed[-1].text == ANSWER
    assert {message.id for message in streamed} == {streamed[-1].id}
    out = drive.invoke(graph, {"chat": [HumanMessage("Do you see a dog?")]})
    assert [m.text for m in out["chat"]] == ["Is there a dog?", ANSWER, "Do you see a dog?", "Yes."]
    assert [m.response_metadata["reflection"]["status"] for m in out["chat"][1::2]] == [
        "revised",
        "confirmed",
    ]
    assert out["audit"]["status"] == "confirmed"


@REDUCERS
def test_the_node_pauses_for_review(drive, saver, combine):
    graph = custom_graph(combine, [DRAFT, *REVISING], saver, answers_itself=True, review=True)
    assert "__interrupt__" in drive.invoke(graph, chat())
    assert [m.text for m in drive.invoke(graph, Command(resume="reject"))["chat"][1:]] == [DRAFT]


@pytest.mark.parametrize(
    ("script", "options", "status"),
    [
        ([DRAFT, OSError()], {}, "error"),
        ([DRAFT, *REVISING], {"shadow": True}, "revised"),
        ([call("x")], {}, "skipped"),
    ],
)
def test_the_node_leaves_the_draft_alone(drive, script, options, status):
    out = drive.invoke(custom_graph(add_messages, script, **options), chat())
    assert (out["audit"]["status"], len(out["chat"])) == (status, 2)
    assert out["chat"][-1].text == out["audit"]["draft"] != ANSWER


def test_the_node_takes_a_graph_and_a_pydantic_state_and_shows_its_stages():
    class State(BaseModel):
        messages: Annotated[list, add_messages]

    node = reflect_node(create_reflect(ScriptedModel([DRAFT, *REVISING])))
    graph = StateGraph(State).add_node("check", node).add_edge(START, "check").compile()
    assert graph.invoke(question())["messages"][-1].text == ANSWER
    assert "check:ground_and_mark" in graph.get_graph(xray=True).nodes
    with pytest.raises(InputError, match="set messages_key"):
        node.invoke(chat())


def test_with_no_picture_the_node_gives_the_model_the_messages_whole():
    model = ScriptedModel(["Sunny."])
    messages = [
        HumanMessage("Weather?"),
        call("look"),
        ToolMessage("sun", tool_call_id="call-look"),
    ]
    assert reflect_node(model).invoke({"messages": messages})["reflection"]["status"] == "skipped"
    assert model.calls == [messages]


def test_settings_can_change_for_one_run():
    graph = create_reflect(ScriptedModel([DRAFT, DRAFT, *REVISING]), color="blue").compile()
    assert graph.get_context_jsonschema()["properties"]["color"]["default"] == "blue"
    assert graph.invoke(question(), context={"max_rounds": 0})["reflection"]["rounds"] == 0
    report = graph.invoke(question(), context={"mark": "circle"})["reflection"]
    request = report["steps"][0]["request"]
    assert (request["mark_type"], request["color"]) == ("circle", "blue")


def test_an_agent_calls_the_tool_on_the_conversations_picture(drive):
    second_opinion = {"value": "yes", "kind": "presence", "thing": "dog"}
    tool = reflect_tool(ScriptedModel([second_opinion, REVISING[0], *REVISING[2:]]))
    model = ScriptedModel([call("check_image", question="Is there a dog?", draft=DRAFT), "Done."])
    events = drive.stream(
        create_agent(model, [tool]), question("Help."), stream_mode=["messages", "custom"]
    )
    [result] = [e[0] for mode, e in events if mode == "messages" and e[0].type == "tool"]
    assert result.text.startswith(f"Answer: {ANSWER}\nStatus: revised")
    assert result.artifact["draft"] == DRAFT
    assert "".join(e[0].text for mode, e in events if mode == "messages") == result.text + "Done."
    assert sum(mode == "custom" for mode, _ in events) == 5
    assert set(tool.tool_call_schema.model_fields) == {"question", "draft", "image"}


def test_the_tool_reports_what_it_cannot_look_at(tmp_path):
    scene().save(path := tmp_path / "private.png")
    tool = reflect_tool(ScriptedModel([]))
    assert "error (there is no picture" in tool.invoke({"question": "What?"})
    assert "skipped (the image is a path" in tool.invoke(
        {"question": "What?", "draft": "x", "image": str(path)}
    )


class Described:
    @property
    def tool_constructor(self):
        return reflect_tool(ScriptedModel(lambda _: "Yes."))

    @property
    def tool_invoke_params_example(self):
        data = Picture.from_pixels(scene()).block()["base64"]
        return {"question": "Is there a dog?", "image": f"data:image/png;base64,{data}"}


class TestToolUnit(Described, ToolsUnitTests):
    pass


class TestToolIntegration(Described, ToolsIntegrationTests):
    pass


def test_the_tool_works_outside_any_graph():
    described = Described()
    assert "Status: confirmed" in described.tool_constructor.invoke(
        described.tool_invoke_params_example
    )
