"""From logits to a reply's next token, and to the scores of options."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from langgraph_reflect.models.local.decoding import Request
from langgraph_reflect.models.local.variants import Variants

Stem = tuple[int, ...]


def placeholders(config: Any) -> list[int]:
    """Never sampled: fed back, one would ask for a picture that is not there."""
    tokens = (getattr(config, f"{kind}_token_id", None) for kind in ("image", "video"))
    return [token for token in tokens if token is not None]


def pick(logits: torch.Tensor, temperature: float, config: Any) -> torch.Tensor:
    if not temperature:
        return logits.argmax(-1)
    scaled = logits.float() / temperature
    scaled[:, placeholders(config)] = -torch.inf
    return torch.multinomial(scaled.softmax(-1), 1)[:, 0]


def append(
    requests: Sequence[Request], tokens: torch.Tensor, logits: torch.Tensor, variants: Variants
) -> None:
    """One token for each, from its row of `logits`. The device is read once for all rows."""
    decode = variants.active.renderer.tokenizer.decode
    logprobs = logits.float().log_softmax(-1)
    most = max(request.top_logprobs for request in requests)
    listed = torch.cat([tokens[:, None], logprobs.topk(most).indices], dim=1)
    rows = zip(requests, listed.tolist(), logprobs.gather(1, listed).tolist(), strict=True)
    for request, ids, values in rows:
        if request.is_done:
            continue
        pairs = [*zip(ids, values, strict=True)][: 1 + request.top_logprobs]
        chosen, *top = ({"token": decode([token]), "logprob": value} for token, value in pairs)
        request.token_ids.append(ids[0])
        if not (ended := ids[0] in variants.ends):
            request.logprobs.append({**chosen, "top_logprobs": top})
        said, hidden = request.token_ids, request.hidden_tokens
        if hidden is not None:
            said = [token for token in said if token not in hidden]
        text = decode(said, skip_special_tokens=hidden is None, clean_up_tokenization_spaces=False)
        request.advance(text, ended)


def stems_of(options: Sequence[Sequence[int]]) -> list[Stem]:
    """Options that differ only in their last token, as yes and no do, share a pass."""
    return list(dict.fromkeys(tuple(ids[:-1]) for ids in options))


def scores_of(options: Sequence[Sequence[int]], logits: Mapping[Stem, torch.Tensor]) -> list[float]:
    """`logits` has a row for each token of the options with that stem."""
    logprobs = {stem: rows.float().log_softmax(-1) for stem, rows in logits.items()}
    return [float(logprobs[tuple(ids[:-1])][range(len(ids)), ids].sum()) for ids in options]
