"""A LangChain tool, or a person, as an environment."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, Tool
from langgraph.types import interrupt

from langgraph_reflect.environments.protocol import Environment
from langgraph_reflect.workers.threads import waited


@dataclass(frozen=True)
class ToolEnvironment:
    """The response is the tool's first argument."""

    tool: BaseTool

    def act(self, response: str) -> Any:
        """Gives what the tool returns."""
        if isinstance(self.tool, StructuredTool | Tool) and self.tool.func is None:
            awaited = partial(self.tool.ainvoke, response)
            return waited(lambda: asyncio.run(awaited()), awaited)
        return waited(partial(self.tool.invoke, response))


class HumanEnvironment:
    """Pauses the graph until a person has carried out the response. It needs a checkpointer."""

    def act(self, response: str) -> Any:
        """Gives whatever the run is resumed with."""
        help = "resume with what happened: text, or content blocks with a picture"
        return interrupt({"type": "reflection_action", "response": response, "help": help})


def as_environment(candidate: Environment | BaseTool) -> Environment:
    if isinstance(candidate, BaseTool):
        return ToolEnvironment(candidate)
    if not isinstance(candidate, Environment):
        raise TypeError("an environment is a LangChain tool, or has act()")
    return candidate
