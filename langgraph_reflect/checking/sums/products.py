"""Checks quantity times unit price in each line of a list, and finds the cells that break it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations
from typing import Protocol

from langgraph_reflect.checking.sums.adjustments import Adjustments
from langgraph_reflect.checking.sums.lines import CENT, FACTORS, ZERO, Line
from langgraph_reflect.checking.sums.outcomes import Failure, Held, Outcome, in_cents, note_on
from langgraph_reflect.checking.sums.totals import Tally

_A_COLUMN = 3  # lines
_MOST_IN_SUBSETS = 8
_PER = (100, 1000)


class AddsUp(Protocol):
    def __call__(self, tally: Tally, with_print: bool = False) -> bool:
        """Whether lines that come to this make the bill's sum of the lines hold."""


class Products:
    """After `outcomes`, `repaired` has each wrong line as it should be, and `tally` their sum."""

    def __init__(self, lines: Sequence[Line], step: Decimal, adjustments: Adjustments) -> None:
        self.lines, self.step, self.adjustments = lines, step, adjustments
        self.repaired: dict[Line, Line] = {}
        self.tally: Tally | None = None

    def outcomes(self, tally: Tally | None, adds_up: AddsUp) -> Iterator[Outcome]:
        """`tally` is None if no sum of the lines is stated."""
        self.tally = tally
        lines = [*self.lines, *(extra for line in self.lines for extra in line.extras)]
        full = [line for line in lines if line.has_a_product]
        failed = [line for line in full if not line.holds(self.step)]
        is_per_pack = len(failed) == len(full) > 1 and self._share_a_pack(failed)
        failed = [] if is_per_pack else [n for n in failed if not self.adjustments.explains_line(n)]
        broken = set(failed)
        for line in (line for line in full if line not in broken):
            yield Held(_note(line), [term.pointer for term in line.terms.values()])
        yield from self._blanks(lines)
        is_summed_up = bool(tally and adds_up(tally, with_print=True))
        yield from self._swaps_within(failed, is_summed_up)
        yield from self._swaps_between([line for line in failed if line not in self.repaired])
        left = [line for line in failed if line not in self.repaired]
        if len(left) == len(full) >= _A_COLUMN:
            return  # the columns are not what their names suggest
        is_summed_up = is_summed_up or bool(self.tally and adds_up(self.tally))
        amounts = set[Line]() if is_summed_up else self._wrong_amounts(left, adds_up)
        for line in left:
            if amounts is None:
                yield _unnarrowed(line)
            elif line in amounts:
                self._repair(line, line.with_amounts(items=line.product))
                yield Failure(_note(line), _at(line, "items"), unlikely=_at(line, *FACTORS))
            else:
                yield self._of_a_factor(line)

    def _share_a_pack(self, lines: Sequence[Line]) -> bool:
        """Whether all the prices are per hundred, or all per thousand."""
        return any(
            all(n.with_amounts(quantity=n.quantity / per).holds(self.step) for n in lines)
            for per in _PER
        )

    def _blanks(self, lines: Sequence[Line]) -> Iterator[Failure]:
        """A null that the rest of its line determines, where the print has more than the record."""
        # A column that is null in every line is one that the record does not mean to fill.
        filled = {role for line in lines for role in line.terms} if lines[1:] else set(FACTORS)
        for line in (line for line in lines if line.blanks.keys() & FACTORS):
            terms = line.terms
            if "items" in line.blanks and terms.keys() >= {"quantity", "unit_price"}:
                role, value = "items", line.product
            elif "quantity" in line.blanks and terms.keys() >= {"items", "unit_price"}:
                role, value = "quantity", line.implied("quantity") or Decimal(1)
            elif "unit_price" in line.blanks and terms.keys() >= {"items", "quantity"}:
                role, value = "unit_price", line.implied("unit_price") or CENT / 2
            else:
                continue
            own = [abs(term.amount) for term in terms.values()]
            is_printed = self.adjustments.times_in_a_row(value, own) > own.count(abs(value))
            is_a_count = role == "quantity" and value > 1 and value == int(value)
            if role in filled and (is_printed or is_a_count):
                note = f"a line's amount needs {line.blanks[role]} to be {value:.2f}"
                yield Failure(note, [line.blanks[role]])

    def _swaps_within(self, failed: Sequence[Line], is_summed_up: bool) -> Iterator[Failure]:
        """The amount has changed places with a factor. It has not if the lines add up."""
        for line in () if is_summed_up else failed:
            # Where either swap would do, the smaller number is the quantity.
            is_too_many = abs(line.quantity) > abs(line.terms["items"].amount)
            for role in ("quantity", "unit_price") if is_too_many else ("unit_price", "quantity"):
                new = line.swapped(role, "items")
                if abs(new.product - new.terms["items"].amount) <= new.slack(self.step):
                    self._repair(line, new)
                    note = f"{_note(line)}, as if two cells were swapped"
                    yield Failure(note, _at(line, role, "items"), unlikely=_at(line, *FACTORS))
                    break

    def _swaps_between(self, failed: Sequence[Line]) -> Iterator[Failure]:
        """Two lines, each of which has in one column what the other needs."""
        for role in reversed(FACTORS):
            waiting = defaultdict[tuple[Decimal, Decimal], list[Line]](list)
            for line in (line for line in failed if line not in self.repaired):
                has, needs = in_cents(line.terms[role].amount), in_cents(line.implied(role) or ZERO)
                if not waiting[needs, has]:
                    waiting[has, needs].append(line)
                    continue
                other = waiting[needs, has].pop()
                self._repair(line, line.with_amounts(**{role: needs}))
                self._repair(other, other.with_amounts(**{role: has}))
                note = f"{_note(other)}; {_note(line)}, as if the two were swapped"
                rest = [*_at(other, *FACTORS), *_at(line, *FACTORS)]
                yield Failure(note, [*_at(other, role), *_at(line, role)], unlikely=rest)

    def _wrong_amounts(self, failed: Sequence[Line], adds_up: AddsUp) -> set[Line] | None:
        """The lines whose products, in the place of their amounts, make the lines add up."""
        if not (self.tally and failed):
            return None
        is_few = len(failed) <= _MOST_IN_SUBSETS
        for size in range(len(failed), 0 if is_few else len(failed) - 1, -1):
            for lines in combinations(failed, size):
                tally = self.tally
                for line in lines:
                    tally = tally.replacing(line, line.with_amounts(items=line.product))
                if adds_up(tally, with_print=size == len(failed)):
                    return set(lines)
        return None

    def _of_a_factor(self, line: Line) -> Failure:
        """The sum of the lines bears out the amount, so the quantity or the price is wrong."""
        roles = _likeliest_factors(line)
        if not roles:  # neither comes out even, as after a discount that the record lacks
            return Failure(_note(line), _at(line, "items"), _at(line, "unit_price", "quantity"))
        self._repair(line, line.with_amounts(**{roles[0]: line.implied(roles[0]) or CENT}))
        rest = _at(line, *roles[1:], "unit_price", "quantity")
        return Failure(_note(line), _at(line, roles[0]), rest, _at(line, "items"))

    def _repair(self, line: Line, new: Line) -> None:
        self.repaired[line] = new
        self.tally = self.tally and self.tally.replacing(line, new)


def _likeliest_factors(line: Line) -> list[str]:
    """Those that come out even. One that is off in fewer digits comes first."""

    def digits_off(role: str) -> int:
        has, needs = (f"{each:020.2f}" for each in (line.terms[role].amount, implied[role]))
        return sum(a != b for a, b in zip(has, needs, strict=False))

    implied = {role: line.implied(role) or CENT / 2 for role in ("quantity", "unit_price")}
    steps = {"quantity": Decimal(1) if not line.quantity % 1 else CENT, "unit_price": CENT}
    even = (
        role for role, value in implied.items() if value == round(value / steps[role]) * steps[role]
    )
    return sorted(even, key=digits_off)


def _unnarrowed(line: Line) -> Failure:
    return Failure(_note(line), _at(line, "items"), _at(line, *_likeliest_factors(line), *FACTORS))


def _at(line: Line, *roles: str) -> list[str]:
    return [line.terms[role].pointer for role in roles]


def _note(line: Line) -> str:
    return note_on("quantity times unit price", line.product, line.terms["items"])
