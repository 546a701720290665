"""Each provider's errors, schemas and files, through its real client."""

import io
import json
import re
import threading

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from PIL import Image

from benchmarks.capable import Capable, purpose_of
from langgraph_reflect import ReflectMiddleware, check, image_message
from langgraph_reflect.checking.calibration import same_model
from langgraph_reflect.errors import status_of
from langgraph_reflect.graphs.looks.capable.planning import Plan
from langgraph_reflect.graphs.runtime.nodes import may_pass
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.attachments import sendable
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.served import served_model
from tests.support.fakes import file_bytes, pictures_in, scene
from tests.support.pages import pdf
from tests.support.providers import APIS, Mock, Refused, providers
from tests.support.server import serving

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])
each_api = pytest.mark.parametrize("api", APIS)

NO_CLAIMS = {"claims": []}
BY_DECODING = {
    "openai": r'"response_format": \{.*"json_schema".*"strict": true',
    "responses": r'"format": \{"type": "json_schema".*"strict": true',
    "anthropic": r'"output_config": \{"format"',
    "gemini": r'"responseJsonSchema"',
    "ollama": r'"format": \{',
    "bedrock": r'"outputConfig": \{"textFormat"',
    "invokemodel": r'"output_config": \{"format"',
}
FORCED = r'"tool_choice": \{[^}]*"Plan"|"toolChoice": \{"tool"|"mode": "ANY"'


@pytest.fixture(scope="module")
def mock():
    with providers() as running:
        yield running


def error_of(model):
    try:
        model.invoke("Well?")
    except Exception as error:
        return error
    pytest.fail("it answered")


@each_api
def test_a_status_is_known_and_only_a_passing_one_is_retried(mock, api):
    model, statuses = mock.client(api), [400, 403, 408, 429, 500, 503]
    mock.play([Refused("no", status) for status in statuses])
    errors = [error_of(model) for _ in statuses]
    assert [status_of(error) for error in errors] == statuses
    assert [may_pass(error) for error in errors] == [False, False, True, True, True, True]


@each_api
def test_a_timeout_and_a_closed_port_are_retried(mock, api):
    released = threading.Event()
    brief = {"client_kwargs": {"timeout": 0.1}} if api == "ollama" else {"timeout": 0.1}
    with serving(lambda *_: released.wait(10) and (500, {})) as url:
        model = Mock(url).client(api, **brief)
        late = error_of(model)
        released.set()
    errors = late, error_of(model)
    assert [(may_pass(error), status_of(error)) for error in errors] == [(True, None)] * 2


@pytest.mark.parametrize(
    ("code", "passes"), [("throttlingException", True), ("validationException", False)]
)
def test_a_fault_within_a_bedrock_stream_has_only_a_name(code, passes):
    from botocore.exceptions import EventStreamError

    assert may_pass(EventStreamError({"Error": {"Code": code}}, "ConverseStream")) == passes


def plan(chat):
    return json.loads(chat.converse("test", [Turn("user", ["Well?"])], schema=Plan).text)


def bodies(mock):
    return [json.dumps(request.body) for request in mock.requests]


@each_api
def test_a_reply_is_held_by_decoding_then_by_a_forced_tool_then_by_the_prompt(mock, api):
    chat = Chat(mock.client(api))
    mock.play([NO_CLAIMS])
    assert plan(chat) == NO_CLAIMS and re.search(BY_DECODING[api], bodies(mock)[0])

    mock.play([NO_CLAIMS] * 2, refusing=BY_DECODING[api])
    assert plan(chat) == plan(chat) == NO_CLAIMS and len(mock.refused) == 1
    assert all(bool(re.search(FORCED, body)) == (api != "ollama") for body in bodies(mock))

    mock.play([NO_CLAIMS], refusing="required")
    assert plan(chat) == NO_CLAIMS


