"""Reading prompts, so that what they share with each other or with earlier ones is read once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence

from langgraph_reflect.cache import ByteCache
from langgraph_reflect.models.local.memory import new_memory, writing_to
from langgraph_reflect.models.local.prefixes import Prompt
from langgraph_reflect.models.local.variants import Variants
from langgraph_reflect.models.local.vision import as_argument

_WORTH_A_PASS = 48  # tokens saved
_LONGEST_ROW = 4096  # a pass's mask grows with the square of it
_MOST_IN_A_PASS = 8192
_PADDING = {"cpu": 1.1}  # there a padded token costs as much as any, and a pass little
_USUAL_PADDING = 2

Pieces = dict[bytes, torch.Tensor]


class Read(NamedTuple):
    memory: torch.Tensor
    """Layers, 2, heads, tokens, width."""
    logits: torch.Tensor


class _Rest(NamedTuple):
    prompt: Prompt
    known: list[torch.Tensor]
    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start


class Prefill:
    def __init__(self, variants: Variants, cache_bytes: int) -> None:
        self._variants, self._model = variants, variants.model
        self._cache = ByteCache[torch.Tensor](cache_bytes, lambda piece: piece.nbytes)

    def read(self, prompts: Sequence[Prompt]) -> list[Read]:
        held: Pieces = {}  # the cache may be too small even for these prompts
        users = Counter(piece.key for prompt in prompts for piece in prompt.pieces)
        for prompt in prompts:
            self._read_ahead(prompt, users, held)
        reads = {}
        for group in self._groups([self._rest(prompt, held) for prompt in prompts]):
            hidden, memory = self._pass(group)
            rows = [hidden[n, r.length - r.prompt.wanted : r.length] for n, r in enumerate(group)]
            logits = self._model.get_output_embeddings()(torch.cat(rows)[:, None])[:, 0]
            for row, own in enumerate(logits.split([len(each) for each in rows])):
                prompt = group[row].prompt
                reads[prompt] = Read(memory[:, :, row, :, : len(prompt)], own)
                self.remember(prompt, reads[prompt].memory)
        return [reads[prompt] for prompt in prompts]

    def remember(self, prompt: Prompt, memory: torch.Tensor) -> Pieces:
        """From the end, so that a piece is never dropped before those that follow it."""
        return {
            key: self._cache.get(key, memory[..., start:end, :].clone)
            for start, end, key in reversed(prompt.pieces)
            if end <= memory.shape[-2]
        }

    def _read_ahead(self, prompt: Prompt, users: Counter[bytes], held: Pieces) -> None:
        """In passes of their own: the part that others share, and the start of a long prompt."""
        usable = [piece for piece in prompt.pieces if piece.end <= len(prompt) - prompt.wanted]
        shared = [piece for piece in usable if users[piece.key] > 1]
        while True:
            rest = self._rest(prompt, held)
            saved = sum((users[key] - 1) * (b - a) for a, b, key in shared if a >= rest.start)
            ahead = shared if saved >= _WORTH_A_PASS else usable * (rest.length > _LONGEST_ROW)
            ends = [p.end for p in ahead if rest.start <= p.start < rest.start + _LONGEST_ROW]
            if not ends:
                return
            _, memory = self._pass([rest._replace(end=ends[-1])])
            held |= self.remember(prompt, memory[:, :, 0])

    def _rest(self, prompt: Prompt, held: Pieces) -> _Rest:
        known, start = [], 0
        for _, end, key in prompt.pieces:
            found = held[key] if key in held else self._cache.find(key)
            if found is None or end > len(prompt) - prompt.wanted:
                break
            known.append(found)
            start = end
        return _Rest(prompt, known, start, len(prompt))

    def _groups(self, rests: Sequence[_Rest]) -> Iterator[list[_Rest]]:
        """Of like length, so that little of a pass is padding."""
        padding = _PADDING.get(self._model.device.type, _USUAL_PADDING)
        group: list[_Rest] = []
        for rest in sorted(rests, key=lambda rest: rest.length):
            real = rest.length + sum(each.length for each in group)
            if group and rest.length * (len(group) + 1) > min(padding * real, _MOST_IN_A_PASS):
                yield group
                group = []
            group.append(rest)
        yield group

    def _pass(self, group: Sequence[_Rest]) -> tuple[torch.Tensor, torch.Tensor]:
        """The hidden states of the new tokens, which are padded on the right, and the memory."""
        device, width = self._model.device, max(rest.length for rest in group)
        memory = new_memory(self._model, len(group), max(rest.start for rest in group) + width)
        ids, positions, in_prompt, features = [], [], [], []
        for row, (prompt, known, start, end) in enumerate(group):
            if known:
                memory[:, :, row, :, :start] = torch.cat(known, dim=-2)
            ids.append(torch.tensor(prompt.token_ids[start:end]))
            positions.append(prompt.positions[..., start:end].movedim(-1, 0))
            in_prompt.append(len(prompt) - prompt.wanted + 1)
            for placed in (each for each in prompt.pictures if start <= each.start < end):
                cap = prompt.request.setup.max_visual_tokens
                encoded, spent = self._variants.encode(placed.picture, cap)
                features.append(encoded)
                prompt.request.image_encodes += spent
        places = (torch.tensor([[rest.start] for rest in group]) + torch.arange(width)).to(device)
        padding = self._variants.ends[0]
        token_ids = pad_sequence(ids, True, padding).to(device)
        with self._variants.fusing(token_ids, places < places.new_tensor(in_prompt)[:, None]):
            output = self._model.base_model(
                input_ids=token_ids,
                position_ids=pad_sequence(positions).transpose(0, -1).to(device),
                **writing_to(memory, places),
                **as_argument(features),
            )
        return output.last_hidden_state, memory
