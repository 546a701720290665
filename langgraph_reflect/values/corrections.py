"""What a reading may change in an amount: its digits, and never its scale or unit.

A crop that reads "1,450.00" does not show the heading that makes it a debit, or thousands.
"""

import re
from decimal import Decimal
from typing import Any

from langgraph_reflect.values.amounts import amounts, nearest, only_amount
from langgraph_reflect.values.compare import kind_of, like, same
from langgraph_reflect.values.currencies import are_different, currencies_named
from langgraph_reflect.values.forms import ANY_FIELD
from langgraph_reflect.values.synonyms import is_another_name, may_abbreviate
from langgraph_reflect.values.units import WORD, units_named, units_of

_USUAL_SCALES = (2, -2, 3, -3, 6, -6, 9, -9)
"""Cents and per cent, thousands, millions and billions."""
_AN_ABBREVIATION = 3  # letters
_COMMON_CURRENCIES = frozenset("usd eur gbp chf jpy cny inr cad aud".split())


def correction_of(kind: str, draft: Any, read: Any) -> Any:
    """What is to replace `draft`, now that `read` is what the evidence agrees on.

    It keeps the draft's sign and scale. None if the two may be one amount at another scale.
    """
    if kind == "text" and kind_of(draft) == kind_of(read) == "date":  # it keeps its century
        return None if same("date", draft, read) else like("date", draft, read)
    if kind == "text" and may_be_respelt(str(draft), str(read)):
        return None
    is_in_words = kind == "text" and only_amount(draft) and kind_of(read) == "number"
    if not (kind == "number" or is_in_words) or not (drafted := amounts(draft) - {0}):
        return read
    if not (options := amounts(read)):
        return read
    if (written := like("number", draft, read)) is None:  # in another currency, as it shows
        return read
    pairs = [(old, nearest(amounts(written) or options, old) or Decimal(0)) for old in drafted]
    old, new = min(pairs, key=lambda pair: abs(abs(pair[0]) - abs(pair[1])))
    # A free answer has no schema behind it, so any scale that it has is in its own words.
    is_free = kind == "text" and kind_of(draft) == "number" and not _has_scale(draft)
    if (size := _size_at_scale_of(abs(old), abs(new), is_free)) is None:
        return None
    amount = -size if new < 0 or (old < 0 and "+" not in str(read)) else size
    if amount == new and (kind == "number" or is_free):
        return None if same("number", draft, written) else read
    return None if amount == old else like("number", draft, float(amount))


def may_be_respelt(draft: str, read: str) -> bool:
    """Whether a reading may be the draft's name, or its abbreviation: "F" for "female"."""
    short, long = sorted((text.lower().strip(" .") for text in (draft, read)), key=len)
    is_short = len(short) <= _AN_ABBREVIATION and short not in long.split()
    return is_another_name(draft, read, ANY_FIELD) or (is_short and may_abbreviate(draft, read))


def lacks_only_the_sign(draft: Any, read: Any) -> bool:
    """Whether the draft is negative, and the reading is its figure with no sign."""
    negative = {-amount for amount in amounts(draft) if amount < 0}
    return bool(negative & amounts(read)) and "+" not in str(read)


def has_the_same_digits(draft: Any, read: Any) -> bool:
    """Whether two amounts differ at most in their sign and by a power of ten."""
    ours, theirs = ({a.normalize().as_tuple().digits for a in amounts(v)} for v in (draft, read))
    return not ours.isdisjoint(theirs)


def is_in_another_unit(field: str, said: str) -> bool:
    """Whether a reading has a unit or currency other than that in a field's name or description."""
    if not (token := only_amount(said)):
        return False
    words = WORD.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", field))
    codes = (word for word in words if word.isupper() or word.lower() in _COMMON_CURRENCIES)
    if are_different(currencies_named(" ".join(c for c in codes if len(c) == 3)), token.currencies):
        return True
    return are_different(units_named(words), units_of(said))


def _has_scale(draft: Any) -> bool:
    return bool((token := only_amount(draft)) and token.scales != (0,))


def _size_at_scale_of(old: Decimal, new: Decimal, is_free: bool) -> Decimal | None:
    if not new or old == new:
        return new
    if _rounds_to(old, new) or _rounds_to(new, old):
        return None
    # It is nearer to the same scale than to cents, unless both have decimals and so are neither.
    reach = 30 if old % 1 and new % 1 else 10
    if 1 < reach * old / new < reach * reach:
        return new
    # Only a share is a hundredth of its print. Any other such reading has lost its decimal mark.
    scaled = (new.scaleb(power) for power in _USUAL_SCALES if power != -2 or old < 1)
    return next((each for each in scaled if _is_one_digit_off(old, each)), new if is_free else None)


def _rounds_to(a: Decimal, b: Decimal) -> bool:
    """Whether `b` is `a` at another scale, perhaps with fewer digits: 1.2 for 1,234."""
    digits, shift = len(b.normalize().as_tuple().digits), b.adjusted() - a.adjusted()
    moved, step = a.scaleb(shift), Decimal(1).scaleb(b.adjusted() - digits + 1)
    return bool(shift) and (moved == b or (digits > 1 and abs(moved - b) <= step / 2))


def _is_one_digit_off(a: Decimal, b: Decimal) -> bool:
    ours, theirs = (f"{each:.6f}" for each in (a, b))
    has_others = min(len(each.normalize().as_tuple().digits) for each in (a, b)) > 1
    return has_others and len(ours) == len(theirs) and sum(map(str.__ne__, ours, theirs)) == 1
