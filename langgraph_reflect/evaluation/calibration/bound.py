"""The exact (Clopper-Pearson) upper bound on a share, at 95 % confidence."""

import math
from collections.abc import Sequence
from fractions import Fraction

_RISK = 0.05


def upper_bound(events: int, trials: int) -> float:
    """The share at which so few events would be seen only one time in twenty."""
    low, high = events / trials, 1.0
    while high - low > 1e-9:
        middle = (low + high) / 2
        low, high = (middle, high) if _at_most(events, trials, middle) > _RISK else (low, middle)
    return high


def break_bound(broken: Sequence[int], right: Sequence[int]) -> float:
    """From each picture's broken and right drafts.

    A picture is one trial, as if all of its rows broke together, which is the worst case. The
    events are the broken share of the trials, by rows or by pictures if that is more, rounded up.
    """
    by_rows = Fraction(sum(broken) * len(right), sum(right))
    by_pictures = sum(map(Fraction, broken, right))
    return upper_bound(math.ceil(max(by_rows, by_pictures)), len(right))


def trials_needed(limit: float) -> int:
    """The fewest that can show a share to be under `limit`, even with no event at all."""
    return math.ceil(math.log(_RISK) / math.log1p(-limit))


def _at_most(events: int, trials: int, share: float) -> float:
    log_yes, log_no = math.log(share), math.log1p(-share)
    return sum(
        math.exp(math.log(math.comb(trials, k)) + k * log_yes + (trials - k) * log_no)
        for k in range(events + 1)
    )
