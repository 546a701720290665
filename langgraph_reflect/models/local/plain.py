"""Batches through transformers' own `generate`, for architectures that have no code here."""

from collections.abc import Sequence
from typing import Any

import torch

from langgraph_reflect.models.local.decoding import Request, apart_on_failure
from langgraph_reflect.models.local.inputs import extended
from langgraph_reflect.models.local.tokens import append, placeholders, scores_of, stems_of
from langgraph_reflect.models.local.variants import Variants
from langgraph_reflect.models.local.vision import as_argument

_MOST_ROWS = 8  # each is padded to the longest prompt, and read in the same pass


class PlainBatch:
    """It runs to its end at once, so nobody can join it."""

    def __init__(self, variants: Variants) -> None:
        self._variants, self._model = variants, variants.model

    def admit(self, requests: Sequence[Request]) -> bool:
        if requests[0].options:
            apart_on_failure(self._score, requests[:1])
        else:
            apart_on_failure(self._generate, [r for r in requests if not r.options][:_MOST_ROWS])
        return True

    def running(self) -> list[Request]:
        return []

    def advance(self) -> None:
        pass

    def clear(self) -> None:
        pass

    def _score(self, requests: Sequence[Request]) -> None:
        [request], renderer, logits = requests, self._variants.active.renderer, {}
        options = [renderer.reply(request.turns, option) for option in request.options]
        prompt = renderer.prompts([request.turns], request.setup.max_visual_tokens)
        for stem in stems_of(options):
            inputs, kept = extended(prompt, stem) | self._features(requests), len(stem) + 1
            in_prompt = torch.nn.functional.pad(prompt["attention_mask"], (0, len(stem)))
            with self._variants.fusing(inputs["input_ids"], in_prompt):
                output = self._model(**inputs, use_cache=False, logits_to_keep=kept)
            logits[stem] = output.logits[0, -kept:]
        request.scores = scores_of(options, logits)

    def _generate(self, batch: Sequence[Request]) -> None:
        setup, renderer = batch[0].setup, self._variants.active.renderer
        turns, rendered = [r.turns for r in batch], [r.rendered for r in batch]
        inputs = renderer.prompts(turns, setup.max_visual_tokens, rendered)
        for request, mask in zip(batch, inputs["attention_mask"], strict=True):
            request.input_tokens = int(mask.sum())
        last = torch.empty(0)

        def note_logits(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            nonlocal last
            last = logits.clone()
            return logits

        def note_tokens(input_ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            append(batch, input_ids[:, -1], last, self._variants)
            return torch.tensor([request.is_done for request in batch], device=input_ids.device)

        sampling: dict[str, Any] = {"temperature": setup.temperature, "top_k": 0, "top_p": 1.0}
        sampling["suppress_tokens"] = placeholders(self._model.config)
        with self._variants.fusing(inputs["input_ids"], inputs["attention_mask"]):
            self._model.generate(
                **inputs,
                **self._features(batch),
                **(sampling if setup.temperature else {}),
                do_sample=setup.temperature > 0,
                num_beams=1,
                repetition_penalty=1.0,  # a penalty would distort the log-probabilities
                max_new_tokens=max(request.max_tokens for request in batch),
                pad_token_id=renderer.tokenizer.pad_token_id,
                logits_processor=[note_logits],
                stopping_criteria=[note_tokens],
            )
        for request in batch:
            request.fail(RuntimeError("the model stopped before its reply had ended"))

    def _features(self, batch: Sequence[Request]) -> dict[str, Any]:
        """Each request is charged the encodes that its pictures cost."""
        features = []
        for request in batch:
            for picture in (p for turn in request.turns for p in turn.pictures):
                spent = 1
                if self._variants.active.renderer.vision.reusable:
                    encoded, spent = self._variants.encode(picture, request.setup.max_visual_tokens)
                    features.append(encoded)
                request.image_encodes += spent
        return as_argument(features)
