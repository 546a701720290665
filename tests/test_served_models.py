"""ChatOpenAI against mock servers."""

import math
from types import SimpleNamespace

import pytest
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI

from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from tests.support.server import completion, serving

TOP = [{"token": "Yes", "logprob": math.log(0.6)}, {"token": " no", "logprob": math.log(0.2)}]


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
