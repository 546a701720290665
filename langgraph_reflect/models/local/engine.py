"""One set of weights, shared between threads."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.loading import load_pretrained, pick_device, pick_dtype
from langgraph_reflect.models.local.decoding import Request, Setup
from langgraph_reflect.models.local.fusion import parts_of
from langgraph_reflect.models.local.inputs import Renderer, extended
from langgraph_reflect.models.local.variants import Variants
from langgraph_reflect.models.local.vision import Vision, join


class Engine:
    """One lock covers processor, adapter switch and generation: none of them is thread-safe."""

    def __init__(
        self,
        name: str,
        device: str | None,
        dtype: str | None,
        cache_bytes: int,
        batch_size: int,
        vision: Callable[[Any, Any, int], Vision] = Vision,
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
        self.vision = vision(self.model, self.processor, cache_bytes)
        self.variants = Variants(self.model, Renderer(self.model, self.processor, self.vision))
        self._batch_size = batch_size
        self._lock = threading.Lock()
        self._waiting: list[Request] = []
        ends = self.model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id]
        self._ends = [end for end in ends if end is not None]

    def generate(self, *requests: Request) -> None:
        """Fill them in. Those that queued up while the model was busy run as one batch."""
        self._waiting += requests
        for request in requests:
            with self._lock, torch.no_grad():
                if request in self._waiting:
                    others = [r for r in self._waiting if r is not request]
                    batch = [request, *(r for r in others if r.setup == request.setup)]
                    del batch[self._batch_size :]
                    for member in batch:
                        self._waiting.remove(member)
                    self._generate_apart_on_failure(batch)
        for request in requests:
            if request.error:
                raise request.error
            if request.finish_reason is None:
                raise RuntimeError("the batch that held this request was interrupted")

    def score(self, turns: Sequence[Turn], options: Sequence[str], setup: Setup) -> list[float]:
        """The log-probability that the reply goes on with each option."""
        with self._lock, torch.no_grad():
            renderer = self.variants.activate(setup.adapter).renderer
            encoded = [renderer.reply(turns, option) for option in options]
            prompt = renderer.prompts([turns], setup.max_visual_tokens)
            # Options that differ only in their last token, as yes and no do, share a pass.
            passes = {}
            for stem in {tuple(ids[:-1]) for ids in encoded}:
                inputs = extended(prompt, stem) | self._features([turns], setup)[0]
                in_prompt = torch.nn.functional.pad(prompt["attention_mask"], (0, len(stem)))
                with self.fusing(inputs["input_ids"], in_prompt):
                    kept = len(stem) + 1
                    logits = self.model(**inputs, use_cache=False, logits_to_keep=kept).logits
                passes[stem] = logits[0, -len(stem) - 1 :].float().log_softmax(-1)
            return [float(passes[tuple(ids[:-1])][range(len(ids)), ids].sum()) for ids in encoded]

    def load_adapter(self, adapter: str | None) -> None:
        with self._lock:
            self.variants.activate(adapter)

    def fusing(
        self, token_ids: torch.Tensor, in_prompt: torch.Tensor
    ) -> AbstractContextManager[None]:
        """The next pass goes through the active adapter's fusion module, if it has one."""
        if (fusion := self.variants.active.fusion) is None:
            return nullcontext()
        parts = parts_of(token_ids, in_prompt, self.model.config.image_token_id, self._ends)
        return fusion.feeding(self.model.get_decoder(), parts)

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
        conversations = [request.turns for request in batch]
        renderer = self.variants.activate(setup.adapter).renderer
        inputs = renderer.prompts(conversations, setup.max_visual_tokens)
        features, encodes = self._features(conversations, setup)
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

        sampling: dict[str, Any] = {"temperature": setup.temperature, "top_k": 0, "top_p": 1.0}
        # A sampled placeholder would ask for a picture that is not there, once it is fed back.
        places = (
            getattr(self.model.config, f"{kind}_token_id", None) for kind in ("image", "video")
        )
        sampling["suppress_tokens"] = [token for token in places if token is not None]
        with self.fusing(inputs["input_ids"], inputs["attention_mask"]):
            self.model.generate(
                **inputs,
                **features,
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
        tokenizer = self.variants.active.renderer.tokenizer

        def entry(token_id: int) -> dict[str, Any]:
            return {
                "token": tokenizer.decode([token_id]),
                "logprob": float(logprobs[token_id]),
            }

        request.token_ids.append(token)
        if token not in self._ends:
            top = logprobs.topk(request.top_logprobs).indices.tolist()
            request.logprobs.append({**entry(token), "top_logprobs": [entry(each) for each in top]})
        decoded = tokenizer.decode(
            request.token_ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        request.advance(decoded, ended=token in self._ends)

    def _features(
        self, conversations: Sequence[Sequence[Turn]], setup: Setup
    ) -> tuple[dict[str, Any], list[int]]:
        """The argument that holds their pictures, and the image encodes that each one cost."""
        pictures = [[p for turn in turns for p in turn.pictures] for turns in conversations]
        if not any(pictures) or not self.vision.reusable:
            return {}, [len(row) for row in pictures]
        weights = setup.adapter if self.variants.active.changes_vision else None
        encoded = [
            [self.vision.encode(picture, setup.max_visual_tokens, weights) for picture in row]
            for row in pictures
        ]
        joined = join([features for row in encoded for features, _ in row])
        spent = [sum(spent for _, spent in row) for row in encoded]
        return {"mm_encoder_outputs": {"image": joined}}, spent
