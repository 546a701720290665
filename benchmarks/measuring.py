"""What the benchmarks share: the plain transformers baseline, a clock, and made-up inputs."""

import argparse
import time
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

import torch
from PIL import Image

from langgraph_reflect import LocalVLM, Picture
from langgraph_reflect.cli.options import add_dtype_option
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.local.inputs import extended
from langgraph_reflect.models.presets import PRESETS

T = TypeVar("T")

_SIZES = [(896, 672), (672, 896), (784, 784), (1008, 588)]  # each about 768 of Qwen's tokens


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default=PRESETS["small"].backbone)
    add_dtype_option(parser.add_argument)
    return parser


def timed(work: Callable[..., T], *arguments: Any, **options: Any) -> tuple[float, T]:
    started = time.perf_counter()
    result = work(*arguments, **options)
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - started, result


class Plain:
    """The same weights through the processor and `generate`, with nothing kept between calls."""

    def __init__(self, vlm: LocalVLM, *, full_resolution: bool = False) -> None:
        engine = vlm._engine.get()
        self.model, self._processor = engine.model, engine.processor
        self._template = engine.variants.active.renderer.template
        self._sizing = {} if full_resolution else engine.vision.options(vlm.max_visual_tokens)
        print(f"{vlm.model} in {self.model.dtype} on {self.model.device}", flush=True)

    def reply(self, turns: Sequence[Turn], most: int, least: int = 0) -> str:
        inputs = self._inputs(turns)
        output = self.model.generate(
            **inputs, max_new_tokens=most, min_new_tokens=least, do_sample=False
        )
        said = output[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(said, skip_special_tokens=True)).strip()

    def logprobs(self, turns: Sequence[Turn], reply: Sequence[int]) -> list[float]:
        """Of each token of a reply, from one pass with no cache."""
        with torch.no_grad():
            inputs = extended(dict(self._inputs(turns)), reply)
            logits = self.model(**inputs, logits_to_keep=len(reply) + 1).logits[0, :-1]
        values: list[float] = logits.float().log_softmax(-1)[range(len(reply)), reply].tolist()
        return values

    def _inputs(self, turns: Sequence[Turn]) -> Any:
        images = [picture.pixels for turn in turns for picture in turn.pictures]
        options = {"images": [images], **self._sizing} if images else {}
        text = [self._template.render(turns)]
        inputs = self._processor(text=text, return_tensors="pt", **options)
        return inputs.to(self.model.device, self.model.dtype)


def picture(seed: int) -> Picture:
    """Another for each seed, in a few sizes."""
    coarse = Image.frombytes("RGB", (16, 16), Random(seed).randbytes(16 * 16 * 3))
    return Picture.from_pixels(coarse.resize(_SIZES[seed % len(_SIZES)], Image.Resampling.NEAREST))


def passage(seed: int) -> str:
    """80 to 100 words, as a knowledge base's passages have."""
    random = Random(seed)
    words = "the otter lives near a river and eats fish in winter when its young are born".split()
    return " ".join(random.choices(words, k=random.randint(80, 100))) + "."
