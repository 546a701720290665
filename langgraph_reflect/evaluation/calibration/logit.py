"""Fitting the weights under which the right one of several answers is likeliest."""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_reflect.checking.weights import BIASES, Features, probabilities

# Few rows move a weight only a little from what it would be guessed to be.
_RIDGE = 4.0
_GUESSES = {"draft": 0.5, "votes": 0.5, "odds": 0.3}
_MOST_SWEEPS = 200
_SETTLED = 1e-3


@dataclass(frozen=True)
class Choice:
    options: Sequence[Features]
    right: Sequence[bool]
    weight: float


def fit_weights(choices: Sequence[Choice]) -> dict[str, float]:
    """A conditional logit by coordinate descent. No evidence may count against what it says."""
    # Where one option must be right and none is, the label is about something else.
    choices = [each for each in choices if any(each.right) or "offered" in each.options[0]]
    names = sorted({name for choice in choices for option in choice.options for name in option})
    weights = {name: _guess(name) for name in names}
    for _ in range(_MOST_SWEEPS):
        before = weights.copy()
        for name in names:
            moved = weights[name] - _newton_step(choices, weights, name)
            weights[name] = moved if name in BIASES else max(moved, 0)
        if all(abs(weights[name] - before[name]) < _SETTLED for name in names):
            break
    return {name: round(weight, 3) for name, weight in weights.items()}


def _guess(name: str) -> float:
    return sum(_GUESSES.get(part, 0.0) for part in name.split("."))


def _newton_step(choices: Sequence[Choice], weights: Features, name: str) -> float:
    slope, curvature = _RIDGE * (weights[name] - _guess(name)), _RIDGE
    for choice in choices:
        values = [option.get(name, 0) for option in choice.options]
        if not any(values):
            continue
        pairs = list(zip(probabilities(choice.options, weights), values, strict=True))
        expected = sum(chance * value for chance, value in pairs)
        wanted = [value for value, right in zip(values, choice.right, strict=True) if right]
        slope += choice.weight * (expected - sum(wanted) / max(len(wanted), 1))
        curvature += choice.weight * (sum(c * value**2 for c, value in pairs) - expected**2)
    return max(-0.5, min(slope / curvature, 0.5))  # a full step can overshoot for good
