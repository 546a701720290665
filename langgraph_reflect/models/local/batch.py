"""A batch that replies join and leave, token by token."""

from collections.abc import Sequence
from functools import partial

import torch

from langgraph_reflect.models.local.decoding import Request, apart_on_failure
from langgraph_reflect.models.local.prefill import Prefill
from langgraph_reflect.models.local.prefixes import Prompt
from langgraph_reflect.models.local.slots import Slots, cuda_graph
from langgraph_reflect.models.local.tokens import append, pick, scores_of, stems_of
from langgraph_reflect.models.local.variants import Variants


class Batch:
    """Its requests share one setup, whose adapter is active."""

    def __init__(self, variants: Variants, cache_bytes: int, *, frozen: bool) -> None:
        self._variants, self._frozen = variants, frozen
        self._prefill = Prefill(variants, cache_bytes if frozen else 0)
        records = frozen and variants.model.device.type == "cuda"
        self._slots = Slots(variants.model, cuda_graph if records else None)
        self._rows: list[Prompt] = []
        self._is_full = False

    def running(self) -> list[Request]:
        return [prompt.request for prompt in self._rows]

    def admit(self, requests: Sequence[Request]) -> bool:
        """As many as there is memory for. False if that is none."""
        prompts: dict[Request, Prompt] = {}
        for request in () if self._is_full else requests:
            try:
                prompt = Prompt.of(request, self._variants)
            except Exception as error:
                request.fail(error)
                continue
            rows = [*self._rows, *prompts.values(), prompt]
            longest = max(len(each) + each.request.max_tokens for each in rows)
            if len(rows) > 1 and len(rows) * longest > self._slots.most_tokens:
                self._is_full = True
                break
            prompts[request] = prompt
        for work, scored in ((self._score, True), (self._begin, False)):
            if batch := [request for request in prompts if bool(request.options) == scored]:
                apart_on_failure(partial(work, prompts), batch)
        self._is_full &= bool(self._rows)
        return bool(prompts) or not self._rows

    def advance(self) -> None:
        requests, variants = self.running(), self._variants
        logits = self._slots.step(
            [request.token_ids[-1] for request in requests],
            [each.next_position + len(each.request.token_ids) - 1 for each in self._rows],
            (variants.active.name, variants.loads) if variants.loads or not self._frozen else None,
        )
        self._append(requests, logits)
        for row in reversed([n for n, request in enumerate(requests) if request.is_done]):
            # The next turn of a conversation holds this reply.
            said = self._rows[row].followed_by(requests[row].token_ids)
            self._prefill.remember(said, self._slots.memory(row))
            self._slots.remove(row)
            self._rows[row] = self._rows[-1]
            self._rows.pop()
            self._is_full = False

    def clear(self) -> None:
        self._rows, self._is_full = [], False
        self._slots.clear()

    def _begin(self, prompts: dict[Request, Prompt], batch: Sequence[Request]) -> None:
        reads = self._prefill.read([prompts[request] for request in batch])
        for request in batch:
            request.input_tokens = len(prompts[request])
        self._append(batch, torch.cat([read.logits for read in reads]))
        pairs = zip(batch, reads, strict=True)
        if going_on := {request: read.memory for request, read in pairs if not request.is_done}:
            self._slots.add(list(going_on.values()))
            self._rows += [prompts[request] for request in going_on]

    def _score(self, prompts: dict[Request, Prompt], batch: Sequence[Request]) -> None:
        reply = self._variants.active.renderer.reply
        options = {r: [reply(r.turns, option) for option in r.options] for r in batch}
        stems = [(request, stem) for request in batch for stem in stems_of(options[request])]
        reads = self._prefill.read([prompts[request].followed_by(stem) for request, stem in stems])
        logits = dict(zip(stems, (read.logits for read in reads), strict=True))
        for request, own in options.items():
            request.scores = scores_of(own, {s: logits[request, s] for s in stems_of(own)})

    def _append(self, requests: Sequence[Request], logits: torch.Tensor) -> None:
        tokens = pick(logits, requests[0].setup.temperature, self._variants.model.config)
        append(requests, tokens, logits, self._variants)
