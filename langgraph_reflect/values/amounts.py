"""Numbers as they are printed."""

import re
from collections.abc import Collection
from decimal import Decimal

from langgraph_reflect.values.words import spelled_number

DIGITS = re.compile(r"\d{1,3}(?:[ '\u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+")
_DASH = "[-\u2212\u2013]"
_MINUS = re.compile(
    rf"(?:(?<!\w){_DASH}|^{_DASH} )(?:[^\w\s]|[A-Z]{{2,3}} ?)?$|\b[A-Za-z]{{1,3}} ?{_DASH}$"
)
_AS_ACCOUNTANTS_DO = re.compile(rf"\(\D{{0,4}}[\d.,]+\)|\D*[\d.,]*\d{_DASH}\W*")
_SCALES = {
    "%": -2,
    "k": 3,
    "thousand": 3,
    "m": 6,
    "mio": 6,
    "million": 6,
    "b": 9,
    "bn": 9,
    "billion": 9,
}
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
    before, after = value[: found[0].start()], value[found[0].end() :]
    sign = -1 if _MINUS.search(before) or _AS_ACCOUNTANTS_DO.fullmatch(value.strip()) else 1
    # A field may hold 19 % as 19 or as 0.19, and 1.2M in millions or in full.
    scales = {0, _SCALES.get(after.strip(" .").lower(), 0)}
    readings = _readings(re.sub(r"[^\d.,]", "", found[0][0]))
    return {
        sign * each.scaleb(scale) if scale else sign * each for each in readings for scale in scales
    }


def _readings(digits: str) -> set[Decimal]:
    marks = re.findall("[.,]", digits)
    whole = Decimal(re.sub("[.,]", "", digits))
    if not marks:
        return {whole}
    grouped = {whole} if _GROUPED.fullmatch(digits) else set()
    if marks.count(marks[-1]) > 1 or (grouped and digits.endswith("000")):
        return grouped
    return grouped | {whole.scaleb(-len(digits.rpartition(marks[-1])[2]))}


def nearest(options: Collection[Decimal], to: Decimal) -> Decimal | None:
    """In size, so that 1,250 is nearer to 500 than 1.25 is. None if there is nothing to go by."""
    if len(options) < 2 or not to:
        return next(iter(options)) if len(options) == 1 else None
    return min(options, key=lambda each: abs(abs(each / to).ln()) if each else 0)


def written_like(amount: Decimal, example: str) -> str:
    """In the place of the example's number, with its marks and at least its decimals."""
    if not (old := DIGITS.search(example)):
        return f"{amount.normalize():f}"
    fraction = re.search(r"([.,])(\d{1,2})$", old[0])
    group = re.search(r"\d(\D)\d{3}(?!\d)", old[0]) if fraction or amount == int(amount) else None
    marks = {".": fraction[1] if fraction else ".", ",": group[1] if group else ""}
    places = max(
        len(fraction[2]) if fraction else 0, -min(int(amount.normalize().as_tuple().exponent), 0)
    )
    digits = f"{abs(amount):,.{places}f}".translate(str.maketrans(marks))
    before = re.sub(rf"{_DASH}(?=\W?$)", "", example[: old.start()])
    before = re.sub(r"(?=[^\w\s]?$)", "-" * (amount < 0), before, count=1)
    return before + digits + example[old.end() :]
