"""What a value means as an amount, and an amount written in the form of another."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal

from langgraph_reflect.values.amount_tokens import Amount, amount_tokens
from langgraph_reflect.values.currencies import are_different
from langgraph_reflect.values.durations import ends_with_a_unit, unit_at
from langgraph_reflect.values.figures import decimal_mark_of
from langgraph_reflect.values.number_words import spelled_number
from langgraph_reflect.values.spelled_amounts import spelled_tokens

_LONGEST = 60
_BEFORE_WORDS = re.compile(r"(?i:a|rupees)?|[A-Z]{3}")
CASH_ROUNDING = Decimal("0.05")
"""The step to which many tills round a total."""


def amounts(value: object, decimal_mark: str | None = None) -> set[Decimal]:
    """What it can mean, if it holds one number: "1,750" is two amounts, and "2 of 3" none.

    A known `decimal_mark` leaves one of the two.
    """
    if isinstance(value, int | float) and not isinstance(value, bool):
        return {Decimal(str(value))}
    if token := token_of(value):
        return token.readings(decimal_mark)
    number = spelled_number(value) if isinstance(value, str) else None
    return set() if number is None else {Decimal(number)}


def only_amount(value: object) -> Amount | None:
    """The token of a short text that has one amount, and no other digits."""
    if not isinstance(value, str) or len(value) > _LONGEST:
        return None
    token = next(iter(amount_tokens(value)), None)
    return None if not token or re.search(r"\d", around(token, value)) else token


def token_of(value: object) -> Amount | None:
    """As `only_amount`, or else that of a text that is an amount in words and no more."""
    if (token := only_amount(value)) or not isinstance(value, str) or len(value) > 3 * _LONGEST:
        return token
    token = next(iter(amount_tokens(value) or spelled_tokens(value)), None)
    if not token or not _BEFORE_WORDS.fullmatch(value[: token.start].strip()):
        return None
    unit = unit_at(value, token.end) if token.unit else None
    after = value[unit.end if unit else token.end :].strip(" .").lower()
    return token if after in ("", "only") or (token.rest and ends_with_a_unit(after)) else None


def around(token: Amount, line: str) -> str:
    """The line without the token."""
    return f"{line[: token.start]} {line[token.end :]}"


def amount_spans(text: str) -> Iterator[tuple[int, int]]:
    """The numbers in a line, each whole and with its sign, currency and scale."""
    return ((token.start, token.end) for token in amount_tokens(text))


def in_other_currencies(a: object, b: object) -> bool:
    """Whether both are amounts that show a currency, and cannot show the same."""
    ours, theirs = token_of(a), token_of(b)
    return bool(ours and theirs and are_different(ours.currencies, theirs.currencies))


def decimal_mark_among(printed: Iterable[str]) -> str | None:
    """The one that a page's amounts show, if nearly all agree."""
    figures = (token.figure for text in printed for token in amount_tokens(text))
    marks = Counter(filter(None, (decimal_mark_of(f) or _beside_millions(f) for f in figures)))
    return next((mark for mark, count in marks.items() if count >= 0.8 * marks.total()), None)


def _beside_millions(figure: str) -> str | None:
    """A mark that comes twice is for groups, which leaves the other for decimals."""
    found = re.fullmatch(r"\d{1,3}([.,])\d{3}(?:\1\d{3})+", figure)
    return found and ".,".replace(found[1], "")


def nearest(options: Collection[Decimal], to: Decimal) -> Decimal | None:
    """In size, so that 1,250 is nearer to 500 than 1.25 is. None if there is nothing to go by."""
    if len(options) < 2 or not to:
        return next(iter(options)) if len(options) == 1 else None
    return min(options, key=lambda each: (abs(abs(each / to).ln()) if each else 0, each * to < 0))


def written_like(amount: Decimal, example: str) -> str:
    """In the place of the example's figure, with its marks and at least its decimals."""
    if not (old := next(iter(amount_tokens(example)), None)):
        return f"{amount.normalize():f}"
    fraction = re.search(r"([.,])(\d{1,2})$", old.figure)
    is_grouped = fraction or amount == int(amount)
    written = example[old.figure_start : old.figure_end]
    group = re.search(r"\d(\D)\d{3}(?!\d)", written) if is_grouped else None
    marks = {".": fraction[1] if fraction else ".", ",": group[1] if group else ""}
    places = max(
        len(fraction[2]) if fraction else 0, -min(int(amount.normalize().as_tuple().exponent), 0)
    )
    digits = f"{abs(amount):,.{places}f}".translate(str.maketrans(marks))
    lead, tail = example[old.start : old.figure_start], example[old.figure_end : old.end]
    if (-1 if amount < 0 else 1) not in old.signs:
        lead, tail = (re.sub("[()]|[-\u2212\u2013] ?", "", each) for each in (lead, tail))
        lead = f"-{lead}" if amount < 0 else lead
    return example[: old.start] + lead + digits + tail + example[old.end :]
