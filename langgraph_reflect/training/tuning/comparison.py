"""Tuned against untuned, on rows that training never saw."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import chain, zip_longest
from random import Random
from typing import Any

import torch

from langgraph_reflect.evaluation.metrics import is_right
from langgraph_reflect.graphs.mirror.format import read_answer
from langgraph_reflect.graphs.mr2ag.format import without_tokens
from langgraph_reflect.models.local.decoding import Request, Setup
from langgraph_reflect.training.data.dataset import Sample
from langgraph_reflect.training.tuning.sequences import target_logits, tokens_of
from langgraph_reflect.training.tuning.trainee import Trainee

_SPARE_TOKENS = 16


def compare(samples: Sequence[Sample], trainee: Trainee, most: int) -> dict[str, dict[str, Any]]:
    """For each task: its rows, and each model's mean loss and count of right replies."""
    trainee.model.eval()
    chosen = _spread(samples, most)
    figures: dict[str, dict[str, Any]] = {}
    for task in sorted({sample.task for sample in chosen}):
        rows = [sample for sample in chosen if sample.task == task]
        figures[task] = {"n": len(rows)}
        for name, switch in (("untuned", trainee.untuned), ("tuned", nullcontext)):
            with switch(), torch.no_grad():
                losses, rights = zip(*(_scored(row, trainee) for row in rows), strict=True)
            figures[task][name] = {"loss": round(sum(losses) / len(rows), 4), "right": sum(rights)}
    return figures


def _spread(samples: Sequence[Sample], most: int) -> list[Sample]:
    by_task = defaultdict(list)
    for sample in Random(0).sample(samples, len(samples)):
        by_task[sample.task].append(sample)
    return [each for each in chain(*zip_longest(*by_task.values())) if each][:most]


def _scored(sample: Sample, trainee: Trainee) -> tuple[float, bool]:
    """An answer is right in any format. Anything else has to be the very completion."""
    logits, targets = target_logits(trainee.model, [tokens_of(sample, trainee)], trainee)
    loss = float(torch.nn.functional.cross_entropy(logits, targets))
    is_exact = bool((logits.argmax(-1) == targets).all())
    if is_exact or not sample.fields["answers"]:
        return loss, is_exact
    most = len(targets) + _SPARE_TOKENS
    request = Request(sample.turns, Setup(None, trainee.cap), most, ["</answer>"])
    trainee.engine.serve(request)
    answer = read_answer(request.text) or without_tokens(request.text)
    return loss, is_right(sample.fields["question"], answer, sample.fields["answers"])
