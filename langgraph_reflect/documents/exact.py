"""Telling amounts, dates and identifiers, which must be exact, from free text."""

import re
from typing import Any

from langgraph_reflect.values.amounts import amounts
from langgraph_reflect.values.compare import kind_of

_NAMES_A_FIGURE = frozenset("amount total sum price cost fee date".split())
_NAMES_A_CODE = frozenset("id no nr num number iban bic swift ref reference".split())
_NAMES_A_REMARK = frozenset(
    "memo note notes comment description reason purpose message subject body category".split()
)
_WORD = re.compile(r"(?<!\w)[^\W\d_]{3,}(?!\w)")
_ADDRESS = re.compile(r"\S+@\S+\.\w+")


def words_of(name: str) -> list[str]:
    """Those of a key such as `invoiceNo` or `due_date`, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def name_of(pointer: str) -> list[str]:
    """The words of a field's own key."""
    return words_of(re.sub(r"(/\d+)+$", "", pointer).rpartition("/")[2])


def is_a_remark(pointer: str, value: Any) -> bool:
    """Whether a field holds its writer's own words, such as a memo, and not just a code or date."""
    is_named = not _NAMES_A_REMARK.isdisjoint(name_of(pointer)[-1:])
    return is_named and kind_of(value) == "text" and not re.fullmatch(r"\S*\d\S*", str(value))


def is_exact(pointer: str, value: Any) -> bool:
    """Whether a field holds an amount, a date or an identifier.

    "INV 2041" and "20 euros" are, and "Lunch for 2" is not. The field's name can say so too.
    """
    if isinstance(value, bool) or value is None or not str(value).strip():
        return False
    if is_a_remark(pointer, value):
        return False
    if kind_of(value) != "text" or _ADDRESS.fullmatch(value):
        return True
    name = name_of(pointer)
    has_digits, words = any(map(str.isdecimal, value)), _WORD.findall(value)
    if not _NAMES_A_FIGURE.isdisjoint(name[-1:]):
        return True
    if not _NAMES_A_CODE.isdisjoint(name[-1:]):
        return has_digits or len(words) < 2
    return len(words) < 2 if has_digits else bool(amounts(value))
