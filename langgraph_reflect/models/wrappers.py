"""Reaching the chat model inside `bind`, `with_retry` and `with_fallbacks`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase

from langgraph_reflect.models.named import ChatModel

# With `streaming` still on, a client asks its server for a stream and then expects none.
_UNSTREAMED = {"disable_streaming": True, "streaming": False}
_SCORED = {"logprobs": True, "top_logprobs": 5}  # some servers allow no more
_PASSED_ON = "kwargs", "model_kwargs", "extra_body"


def unstreamed(model: ChatModel) -> Any:
    """`astream_events` ignores the tag that hides a call, and shows whatever a model streams."""

    def changed(layer: Any) -> Any:
        given = {key: vars(layer).get(key) for key in _PASSED_ON}
        options = {
            key: without_stream(each) for key, each in given.items() if isinstance(each, Mapping)
        }
        return _with_fields({**_UNSTREAMED, **options}, layer)

    return each_layer(model, changed)


def without_stream(options: Mapping[str, Any]) -> dict[str, Any]:
    """OpenAI refuses `stream_options` in a request that is not streamed."""
    return {
        key: without_stream(value) if key == "extra_body" and value else value
        for key, value in options.items()
        if key not in ("stream", "stream_options")
    }


def scoring(model: ChatModel) -> Any:
    """A copy that asks for log-probabilities from each model that has the option."""

    def changed(layer: Any) -> Any:
        has_option = isinstance(layer, BaseChatModel) and "logprobs" in type(layer).model_fields
        return _Scoring(layer) if has_option else layer

    return each_layer(model, changed)


class _Scoring(Runnable[Any, Any]):
    """Reasoning models and the Responses API refuse the option, and are then asked without it.

    That happens inside the user's wrappers, which would retry the refusal or turn to a fallback.
    """

    def __init__(self, model: BaseChatModel) -> None:
        self._plain, self._model = model, _with_fields(_SCORED, model)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        try:
            return self._model.invoke(input, config, **options)
        except Exception as error:
            return self._after(error).invoke(input, config, **options)

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> Any:
        try:
            return await self._model.ainvoke(input, config, **options)
        except Exception as error:
            return await self._after(error).ainvoke(input, config, **options)

    def _after(self, error: Exception) -> BaseChatModel:
        if "logprob" not in str(error).lower():
            raise error
        self._model = self._plain
        return self._plain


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


def models_in(model: Any) -> list[Any]:
    """The bare model, and those of its fallbacks."""
    if isinstance(model, RunnableBindingBase):
        return models_in(model.bound)
    if isinstance(model, RunnableWithFallbacks):
        return [bare for each in model.runnables for bare in models_in(each)]
    return [model]


def configured(model: Any, fields: dict[str, Any]) -> Any:
    """A copy in which each model has those of the fields that it knows."""
    return each_layer(model, partial(_with_fields, fields))


def each_layer(model: Any, change: Callable[[Any], Any]) -> Any:
    """Changes each model and each binding, from the inside out."""
    if isinstance(model, RunnableBindingBase):
        return change(model.model_copy(update={"bound": each_layer(model.bound, change)}))
    if isinstance(model, RunnableWithFallbacks):
        first, *others = (each_layer(each, change) for each in model.runnables)
        return model.model_copy(update={"runnable": first, "fallbacks": others})
    return change(model) if isinstance(model, BaseChatModel) else model


def _with_fields(fields: Mapping[str, Any], layer: Any) -> Any:
    known = type(layer).model_fields
    return layer.model_copy(update={key: fields[key] for key in fields if key in known})
