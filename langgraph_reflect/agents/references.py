"""Messages whose pictures are hashes, so that a subgraph's checkpoints hold no pixels."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from langgraph_reflect.graphs.runtime.preview import without_previews
from langgraph_reflect.images.messages import (
    LEFT_OUT,
    ImageSource,
    calls_in_words,
    current_question,
    is_tool_result,
    latest,
    parts_of,
    role_of,
)
from langgraph_reflect.images.sources import open_recent, open_source
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.images.turns import MESSAGE_CLASSES
from langgraph_reflect.limits import check_question


def by_reference(messages: Sequence[BaseMessage], *, to_check: bool) -> list[BaseMessage]:
    """The messages' text, with hashes for pictures. Addresses stay, for the graph to fetch.

    `to_check` a draft, older turns and their pictures are left out, which keeps a long chat cheap.
    """
    messages = without_previews(latest(messages) if to_check else messages)
    question, sources = current_question(messages)
    check_question(question, len(sources))
    references = open_recent([] if to_check else messages, sources, reference_to)
    light: list[BaseMessage] = []
    for message in messages:
        blocks = (
            references.get(part, LEFT_OUT) if isinstance(part, ImageSource) else part
            for part in [*parts_of(message.content), *calls_in_words(message)]
        )
        content: list[Any] = [
            {"type": "text", "text": b} if isinstance(b, str) else b for b in blocks
        ]
        if is_tool_result(message):
            light.append(
                ToolMessage(content, tool_call_id="", status=getattr(message, "status", "success"))
            )
        else:
            light.append(MESSAGE_CLASSES[role_of(message)](content))
        if source := message.additional_kwargs.get("lc_source"):
            light[-1].additional_kwargs["lc_source"] = source
    return light


def reference_to(source: ImageSource) -> dict[str, str]:
    """A content block with no pixels in it. They are put into the image store."""
    if source.form != "base64":
        return source.block()
    store = ImageStore.default()
    return {"type": "image", "sha256": store.put(open_source(source, store, "never"))}
