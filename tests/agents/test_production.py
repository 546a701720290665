"""Cost, privacy and figures: what running the middleware for many users needs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.callbacks import BaseCallbackHandler, UsageMetadataCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from PIL import Image

from benchmarks.capable import Capable, claim
from langgraph_reflect import ReflectMiddleware, TraceStore, check, image_message
from langgraph_reflect.cli.main import main
from langgraph_reflect.models.grounders.conventions import convention_of
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.verifiers import Finding
from tests.support.agents import THREAD, call, question
from tests.support.fakes import file_bytes, knowing, pictures_in, scene

RED = [claim("red", "What colour is the van?")]


def agent_with(reader, *before, saver=None, **options):
    middleware = [*before, ReflectMiddleware(**options)]
    return create_agent(reader.model, middleware=middleware, checkpointer=saver)


def van(seen="red", draft="It is red."):
    return Capable({"colour": seen}, RED, draft)


def test_a_sample_checks_that_share_of_turns_and_the_rest_cost_nothing():
    reader = van()
    agent = agent_with(reader, sample=0.25)
    asked = question()["messages"][0]
    turns = (asked.model_copy(update={"id": str(n)}) for n in range(60))
    statuses = [agent.invoke({"messages": [each]})["reflection"]["status"] for each in turns]
    checked = statuses.count("confirmed")
    assert 8 <= checked <= 22 and len(reader.model.calls) == 60 + 2 * checked


def test_a_context_is_given_for_one_run_or_by_a_function(saver):
    reader = van()
    agent = agent_with(reader, saver=saver)
    asked = question("What colour is the van?")
    agent.invoke({**asked, "context": "The van is green."}, THREAD)
    agent.invoke(question("What colour is the van?"), THREAD)
    agent_with(reader, context=lambda state: "The van is green.").invoke(asked)
    told = ["green" in each[-1].text for each in reader.requests("plan")]
    assert told == [True, False, True]


@pytest.mark.parametrize(("given", "limit"), [(1, 1), (3, 1), (16, 4), (16, None)])
def test_no_request_has_more_pictures_than_the_limit(given, limit):
    reader = Capable({"colour": "blue", "sign": "stop"}, [*RED, claim("stop", "The sign?")])
    pictures = [scene((160, 120 + n)) for n in range(given)]
    report = check(pictures, "A red van at stop.", model=reader.model, max_pictures=limit)
    assert report["answer"] == "A blue van at stop."
    assert max(len(pictures_in(each)) for each in reader.model.calls) <= (limit or 16)


def test_a_limit_that_the_server_names_is_learnt():
    reader = van("blue")

    def strict(messages):
        if len(pictures_in(messages)) > 1:
            return ValueError("At most 1 image(s) may be provided in one prompt.")
        return reader.reply(messages)

    assert check(scene(), "It is red.", model=ScriptedModel(strict))["answer"] == "It is blue."


@pytest.mark.parametrize(("steps", "sent"), [(2, 2), (6, 1), (17, 1)])
def test_a_screenshot_agent_is_checked_against_its_latest_screen(steps, sent):
    history, reader = [HumanMessage("Paint the van.")], van()
    for n in range(steps):
        shot = image_message(scene((200 + n, 100)), "").content[:1]
        history += [call("click", x=n), ToolMessage(shot, tool_call_id="call-click")]
    out = agent_with(reader).invoke({"messages": history})
    [plan] = reader.requests("plan")
    assert out["reflection"]["status"] == "confirmed"
    assert [each.width for each in pictures_in(plan)] == [*range(200, 200 + steps)][-sent:]
    assert [m.type for m in plan] == ["human", "ai"] * (steps + 1) + ["human"]
    assert all(message.content for message in plan)


def test_a_summary_is_no_part_of_the_question(tmp_path):
    summarize = SummarizationMiddleware(
        ScriptedModel(lambda _: "We spoke of cats."), trigger=("messages", 3), keep=("messages", 1)
    )
    history = ["Hi", AIMessage("Hello"), *question("What colour is the van?")["messages"]]
    out = agent_with(van(), summarize, traces=tmp_path).invoke({"messages": history})
    [start] = TraceStore(tmp_path).read(out["reflection"]["trace_id"]).of_type("start")
    assert "cats" in out["messages"][0].text and start["question"] == "What colour is the van?"


@pytest.mark.parametrize("thought", ['<think>A "red" one? {"a": 1}</think>\n', "Hm, red.</think>"])
def test_thinking_in_the_text_is_ignored(thought):
    reader = van("blue")

    def thinking(messages):
        said = reader.reply(messages)
        return thought + (said if isinstance(said, str) else json.dumps(said))

    agent = create_agent(ScriptedModel(thinking), middleware=[ReflectMiddleware()])
    assert agent.invoke(question("Describe it."))["messages"][-1].text == "It is blue."


@pytest.mark.parametrize("text", ["No", "Yes, hm</think>No"])
def test_a_thoughts_tokens_are_not_the_replys(text):
    pieces = {"Yes": -3, ", hm": -3, "</think>": 0, "No": -0.1}
    tokens = [{"token": token, "logprob": logprob} for token, logprob in pieces.items()]
    reply = Reply.read(AIMessage(text, response_metadata={"logprobs": {"content": tokens}}), 0)
    assert (reply.text, reply.probability) == ("No", pytest.approx(0.905, abs=0.001))


@pytest.mark.parametrize("ending", [{"status": "incomplete"}, {"stopReason": "max_tokens"}])
def test_a_reply_that_was_cut_off_is_known_to_be(ending):
    assert Reply.read(AIMessage("12", response_metadata=ending), 0).truncated
    assert not Reply.read(AIMessage("12", response_metadata={"status": "completed"}), 0).truncated


def test_a_turned_phone_photo_stays_within_providers_limits():
    photo = Image.merge("RGB", [Image.effect_noise((3000, 2250), 30) for _ in range(3)])
    exif = photo.getexif()
    exif[0x0112] = 6
    data = file_bytes(photo, "JPEG", quality=75, exif=exif)
    message = image_message(data, "What is it?")
    assert len(data) < 3_700_000 and len(message.content[0]["base64"]) < 5_000_000
    assert pictures_in([message])[0].size == (2250, 3000)


@pytest.mark.parametrize(
    ("name", "convention"),
    [
        ("/models/molmo/Qwen2.5-VL-7B-Instruct/", "qwen2.5-vl"),
        ("/runs/gemini-distil/smolvlm", None),
        ("Qwen/Qwen3.5-9B", "qwen3-vl"),
        ("allenai/Molmo2-8B", "molmo2"),
        ("allenai/MolmoPoint-8B", None),
    ],
)
def test_coordinates_go_by_the_models_own_name(name, convention):
    assert convention_of(name) == convention


def test_stages_and_verifiers_are_named_runs_whose_tokens_count(drive):
    class Names(BaseCallbackHandler):
        def __init__(self):
            self.seen = set()

        def on_chain_start(self, serialized, inputs, name=None, **_):
            self.seen.add(name)

    def asking(claims, scene):
        scene.ask("Well?")

    def counted(messages):
        said = reader.reply(messages)
        usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
        text = said if isinstance(said, str) else json.dumps(said)
        return AIMessage(text, usage_metadata=usage, response_metadata={"model_name": "m"})

    reader, callbacks = van(), [Names(), UsageMetadataCallbackHandler()]
    agent = create_agent(ScriptedModel(counted), middleware=[ReflectMiddleware(verifiers=[asking])])
    out = drive.invoke(agent.with_config(callbacks=callbacks), question("Describe it."))
    assert {"critique", "measure", "asking", "look", "decide"} <= callbacks[0].seen
    assert callbacks[1].usage_metadata["m"]["input_tokens"] == 40
    assert out["reflection"]["usage"]["input_tokens"] == 30


@pytest.mark.parametrize(
    "redact", [True, lambda text: text.replace("Morgan", "*").replace("4711", "*")]
)
def test_personal_data_stays_out_of_reports_events_and_traces(redact, tmp_path):
    reader = Capable({"name": "Morgan Ray"}, draft='{"name": "Morgan Roy", "id": 4711}')
    agent = agent_with(reader, redact=redact, traces=tmp_path, verifiers=[knowing({"/id": 1})])
    events = list(agent.stream(question("Is it Morgan's?"), stream_mode=["custom", "values"]))
    out, custom = events[-1][1], [event for mode, event in events if mode == "custom"]
    assert "Morgan Ray" in out["messages"][-1].text and out["reflection"]["doubts"] == ["/id"]
    [trace] = TraceStore(tmp_path)
    kept = [out["reflection"], out["messages"][-1].response_metadata, custom, trace.events]
    assert custom and "Morgan" not in str(kept) and " 4711" not in str(kept)
    assert not (tmp_path / "images").exists()
    assert main(["traces", "show", trace.id, "--traces", str(tmp_path)]) == 0


@pytest.mark.usefixtures("here")
def test_traces_are_counted_and_filtered(capsys):
    reader = Capable({}, draft='{"items": [{"price": 1}]}')
    agent = agent_with(reader, traces="t", verifiers=[knowing({"/items/0/price": 2})])
    broken = HumanMessage(
        [{"type": "image", "base64": "AAAA", "mime_type": "image/png"}, "What is it?"]
    )
    for inputs in question(), question(), {"messages": ["Hi"]}, {"messages": [broken]}:
        agent.invoke(inputs)

    def printed(command):
        assert main(["traces", *command.split(), "--traces", "t"]) == 0
        return capsys.readouterr().out

    [stats] = json.loads(printed("stats --json"))["by_day_and_model"]
    assert (stats["model"], stats["turns"], stats["model_calls"]) == ("scripted", 4, 2)
    assert [stats["statuses"][each] for each in ("unsure", "skipped", "error")] == [2, 1, 1]
    assert stats["doubts_by_field"] == {"/items/*/price": 2} and stats["median_seconds"] > 0
    assert "/items/*/price      2" in printed("stats")
    filters = (
        "--doubts",
        "--status skipped",
        "--field /items/*/price",
        "--until 2020-01-01",
        "--model x",
    )
    assert [len(json.loads(printed(f"list --json {each}"))) for each in filters] == [2, 1, 2, 0, 0]
    command = f"{sys.executable} -m langgraph_reflect traces list --traces t | true"
    assert subprocess.run(command, shell=True, capture_output=True).stderr == b""


@pytest.mark.usefixtures("here")
def test_reviews_are_enough_to_fit_a_calibration(capsys):
    def scanner(claims, scene):
        """It reads the blue, and is sure where that is right."""
        _, is_sure, read = scene.pictures[0].pixels.getpixel((0, 0))
        for each in claims:
            yield Finding(each.id, each.value == read, read, 0.99 if is_sure else 0.55)

    reader = Capable({}, draft='{"n": 0}')
    options = {"verifiers": [scanner], "max_rounds": 0}
    agent = agent_with(reader, saver=InMemorySaver(), review="doubts", traces="t", **options)
    for n in range(1, 61):
        thread = {"configurable": {"thread_id": n}}
        agent.invoke(question(image=Image.new("RGB", (8, 8), (0, n % 3 == 0, n))), thread)
        agent.invoke(Command(resume={"values": {"/n": 0 if n % 3 else n}}), thread)
    calls = len(reader.model.calls)
    assert main("calibrate --traces t --out c.json --max-break-rate 0.2".split()) == 0
    assert "Only doubted claims were reviewed" in capsys.readouterr().out
    assert len(reader.model.calls) == calls
    agent = agent_with(reader, calibration=Path("c.json"), **options)
    pictures = (Image.new("RGB", (8, 8), colour) for colour in ((0, 1, 99), (0, 0, 99), (0, 1, 0)))
    reports = [agent.invoke(question(image=each))["reflection"] for each in pictures]
    assert [each["record"]["n"] for each in reports] == [99, 0, 0]
    assert reports[2]["confidence"] is None
