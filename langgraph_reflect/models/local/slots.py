"""Decoding over a static cache, in which each reply has a row."""

import logging
import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import torch
from cachetools import LRUCache

from langgraph_reflect.errors import describe
from langgraph_reflect.models.local.cpu_step import CpuStep
from langgraph_reflect.models.local.memory import new_memory, shape_for, writing_to

logger = logging.getLogger("langgraph_reflect")

Step = Callable[[torch.Tensor], torch.Tensor]
Recorder = Callable[[Step, torch.Tensor], Step]
"""Given a step and an input, something faster that does the same for inputs of that shape."""

_RECORDED_TOKENS = 512
_PLAIN_TOKENS = 32
_RECORDINGS = 32
_STEPS_BEFORE_PACKING = 24
_USUAL_BYTES = 2**30


class Slots:
    """With a `recorder`, rows and tokens are rounded up, so that few shapes are ever recorded."""

    def __init__(self, model: Any, recorder: Recorder | None) -> None:
        self._model, self._recorder = model, recorder
        self._cpu_step: CpuStep | None = None
        self._base_steps = 0
        self._memory = new_memory(model, 0, 0)
        self._lengths: list[int] = []
        self._steps: LRUCache[Hashable, Step] = LRUCache(_RECORDINGS)
        on_a_card = model.device.type == "cuda"
        room = torch.cuda.mem_get_info(model.device)[0] // 8 if on_a_card else _USUAL_BYTES
        self.most_tokens = room // (math.prod(shape_for(model, 1, 1)) * model.dtype.itemsize)
        """In all rows together."""

    def add(self, memories: Sequence[torch.Tensor]) -> None:
        first, lengths = len(self._lengths), self._lengths + [each.shape[-2] for each in memories]
        self._window(lengths)
        self._lengths = lengths
        for row, each in enumerate(memories, first):
            self._memory[:, :, row] = 0
            self.memory(row).copy_(each)

    def memory(self, row: int) -> torch.Tensor:
        return self._memory[:, :, row, :, : self._lengths[row]]

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        last = len(self._lengths) - 1
        if row != last:
            self._lengths[row] = self._lengths[last]
            self.memory(row).copy_(self.memory(last))
        self._lengths.pop()
        if not self._lengths:
            self.clear()

    def clear(self) -> None:
        self._lengths = []
        if not self._recorder:  # recordings hold on to its address
            self._memory = new_memory(self._model, 0, 0)

    def step(self, tokens: list[int], positions: list[int], weights: Hashable) -> torch.Tensor:
        """Give each row a token, for the logits of its next.

        `weights` names the active layers. It is None for a model that never had an adapter.
        """
        window = self._window(self._lengths)
        spare = [0] * (window.shape[2] - len(tokens))
        columns = [each + spare for each in (tokens, positions, self._lengths)]
        given = torch.tensor(columns, device=window.device)
        step: Step = partial(self._for_the_cpu(weights) or partial(_step, self._model), window)
        if self._recorder and (key := (weights, window.shape)) not in self._steps:
            try:
                self._steps[key] = self._recorder(step, given)
            except RuntimeError as error:
                logger.warning("decoding without CUDA graphs, slowly: %s", describe(error))
                self._recorder = None
        logits = (self._steps[key] if self._recorder else step)(given)
        self._lengths = [length + 1 for length in self._lengths]
        return logits[: len(tokens)]

    def _for_the_cpu(self, weights: Hashable) -> CpuStep | None:
        """Making it takes about as long as the steps before it, so a short answer goes without."""
        self._base_steps += weights is None
        if weights is not None:
            self._cpu_step = None
        elif self._base_steps == _STEPS_BEFORE_PACKING and CpuStep.suits(self._model):
            self._cpu_step = CpuStep(self._model)
        return self._cpu_step

    def _window(self, lengths: Sequence[int]) -> torch.Tensor:
        """The part of the memory that the next step needs. It grows if that is more than it has."""
        rows, unit = len(lengths), _PLAIN_TOKENS
        if self._recorder:
            rows, unit = 1 << (rows - 1).bit_length(), _RECORDED_TOKENS
        tokens = (max(lengths) // unit + 1) * unit
        old = self._memory
        if rows > old.shape[2] or tokens > old.shape[4]:
            size = max(rows, old.shape[2]), max(tokens, old.shape[4])
            size = size if math.prod(size) <= self.most_tokens else (rows, tokens)
            self._steps.clear()
            self._memory = new_memory(self._model, *size)
            kept = old[:, :, :rows, :, :tokens]
            self._memory[:, :, : kept.shape[2], :, : kept.shape[4]] = kept
        return self._memory[:, :, :rows, :, :tokens]


def _step(model: Any, memory: torch.Tensor, given: torch.Tensor) -> torch.Tensor:
    """It may be run twice, and must never read a tensor's value into Python."""
    tokens, positions, places = given[0, :, None], given[1, :, None], given[2, :, None]
    decoder = model.get_decoder()
    output = decoder(input_ids=tokens, position_ids=positions, **writing_to(memory, places))
    logits: torch.Tensor = model.get_output_embeddings()(output.last_hidden_state)[:, 0]
    return logits


def cuda_graph(step: Step, example: torch.Tensor) -> Step:
    """A replay launches all of a step's kernels at once, with no Python between them."""
    given, graph = example.clone(), torch.cuda.CUDAGraph()
    with torch.cuda.device(given.device):
        side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            step(given)  # libraries set themselves up on first use, which cannot be recorded
        torch.cuda.current_stream().wait_stream(side)
        # A detector may be at work on another thread.
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            logits = step(given)

    def replay(values: torch.Tensor) -> torch.Tensor:
        with torch.cuda.device(given.device):
            given.copy_(values)
            graph.replay()
        return logits

    return replay
