"""From turns to a local model's arguments, for inference and training alike."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.local.prompt import Template
from langgraph_reflect.models.local.vision import Vision

PER_TOKEN = ("input_ids", "attention_mask", "mm_token_type_ids", "token_type_ids")
_PIXEL_KEYS = ("pixel_values", "pixel_attention_mask")


class Placed(NamedTuple):
    start: int
    end: int
    picture: Picture


class Renderer:
    def __init__(self, model: Any, processor: Any, vision: Vision) -> None:
        self.processor, self.tokenizer = processor, processor.tokenizer
        self.template = Template(processor)
        self._model, self.vision = model, vision

    def with_tokens(self, tokens: Sequence[str]) -> "Renderer":
        """A copy with a larger vocabulary. The model gains rows for it if it has none to spare."""
        processor = copy.deepcopy(self.processor)
        processor.tokenizer.add_tokens(list(tokens))
        if len(processor.tokenizer) > self._model.config.get_text_config().vocab_size:
            self._model.resize_token_embeddings(len(processor.tokenizer), mean_resizing=False)
        return Renderer(self._model, processor, self.vision)

    def prompt(
        self, turns: Sequence[Turn], cap: int | None, rendered: str | None = None
    ) -> dict[str, Any]:
        """As `prompts` for one, on the CPU. Pictures of a size seen before are not processed."""
        if not self.vision.is_known:
            return {key: each.cpu() for key, each in self.prompts([turns], cap, [rendered]).items()}
        text, image = rendered or self.template.render(turns), self._model.config.image_token_id
        layouts = [self.vision.layout(p, cap) for turn in turns for p in turn.pictures]
        waiting, ids = iter(layouts), list[int]()
        for token in self.tokenizer.encode(text, add_special_tokens=self._lacks_bos(text)):
            ids += next(waiting).token_ids if token == image else [token]
        self._check_length(len(ids))
        inputs = {
            "input_ids": torch.tensor([ids]),
            "attention_mask": torch.ones(1, len(ids)).long(),
        }
        if grids := [layout.grid for layout in layouts if layout.grid is not None]:
            inputs["image_grid_thw"] = torch.cat(grids)
            inputs["mm_token_type_ids"] = (inputs["input_ids"] == image).long()
        return inputs

    def prompts(
        self,
        conversations: Sequence[Sequence[Turn]],
        cap: int | None,
        rendered: Sequence[str | None] = (),
    ) -> dict[str, Any]:
        """Padded on the left. There are no pixels where their features can be given instead.

        `rendered` has the text of those conversations that already have one.
        """
        pairs = zip(conversations, rendered or [None] * len(conversations), strict=True)
        texts = [text or self.template.render(turns) for turns, text in pairs]
        images = [
            [self.vision.pixels(picture, cap) for turn in turns for picture in turn.pictures]
            for turns in conversations
        ]
        inputs = self.processor(
            text=texts,
            images=images if any(images) else None,
            return_tensors="pt",
            padding=True,
            padding_side="left",
            add_special_tokens=self._lacks_bos(texts[0]),
            **(self.vision.options(cap) if any(images) else {}),
        )
        self._check_length(inputs["input_ids"].shape[1])
        for key in _PIXEL_KEYS if self.vision.reusable else ():
            inputs.pop(key, None)
        return dict(inputs.to(self._model.device, self._model.dtype))

    def positions(self, inputs: dict[str, Any]) -> torch.Tensor:
        """Of one prompt's tokens. Qwen's have three axes, which come first."""
        base, positions = self._model.base_model, torch.arange(inputs["input_ids"].shape[1])
        if not hasattr(base, "get_rope_index"):
            return positions
        if "image_grid_thw" in inputs:
            positions = base.get_rope_index(**inputs)[0][:, 0]
        return positions.expand(3, -1)

    def placed(self, ids: list[int], pictures: Sequence[Picture], cap: int | None) -> list[Placed]:
        """Where among a prompt's tokens each of its pictures lies."""
        image, found = self._model.config.image_token_id, []
        places = [n for n, token in enumerate(ids) if token == image]
        for picture in pictures:
            count = self.vision.layout(picture, cap).token_ids.count(image)
            found.append(Placed(places[0], places[count - 1] + 1, picture))
            del places[:count]
        return found

    def reply(self, turns: Sequence[Turn], text: str) -> list[int]:
        """The tokens with which the model would go on from `turns` to say `text`."""
        lead = "" if turns[-1].role == "assistant" else self.template.reply_lead
        said = lead + self.template.neutralize(text)
        return list(self.tokenizer.encode(said, add_special_tokens=False))

    def _lacks_bos(self, text: str) -> bool:
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))

    def _check_length(self, length: int) -> None:
        limit = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        if limit and length >= limit:
            raise InputError(
                f"the prompt has {length:,} tokens, over the model's limit of {limit:,}"
            )


def extended(inputs: dict[str, Any], token_ids: Sequence[int]) -> dict[str, Any]:
    """A single prompt, with text tokens after it."""
    tail = torch.tensor([token_ids], dtype=torch.long, device=inputs["input_ids"].device)
    tails = {"input_ids": tail, "attention_mask": torch.ones_like(tail)}
    return {
        key: torch.cat([value, tails.get(key, torch.zeros_like(tail))], dim=1)
        if key in PER_TOKEN
        else value
        for key, value in inputs.items()
    }
