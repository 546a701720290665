"""CIMR's fusion module: cross-attention among an instruction, its pictures and the context."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

FUSION_FILE = "fusion.safetensors"
OUTSIDE, INSTRUCTION, IMAGE, CONTEXT = range(4)
_WIDTH, _HEADS = 128, 4


class Fusion(torch.nn.Module):
    """Each of a prompt's tokens attends to the other two parts, also to what comes after it.

    Its last projection starts at zero, so that it starts as the identity.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.norm = torch.nn.LayerNorm(hidden)
        self.part = torch.nn.Embedding(CONTEXT + 1, hidden)
        self.query_key_value = torch.nn.Linear(hidden, 3 * _WIDTH)
        self.out = torch.nn.Linear(_WIDTH, hidden, bias=False)
        torch.nn.init.normal_(self.part.weight, std=0.02)
        torch.nn.init.zeros_(self.out.weight)

    def forward(self, features: torch.Tensor, parts: torch.Tensor) -> torch.Tensor:
        given = features.float()  # batch, tokens, hidden
        projected = self.query_key_value(self.norm(given) + self.part(parts))
        # 3, batch, heads, tokens, width of a head
        query, key, value = projected.unflatten(-1, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        inside = parts != OUTSIDE
        allowed = (parts[:, :, None] != parts[:, None]) & inside[:, :, None] & inside[:, None]
        itself = torch.eye(parts.shape[1], dtype=torch.bool, device=parts.device)
        attends = allowed.any(-1, keepdim=True)
        mixed = torch.nn.functional.scaled_dot_product_attention(
            query, key, value, (allowed | (itself & ~attends))[:, None]
        )
        change = self.out(mixed.transpose(1, 2).flatten(2)) * attends
        # Image features are far larger than word embeddings, so each changes at its own scale.
        scale = given.square().mean(-1, keepdim=True).sqrt().detach()
        fused: torch.Tensor = (given + scale * change).to(features.dtype)
        return fused

    @contextmanager
    def feeding(self, decoder: torch.nn.Module, parts: torch.Tensor) -> Iterator[None]:
        """Fuse what `decoder` is given next. Later calls are single tokens of the reply."""
        waiting = [parts]

        def fuse(_: Any, args: Any, kwargs: dict[str, Any]) -> Any:
            if waiting:
                kwargs["inputs_embeds"] = self(kwargs["inputs_embeds"], waiting.pop())
            return args, kwargs

        with decoder.register_forward_pre_hook(fuse, with_kwargs=True):
            yield

    def save(self, folder: Path) -> None:
        save_file(self.state_dict(), folder / FUSION_FILE)

    def load(self, folder: Path) -> None:
        self.load_state_dict(load_file(folder / FUSION_FILE))


def parts_of(
    token_ids: torch.Tensor, in_prompt: torch.Tensor, image: int, ends: Collection[int]
) -> torch.Tensor:
    """The instruction runs to the end of the first turn with a picture. The rest is context."""
    is_image = token_ids == image
    is_end = torch.isin(token_ids, torch.tensor(list(ends), device=token_ids.device))
    after = (is_end & (is_image.cumsum(1) > 0)).cumsum(1) > 0
    return torch.where(is_image, IMAGE, torch.where(after, CONTEXT, INSTRUCTION)) * in_prompt