@pytest.mark.filterwarnings("ignore:You are attempting to use structured output")
def test_a_claude_that_thinks_is_held_and_never_offered_a_tool_that_it_may_skip(mock):
    chat = Chat(mock.client("anthropic", thinking={"type": "enabled", "budget_tokens": 1024}))
    for refusing in None, "output_config":
        mock.play([NO_CLAIMS], refusing=refusing)
        assert plan(chat) == NO_CLAIMS and "tools" not in mock.requests[0].body
        assert ("output_config" in mock.requests[0].body) == (refusing is None)


def test_a_fallback_and_a_base_url_are_each_held_in_their_own_way(mock):
    mock.play([Refused("not allowed", 403), NO_CLAIMS])
    assert plan(Chat(served_model("m", mock.url).with_fallbacks([mock.client("ollama")])))
    assert all(map(re.search, (BY_DECODING["openai"], BY_DECODING["ollama"]), bodies(mock)))


def test_a_question_that_is_refused_does_not_switch_the_schema_off(mock):
    chat = Chat(mock.client("openai"))
    mock.play([*[Refused("that picture is damaged")] * 3, NO_CLAIMS])
    with pytest.raises(Exception, match="damaged"):
        plan(chat)
    assert plan(chat) == NO_CLAIMS and "response_format" in mock.requests[-1].body


@each_api
def test_a_low_cap_is_raised_for_a_list_and_kept_for_a_draft(mock, api):
    mock.play(Capable({"": "1"}, draft=json.dumps({f"k{n}": 1 for n in range(40)})).reply)
    cap = {"num_predict" if api == "ollama" else "max_tokens": 512}
    assert (
        check(scene(), question="Read it.", model=mock.client(api, **cap))["status"] == "confirmed"
    )
    caps = [int(re.search(r'(?:max\w*okens|num_predict)": (\d+)', b)[1]) for b in bodies(mock)]
    assert caps[0] == 512 and caps[1] >= 40 * 60


def test_a_server_with_no_room_to_give_gets_the_models_own_cap(mock):
    mock.play([Refused("'max_completion_tokens' is too large: 2048"), NO_CLAIMS])
    assert plan(Chat(served_model("m", mock.url, 512))) == NO_CLAIMS
    last = mock.requests[-1].body
    assert last["max_completion_tokens"] == 512 and "response_format" in last


def invoice(pages=1, padding=0):
    data = pdf(*([f"Total {number}.90"] for number in range(1, pages + 1)))
    return data + b"\n%" + b"0" * padding + data[data.rindex(b"\nstartxref") :] if padding else data


def sent_files(mock):
    return len(re.findall("JVBER", bodies(mock)[-1]))


def test_image_message_names_its_pdfs_as_bedrock_wants(mock):
    mock.play(["Yes"])
    first, again = image_message([invoice(), invoice()], "Well?"), image_message(invoice(), "")
    mock.client("bedrock").invoke([first, AIMessage("No."), again])
    assert sent_files(mock) == 3


@pytest.mark.parametrize(("api", "copies", "files"), [("ollama", 1, 0), ("bedrock", 6, 5)])
def test_an_agents_own_call_keeps_to_its_providers_limits(mock, drive, api, copies, files):
    mock.play(["Yes"])
    agent = create_agent(mock.client(api), middleware=[ReflectMiddleware(sample=0)])
    out = drive.invoke(agent, {"messages": [image_message([invoice()] * copies, "Well?")]})
    assert (out["messages"][-1].text, sent_files(mock)) == ("Yes", files)


@each_api
def test_a_pdf_in_any_form_reaches_each_provider(mock, api):
    file = image_message(invoice(2), "").content[0]
    inline = {
        "filename": "März 1.pdf",
        "file_data": f"data:application/pdf;base64,{file['base64']}",
    }
    message = HumanMessage(
        [file, file, {"type": "file", "file": inline}, {"type": "text", "text": "?"}]
    )
    mock.play(["Yes"])
    model = mock.client(api)
    model.invoke(sendable([message], model))
    pages = len(pictures_in(mock.requests[0].messages))
    assert (sent_files(mock), pages) == ((0, 6) if api == "ollama" else (3, 0))


