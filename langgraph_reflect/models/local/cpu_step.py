"""A decoding step for a Llama decoder, such as SmolVLM's, on an x86 CPU.

There a step's time goes to reading weights and to Python. This reads the checkpoint's own 16 bits
of each weight, still computes in float32, and makes a third as many calls.
"""

from typing import Any, NamedTuple

import torch
from torch.nn.functional import rms_norm, scaled_dot_product_attention, silu

_MOST_WEIGHTS = 2_500_000_000
"""The float32 weights stay, for prompts and adapters, so the decoder takes half as much again."""
_ROUNDING = 2**-25  # what float16 loses of a bfloat16 weight that is too small for it


class _Layer(NamedTuple):
    before_attention: torch.Tensor
    query_key_value: Any
    output: Any
    before_mlp: torch.Tensor
    gate_up: Any
    down: Any


class CpuStep:
    """For the base weights, with no adapter."""

    def __init__(self, model: Any) -> None:
        self._decoder = decoder = model.get_decoder()
        self._head = _packed(model.get_output_embeddings())
        self._layers = [
            _Layer(
                each.input_layernorm.weight,
                _packed(each.self_attn.q_proj, each.self_attn.k_proj, each.self_attn.v_proj),
                _packed(each.self_attn.o_proj),
                each.post_attention_layernorm.weight,
                _packed(each.mlp.gate_proj, each.mlp.up_proj),
                _packed(each.mlp.down_proj),
            )
            for each in decoder.layers
        ]

    @staticmethod
    def suits(model: Any) -> bool:
        """Only where it changes no weight."""
        config = model.get_decoder().config
        layers = (*model.get_decoder().modules(), model.get_output_embeddings())
        return (
            (model.device.type, model.dtype) == ("cpu", torch.float32)
            and torch.backends.quantized.engine in ("x86", "fbgemm")
            and (config.model_type, config.hidden_act) == ("llama", "silu")
            and model.num_parameters() <= _MOST_WEIGHTS
            and all(_fits(each) for each in layers if isinstance(each, torch.nn.Linear))
        )

    def __call__(self, memory: torch.Tensor, given: torch.Tensor) -> torch.Tensor:
        """`given` has each row's token, position and place in `memory`."""
        decoder, (tokens, positions, places) = self._decoder, given
        _, _, rows, groups, length, width = memory.shape
        hidden = decoder.embed_tokens(tokens)
        shape, epsilon = hidden.shape[-1:], decoder.config.rms_norm_eps
        cos, sin = decoder.rotary_emb(hidden, positions[:, None])  # rows, 1, width
        sin[..., : width // 2] *= -1
        row = torch.arange(rows)
        visible = (torch.arange(length) <= places[:, None])[:, None, None]
        linear = torch.ops.quantized.linear_dynamic_fp16
        for layer, (keys, values) in zip(self._layers, memory, strict=True):
            normed = rms_norm(hidden, shape, layer.before_attention, epsilon)
            heads = linear(normed, layer.query_key_value).view(rows, -1, width)
            turned = heads[:, :-groups]
            turned = torch.addcmul(turned * cos, turned.roll(width // 2, -1), sin)
            keys[row, :, places], values[row, :, places] = turned[:, -groups:], heads[:, -groups:]
            # The heads that share keys stand as that group's tokens, so no key is copied.
            queries = turned[:, :-groups].view(rows, groups, -1, width)
            attended = scaled_dot_product_attention(queries, keys, values, visible)
            hidden = hidden + linear(attended.reshape(rows, -1), layer.output)
            normed = rms_norm(hidden, shape, layer.before_mlp, epsilon)
            gate, up = linear(normed, layer.gate_up).chunk(2, -1)
            hidden = hidden + linear(silu(gate) * up, layer.down)
        logits: torch.Tensor = linear(decoder.norm(hidden), self._head)
        return logits


def _fits(layer: torch.nn.Linear) -> bool:
    return layer.bias is None and bool(
        (layer.weight.half() - layer.weight).abs().max() <= _ROUNDING
    )


def _packed(*layers: Any) -> Any:
    weights = torch.cat([each.weight.detach() for each in layers])
    return torch.ops.quantized.linear_prepack_fp16(weights, None)
