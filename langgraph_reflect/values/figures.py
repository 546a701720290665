"""A number's digits and marks, without its sign or currency: what they can mean."""

import re
from collections.abc import Iterator
from decimal import Decimal

_ONLY_GROUPS = "'\u02bc\u066c\u060c\u2e41"
_ONLY_DECIMALS = "\u066b"
_DECIMALS = rf"(?:[.,{_ONLY_DECIMALS}]\d+)"
DIGITS = re.compile(
    rf"(?!0)\d{{1,3}}(?:(?:[ \u00a0{_ONLY_GROUPS}]\d{{3}})+"
    rf"|(?:[\u00a0{_ONLY_GROUPS}]\d{{2,3}})+)(?!\d){_DECIMALS}?"
    rf"|\d+{_DECIMALS}*|(?<![^\s$£€(:=~-])\.\d+(?![.,]?\d)"
)
"""A whole figure, in groups of any kind."""
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{2,3}(?:\1\d{2,3})*)(?<=[.,]\d{3})")
_SHOWN_DECIMALS = re.compile(r"\d([.,])\d\d$|\d\D\d{3}(?<![.,]\d{3})([.,])\d+$")
_BOTH_MARKS = re.compile(r"\d([.,])\d{3}(?!\1)([.,])\d+$")


def readings_of(
    figure: str, decimal_mark: str | None = None, in_thousandths: bool = False
) -> set[Decimal]:
    """What a match of `DIGITS` can mean: "1,750" is two numbers, and "1.2.3" none.

    A known `decimal_mark` leaves one of two. "25.000" is 25 only by that, or `in_thousandths`.
    """
    marks = re.findall(r"\D", figure)
    whole = Decimal(re.sub(r"\D", "", figure))
    if not marks or marks[-1] not in f".,{_ONLY_DECIMALS}":
        return {whole}
    grouped = {whole} if _GROUPED.fullmatch(figure) else set()
    if marks.count(marks[-1]) > 1:
        return grouped
    is_round = figure.endswith("000") and not in_thousandths
    if grouped and (marks[-1] != decimal_mark if decimal_mark else is_round):
        return grouped
    grouped = set() if decimal_mark else grouped
    return grouped | {whole.scaleb(-len(figure.rpartition(marks[-1])[2]))}


def decimal_mark_of(figure: str) -> str | None:
    """The one that it shows beyond doubt, by its cents or by another mark between its groups."""
    found = _SHOWN_DECIMALS.search(figure) or _BOTH_MARKS.search(figure)
    return found[found.lastindex or 0] if found and readings_of(figure) else None


def group_mark_of(figure: str) -> str | None:
    """What stands between its thousands, or "" if nothing does. None if it does not show."""
    if not (mark := decimal_mark_of(figure)):
        return None
    whole = figure.rpartition(mark)[0]
    between = re.search(r"\D", whole)
    return between[0].replace("\u00a0", " ") if between else "" if len(whole) > 3 else None


def cuts_of(figure: str) -> Iterator[int]:
    """The spaces that may as well stand between two numbers, as in "2 150.00"."""
    return (each.start() for each in re.finditer(" (?!0)", figure))