@pytest.mark.parametrize(
    ("api", "pages", "padding", "copies", "files"),
    [
        ("bedrock", 1, 4_600_000, 1, 0),
        ("bedrock", 1, 0, 6, 5),
        ("gemini", 1, 16_000_000, 1, 0),
        ("anthropic", 1, 13_000_000, 2, 1),
        ("anthropic", 60, 0, 2, 1),
        ("openai", 101, 0, 1, 0),
    ],
)
def test_pdfs_past_a_limit_go_as_their_pages(mock, api, pages, padding, copies, files):
    mock.play(["Yes"])
    model = mock.client(api)
    model.invoke(sendable([image_message([invoice(pages, padding)] * copies, "Well?")], model))
    [message] = mock.requests[0].messages
    assert (sent_files(mock), len(pictures_in([message]))) == (files, min(pages, 16))
    assert message.text.count("The text of page") == max(pages - 16, 0)


def test_bedrock_is_shown_a_scan_since_it_would_read_only_a_text_layer(mock):
    scene().save(file := io.BytesIO(), "PDF")
    [message] = sendable([image_message(file.getvalue(), "Well?")], mock.client("bedrock"))
    assert [block["type"] for block in message.content] == ["image", "text"]


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
def test_only_a_picture_past_a_limit_is_reduced(mock, api):
    noise = file_bytes(Image.effect_noise((1300, 1300), 90).convert("RGB"), compress_level=0)
    message = image_message([noise, scene((8100, 40)), scene((2400, 40))], "Well?")
    mock.play(["Yes"])
    model = mock.client(api)
    model.invoke(sendable([message], model))
    assert [each.size[0] for each in pictures_in(mock.requests[0].messages)] == [1300, 2000, 2400]


@pytest.mark.parametrize(
    ("api", "refusing"), [("ollama", None), ("bedrock", None), ("openai", "file_data")]
)
def test_a_model_drafts_from_a_long_pdf_whether_or_not_it_takes_one(mock, api, refusing):
    mock.play(Capable({"total": "9.90"}, draft='{"total": 9.9}').reply, refusing=refusing)
    report = check(invoice(17), question="The total?", model=mock.client(api), max_rounds=0)
    assert report["record"] == {"total": 9.9} and len(mock.refused) == bool(refusing)
    assert purpose_of(mock.requests[0].messages) == "draft"


@pytest.mark.parametrize(
    "names",
    [
        "claude-sonnet-4 claude-sonnet-4-0 claude-sonnet-4-20250514 anthropic:claude-sonnet-4",
        "claude-sonnet-4-5 claude-sonnet-4-5@20250929 anthropic/claude-sonnet-4.5 "
        "bedrock_converse:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "claude-3-5-sonnet-latest claude-3-5-sonnet-v2@20241022",
        "gpt-4.1 gpt-4.1-2025-04-14 openai:gpt-4.1 azure_openai:GPT-4.1",
        "gpt-4 gpt-4-0613",
        "gemini-2.0-flash models/gemini-2.0-flash-001 google_genai:gemini-2.0-flash",
        "llava llava:latest ollama:llava",
        "Qwen/Qwen2.5-VL-7B-Instruct qwen2.5-vl-7b-instruct",
    ],
)
def test_snapshots_and_prefixes_name_one_model(names):
    assert all(same_model(a, b) for a in names.split() for b in names.split())


def test_other_versions_sizes_and_owners_do_not():
    names = (
        "claude-sonnet-4 claude-sonnet-4-5 claude-opus-4-20250514 claude-opus-4-1-20250805 gpt-4 "
        "gpt-4.1 gpt-4.1-mini gpt-4o gpt-5 gpt-51 llava:7b llava:13b gemma3:7b llama-3 llama-3-70 "
        "ann/tuned bob/tuned run/checkpoint-10 run/checkpoint-100 deepseek-v2 deepseek-v3"
    ).split()
    assert [(a, b) for a in names for b in [*names, None, ""] if a != b and same_model(a, b)] == []
