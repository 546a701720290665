"""Reaching the chat model inside `bind`, `with_retry` and `with_fallbacks`."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase

from langgraph_reflect.models.named import ChatModel

# With `streaming` still on, a client asks its server for a stream and then expects none.
UNSTREAMED = {"disable_streaming": True, "streaming": False}


def unstreamed(model: ChatModel) -> Any:
    """`astream_events` ignores the tag that hides a call, and shows whatever a model streams."""
    return configured(model, UNSTREAMED)


def model_name(model: ChatModel) -> str:
    base = innermost(model)
    names = (getattr(base, key, None) for key in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), type(base).__name__)


def innermost(model: ChatModel) -> ChatModel:
    while not isinstance(model, BaseChatModel):
        inner = vars(model).get("bound") or vars(model).get("runnable")
        if inner is None:
            break
        model = inner
    return model


def configured(model: Any, fields: dict[str, Any]) -> Any:
    """A copy in which each model has those of the fields that it knows."""
    if isinstance(model, RunnableBindingBase):
        return model.model_copy(update={"bound": configured(model.bound, fields)})
    if isinstance(model, RunnableWithFallbacks):
        first, *others = (configured(each, fields) for each in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(model, BaseChatModel):
        known = type(model).model_fields
        return model.model_copy(update={key: fields[key] for key in fields if key in known})
    return model
