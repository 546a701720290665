"""What comes of an equation: it holds, or it fails and some values are suspected."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple


class Term(NamedTuple):
    pointer: str
    amount: Decimal
    ungrouped: Decimal | None = None
    """The other reading of a text such as "2.000", which as a quantity may well be two."""


class Held(NamedTuple):
    note: str
    pointers: Sequence[str]


class Failure(NamedTuple):
    """One mistake, however many equations it breaks."""

    note: str
    blamed: Sequence[str]
    """The smallest set of values, or the list, that explains it."""
    possible: Sequence[str] = ()
    """Others that could each explain it, the likeliest first."""
    unlikely: Sequence[str] = ()
    """Terms that another equation bears out."""


Outcome = Held | Failure


def note_on(name: str, expected: Decimal, stated: Term) -> str:
    """The equation by its name, with both of its sides and their difference."""
    gap = stated.amount - expected
    note = f"{name} comes to {expected:.2f}, and {stated.pointer} is {stated.amount:.2f}"
    return f"{note}: {abs(gap):.2f} {'more' if gap > 0 else 'less'}" if in_cents(gap) else note


def in_cents(amount: Decimal) -> Decimal:
    """Rounded. Unlike `round`, it takes an amount of any size."""
    return Decimal(f"{amount:.2f}")
