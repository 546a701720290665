"""A prompt's tokens, cut into pieces whose keys and values other prompts can use."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch

from langgraph_reflect.cache import cached_property
from langgraph_reflect.models.local.decoding import Request
from langgraph_reflect.models.local.inputs import Placed
from langgraph_reflect.models.local.variants import Variants

_TEXT_PIECE = 16


class Piece(NamedTuple):
    start: int
    end: int
    key: bytes
    """Stands for all that comes before `end`, and for the weights that read it."""


@dataclass(frozen=True, eq=False)
class Prompt:
    request: Request
    token_ids: list[int]
    positions: torch.Tensor
    """Tokens, or for Qwen three axes by tokens. Its model remembers those of whoever came last."""
    pictures: list[Placed]
    is_causal: bool
    """Under a fusion module, a token's keys depend on what follows it."""
    wanted: int = 1
    """How many of the last tokens' logits."""

    @classmethod
    def of(cls, request: Request, variants: Variants) -> Self:
        renderer, cap = variants.active.renderer, request.setup.max_visual_tokens
        inputs = renderer.prompt(request.turns, cap, request.rendered)
        ids, positions = inputs["input_ids"][0].tolist(), renderer.positions(inputs)
        pictures = renderer.placed(ids, [p for turn in request.turns for p in turn.pictures], cap)
        return cls(request, ids, positions, pictures, variants.active.fusion is None)

    def __len__(self) -> int:
        return len(self.token_ids)

    @cached_property
    def next_position(self) -> int:
        return int(self.positions.max()) + 1

    def followed_by(self, token_ids: Sequence[int]) -> "Prompt":
        more = torch.arange(len(token_ids)).expand(*self.positions.shape[:-1], -1)
        positions = torch.cat([self.positions, self.next_position + more], dim=-1)
        ids, wanted = [*self.token_ids, *token_ids], len(token_ids) + 1
        return Prompt(self.request, ids, positions, self.pictures, self.is_causal, wanted)

    @cached_property
    def pieces(self) -> list[Piece]:
        """A piece holds a whole picture or none of it. The last few tokens may be in no piece."""
        setup, pieces, start = self.request.setup, [], 0
        digest = hashlib.sha256(repr((setup.adapter, setup.max_visual_tokens)).encode())
        waiting = list(self.pictures)
        while self.is_causal:
            end = start + _TEXT_PIECE
            if waiting and waiting[0].start < end:
                _, end, picture = waiting.pop(0)
                digest.update(picture.hash.encode())
            if end > len(self):
                break
            digest.update(repr(self.token_ids[start:end]).encode())
            pieces.append(Piece(start, end, digest.digest()))
            start = end
        return pieces
