"""Numbers as they are printed."""

import re
from decimal import Decimal

from langgraph_reflect.values.words import spelled_number

DIGITS = re.compile(r"\d{1,3}(?:[ '\u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+")
_MINUS = re.compile(r"(?<!\w)[-\u2212][^\w\s]?$|(?<!\w)[A-Za-z]{1,3} ?[-\u2212]$")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{2,3}(?:\1\d{2,3})*)(?<=[.,]\d{3})")
_LONGEST = 60


def amounts(value: object) -> set[Decimal]:
    """What it can mean, if it holds one number: "1,750" is two amounts, and "2 of 3" none."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return {Decimal(str(value))}
    if not isinstance(value, str) or len(value) > _LONGEST:
        return set()
    found = list(DIGITS.finditer(value))
    if not found and (number := spelled_number(value)) is not None:
        return {Decimal(number)}
    if len(found) != 1:
        return set()
    sign = -1 if _MINUS.search(value[: found[0].start()]) else 1
    return {sign * each for each in _readings(re.sub(r"[^\d.,]", "", found[0][0]))}


def _readings(digits: str) -> set[Decimal]:
    marks = re.findall("[.,]", digits)
    whole = Decimal(re.sub("[.,]", "", digits))
    if not marks:
        return {whole}
    grouped = {whole} if _GROUPED.fullmatch(digits) else set()
    if marks.count(marks[-1]) > 1 or (grouped and digits.endswith("000")):
        return grouped
    return grouped | {whole.scaleb(-len(digits.rpartition(marks[-1])[2]))}


def written_like(amount: Decimal, example: str) -> str:
    """In the place of the example's number, with its decimal mark and at least its decimals."""
    if not (old := DIGITS.search(example)):
        return f"{amount.normalize():f}"
    fraction = re.search(r"([.,])(\d{1,2})$", old[0])
    mark, places = (fraction[1], len(fraction[2])) if fraction else (".", 0)
    places = max(places, len(f"{amount.normalize():f}".partition(".")[2]))
    before = re.sub(r"[-\u2212](?=\W?$)", "", example[: old.start()])
    return before + f"{amount:.{places}f}".replace(".", mark) + example[old.end() :]
