"""The providers' real clients, against mock servers."""

import json
import time
from types import SimpleNamespace

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI

from langgraph_reflect import ReflectMiddleware, check, create_reflect
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from tests.support.agents import ANSWER, DRAFT, REVISING, planned, question, read
from tests.support.fakes import pictures_in, scene
from tests.support.providers import APIS, TOP, providers
from tests.support.server import completion, scripted, serving

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])


@pytest.mark.parametrize(
    "logprobs",
    [
        {"content": [{**TOP[0], "top_logprobs": TOP}]},
        [SimpleNamespace(**TOP[0], top_logprobs=[SimpleNamespace(**each) for each in TOP])],
    ],
    ids=["openai", "ollama"],
)
def test_log_probabilities_in_either_form(logprobs):
    reply = Reply.read(AIMessage("Yes", response_metadata={"logprobs": logprobs}), 0)
    assert (reply.probability, reply.yes) == pytest.approx((0.6, 0.75))


@pytest.mark.parametrize(
    ("server", "asked", "yes"),
    [
        ("gives", [True, True], 0.75),
        ("ignores", [True, True], None),
        ("refuses", [True, False, False], None),
    ],
)
def test_a_server_may_give_ignore_or_refuse_log_probabilities(server, asked, yes):
    requests = []

    def respond(_, body):
        requests.append(bool(body.get("logprobs")))
        if server == "refuses" and requests[-1]:
            return 400, {"error": {"message": "Unsupported parameter: 'logprobs'"}}
        given = {"content": [{**TOP[0], "top_logprobs": TOP}]} if server == "gives" else None
        return completion("Yes", given)

    with serving(respond) as url:
        chat = Chat(ChatOpenAI(model="m", base_url=url, api_key="none").bind(seed=1))
        replies = [chat.ask("test", "Well?") for _ in range(2)]
    assert requests == asked
    assert [(reply.text, reply.yes) for reply in replies] == [("Yes", pytest.approx(yes))] * 2


@pytest.fixture(scope="module")
def mock():
    with providers() as running:
        yield running


@pytest.mark.parametrize("api", APIS)
def test_each_providers_client_is_checked_with_no_arguments(mock, api):
    mock.play([DRAFT, *REVISING])
    checking = [ReflectMiddleware()]
    agent = create_agent(mock.client(api), system_prompt="Be kind.", middleware=checking)
    out = agent.invoke(question())
    assert (out["reflection"]["status"], out["messages"][-1].text) == ("revised", ANSWER)
    assert all(pictures_in(request.messages) for request in mock.requests[:-1])  # but to reword


PLAN, READ = planned("No"), read("no")


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("able", [True, False])
def test_structured_output_is_used_where_the_model_has_it(drive, mock, api, able):
    mock.play([DRAFT, PLAN, READ])
    model = mock.client(api, profile={"structured_output": able})
    report = drive.invoke(create_reflect(model).compile(), question())["reflection"]
    assert report["status"] == "confirmed", report["reason"]
    assert ["required" in json.dumps(each.body) for each in mock.requests] == [False, able, able]


def test_a_model_is_taken_by_name_and_a_server_may_refuse_a_schema(monkeypatch):
    replies = iter([{"value": "no", "kind": "presence"}])

    def respond(_, body):
        if "response_format" in body:
            return 400, {"error": {"message": "unknown field"}}
        return completion(json.dumps(next(replies)))

    with serving(respond) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        report = check(scene(), "No.", question="Is there a dog?", model="openai:gpt-4.1")
    assert (report["status"], report["usage"]["input_tokens"]) == ("confirmed", 10)


def too_late():
    time.sleep(1.5)
    return completion("Yes.")


@pytest.mark.parametrize("garbage", ["No healthy upstream", "I cannot see images.", "Error 503"])
def test_a_canned_reply_does_not_flip_a_yes(garbage):
    with serving(scripted(["Yes, a poodle.", *[garbage] * 20], completion)[0]) as url:
        model = ChatOpenAI(model="m", base_url=url, api_key="none")
        out = create_agent(model, middleware=[ReflectMiddleware()]).invoke(question())
    assert (out["messages"][-1].text, out["reflection"]["status"]) == ("Yes, a poodle.", "skipped")


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        (lambda: (429, {"error": {"message": "slow down"}}), "error", "429"),
        (lambda: (500, {"error": {"message": "oops"}}), "error", "500"),
        (too_late, "error", "Timeout"),
        (lambda: (200, b"<html>\xff"), "error", "failed"),
        (lambda: (200, {"choices": []}), "error", "failed"),
        (lambda: completion("qwx zzk 17"), "unsure", ""),
        (lambda: completion(None), "unsure", ""),
    ],
    ids=["429", "500", "timeout", "not json", "no choices", "nonsense", "empty"],
)
def test_a_server_that_fails_after_the_draft_leaves_it_intact(fault, status, cause):
    first = [completion("It is 4.50.")]
    with serving(lambda *_: first.pop() if first else fault()) as url:
        model = ChatOpenAI(model="m", base_url=url, api_key="none", timeout=1, max_retries=0)
        agent = create_agent(model, middleware=[ReflectMiddleware()])
        out = agent.invoke(question("What is the total?"))
    assert out["messages"][-1].text == out["reflection"]["answer"] == "It is 4.50."
    assert out["reflection"]["status"] == status
    assert cause in out["reflection"]["reason"]
