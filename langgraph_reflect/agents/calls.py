"""Changing the tool calls in a model's message, with every copy that a provider keeps of them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage

_COPIES_OF_CALLS = ("tool_calls", "function_call", "parsed")


def with_own_ids(message: AIMessage) -> AIMessage:
    """The message with an id of its own for each call. Some servers repeat or leave out ids."""
    ids = [call["id"] for call in message.tool_calls]
    if all(ids) and len(set(ids)) == len(ids):
        return message

    def renamed(blocks: Sequence[Any]) -> list[Any]:
        seen, new = Counter[str](), []
        for block in blocks:
            is_a_call = isinstance(block, dict) and "name" in block
            if is_a_call and block.get(key := "call_id" if "call_id" in block else "id") in ids:
                seen[old := block.get(key) or ""] += 1
                if seen[old] > 1 or not old:
                    block = {**block, key: f"{old or 'call'}-again-{seen[old]}"}
            new.append(block)
        return new

    content = renamed(message.content) if isinstance(message.content, list) else message.content
    return rewritten(message, content, renamed(message.tool_calls))


def with_arguments(message: AIMessage, arguments: Mapping[str, dict[str, Any]]) -> AIMessage:
    """The message with these arguments by call id, also in the copies that a provider keeps."""

    def updated(block: Any) -> Any:
        ids = (block.get(key, "") for key in ("call_id", "id")) if isinstance(block, dict) else ()
        if (new := next((arguments[id] for id in ids if id in arguments), None)) is None:
            return block
        forms = {"input": new, "args": new, "arguments": json.dumps(new, ensure_ascii=False)}
        return {key: forms.get(key, old) for key, old in block.items() if key != "partial_json"}

    content = (
        [*map(updated, message.content)] if isinstance(message.content, list) else message.content
    )
    return rewritten(message, content, [*map(updated, message.tool_calls)])


def rewritten(message: AIMessage, content: Any, calls: list[Any]) -> AIMessage:
    """The message with this content, and nothing that would send the old one again."""
    extras = {k: v for k, v in message.additional_kwargs.items() if k not in _COPIES_OF_CALLS}
    metadata = dict(message.response_metadata)
    # With `use_previous_response_id`, the client sends this id in place of the message.
    if str(metadata.get("id")).startswith("resp_"):
        del metadata["id"]
    changes = {"additional_kwargs": extras, "response_metadata": metadata}
    return message.model_copy(update={"content": content, "tool_calls": calls, **changes})
