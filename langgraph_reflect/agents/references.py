"""Messages whose pictures are hashes, so that a subgraph's checkpoints hold no pixels."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from langgraph_reflect.graphs.preview import without_previews
from langgraph_reflect.images.messages import (
    ImageSource,
    current_question,
    is_tool_result,
    parts_of,
    role_of,
)
from langgraph_reflect.images.sources import open_recent, open_source
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.images.turns import MESSAGE_CLASSES
from langgraph_reflect.limits import check_question


def by_reference(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Text and pictures only. Addresses stay as they are, since fetching is the graph's choice."""
    messages, store = without_previews(messages), ImageStore.default()
    question, sources = current_question(messages)
    check_question(question, len(sources))

    def refer(source: ImageSource) -> dict[str, str]:
        if source.form == "base64":
            return {"type": "image", "sha256": store.put(open_source(source, store, "never"))}
        return source.block()

    references = open_recent(messages, sources, refer)
    light: list[BaseMessage] = []
    for message in messages:
        parts = parts_of(message.content)
        blocks = [
            {"type": "text", "text": p} if isinstance(p, str) else references.get(p) for p in parts
        ]
        content: list[Any] = [block for block in blocks if block]
        if is_tool_result(message):
            light.append(ToolMessage(content, tool_call_id=""))
        else:
            light.append(MESSAGE_CLASSES[role_of(message)](content))
    return light
