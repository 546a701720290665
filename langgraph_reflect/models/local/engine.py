"""One set of weights, shared between threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from langgraph_reflect.models.loading import Dtype, Lazy, load_pretrained, pick_device, pick_dtype
from langgraph_reflect.models.local.batch import Batch
from langgraph_reflect.models.local.decoding import Request, Setup
from langgraph_reflect.models.local.inputs import Renderer
from langgraph_reflect.models.local.plain import PlainBatch
from langgraph_reflect.models.local.tool_prompt import ToolTemplate
from langgraph_reflect.models.local.variants import Variants
from langgraph_reflect.models.local.vision import Vision
from langgraph_reflect.models.products import faster_products
from langgraph_reflect.workers.threads import off_the_clock, stop_if_abandoned


class Engine:
    """One caller at a time drives the model, for everyone who waits.

    Neither the processor, nor the switch of adapters, nor generation is thread-safe.
    """

    def __init__(
        self,
        name: str,
        device: str | None,
        dtype: Dtype | None,
        cache_bytes: int,
        batch_size: int,
        vision: Callable[[Any, Any, int], Vision] = Vision,
        *,
        frozen: bool = True,
    ) -> None:
        """Unless the weights are `frozen`, only pictures' features are kept between calls."""
        place = pick_device(device)
        self.model, self.processor = load_pretrained(
            AutoModelForImageTextToText, AutoProcessor, name, place, pick_dtype(place, dtype)
        )
        self.tokenizer = self.processor.tokenizer
        self.vision = vision(self.model, self.processor, cache_bytes)
        renderer = Renderer(self.model, self.processor, self.vision)
        self.variants = Variants(self.model, renderer)
        self.tool_template = Lazy(lambda: ToolTemplate(renderer.template))
        self._batch = (
            Batch(self.variants, cache_bytes, frozen=frozen)
            if self.vision.is_known
            else PlainBatch(self.variants)
        )
        self._batch_size = batch_size
        self._changed = threading.Condition()
        self._is_driven = False
        self._waiting: list[Request] = []
        self._admitted: list[Request] = []

    def serve(self, *requests: Request) -> None:
        """Fill them in. They join whatever is being generated with the same setup."""

        def are_done() -> bool:
            return all(request.is_done for request in requests)

        with self._changed:
            self._waiting += requests
        try:
            with off_the_clock(), self._driving(unless=are_done), torch.no_grad():
                while not are_done():
                    stop_if_abandoned()
                    self._step()
        finally:
            for request in requests:
                request.cancelled.set()
        for request in requests:
            if request.error:
                raise request.error

    def load_adapter(self, adapter: str | None) -> None:
        with self._driving():
            self.variants.activate(adapter)

    @contextmanager
    def _driving(self, unless: Callable[[], bool] = lambda: False) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: unless() or not self._is_driven)
            drives = not self._is_driven
            self._is_driven = True
        try:
            yield
        finally:
            if drives:
                with self._changed:
                    self._is_driven = False
                    self._changed.notify_all()

    def _step(self) -> None:
        """Take in those who can join, or else add a token to every reply."""
        with self._changed:
            setup = (self._admitted or self._waiting)[0].setup
            joining = self._joining(setup)
        at_stake = self._admitted + joining
        try:
            self.variants.activate(setup.adapter)
            with faster_products(self.model.device):
                admitted = joining and self._batch.admit(joining)
            if not admitted:
                self._batch.advance()
        except BaseException as error:
            self._batch.clear()
            interrupted = RuntimeError("the batch that held this request was interrupted")
            for request in at_stake:
                request.fail(error if isinstance(error, Exception) else interrupted)
            if not isinstance(error, Exception):
                raise
        finally:
            with self._changed:
                self._admitted = self._batch.running()
                self._waiting = [r for r in self._waiting if not (r.is_done or r in self._admitted)]
                if any(request.is_done for request in at_stake):
                    self._changed.notify_all()

    def _joining(self, setup: Setup) -> list[Request]:
        """Nobody joins a running batch past one who waits for it to end."""
        joining = []
        for request in self._waiting:
            if request.setup == setup:
                joining.append(request)
            elif self._admitted:
                break
        return joining[: self._batch_size - len(self._admitted)]
