"""`LocalVLM`: a LangChain chat model over a transformers image-text-to-text model."""

import os
import queue
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, Any, Self

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from pydantic import BeforeValidator, ConfigDict, Field, PrivateAttr

from langgraph_reflect.errors import InputError, check_choice, require_extra
from langgraph_reflect.images.sources import FetchUrls, open_source
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.loading import Dtype, Lazy, require_local
from langgraph_reflect.models.local.decoding import Request, Setup
from langgraph_reflect.models.local.tool_calls import CallReader, Parsed
from langgraph_reflect.models.local.tools import (
    TOOL_ARGUMENTS,
    ToolChoice,
    ToolLike,
    Toolset,
    as_function,
    structured,
)

if TYPE_CHECKING:
    from langgraph_reflect.models.local.engine import Engine

NameOrFolder = Annotated[
    str,
    BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value),
]
_PER_CALL = (
    "max_tokens",
    "temperature",
    "logprobs",
    "top_logprobs",
    "adapter",
    "max_visual_tokens",
)


class LocalVLM(BaseChatModel):
    """A vision-language model that runs in this process. Weights load on first use.

    One instance can be shared between threads, and their calls are batched together. If the
    last message is an `AIMessage`, the model continues it and returns only what it added.
    `max_tokens`, `temperature`, `logprobs`, `top_logprobs`, `adapter` and `max_visual_tokens` can
    also be given for one call. It calls tools if its chat template has them.
    """

    model_config = ConfigDict(extra="forbid")

    model: NameOrFolder
    """A Hugging Face name, or a folder."""
    adapter: NameOrFolder | None = None
    """A LoRA adapter's name or folder."""
    device: str | None = None
    dtype: Dtype | None = None
    max_tokens: int = Field(default=512, ge=1)
    temperature: float = Field(default=0, ge=0)
    stop: list[str] | None = None
    logprobs: bool = False
    top_logprobs: int = Field(default=0, ge=0)
    max_visual_tokens: int | None = Field(default=None, ge=4)
    """For each picture. The default is one tile for SmolVLM and Idefics3, and else 1,024."""
    cache_bytes: int = Field(default=512 * 2**20, ge=0)
    """Room for pictures' features, and as much again for the keys and values of prompts."""
    batch_size: int = Field(default=64, ge=1)
    fetch_urls: FetchUrls = "never"
    streaming: bool = False
    """Stream tokens to callbacks even under `invoke`."""

    _engine: "Lazy[Engine]" = PrivateAttr()

    def __init__(self, model: str | os.PathLike[str], **options: Any) -> None:
        require_local()
        super().__init__(**{"model": model, **options})
        arguments = self.model, self.device, self.dtype, self.cache_bytes, self.batch_size

        def build() -> "Engine":
            from langgraph_reflect.models.local.engine import Engine

            return Engine(*arguments)

        self._engine = Lazy(build)

    @property
    def _llm_type(self) -> str:
        return "local-vlm"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("model", "dtype", "stop", *_PER_CALL)}

    def load(self) -> Self:
        """Load the weights now, rather than in the first call."""
        self._engine.get().load_adapter(self._setup().adapter)
        return self

    def num_parameters(self) -> int:
        """The number of its weights."""
        return int(self._engine.get().model.num_parameters())

    def with_adapter(self, adapter: str | os.PathLike[str] | None) -> Self:
        """The same weights in memory, under another adapter or none."""
        return self.model_copy(update={"adapter": adapter and os.fspath(adapter)})

    def score(self, messages: LanguageModelInput, options: Sequence[str]) -> dict[str, float]:
        """For each option, the natural log of the probability that the reply starts with it.

        After a prefill the option continues it, so include any leading space.
        """
        if isinstance(options, str) or not options or not all(options):
            raise InputError("options must be a list of texts, none of them empty")
        turns = self._turns(self._convert_input(messages).to_messages())
        request = Request(turns, self._setup(), 0, options=options)
        self._engine.get().serve(request)
        return dict(zip(options, request.scores, strict=True))

    def bind_tools(
        self,
        tools: Sequence[ToolLike],
        *,
        tool_choice: ToolChoice = None,
        strict: bool | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """If the chat template has no tools, the first call raises an `InputError`.

        `tool_choice` is "auto", "none", "any" or a tool's name. `parallel_tool_calls=False` keeps
        only a reply's first call. `strict` has no effect, since decoding is not constrained.
        """
        if "response_format" in kwargs:
            raise InputError("a local model has no response_format: use ToolStrategy(schema)")
        described = [as_function(tool) for tool in tools]
        Toolset.of(described, tool_choice)  # a wrong choice fails here, before any weights load
        return self.bind(tools=described, tool_choice=tool_choice, **kwargs)

    def with_structured_output(
        self,
        schema: dict[str, Any] | type,
        *,
        include_raw: bool = False,
        method: str = "function_calling",
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, Any]:
        """Whatever the `method`, the model is made to call `schema` as a tool.

        A reply that does not fit is an `OutputParserException`: raised, or with `include_raw`
        given as `parsing_error`.
        """
        check_choice("method", method, ("function_calling", "json_schema", "json_mode"))
        return structured(self, schema, include_raw, **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        call = self._for_call(kwargs)
        request, reader = call._request(messages, stop, kwargs)
        self._engine.get().serve(request)
        text, rest = reader.feed(request.text), reader.finish()
        message = AIMessage(
            text + rest.text,
            tool_calls=rest.calls,
            invalid_tool_calls=rest.invalid,
            **call._metadata(request, rest),
        )
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        call = self._for_call(kwargs)
        request, reader = call._request(messages, stop, kwargs)
        pieces: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        request.on_text = pieces.put
        # On its own thread, so that a reader who is slow or walks away never holds the model.
        with ThreadPoolExecutor(1) as worker:
            job = worker.submit(self._engine.get().serve, request)
            job.add_done_callback(lambda _: pieces.put(None))
            try:
                for piece in filter(None, map(reader.feed, iter(pieces.get, None))):
                    yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
            finally:
                request.cancelled.set()
        job.result()
        rest = reader.finish()
        last = AIMessageChunk(
            content=rest.text,
            tool_call_chunks=rest.chunks(),
            chunk_position="last",
            **call._metadata(request, rest),
        )
        yield ChatGenerationChunk(message=last)

    def _for_call(self, kwargs: dict[str, Any]) -> Self:
        others = ("stream", *TOOL_ARGUMENTS)
        kwargs = {key: value for key, value in kwargs.items() if key not in others}
        for key in kwargs:
            check_choice("argument", key, _PER_CALL)
        return self.model_copy(update=kwargs)

    def _setup(self) -> Setup:
        if self.adapter:
            require_extra("local", "peft")
        adapter = os.fspath(self.adapter) if self.adapter else None
        return Setup(adapter, self.max_visual_tokens, self.temperature)

    def _turns(self, messages: Sequence[BaseMessage]) -> list[Turn]:
        if not messages:
            raise InputError("there is no message to answer")
        store = ImageStore.default()
        return [Turn.read(m, lambda s: open_source(s, store, self.fetch_urls)) for m in messages]

    def _request(
        self, messages: Sequence[BaseMessage], stop: list[str] | None, kwargs: dict[str, Any]
    ) -> tuple[Request, CallReader]:
        stop = (self.stop if stop is None else stop) or []
        toolset = Toolset.of(**{key: kwargs[key] for key in TOOL_ARGUMENTS if key in kwargs})
        turns = self._turns(messages)
        request = Request(turns, self._setup(), self.max_tokens, stop, self.top_logprobs)
        if not kwargs.get("tools"):
            return request, CallReader({})
        template = self._engine.get().tool_template.get()
        request.turns, request.rendered, reader = template.prompt(messages, turns, toolset)
        request.hidden_tokens = template.hidden_tokens
        return request, reader

    def _metadata(self, request: Request, parsed: Parsed) -> dict[str, Any]:
        called = parsed.calls and request.finish_reason == "stop"
        response: dict[str, Any] = {
            "model_name": self.model,
            "finish_reason": "tool_calls" if called else request.finish_reason,
            "image_encodes": request.image_encodes,
        }
        if self.logprobs or self.top_logprobs:
            response["logprobs"] = {"content": request.logprobs}
        usage = UsageMetadata(
            input_tokens=request.input_tokens,
            output_tokens=len(request.token_ids),
            total_tokens=request.input_tokens + len(request.token_ids),
        )
        return {"response_metadata": response, "usage_metadata": usage}
