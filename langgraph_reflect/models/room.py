"""Raising a model's cap on output tokens for a reply that needs more."""

import re
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables.base import RunnableBindingBase

from langgraph_reflect.errors import status_of

MOST_ROOM = 4096
"""The tokens that every hosted model can write in one reply."""

_CAPS = "max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict"
_NAMES_THE_CAP = re.compile(r"max\w*tokens|maximum tokens|context (?:length|window)", re.IGNORECASE)
_CHAT_BEDROCK_CAP = 1024


def with_room(layer: Any, tokens: int) -> Any:
    """A model or a binding that may write so many tokens. One with no cap is given none."""
    if isinstance(layer, RunnableBindingBase):
        return layer.model_copy(
            update={"kwargs": {**layer.kwargs, **_raised(layer.kwargs, tokens)}}
        )
    fields = vars(layer)
    if fields.get("beta_use_converse_api") is False and not fields.get("max_tokens"):
        fields = {"max_tokens": _CHAT_BEDROCK_CAP}  # which that client sends unasked
    raised = _raised(fields, tokens)
    return layer.model_copy(update=raised) if raised else layer


def names_the_token_cap(error: Exception) -> bool:
    """Whether a server refused the cap, as one with a short context does."""
    return status_of(error) in (400, 422) and bool(_NAMES_THE_CAP.search(str(error)))


def _raised(options: Mapping[str, Any], tokens: int) -> dict[str, int]:
    caps = {name: options.get(name) for name in _CAPS}
    return {name: tokens for name, cap in caps.items() if isinstance(cap, int) and 0 < cap < tokens}
