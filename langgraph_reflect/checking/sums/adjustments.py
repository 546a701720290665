"""Allowances and charges that are printed, and that the record has no field for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import combinations, islice
from typing import TYPE_CHECKING, NamedTuple

from langgraph_reflect.cache import cached_property
from langgraph_reflect.checking.sums.bills import Bill
from langgraph_reflect.checking.sums.lines import ZERO, Line
from langgraph_reflect.checking.sums.roles import ADDED, CHARGES
from langgraph_reflect.checking.sums.totals import LINES, TAX, TOTAL, Equation, is_left_to_pay
from langgraph_reflect.documents.terms import terms

if TYPE_CHECKING:
    from langgraph_reflect.documents.reader import Part

_NEAR = 4  # rows
_MOST = 30
"""Of the amounts that are tried in pairs. With more, some pair would fit by chance."""
_LIKE_MONEY = re.compile(r"[.,]\d\d")
_PER = (10, 100, 1000)


class PrintedAmount(NamedTuple):
    size: Decimal
    row: int
    """Counted through all pages."""
    role: str | None
    """What its row's words call it, if they do."""
    is_percent: bool
    is_money: bool
    """Whether it is written as money is, and not as a count or a code."""


def amounts_on(parts: Iterable["Part"]) -> Iterator[PrintedAmount]:
    first = 0
    for part in parts:
        for printed in (each for each in part.contents.amounts if not each.nats):
            row, _, end = printed.span
            text = part.sheet.texts[row]
            if sizes := [abs(each) for each in part.contents.amounts_in(printed.text)]:
                is_percent = "%" in printed.text or text[end:].lstrip(" ").startswith("%")
                size = max(sizes) if is_percent else min(sizes)
                is_money = bool(_LIKE_MONEY.search(printed.text)) or size >= 100
                yield PrintedAmount(size, first + row, _role_of(text), is_percent, is_money)
        first += len(part.sheet.texts)


def _role_of(row: str) -> str | None:
    words = terms(row)
    roles = ("change", "carried", "discount", "tax", "rounding", "paid", "subtotal", "total")
    return next((role for role in roles if role in words), "charges" if words & CHARGES else None)


