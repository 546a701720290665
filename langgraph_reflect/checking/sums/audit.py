"""Checks a bill's equations, and traces those that fail to the fewest values.

A value is suspected by putting in its place what the other terms imply. If all the equations
that it is in then hold, it explains them, and they make one failure together.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from langgraph_reflect.cache import cached_property
from langgraph_reflect.checking.sums.adjustments import Adjustments
from langgraph_reflect.checking.sums.bills import Bill, Head
from langgraph_reflect.checking.sums.lines import FACTORS, ZERO, Line
from langgraph_reflect.checking.sums.outcomes import Failure, Held, Outcome, Term, note_on
from langgraph_reflect.checking.sums.products import Products
from langgraph_reflect.checking.sums.roles import ADDED
from langgraph_reflect.checking.sums.totals import (
    COUNT,
    LINES,
    TOTAL,
    Equation,
    Tally,
    of_the_count,
    of_the_head,
    of_the_lines,
)

_MOST_TRIED = 200
"""Lines whose cells are swapped on trial. With more, some swap would fit by chance."""
_SWAPPED_IN_A_HEAD = ("subtotal", "tax", "discount", "charges", "total", "paid", "change")


class Audit:
    def __init__(self, bill: Bill, adjustments: Adjustments) -> None:
        self.bill, self.adjustments = bill, adjustments
        self.pointer, self.lines = _summed(bill)

    def outcomes(self) -> Iterator[Outcome]:
        tally = Tally.of(self.lines) if self.lines else None
        equations = self._equations(tally, self.bill.head)
        for equation in (each for each in equations if each.holds):
            note = equation.note
            note += ", for a printed allowance or charge" if equation.is_adjusted else ""
            yield Held(note, [*equation.pointers, *self._cells(equation, self.lines)])
        summed = set(self.lines)
        for lines in self.bill.lists.values():
            is_summed = tally and lines[0] in summed and any(e.name == LINES for e in equations)
            products = Products(lines, self.bill.step, self.adjustments)
            yield from products.outcomes(tally if is_summed else None, self._adds_up)
            tally = products.tally if is_summed else tally
            self.lines = [products.repaired.get(line, line) for line in self.lines]
        yield from self._failures(tally)
        # A bill with no lines, as for parking, has a total but no subtotal.
        subtotals = [term for term in self.bill.head["subtotal"] if term.amount]
        if self.bill.empty and subtotals and not self.lines:
            yield Failure(note_on(LINES, ZERO, subtotals[0]), [self.bill.empty])

    def _equations(self, tally: Tally | None, head: Head) -> list[Equation]:
        bill, equations = self.bill, list(of_the_head(head, self.bill.step))
        if tally:
            of_lines = of_the_lines(tally, head, bill.step), of_the_count(tally, head)
            equations = [*filter(None, of_lines), *equations]
        unclear = head["total"] if bill.is_total_unclear else []
        equations = [
            each
            for each in equations
            if each.holds or not (each.result in unclear or self._sums_another_column(each))
        ]
        return [each if each.holds else self._adjusted(each) for each in equations]

    def _sums_another_column(self, equation: Equation) -> bool:
        """Whether its result is the sum of a key with no known role, and so not of the amounts."""
        return equation.name == LINES and equation.result.amount in self._other_sums

    @cached_property
    def _other_sums(self) -> set[Decimal]:
        sums: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
        for line in self.lines:
            for names, amount in line.others.items():
                sums[names] += amount
        return set(sums.values())

    def _adjusted(self, equation: Equation) -> Equation:
        """A printed tax or discount whose own field is null is no excuse, but the mistake."""
        roles = self.adjustments.explaining(equation, self.lines)
        return replace(equation, is_adjusted=bool(roles) and not roles & self.bill.blanks.keys())

    def _adds_up(self, tally: Tally, with_print: bool = False) -> bool:
        equation = of_the_lines(tally, self.bill.head, self.bill.step)
        return bool(
            equation and (equation.holds or (with_print and self._adjusted(equation).holds))
        )

    def _failures(self, tally: Tally | None) -> Iterator[Failure]:
        equations = self._equations(tally, self.bill.head)
        if not (failed := [each for each in equations if not each.holds]):
            return
        borne_out = {pointer for each in equations if each.holds for pointer in each.pointers}
        if blamed := tally and self._swapped_in_a_line(tally, failed):
            note = f"{_notes(failed)}, as if two cells were swapped"
            yield Failure(note, blamed, [failed[0].result.pointer], self._all_cells(failed))
            return
        if blamed := self._swapped_in_the_head(tally, failed):
            rest = [*(p for each in failed for p in each.pointers), *self._all_cells(failed)]
            yield Failure(f"{_notes(failed)}, as if two amounts were swapped", blamed, [], rest)
            return
        for term, broken in self._shared_culprits(tally, failed):
            others = [pointer for each in broken for pointer in each.pointers]
            yield Failure(_notes(broken), [term], unlikely=[*others, *self._all_cells(broken)])
            failed = [each for each in failed if each not in broken]
        of_lines = [each for each in failed if each.name in (LINES, COUNT)]
        if of_lines:
            yield self._of_the_lines(of_lines, borne_out)
        for equation in (each for each in failed if each not in of_lines):
            suspects = [*self._blanks(equation), *equation.pointers]
            yield _ranked(equation.note, suspects, borne_out)

    def _swapped_in_a_line(self, tally: Tally, failed: Sequence[Equation]) -> list[str]:
        """The only two cells whose swap mends all, where no product has shown it."""
        if len(self.lines) > _MOST_TRIED or any(e.name not in (LINES, COUNT) for e in failed):
            return []
        found = [
            [line.terms[role].pointer for role in pair]
            for line in self.lines
            for pair in combinations([role for role in FACTORS if role in line.terms], 2)
            if not (new := line.swapped(*pair)).has_a_product or new.holds(self.bill.step)
            if "quantity" not in pair or _is_a_likelier_count(new.quantity, line.quantity)
            if self._all_hold(tally.replacing(line, new), self.bill.head, failed)
        ]
        return found[0] if len(found) == 1 else []

    def _swapped_in_the_head(self, tally: Tally | None, failed: Sequence[Equation]) -> list[str]:
        """One failed equation shows no swap: with a term or two, it would fit too easily."""
        head = self.bill.head
        single = [head[role][0] for role in _SWAPPED_IN_A_HEAD if len(head[role]) == 1]
        for one, other in combinations(single if len(failed) > 1 else [], 2):
            new = _changed(head, {one.pointer: other.amount, other.pointer: one.amount})
            if self._all_hold(tally, new, failed):
                return [one.pointer, other.pointer]
        return []

    def _shared_culprits(
        self, tally: Tally | None, failed: Sequence[Equation]
    ) -> Iterator[tuple[str, list[Equation]]]:
        """A result that breaks several equations, which one other amount in its place mends."""
        for equation in failed:
            pointer = equation.result.pointer
            if len(broken := [each for each in failed if pointer in each.pointers]) > 1:
                heads = (
                    _changed(self.bill.head, {pointer: way}) for way in equation.ways[:_MOST_TRIED]
                )
                if any(self._all_hold(tally, head, broken) for head in heads):
                    yield pointer, broken
                    return

    def _all_hold(self, tally: Tally | None, head: Head, wanted: Sequence[Equation]) -> bool:
        """Whether these would hold, without the print's help."""
        step, names = self.bill.step, {each.name for each in wanted}
        of_lines = [of_the_lines(tally, head, step), of_the_count(tally, head)] if tally else []
        equations = filter(None, (*of_lines, *of_the_head(head, step)))
        return all(each.holds for each in equations if each.name in names)

    def _of_the_lines(self, failed: Sequence[Equation], borne_out: set[str]) -> Failure:
        """A blank, a row too few or too many, a line's amount, or else the result."""
        equation, note = failed[0], _notes(failed)
        role = "items" if equation.name == LINES else "quantity"
        gap, lines = equation.result.amount - equation.ways[0], self.lines
        unknown = [line for line in lines if role == "quantity" or not line.is_priced]
        unknown += [extra for line in lines for extra in line.extras if not extra.is_priced]
        blanks = [line.blanks[role] for line in unknown if role in line.blanks]
        cells = self._cells(equation, [line for line in lines if not line.has_a_product])
        # A quantity of one is seldom printed, so that nothing has seen it is no sign against it.
        ones = {
            n.terms["quantity"].pointer for n in lines if "quantity" in n.terms and n.count == 1
        }
        cells = [cell for cell in cells if cell not in ones]
        rest = [*equation.pointers, *self._all_cells(failed)]
        if blanks and gap * equation.result.amount > 0:
            return Failure(note, blanks[:1], [*blanks[1:], self.pointer], rest)
        if role == "items" and (len(failed) > 1 or self._is_a_row(equation)):
            return Failure(note, [self.pointer], unlikely=rest)
        if equation.result.pointer in borne_out:
            return Failure(note, [self.pointer], cells, rest)
        suspects = [*self._blanks(equation), *equation.pointers, self.pointer, *cells]
        return _ranked(note, suspects, borne_out)._replace(unlikely=rest)

    def _is_a_row(self, equation: Equation) -> bool:
        """Whether the difference is a line that the record has twice, or a printed row's amount."""
        copies = Counter(line.shares[0] for line in self.lines)
        is_doubled = any(copies[way - equation.result.amount] > 1 for way in equation.ways)
        return is_doubled or self.adjustments.lacks_a_row(equation, self.lines)

    def _blanks(self, equation: Equation) -> list[str]:
        """The null fields that could make up the difference of a total."""
        is_a_total = equation.name == TOTAL or equation.result in self.bill.head["total"]
        is_more = abs(equation.result.amount) > abs(equation.ways[0])
        roles = ["tax", "charges"] if is_more else ["discount"]
        printed = self.adjustments.explaining(equation, self.lines)
        if equation.name == LINES or self.adjustments.has_print:
            roles = [role for role in ADDED if role in printed]
        return [self.bill.blanks[role] for role in roles if is_a_total and role in self.bill.blanks]

    def _all_cells(self, equations: Sequence[Equation]) -> list[str]:
        of_lines = [each for each in equations if each.name in (LINES, COUNT)]
        cells = [cell for each in of_lines for cell in self._cells(each, self.lines)]
        return [self.pointer, *cells] if of_lines else []

    def _cells(self, equation: Equation, lines: Sequence[Line]) -> list[str]:
        """Those of the lines' values that are terms of it."""
        if equation.name == COUNT:
            return [line.terms["quantity"].pointer for line in lines if "quantity" in line.terms]
        every = [*lines, *(extra for line in lines for extra in line.extras)]
        return [
            term.pointer
            for role in ("items", "second amount", "unit_price", "discount", "quantity")
            for line in (every if equation.name == LINES else ())
            if (term := line.terms.get(role))
        ]


