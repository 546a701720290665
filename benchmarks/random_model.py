"""Write Qwen2.5-VL-7B's architecture with random weights to a folder, with no download."""

import argparse
from dataclasses import astuple
from typing import Any

import torch
import transformers as hf

from benchmarks.measuring import passage
from langgraph_reflect import Prompts
from langgraph_reflect.models.loading import pick_device

_TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for part in turn.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}{{ '<|im_start|>assistant\n' if add_generation_prompt }}"
)
_IDS = {
    "image_token_id": "<|image_pad|>",
    "video_token_id": "<|video_pad|>",
    "vision_start_token_id": "<|vision_start|>",
    "vision_end_token_id": "<|vision_end|>",
}


def processor() -> Any:
    """Its tokenizer learns the benchmarks' words, so that prompts have their real length."""
    control = ["<|im_start|>", "<|im_end|>", *_IDS.values()]
    texts = [*astuple(Prompts()), *map(passage, range(5))]
    tokenizer = hf.Qwen2Tokenizer().train_new_from_iterator(
        texts, 4000, new_special_tokens=control, show_progress=False
    )
    tokenizer.eos_token = "<|im_end|>"
    images, videos = hf.Qwen2VLImageProcessor(), hf.Qwen2VLVideoProcessor()
    return hf.Qwen2_5_VLProcessor(images, tokenizer, videos, chat_template=_TEMPLATE)


def config(tokenizer: Any, *, tiny: bool) -> Any:
    width, heads, key_heads, inner, layers = (
        (128, 1, 1, 128, 2) if tiny else (3584, 28, 4, 18944, 28)
    )
    text = dict(
        hidden_size=width,
        num_attention_heads=heads,
        num_key_value_heads=key_heads,
        intermediate_size=inner,
        num_hidden_layers=layers,
        vocab_size=len(tokenizer) if tiny else 152_064,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
    )
    depth, seeing, heads, inner = (1, 32, 2, 32) if tiny else (32, 1280, 16, 3420)
    vision = dict(depth=depth, hidden_size=seeing, num_heads=heads, intermediate_size=inner)
    ids = {name: tokenizer.convert_tokens_to_ids(token) for name, token in _IDS.items()}
    return hf.Qwen2_5_VLConfig(
        text_config=text, vision_config={**vision, "out_hidden_size": width}, **ids
    )


def write(folder: str, *, tiny: bool) -> None:
    made = processor()
    torch.manual_seed(0)
    with pick_device(None):
        model = hf.AutoModelForImageTextToText.from_config(
            config(made.tokenizer, tiny=tiny), dtype=torch.bfloat16
        )
    model.save_pretrained(folder)
    made.save_pretrained(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="it takes 17 GB")
    parser.add_argument("--tiny", action="store_true", help="a few megabytes instead")
    args = parser.parse_args()
    write(args.folder, tiny=args.tiny)


if __name__ == "__main__":
    main()
