"""Chat models that are given by name."""

import re
from pathlib import Path
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable

from langgraph_reflect.cache import shared
from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.models.local.chat import LocalVLM

NO_MODEL = "none"
"""Stands for the model's name where verifiers check alone."""

ChatModel = Runnable[Any, BaseMessage]
"""A LangChain chat model, bare or wrapped by `bind`, `with_retry` or `with_fallbacks`."""
ModelLike = ChatModel | str
"""Or a name: `openai:gpt-4.1` for a provider's, and `owner/name` or a folder for a local one."""


def names_a_provider(name: str) -> bool:
    return bool(re.match(r"[a-z_]{2,}:", name))


def as_chat_model(model: ModelLike) -> ChatModel:
    if isinstance(model, Runnable):
        return model
    if not isinstance(model, str):
        raise TypeError(f"expected a LangChain chat model or a name, got {type(model).__name__}")
    if not names_a_provider(model) and ("/" in model or (model and Path(model).is_dir())):
        return _local(model)
    try:
        hosted = init_chat_model(model or "?")
    except Exception as error:  # each provider's client has its own, as for a missing key
        raise InputError(f"cannot use the model {model!r}: {describe(error)}") from error
    return hosted


_local = shared(LocalVLM)  # so that each check does not load the weights again
