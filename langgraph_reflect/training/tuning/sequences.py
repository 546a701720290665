"""Samples as tokens, and which of those carry loss."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from langgraph_reflect.images.picture import Picture
from langgraph_reflect.models.local.inputs import PER_TOKEN, extended
from langgraph_reflect.models.products import faster_products
from langgraph_reflect.training.data.dataset import Sample
from langgraph_reflect.training.tuning.trainee import Trainee
from langgraph_reflect.training.tuning.trees import Tree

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


def packed(sequences: Sequence[Tokens], most: int) -> list[list[Tokens]]:
    """Up to `most` on one picture together. Neighbours, such as a trap and its twin, stay so."""
    by_picture: dict[object, list[Tokens]] = {}
    for number, each in enumerate(sequences):
        key = each.sample.hashes[0] if most > 1 and each.sample.hashes else number
        by_picture.setdefault(key, []).append(each)
    return [same[n : n + most] for same in by_picture.values() for n in range(0, len(same), most)]


def target_logits(
    model: Any, batch: Sequence[Tokens], trainee: Trainee
) -> tuple[torch.Tensor, torch.Tensor]:
    """The logits for the tokens that carry loss, a row each and in order, and those tokens."""
    device = trainee.engine.model.device
    # The fusion module reads a prompt in both directions, so no two share the start of one.
    shares = trainee.engine.vision.is_known and not trainee.fusion
    inputs, pictures, paths = (_as_trees if shares else _as_rows)(batch, trainee)
    inputs = {key: value.to(device) for key, value in inputs.items()}
    carrying = [each.labels != NO_LOSS for each in batch]
    pairs = list(zip(paths, carrying, strict=True))
    rows = torch.cat([torch.full((int(carries.sum()),), row) for (row, _), carries in pairs])
    before = torch.cat([path[:-1][carries[1:]] for (_, path), carries in pairs])
    # The vocabulary is a large part of a small model, so it is spared the other positions.
    places, among = torch.unique(before, return_inverse=True)
    in_prompt = pad_sequence(carrying, True).cumsum(1).to(device) == 0
    # A pass that is made again for its gradients must take the same steps both times.
    products = nullcontext() if trainee.recomputes else faster_products(device)
    with trainee.engine.variants.fusing(inputs["input_ids"], in_prompt), products:
        inputs |= trainee.features(pictures)
        logits = model(**inputs, use_cache=False, logits_to_keep=places.to(device)).logits
    targets = torch.cat([each.labels[each.labels != NO_LOSS] for each in batch])
    return logits[rows, among].float(), targets.to(device)


_Pass = tuple[dict[str, Any], list[Picture], list[tuple[int, torch.Tensor]]]
"""The model's arguments, their pictures, and for each sequence its row and its places there."""


def _as_rows(batch: Sequence[Tokens], trainee: Trainee) -> _Pass:
    """Padded on the right, so that each token has the position that it has alone."""
    inputs = {}
    for key in dict.fromkeys(key for each in batch for key in each.inputs):
        if key in PER_TOKEN:
            rows = [each.inputs.get(key, torch.zeros_like(each.ids)[None])[0] for each in batch]
            padding = trainee.renderer.tokenizer.pad_token_id if key == "input_ids" else 0
            inputs[key] = pad_sequence(rows, True, padding)
        else:
            inputs[key] = torch.cat([each.inputs[key] for each in batch if key in each.inputs])
    pictures = [picture for each in batch for picture in each.sample.pictures]
    return inputs, pictures, [(row, torch.arange(len(each.ids))) for row, each in enumerate(batch)]


def _as_trees(batch: Sequence[Tokens], trainee: Trainee) -> _Pass:
    """A row for each first picture."""
    renderer, trees, paths = trainee.renderer, dict[object, Tree](), []
    for number, each in enumerate(batch):
        key = each.sample.hashes[0] if each.sample.hashes else number
        tree, ids = trees.setdefault(key, Tree()), each.ids.tolist()
        placed = renderer.placed(ids, each.sample.pictures, trainee.cap)
        path = tree.add(ids, renderer.positions(each.inputs), {p.start: p.picture for p in placed})
        paths.append((list(trees).index(key), path))
    rows = [torch.tensor(tree.ids) for tree in trees.values()]
    positions = pad_sequence([torch.stack(tree.positions) for tree in trees.values()])
    inputs = {
        "input_ids": pad_sequence(rows, True, renderer.tokenizer.pad_token_id),
        "position_ids": positions.transpose(0, -1),
        "attention_mask": torch.stack([t.mask(len(positions)) for t in trees.values()])[:, None],
    }
    return inputs, [picture for tree in trees.values() for picture in tree.pictures], paths


def spans(tokens: Tokens, trainee: Trainee) -> Iterator[tuple[str, bool]]:
    """Its text, with whether each stretch carries loss. A picture's tokens are counted."""
    image, decode = trainee.engine.model.config.image_token_id, trainee.renderer.tokenizer.decode
    pairs = zip(tokens.ids.tolist(), tokens.labels.tolist(), strict=True)
    for (is_image, carries), run in groupby(pairs, lambda p: (p[0] == image, p[1] != NO_LOSS)):
        ids = [token for token, _ in run]
        yield f"({len(ids)} image tokens)" if is_image else decode(ids), carries
