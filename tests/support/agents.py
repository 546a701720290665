"""A scripted model for agents, and a way to drive a graph through either of its APIs."""

import asyncio

from langchain.agents import create_agent
from langchain_core.messages import AIMessage

from benchmarks.capable import box, claim
from langgraph_reflect import ReflectMiddleware, image_message
from langgraph_reflect.images.regions import Box
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import FixedGrounder, doubt, scene, seen

DOG = FixedGrounder(Box(40, 40, 100, 100))
DRAFT, ANSWER = "No, the yard is empty.", "Yes, by the door."
THREAD = {"configurable": {"thread_id": "1"}}


def planned(quote, question="Is there a dog?", kind="presence"):
    return {"claims": [claim(quote, question, kind=kind, box=box(1))]}


def read(answer):
    return {"answers": [{"number": 1, "answer": answer}]}


def overruled(answer):
    """Two readings that agree, and a judge who sides with them."""
    return [read(answer), read(answer), {"verdicts": [{"number": 1, "verdict": "reading"}]}]


def revising(answer):
    """The default graph's replies that turn `DRAFT` into this answer."""
    return [planned("No"), *overruled("yes"), {"passages": [{"number": 1, "text": answer}]}]


REVISING = revising(ANSWER)
CONFIRMING = [planned("Yes"), read("yes")]
MIRROR_REVISING = [doubt("dog"), seen("yes", ANSWER), "yes"]
"""For MIRROR's graph, with `DOG` as its grounder."""


def question(text="Is there a dog?", image=None):
    return {"messages": [image_message(image or scene(), text)]}


def call(name, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call-{name}"}])


def agent_on(script, *, before=(), after=(), reflect=None, **options):
    model = ScriptedModel(script)
    middleware = [*before, ReflectMiddleware(**(reflect or {})), *after]
    return model, create_agent(model, middleware=middleware, **options)


class Driver:
    def __init__(self, api):
        self.is_async = api == "async"

    def invoke(self, graph, inputs, **options):
        if self.is_async:
            return asyncio.run(graph.ainvoke(inputs, THREAD, **options))
        return graph.invoke(inputs, THREAD, **options)

    def stream(self, graph, inputs, **options):
        async def collect():
            return [event async for event in graph.astream(inputs, THREAD, **options)]

        return (
            asyncio.run(collect())
            if self.is_async
            else list(graph.stream(inputs, THREAD, **options))
        )
