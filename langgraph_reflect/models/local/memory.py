"""Keys and values in a tensor that is made beforehand, as layers, 2, rows, heads, tokens, width."""

from typing import Any

import torch
from transformers import Cache


def shape_for(model: Any, rows: int, tokens: int) -> tuple[int, ...]:
    decoder = model.get_decoder()
    heads, width = decoder.config.num_key_value_heads, decoder.layers[0].self_attn.head_dim
    return len(decoder.layers), 2, rows, heads, tokens, width


def new_memory(model: Any, rows: int, tokens: int) -> torch.Tensor:
    """Zeros, since a masked NaN would still spread."""
    return torch.zeros(shape_for(model, rows, tokens), dtype=model.dtype, device=model.device)


def writing_to(memory: torch.Tensor, places: torch.Tensor) -> dict[str, Any]:
    """A model's arguments for tokens that go to `places` in each row, and see what is before."""
    visible = torch.arange(memory.shape[-2], device=memory.device) <= places[:, None, :, None]
    return {"cache": _Writer(memory, places), "attention_mask": visible, "use_cache": True}


class _Writer(Cache):  # type: ignore[misc]
    def __init__(self, memory: torch.Tensor, places: torch.Tensor) -> None:
        super().__init__(layers=[])
        self._memory, self._places = memory, places[:, None, :, None]

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, layer: int, *_: Any, **__: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        places = self._places.expand_as(keys)
        all_keys, all_values = self._memory[layer, 0], self._memory[layer, 1]
        return all_keys.scatter_(2, places, keys), all_values.scatter_(2, places, values)
