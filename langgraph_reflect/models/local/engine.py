"""One set of weights, shared between threads."""

import threading
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from langgraph_reflect.core.errors import InputError, describe
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.loading import load_pretrained, pick_device, pick_dtype
from langgraph_reflect.models.local.decoding import Request, Setup
from langgraph_reflect.models.local.prompt import Template
from langgraph_reflect.models.local.vision import Vision, join

_PIXEL_KEYS = ("pixel_values", "pixel_attention_mask")


class Engine:
    """One lock covers processor, adapter switch and generation: none of them is thread-safe."""

    def __init__(
        self, name: str, device: str | None, dtype: str | None, cache_bytes: int, batch_size: int
    ) -> None:
        place = pick_device(device)
        self.model, self.processor = load_pretrained(
            AutoModelForImageTextToText,
            AutoProcessor,
            name,
            place,
            getattr(torch, dtype) if dtype else pick_dtype(place),
        )
        self.tokenizer = self.processor.tokenizer
        self.template = Template(self.processor)
        self.vision = Vision(self.model, self.processor, cache_bytes)
        self._batch_size = batch_size
        self._lock = threading.Lock()
        self._waiting: list[Request] = []
        self._adapters: dict[str, str] = {}
        self._adapters_on_vision: set[str] = set()
        self._active: str | None = None
        ends = self.model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id]
        self._ends = [end for end in ends if end is not None]

    def generate(self, request: Request) -> None:
        """Fill in `request`. Those that queued up while the model was busy run as one batch."""
        self._waiting.append(request)
        with self._lock, torch.no_grad():
            if request in self._waiting:
                alike = [r for r in self._waiting if r is not request and r.setup == request.setup]
                batch = [request, *alike][: self._batch_size]
                for member in batch:
                    self._waiting.remove(member)
                self._generate_apart_on_failure(batch)
        if request.error:
            raise request.error
        if request.finish_reason is None:
            raise RuntimeError("the batch that held this request was interrupted")

    def score(self, turns: Sequence[Turn], options: Sequence[str], setup: Setup) -> list[float]:
        """The log-probability that the reply goes on with each option."""
        with self._lock, torch.no_grad():
            self._activate(setup.adapter)
            lead = "" if turns[-1].role == "assistant" else self.template.reply_lead
            encoded = [
                self.tokenizer.encode(lead + self.template.neutralize(o), add_special_tokens=False)
                for o in options
            ]
            # Options that differ only in their last token, as yes and no do, share a pass.
            passes = {}
            for stem in {tuple(ids[:-1]) for ids in encoded}:
                inputs, _ = self._inputs([turns], setup)
                _append(inputs, stem)
                logits = self.model(**inputs, use_cache=False, logits_to_keep=len(stem) + 1).logits
                passes[stem] = logits[0, -len(stem) - 1 :].float().log_softmax(-1)
            return [float(passes[tuple(ids[:-1])][range(len(ids)), ids].sum()) for ids in encoded]

    def load_adapter(self, adapter: str | None) -> None:
        with self._lock:
            self._activate(adapter)

    def _generate_apart_on_failure(self, batch: list[Request]) -> None:
        try:
            self._generate(batch)
        except Exception as error:
            for request in batch:
                if len(batch) > 1 and not request.token_ids:
                    self._generate_apart_on_failure([request])
                elif request.finish_reason is None:
                    request.error = error

    def _generate(self, batch: list[Request]) -> None:
        setup = batch[0].setup
        self._activate(setup.adapter)
        inputs, encodes = self._inputs([request.turns for request in batch], setup)
        for request, mask, spent in zip(batch, inputs["attention_mask"], encodes, strict=True):
            request.input_tokens = int(mask.sum())
            request.image_encodes += spent
        logprobs = torch.empty(0)

        def note_logits(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            nonlocal logprobs
            logprobs = logits.float().log_softmax(-1)  # vocabulary for each row
            return logits

        def note_tokens(input_ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            for request, token, row in zip(batch, input_ids[:, -1].tolist(), logprobs, strict=True):
                if request.finish_reason is None:
                    self._advance(request, token, row)
            done = [request.finish_reason is not None for request in batch]
            return torch.tensor(done, device=input_ids.device)

        sampling = {"temperature": setup.temperature, "top_k": 0, "top_p": 1.0}
        self.model.generate(
            **inputs,
            **(sampling if setup.temperature else {}),
            do_sample=setup.temperature > 0,
            num_beams=1,
            repetition_penalty=1.0,  # a penalty would distort the log-probabilities
            max_new_tokens=max(request.max_tokens for request in batch),
            pad_token_id=self.tokenizer.pad_token_id,
            logits_processor=[note_logits],
            stopping_criteria=[note_tokens],
        )

    def _advance(self, request: Request, token: int, logprobs: torch.Tensor) -> None:
        def entry(token_id: int) -> dict[str, Any]:
            return {
                "token": self.tokenizer.decode([token_id]),
                "logprob": float(logprobs[token_id]),
            }

        request.token_ids.append(token)
        if token not in self._ends:
            top = logprobs.topk(request.top_logprobs).indices.tolist()
            request.logprobs.append({**entry(token), "top_logprobs": [entry(each) for each in top]})
        decoded = self.tokenizer.decode(
            request.token_ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        request.advance(decoded, ended=token in self._ends)

    def _inputs(
        self, conversations: Sequence[Sequence[Turn]], setup: Setup
    ) -> tuple[dict[str, Any], list[int]]:
        """The model's arguments, and the image encodes that each conversation cost."""
        cap = setup.max_visual_tokens
        texts = [self.template.render(turns) for turns in conversations]
        pictures = [[p for turn in turns for p in turn.pictures] for turns in conversations]
        images = [[self.vision.pixels(picture, cap) for picture in row] for row in pictures]
        bos = self.tokenizer.bos_token
        inputs = dict(
            self.processor(
                text=texts,
                images=images if any(images) else None,
                return_tensors="pt",
                padding=True,
                padding_side="left",
                add_special_tokens=not (bos and texts[0].startswith(bos)),
                **(self.vision.options(cap) if any(images) else {}),
            ).to(self.model.device, self.model.dtype)
        )
        limit = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if limit and (length := inputs["input_ids"].shape[1]) >= limit:
            raise InputError(
                f"the prompt has {length:,} tokens, over the model's limit of {limit:,}"
            )
        if not any(images) or not self.vision.reusable:
            return inputs, [len(row) for row in pictures]
        weights = setup.adapter if setup.adapter in self._adapters_on_vision else None
        encoded = [
            [self.vision.encode(picture, cap, weights) for picture in row] for row in pictures
        ]
        inputs = {key: value for key, value in inputs.items() if key not in _PIXEL_KEYS}
        inputs["mm_encoder_outputs"] = {"image": join([f for row in encoded for f, _ in row])}
        return inputs, [sum(spent for _, spent in row) for row in encoded]

    def _activate(self, adapter: str | None) -> None:
        if adapter == self._active:
            return
        if adapter is None:
            self.model.disable_adapters()
        else:
            if adapter not in self._adapters:
                self._load_adapter(adapter)
            self.model.enable_adapters()
            self.model.set_adapter(self._adapters[adapter])
        self._active = adapter

    def _load_adapter(self, adapter: str) -> None:
        name = f"adapter_{len(getattr(self.model, 'peft_config', ()))}"
        try:
            self.model.load_adapter(adapter, adapter_name=name)
        except (OSError, ValueError, RuntimeError) as error:
            # A load that failed halfway leaves its layers switched on.
            if name in getattr(self.model, "peft_config", ()):
                self.model.disable_adapters()
                self._active = None
            raise InputError(f"cannot load the adapter {adapter}: {describe(error)}") from error
        self.model.eval()
        self._adapters[adapter] = name
        text_side = {id(weight) for weight in self.model.get_decoder().parameters()}
        for key, weight in self.model.named_parameters():
            if f".{name}." in key and id(weight) not in text_side and "lm_head" not in key:
                self._adapters_on_vision.add(adapter)


def _append(inputs: dict[str, Any], token_ids: Sequence[int]) -> None:
    """Extend a single prompt by text tokens."""
    tail = torch.tensor([token_ids], dtype=torch.long, device=inputs["input_ids"].device)
    tails = {
        "input_ids": tail,
        "attention_mask": torch.ones_like(tail),
        "mm_token_type_ids": torch.zeros_like(tail),
        "token_type_ids": torch.zeros_like(tail),
    }
    for key in tails.keys() & inputs.keys():
        inputs[key] = torch.cat([inputs[key], tails[key]], dim=1)
