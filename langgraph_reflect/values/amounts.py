"""Numbers as they are printed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal

from langgraph_reflect.values.currencies import SIGNS, currencies
from langgraph_reflect.values.locales import plain_word, scale_words
from langgraph_reflect.values.words import spelled_number

DIGITS = re.compile(r"\d{1,3}(?:[ '\u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+")
_DASH = "[-\u2212\u2013]"
_MINUS = re.compile(
    rf"(?:(?<!\w){_DASH}|^{_DASH} )(?:[^\w\s]|[A-Z]{{2,3}} ?)?$|\b[A-Za-z]{{1,3}} ?{_DASH}$"
)
_AS_ACCOUNTANTS_DO = re.compile(rf"\(\D{{0,4}}[\d.,]+\)\D*|\D*[\d.,]*\d{_DASH}(?!\w)\D*")
_SCALES = {
    "%": -2,
    "k": 3,
    "thousand": 3,
    "lakh": 5,
    "crore": 7,
    "m": 6,
    "million": 6,
    "b": 9,
    "bn": 9,
    "billion": 9,
}
_UNSPACED = re.compile(r"\d+(?:[.,']\d+)*")
# A dash among dashes, or with a space after it, only leads the eye from a label to its amount.
_BEFORE = re.compile(
    rf"(?P<outer>(?<![\w.-]){_DASH}|\(|)"
    rf"(?P<currency>(?:(?:\b[A-Z]{{1,3}})?[{SIGNS}]|(?<![^\W\d])[^\W\d]{{2,3}}\.?) {{0,2}})?"
    rf"(?P<sign>(?<![\d-]){_DASH})?$"
)
_AFTER = re.compile(
    rf"(?P<close>{_DASH}(?![\w-])|\)|)(?P<word> ?%| ?[^\W\d_]+\.?(?!\w))?"
    rf"(?: {{0,2}}[{SIGNS}](?! {{0,2}}\d))?"
)
_WITH_CENTS = re.compile(r"\d([.,])\d\d(?![.,]?\d)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{2,3}(?:\1\d{2,3})*)(?<=[.,]\d{3})")
_LONGEST = 60
CASH_ROUNDING = Decimal("0.05")
"""The step to which many tills round a total."""


def amounts(value: object, decimal_mark: str | None = None) -> set[Decimal]:
    """What it can mean, if it holds one number: "1,750" is two amounts, and "2 of 3" none.

    A known `decimal_mark` leaves one of the two.
    """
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
    scales = {0, _scale_of(after)}
    readings = _readings(re.sub(r"[^\d.,]", "", found[0][0]), decimal_mark)
    return {
        sign * each.scaleb(scale) if scale else sign * each for each in readings for scale in scales
    }


def amount_spans(text: str) -> Iterator[tuple[int, int]]:
    """The numbers in a line, each with its sign, currency and scale. "2 150.00" is also two."""
    wholes = [each.span() for each in DIGITS.finditer(text)]
    parts = [each.span() for each in _UNSPACED.finditer(text)]
    for start, end in dict.fromkeys([*wholes, *parts]):
        before, after = text[max(start - 12, 0) : start], text[end : end + 24]
        if not (re.search(r"\d[/:-]$", before) or re.match(r"[/:-]\d", after)):
            lead, tail = _lead_in(before), _tail_in(after)
            if text[start:end].isdecimal() and re.search(r"[A-WYZa-wyz]$", before) and not lead:
                continue  # the end of a code, though "x2" is a count
            if ("(" in lead) != (")" in tail):
                lead, tail = lead.lstrip("("), tail.partition(")")[0]
            yield start - len(lead), end + len(tail)


def _lead_in(before: str) -> str:
    found = _BEFORE.search(before)
    assert found
    word = found["currency"] or ""
    if not word or currencies(word):
        return "" if re.search(r"[^\W\d]$", before[: found.start()]) and not word else found[0]
    return (found["sign"] or "") * word.endswith(" ")


def _tail_in(after: str) -> str:
    found = _AFTER.match(after)
    assert found
    word = found["word"] or ""
    # A single letter after a space is a tax code more often than a scale or a currency.
    belongs = not re.fullmatch(" [A-Za-z]", word) and (_scale_of(word) or currencies(word))
    return found[0] if belongs or not word else found["close"]


def decimal_mark_among(printed: Iterable[str]) -> str | None:
    """The one that a page's amounts show, if nearly all agree."""
    marks = Counter(found[1] for each in printed if (found := _WITH_CENTS.search(each)))
    return next((mark for mark, count in marks.items() if count >= 0.8 * marks.total()), None)


def _scale_of(after: str) -> int:
    word = plain_word(next(iter(after.split()), ""))
    if word in _SCALES or not any(map(str.isalpha, word)):
        return _SCALES.get(word, 0)
    return scale_words().get(word) or scale_words().get(
        word.removesuffix("円").removesuffix("元"), 0
    )


def _readings(digits: str, decimal_mark: str | None) -> set[Decimal]:
    marks = re.findall("[.,]", digits)
    whole = Decimal(re.sub("[.,]", "", digits))
    if not marks:
        return {whole}
    grouped = {whole} if _GROUPED.fullmatch(digits) else set()
    if marks.count(marks[-1]) > 1:
        return grouped
    if grouped and (marks[-1] != decimal_mark if decimal_mark else digits.endswith("000")):
        return grouped
    grouped = set() if decimal_mark else grouped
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