class Adjustments:
    """Explains differences by the print, which is first read when an equation fails."""

    def __init__(self, bill: Bill, read: Callable[[], Sequence[PrintedAmount]]) -> None:
        self._bill, self._read = bill, read

    @property
    def has_print(self) -> bool:
        return bool(self._by_size)

    def times_in_a_row(self, amount: Decimal, others: Sequence[Decimal]) -> int:
        """How often it is printed in the others' row, or next to that if no value has it."""
        wanted, reach = {abs(each) for each in others}, int(abs(amount) not in self._bill.used)
        rarest = min((self._by_size.get(size, []) for size in wanted), key=len)
        counts = [0]
        for at in rarest[:_MOST]:
            rows = (self._by_row.get(n, ()) for n in range(at.row - reach, at.row + reach + 1))
            sizes = [each.size for row in rows for each in row if not each.is_percent]
            counts.append(sizes.count(abs(amount)) if wanted <= set(sizes) else 0)
        return max(counts)

    def explains_line(self, line: Line) -> bool:
        """By what is printed around its amount: a discount, a surcharge, or a price per pack."""
        amount, plain = line.terms["items"].amount, line.product
        slack, rows = line.slack(self._bill.step), self._by_size.get(abs(amount), [])[:_MOST]
        rows_near = {row for at in rows for row in range(at.row - _NEAR, at.row + _NEAR + 1)}
        near = [each for row in sorted(rows_near) for each in self._by_row.get(row, ())]
        near = _first(each for each in near if each.is_percent or each.size not in self._bill.used)
        spare = [each for each in near if not each.is_percent]
        money = [each.size for each in spare if each.is_money]
        own_rows = {at.row for at in rows}
        packs = {each.size for each in spare if each.row in own_rows or each.size in _PER}
        packs = {size for size in packs if size > 1 and not size % 1}
        rates = {1 + sign * p.size / 100 for p in near if p.is_percent for sign in (1, -1)}
        # Tax is often stated once, far from the lines whose amounts include it.
        taxed = {1 + size / 100 for size in self._percentages} if rows else set()
        ways = [plain * factor for factor in (*rates, *taxed, *packs, *(1 / n for n in packs))]
        ways += [plain * a * b for a, b in combinations(rates, 2)]
        ways += [plain + each * n for each in _signed_sums(money) for n in (1, line.quantity)]
        return any(abs(way - amount) <= slack for way in ways)

    def explaining(self, equation: Equation, lines: Sequence[Line]) -> set[str | None]:
        """The roles of the printed amounts that make up its difference. Empty if none do."""
        stated, slack = equation.result.amount, self._bill.step
        if equation.name == TAX:  # only some of the lines may be taxed
            rate = equation.parts[0].amount
            taxes = (size * share for size in self._by_size for share in (rate, rate / 100))
            return {None} if any(abs(tax - abs(stated)) <= slack for tax in taxes) else set()
        if equation.name not in (LINES, TOTAL):
            return set()
        if equation.name == LINES and self.lacks_a_row(equation, lines):
            return set()
        end = self._end_of(lines)
        spare = [each for each in self._spare if self._may_adjust(each, equation)]
        charges = [each for each in spare if self._is_outside(each, end)]
        if equation.name == TOTAL:  # what stands over the subtotal is part of it
            subtotals = self._by_size.get(abs(equation.parts[0].amount), ())
            top = min((each.row for each in subtotals), default=0)
            spare = charges = [each for each in spare if each.row >= top or each.role in ADDED]
        rates = self._percentages
        for way in equation.ways:
            gap = stated - way
            # An amount that takes something off is no row that the record has dropped.
            is_less = abs(stated) < abs(way)
            usable = spare if is_less else charges
            usable = [
                each for each in usable if each.role != ("charges" if is_less else "discount")
            ]
            if found := _first(each for each in usable if abs(each.size - abs(gap)) <= slack):
                return {each.role for each in found}
            if any(abs(abs(way) * rate / 100 - abs(gap)) <= slack for rate in rates):
                return {None}
        return self._several(equation, charges)

    def lacks_a_row(self, equation: Equation, lines: Sequence[Line]) -> bool:
        """Whether the lines fall short by an amount in their table that the record lacks."""
        end, stated = self._end_of(lines), abs(equation.result.amount)
        gaps = {stated - abs(way) for way in equation.ways} - self._bill.used
        return any(
            each.is_money and not each.role and not self._is_outside(each, end)
            for gap in gaps
            for each in self._by_size.get(gap, ())
        )

    def _several(self, equation: Equation, charges: Sequence[PrintedAmount]) -> set[str | None]:
        """Two of them, or all the discounts and all the charges."""
        named = _first(each for each in charges if each.role in ADDED)
        sizes = list({each.size for each in _first((*named, *charges))})
        by_role = [sum((each.size for each in named if each.role == role), ZERO) for role in ADDED]
        sums = {*_signed_sums(sizes), *_signed_sums(by_role)}
        is_made_up = any(equation.result.amount - way in sums for way in equation.ways)
        return {None} if is_made_up else set()

    def _may_adjust(self, printed: PrintedAmount, equation: Equation) -> bool:
        """The cash that was given less the change is the total too, and explains nothing."""
        if printed.role == "paid":
            return is_left_to_pay(equation.result)
        return printed.role not in ("change", "carried")

    def _is_outside(self, printed: PrintedAmount, end: tuple[int, int, int]) -> bool:
        first, last, summed = end
        return printed.row >= summed or (printed.role in ADDED and not first < printed.row < last)

    def _end_of(self, lines: Sequence[Line]) -> tuple[int, int, int]:
        """The first and the last row of the lines, and the row under them that has their sum."""
        shares = [line.shares[0] for line in lines]
        rows = [found[0].row for each in shares if each and (found := self._by_size.get(abs(each)))]
        first, last = min(rows, default=0), max(rows, default=0)
        sums = (
            each.row
            for each in self._by_size.get(abs(sum(shares, ZERO)), ())
            if each.row > last and each.role != "carried"
            if len(rows) > 1 or each.role in ("subtotal", "total")
        )
        return first, last, next(sums, max(self._by_row, default=0) + 1)

    @cached_property
    def _spare(self) -> list[PrintedAmount]:
        sizes = (size for size in self._by_size if size and size not in self._bill.used)
        return [each for size in sizes for each in self._by_size[size] if each.is_money]

    @cached_property
    def _percentages(self) -> list[Decimal]:
        rates = {each.size: each for each in self._read() if each.is_percent}
        return [each.size for each in _first(rates.values()) if 0 < each.size < 100]

    @cached_property
    def _by_size(self) -> dict[Decimal, list[PrintedAmount]]:
        found = defaultdict(list)
        for each in (each for each in self._read() if not each.is_percent):
            found[each.size].append(each)
        return dict(found)

    @cached_property
    def _by_row(self) -> dict[int, list[PrintedAmount]]:
        found = defaultdict(list)
        for each in self._read():
            found[each.row].append(each)
        return dict(found)


def _first(printed: Iterable[PrintedAmount]) -> list[PrintedAmount]:
    return list(islice(printed, _MOST))


def _signed_sums(sizes: Sequence[Decimal]) -> Iterator[Decimal]:
    """Of any one or two of them, each added or taken off."""
    for one, other in combinations((ZERO, *sizes), 2):
        yield from (one + other, one - other, other - one, -one - other)
