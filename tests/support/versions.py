"""Marks for tests of what the oldest supported LangChain cannot do."""

import pytest
from langchain.agents.middleware import human_in_the_loop
from langchain.tools import ToolRuntime

tells_who_edited = pytest.mark.skipif(
    not hasattr(human_in_the_loop, "InterruptMode"),
    reason="this LangChain keeps no record of edits",
)
tells_every_tool = pytest.mark.skipif(
    "tools" not in ToolRuntime.__dataclass_fields__,
    reason="this LangChain shows middleware only the tools that the model is offered",
)