def _summed(bill: Bill) -> tuple[str, list[Line]]:
    """The list whose lines are to come to the total, or all lists under the longest one's name."""
    if not bill.lists:
        return "", []
    for pointer, lines in bill.lists.items() if len(bill.lists) > 1 else ():
        if (equation := of_the_lines(Tally.of(lines), bill.head, bill.step)) and equation.holds:
            return pointer, lines
    longest = max(bill.lists, key=lambda pointer: len(bill.lists[pointer]))
    return longest, [line for lines in bill.lists.values() for line in lines]


def _is_a_likelier_count(new: Decimal, old: Decimal) -> bool:
    return new == int(new) and (old != int(old) or abs(new) < abs(old))


def _ranked(note: str, suspects: Sequence[str], borne_out: set[str]) -> Failure:
    open_ = [pointer for pointer in suspects if pointer not in borne_out] or suspects[:1]
    return Failure(note, open_[:1], open_[1:], suspects)


def _changed(head: Head, amounts: dict[str, Decimal]) -> Head:
    new: Head = defaultdict(list)
    for role, terms in head.items():
        new[role] = [Term(t.pointer, amounts.get(t.pointer, t.amount)) for t in terms]
    return new


def _notes(equations: Sequence[Equation]) -> str:
    return "; ".join(each.note for each in equations)
