"""The backbone with the parts that are trained: LoRA, new tokens, and the fusion module."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import peft
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from langgraph_reflect.errors import InputError, describe
from langgraph_reflect.graphs.mr2ag import format as mr2ag_format
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.local.adapters import MANIFEST_VERSION, Manifest, read_manifest
from langgraph_reflect.models.local.engine import Engine
from langgraph_reflect.models.local.fusion import Fusion
from langgraph_reflect.models.local.variants import Variant
from langgraph_reflect.models.local.vision import as_argument
from langgraph_reflect.training.tuning.features import StoredVision
from langgraph_reflect.training.tuning.recipe import Recipe

_CACHE_BYTES = 256 * 2**20
_BATCH = 64


class Trainee:
    """It is rendered for, and generates, by the engine that will later run its adapter."""

    def __init__(self, recipe: Recipe, formats: Sequence[str], device: str, features: Path) -> None:
        self.cap, self.token_learning_rate = recipe.max_visual_tokens, recipe.token_learning_rate
        self.recomputes = recipe.gradient_checkpointing
        self.manifest = Manifest(
            version=MANIFEST_VERSION,
            formats=list(formats),
            base_model=recipe.model,
            max_visual_tokens=self.cap,
            tokens=list(mr2ag_format.TOKENS) if "mr2ag" in formats else [],
            fusion=recipe.fusion,
        )
        stored = partial(StoredVision, folder=features)
        self.engine = engine = Engine(
            recipe.model, device, recipe.dtype, _CACHE_BYTES, _BATCH, stored, frozen=False
        )
        if not engine.vision.reusable:
            raise InputError(f"cannot train {recipe.model}: it takes no encoded pictures")
        self.renderer = engine.variants.active.renderer
        if self.manifest.tokens:
            self.renderer = self.renderer.with_tokens(self.manifest.tokens)
        torch.manual_seed(recipe.seed)
        config = peft.LoraConfig(
            r=recipe.rank,
            lora_alpha=recipe.alpha,
            target_modules=_text_layers(engine.model),
            trainable_token_indices=self._begin_tokens(),
        )
        self.model = peft.get_peft_model(engine.model, config)
        self.fusion = None
        if recipe.fusion:
            hidden = engine.model.config.get_text_config().hidden_size
            # As a part of the model, it is optimised and synchronised with the rest.
            self.fusion = engine.model.fusion = Fusion(hidden).to(engine.model.device)
        engine.variants.replace_base(Variant(self.renderer, fusion=self.fusion))

    def prompt(self, turns: Sequence[Turn]) -> dict[str, Any]:
        """The model's arguments for it, as at inference, but on the CPU and without features."""
        return self.renderer.prompt(turns, self.cap)

    def features(self, pictures: Sequence[Picture]) -> dict[str, Any]:
        """As the model's argument."""
        return as_argument([self.engine.variants.encode(each, self.cap)[0] for each in pictures])

    @contextmanager
    def untuned(self) -> Iterator[None]:
        variants, tuned = self.engine.variants, self.engine.variants.active
        variants.replace_base(replace(tuned, fusion=None))
        try:
            with self.model.disable_adapter():
                yield
        finally:
            variants.replace_base(tuned)

    def save(self, folder: Path) -> None:
        self.manifest.save(folder)
        # GRPO keeps a second adapter, as the reference for its KL term.
        self.model.save_pretrained(
            folder, selected_adapters=["default"], save_embedding_layers=False
        )
        (folder / "README.md").unlink(missing_ok=True)  # peft's is an empty form
        if self.fusion:
            self.fusion.save(folder)

    def load(self, folder: Path) -> None:
        try:
            weights = load_file(folder / "adapter_model.safetensors")
            unexpected = peft.set_peft_model_state_dict(self.model, weights).unexpected_keys
            if self.fusion and read_manifest(str(folder)).fusion:
                self.fusion.load(folder)
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise InputError(f"cannot go on from {folder}: {describe(error)}") from None
        if unexpected:
            raise InputError(f"cannot go on from {folder}: the recipe has no {unexpected[0]}")

    def _begin_tokens(self) -> dict[str, list[int]] | None:
        """Each new token starts as the mean of the pieces that spelt it, and is half a colon.

        After the pieces alone, a backbone ends its reply or finishes their word.
        """
        model, tokens = self.engine.model, self.manifest.tokens
        if not tokens:
            return None
        ids = self.renderer.tokenizer.convert_tokens_to_ids(tokens)
        reading, writing = model.get_input_embeddings().weight, model.get_output_embeddings().weight
        spelt = partial(self.engine.tokenizer.encode, add_special_tokens=False)
        for token, row in zip(tokens, ids, strict=True):
            for weight in (reading.data, writing.data):
                weight[row] = weight[spelt(token.strip("[]"))].mean(0)
            reading.data[row].lerp_(reading.data[spelt(":")].mean(0), 0.5)
        # A head that is not tied to the embeddings would otherwise never learn to write them.
        return {"embed_tokens": ids} | ({} if reading is writing else {"lm_head": ids})


def _text_layers(model: Any) -> str:
    """By their full names: the vision tower has layers that are called the same."""
    decoder = model.get_decoder()
    prefix = next(name for name, module in model.named_modules() if module is decoder)
    kinds = {
        name.rpartition(".")[2]
        for name, module in decoder.named_modules()
        if isinstance(module, torch.nn.Linear)
    }
    return rf"{re.escape(prefix)}\..*\.({'|'.join(sorted(kinds))})"
