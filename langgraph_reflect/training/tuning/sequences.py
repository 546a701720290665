"""Samples as tokens, and which of those carry loss."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from langgraph_reflect.models.local.inputs import PER_TOKEN, extended
from langgraph_reflect.training.data.dataset import Sample
from langgraph_reflect.training.tuning.trainee import Trainee

NO_LOSS = -100


@dataclass(frozen=True)
class Tokens:
    sample: Sample
    inputs: dict[str, Any]
    """The model's arguments for it alone, without the pictures' features."""
    labels: torch.Tensor

    @property
    def ids(self) -> torch.Tensor:
        ids: torch.Tensor = self.inputs["input_ids"][0]
        return ids


def tokens_of(sample: Sample, trainee: Trainee) -> Tokens:
    """The prompt is tokenised alone, as it is at inference."""
    renderer, turns = trainee.renderer, sample.turns
    prompt = trainee.prompt(turns)
    target = renderer.reply(turns, sample.completion)
    if sample.fields["ends"]:
        target += renderer.tokenizer.encode(renderer.template.reply_end, add_special_tokens=False)
    labels = torch.tensor([NO_LOSS] * prompt["input_ids"].shape[1] + target)
    return Tokens(sample, extended(prompt, target), labels)


def folded(sequences: Iterable[Tokens]) -> list[Tokens]:
    """Where one turn's sequence opens the next one's, a single pass gives the losses of both."""
    kept: list[Tokens] = []
    for each in sequences:
        if kept and _opens(kept[-1], each):
            first = kept.pop().labels
            each = replace(each, labels=torch.cat([first, each.labels[len(first) :]]))
        kept.append(each)
    return kept


def _opens(first: Tokens, second: Tokens) -> bool:
    length, pictures = len(first.ids), first.sample.hashes
    return (
        torch.equal(first.ids, second.ids[:length])
        and second.sample.hashes[: len(pictures)] == pictures
        and bool((second.labels[:length] == NO_LOSS).all())
    )


def collate(batch: Sequence[Tokens], trainee: Trainee) -> dict[str, Any]:
    """Padded on the right, so that each token has the position that it has alone."""
    inputs = {"labels": pad_sequence([each.labels for each in batch], True, NO_LOSS)}
    for key in dict.fromkeys(key for each in batch for key in each.inputs):
        if key in PER_TOKEN:
            rows = [each.inputs.get(key, torch.zeros_like(each.ids)[None])[0] for each in batch]
            padding = trainee.renderer.tokenizer.pad_token_id if key == "input_ids" else 0
            inputs[key] = pad_sequence(rows, True, padding)
        else:
            inputs[key] = torch.cat([each.inputs[key] for each in batch if key in each.inputs])
    return inputs


def target_logits(
    model: Any, batch: Sequence[Tokens], trainee: Trainee
) -> tuple[torch.Tensor, torch.Tensor]:
    """The logits for the tokens that carry loss, a row each, and those tokens."""
    device = trainee.engine.model.device
    inputs = {key: value.to(device) for key, value in collate(batch, trainee).items()}
    labels = inputs.pop("labels")
    carries = labels != NO_LOSS
    # The vocabulary is a large part of a small model, so it is spared the other positions.
    places = carries[:, 1:].any(0).nonzero()[:, 0]
    inputs |= trainee.features([picture for each in batch for picture in each.sample.pictures])
    with trainee.engine.variants.fusing(inputs["input_ids"], carries.cumsum(1) == 0):
        logits = model(**inputs, use_cache=False, logits_to_keep=places).logits
    wanted = carries[:, places + 1]
    return logits[wanted].float(), labels[:, places + 1][wanted]


def spans(tokens: Tokens, trainee: Trainee) -> Iterator[tuple[str, bool]]:
    """Its text, with whether each stretch carries loss. A picture's tokens are counted."""
    image, decode = trainee.engine.model.config.image_token_id, trainee.renderer.tokenizer.decode
    pairs = zip(tokens.ids.tolist(), tokens.labels.tolist(), strict=True)
    for (is_image, carries), run in groupby(pairs, lambda p: (p[0] == image, p[1] != NO_LOSS)):
        ids = [token for token, _ in run]
        yield f"({len(ids)} image tokens)" if is_image else decode(ids), carries
