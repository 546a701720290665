"""A scripted model for agents, and a way to drive a graph through either of its APIs."""

import asyncio

from langchain.agents import create_agent
from langchain_core.messages import AIMessage

from langgraph_reflect import ReflectMiddleware, image_message
from langgraph_reflect.images.regions import Box
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import FixedGrounder, doubt, scene, seen

DOG = FixedGrounder(Box(40, 40, 100, 100))
DRAFT, ANSWER = "No, I see none.", "Yes, by the door."
REVISING = [doubt("dog"), seen("yes", ANSWER), "yes"]
CONFIRMING = [doubt("dog"), seen("yes"), "yes"]
THREAD = {"configurable": {"thread_id": "1"}}


def question(text="Is there a dog?", image=None):
    return {"messages": [image_message(image or scene(), text)]}


def call(name, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call-{name}"}])


def agent_on(script, *, before=(), after=(), reflect=None, **options):
    model = ScriptedModel(script)
    middleware = [*before, ReflectMiddleware(**{"grounder": DOG, **(reflect or {})}), *after]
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
