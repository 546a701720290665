"""The picture side of a local model: a cap on visual tokens, and one encode for each picture."""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from PIL import Image, ImageOps
from transformers import DynamicCache

from langgraph_reflect.cache import ByteCache
from langgraph_reflect.images.picture import Picture, shrink

DEFAULT_VISUAL_TOKENS = 1024
_LONGEST_RATIO = 100  # Qwen's processor refuses 200
_PIXELS_PER_TOKEN = 28 * 28
_KNOWN = ("idefics3", "qwen2_5_vl", "qwen3_vl")
_LAYOUT_BYTES = 16 * 2**20


class Layout(NamedTuple):
    """What stands for a picture in a prompt."""

    token_ids: list[int]
    grid: torch.Tensor | None


@dataclass(frozen=True)
class Features:
    output: Any
    """The model's own output class, holding only what the language model reads."""
    encodes: int


class Vision:
    """Call only while driving the engine."""

    def __init__(self, model: Any, processor: Any, cache_bytes: int) -> None:
        self._model, self._processor = model, processor
        self._images = processor.image_processor
        self._cache = ByteCache[Features](cache_bytes, lambda features: _bytes_in(features.output))
        self.reusable = "mm_encoder_outputs" in inspect.signature(model.forward).parameters
        self.is_known = model.config.model_type in _KNOWN and not any(
            DynamicCache(config=model.config).is_sliding
        )
        """Whether its prompts can be put together from parts, and read a part at a time."""
        self._layouts = ByteCache[Layout](_LAYOUT_BYTES, lambda each: 40 * len(each.token_ids))

    def layout(self, picture: Picture, cap: int | None) -> Layout:
        def compute() -> Layout:
            inputs = self._processor(
                text=[self._processor.image_token],
                images=[[self.pixels(picture, cap)]],
                return_tensors="pt",
                add_special_tokens=False,
                **self.options(cap),
            )
            return Layout(inputs["input_ids"][0].tolist(), inputs.get("image_grid_thw"))

        return self._layouts.get((picture.size, cap), compute)

    def options(self, cap: int | None) -> dict[str, Any]:
        """Processor arguments that hold a picture to `cap` tokens."""
        images = self._images
        if hasattr(images, "do_image_splitting") and hasattr(images, "max_image_size"):
            # Idefics3 enlarges every picture to its full grid of tiles, plus one overview.
            tile = images.max_image_size["longest_edge"]
            side = math.isqrt(max((cap or 0) // self._processor.image_seq_len - 1, 1))
            longest = min(side * tile, images.size["longest_edge"])
            return {"do_image_splitting": side > 1, "size": {"longest_edge": longest}}
        if hasattr(images, "merge_size"):
            # Qwen calls its bounds on the number of pixels "edges".
            most = (cap or DEFAULT_VISUAL_TOKENS) * (images.patch_size * images.merge_size) ** 2
            least = min(images.size["shortest_edge"], most // 4)
            return {"size": {"shortest_edge": least, "longest_edge": most}}
        return {}

    def pixels(self, picture: Picture, cap: int | None) -> Image.Image:
        """What the processor is given: it would spend gigabytes on a large original."""
        image = picture.pixels
        options = self.options(cap)
        if "do_image_splitting" in options:
            image = shrink(image, 2 * options["size"]["longest_edge"])
        else:
            budget = (cap or DEFAULT_VISUAL_TOKENS) * _PIXELS_PER_TOKEN
            budget = options["size"]["longest_edge"] if options else budget
            image = shrink(image, max(image.size) * math.sqrt(budget / picture.bounds.area))
        # A few pixels across are also taken for the colour channels.
        least = max(math.ceil(max(image.size) / _LONGEST_RATIO), 4)
        if min(image.size) < least:
            size = max(image.width, least), max(image.height, least)
            image = ImageOps.pad(image, size, color="white")
        return image

    def encode(
        self, picture: Picture, cap: int | None, weights: str | None
    ) -> tuple[Features, int]:
        """The picture's features, and how many encodes they cost just now."""
        spent = 0

        def compute() -> Features:
            nonlocal spent
            features = self._encode(picture, cap)
            spent = features.encodes
            return features

        features = self._cache.get((picture.hash, cap, weights), compute)
        return features, spent

    def _encode(self, picture: Picture, cap: int | None) -> Features:
        inputs = self._images([self.pixels(picture, cap)], return_tensors="pt", **self.options(cap))
        inputs = inputs.to(self._model.device, self._model.dtype)
        encoder = self._model.base_model.get_image_features
        wanted = inspect.signature(encoder).parameters
        output = encoder(**{key: inputs[key] for key in wanted if key in inputs}, return_dict=True)
        kept = {
            key: output[key] for key in ("pooler_output", "deepstack_features") if key in output
        }
        shape = inputs.get("pixel_values", torch.empty(0)).shape
        tiles = math.prod(shape[:-3]) if len(shape) > 3 else 1
        return Features(type(output)(**kept), tiles)


def as_argument(features: Sequence[Features]) -> dict[str, Any]:
    """One encoder output for several pictures. It is always new, since `generate` changes it."""
    if not features:
        return {}

    def concatenate(parts: Sequence[Any]) -> Any:
        if isinstance(parts[0], torch.Tensor):
            return torch.cat(list(parts))
        return [item for part in parts for item in part]

    outputs = [each.output for each in features]
    joined = {"pooler_output": concatenate([output.pooler_output for output in outputs])}
    if "deepstack_features" in outputs[0]:
        layers = zip(*(output.deepstack_features for output in outputs), strict=True)
        joined["deepstack_features"] = [concatenate(layer) for layer in layers]
    return {"mm_encoder_outputs": {"image": type(outputs[0])(**joined)}}


def _bytes_in(value: Any) -> int:
    if isinstance(value, torch.Tensor):
        return value.nbytes
    return sum(map(_bytes_in, value.values() if isinstance(value, dict) else value))
