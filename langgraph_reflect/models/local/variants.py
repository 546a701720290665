"""One set of weights under any of several adapters."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.models.local.adapters import read_manifest
from langgraph_reflect.models.local.fusion import Fusion, parts_of
from langgraph_reflect.models.local.inputs import Renderer
from langgraph_reflect.models.local.vision import Features

logger = logging.getLogger("langgraph_reflect")


@dataclass(frozen=True)
class Variant:
    renderer: Renderer
    name: str | None = None
    """What peft calls its adapter."""
    changes_vision: bool = False
    fusion: Fusion | None = None


class Variants:
    """Call only while driving the engine."""

    def __init__(self, model: Any, renderer: Renderer) -> None:
        self.model = model
        self._rows = model.config.get_text_config().vocab_size
        self._loaded: dict[str | None, Variant] = {None: Variant(renderer)}
        self._masking: Any = None
        self.active = self._loaded[None]
        self.loads = 0
        """Counts the times that the model's layers may have been replaced."""
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), renderer.tokenizer.eos_token_id]
        self.ends = [end for end in ends if end is not None]

    def activate(self, adapter: str | None) -> Variant:
        if adapter is not None and adapter not in self._loaded:
            self._loaded[adapter] = self._load(adapter)
        variant = self._loaded[adapter]
        if variant is not self.active:
            if variant.name is None:
                self.model.disable_adapters()
            else:
                self.model.enable_adapters()
                self.model.set_adapter(variant.name)
            self.active = variant
        return variant

    def replace_base(self, variant: Variant) -> None:
        """For a trainer, which puts its own layers on the model and switches them itself."""
        self.active = self._loaded[None] = variant

    def fusing(
        self, token_ids: torch.Tensor, in_prompt: torch.Tensor
    ) -> AbstractContextManager[None]:
        """The next pass goes through the active adapter's fusion module, if it has one."""
        if (fusion := self.active.fusion) is None:
            return nullcontext()
        parts = parts_of(token_ids, in_prompt, self.model.config.image_token_id, self.ends)
        return fusion.feeding(self.model.get_decoder(), parts)

    def encode(self, picture: Picture, cap: int | None) -> tuple[Features, int]:
        """Adapters that leave the vision tower alone share a picture's features."""
        weights = self.active.name if self.active.changes_vision else None
        return self.active.renderer.vision.encode(picture, cap, weights)

    def _load(self, adapter: str) -> Variant:
        self.loads += 1
        model, manifest, fusion = self.model, read_manifest(adapter), None
        if manifest.base_model not in (None, model.name_or_path):
            logger.warning("the adapter %s was trained on %s", adapter, manifest.base_model)
        name = f"adapter_{len(getattr(model, 'peft_config', ()))}"
        renderer = self._loaded[None].renderer
        try:
            if manifest.fusion:
                fusion = Fusion(model.config.get_text_config().hidden_size).to(model.device)
                fusion.load(Path(adapter))
            if manifest.tokens:
                renderer = renderer.with_tokens(manifest.tokens)
            model.load_adapter(adapter, adapter_name=name)
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            # A load that failed halfway leaves its layers switched on.
            if name in getattr(model, "peft_config", ()):
                model.disable_adapters()
                self.active = self._loaded[None]
            raise InputError(f"cannot load the adapter {adapter}: {describe(error)}") from error
        finally:
            self._mask_added_rows()
        model.eval()
        _merge_tokens_once(model)
        text_side = {id(weight) for weight in model.get_decoder().parameters()}
        changes_vision = any(
            name in key.split(".") and id(weight) not in text_side and "lm_head" not in key
            for key, weight in model.named_parameters()
        )
        return Variant(renderer, name, changes_vision, fusion)

    def _mask_added_rows(self) -> None:
        """One adapter's new tokens must not exist for the base model, or for another adapter."""

        def mask(_module: Any, _inputs: Any, logits: torch.Tensor) -> None:
            logits[..., max(self._rows, len(self.active.renderer.tokenizer)) :].fill_(-torch.inf)

        if self._masking:
            self._masking.remove()
        self._masking = self.model.get_output_embeddings().register_forward_hook(mask)


def _merge_tokens_once(model: Any) -> None:
    """peft puts an adapter's new tokens into a fresh copy of the embeddings at every pass.

    That sends their ids to the card, which a CUDA graph cannot record.
    """

    def by_adapters(merge: Callable[[Any], torch.Tensor]) -> Callable[[Any], torch.Tensor]:
        merged = cache(merge)
        return lambda adapters: merged(tuple(adapters))

    for layer in model.modules():
        if merge := getattr(type(layer), "get_merged_weights", None):
            layer.get_merged_weights = by_adapters(partial(merge, layer))
