"""Running balances: each is the one before it, with the money that moved in between."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise, product
from typing import NamedTuple

from langgraph_reflect.cache import cached_property
from langgraph_reflect.checking.sums.fields import Amounts, Item, is_blank
from langgraph_reflect.checking.sums.lines import ZERO
from langgraph_reflect.checking.sums.outcomes import Failure, Held, Outcome, Term, note_on
from langgraph_reflect.checking.sums.roles import CREDIT, DEBIT, account_role, plain_words

_MOVES = ("debit", "credit", "movement")
_MOST_UNSIGNED = 6
"""Amounts between two balances whose signs are guessed. With more, some guess would fit."""
_LONGEST_SIDE = 20  # characters


@dataclass
class Row:
    pointer: str
    terms: dict[str, Term] = field(default_factory=dict)
    blanks: dict[str, str] = field(default_factory=dict)
    side: int = 0
    """-1 or 1 if a word such as "debit" gives its amount a sign."""

    @property
    def moves(self) -> list[Term]:
        return [self.terms[role] for role in _MOVES if role in self.terms]

    @cached_property
    def change(self) -> Decimal:
        """Money in less money out."""
        debit, credit, moved = (self.terms.get(role) for role in _MOVES)
        if debit or credit:
            return abs(credit.amount if credit else ZERO) - abs(debit.amount if debit else ZERO)
        amount = moved.amount if moved else ZERO
        return abs(amount) * self.side if self.side and amount > 0 else amount


class Step(NamedTuple):
    """From one stated balance to the next."""

    start: Term
    rows: Sequence[Row]
    end: Term
    sign: int
    """-1 where money in lowers the balance, as on a card. 0 where the amounts have no signs."""

    @property
    def gap(self) -> Decimal:
        """By how much its end is more than it should be."""
        moved, changes = self.end.amount - self.start.amount, [row.change for row in self.rows]
        if self.sign:
            return moved - self.sign * sum(changes, ZERO)
        ways = product(*((change, -change) for change in changes))
        return min((moved - sum(way) for way in ways), key=abs)

    @property
    def note(self) -> str:
        is_running = any(self.end is row.terms.get("balance") for row in self.rows[-1:])
        name = "the running balance" if is_running else "the balance from opening to closing"
        return note_on(name, self.end.amount - self.gap, self.end)

    @property
    def moves(self) -> list[str]:
        return [term.pointer for row in self.rows for term in row.moves]

    @property
    def pointers(self) -> list[str]:
        return [*self.moves, self.end.pointer, self.start.pointer]


def balance_outcomes(items: Sequence[Item], amounts: Amounts) -> Iterator[Outcome]:
    """Of each list whose items move money, and that has balances in them or around it."""
    for item in (item for item in items if item.lists):
        ends = _row(item, amounts).terms
        has_ends = ends.keys() >= {"opening", "closing"}
        every = {at: _rows(inner, amounts, has_ends) for at, inner in item.lists.items()}
        lists = {at: rows for at, rows in every.items() if rows}
        for pointer, rows in lists.items():
            # Of several lists, none alone leads from the opening to the closing balance.
            around = ends if len(lists) == 1 else {}
            if steps := _steps(rows, around.get("opening"), around.get("closing")):
                yield from Chain(pointer, steps).outcomes()


def _rows(items: Sequence[Item], amounts: Amounts, has_ends: bool) -> list[Row]:
    """Empty unless the items move money, and have balances in them or around them."""
    roles = set(map(account_role, {each.names for item in items for each in item.fields}))
    is_an_account = roles.intersection(_MOVES) and (has_ends or "balance" in roles)
    return [_row(item, amounts) for item in items] if is_an_account else []


def _row(item: Item, amounts: Amounts) -> Row:
    row = Row(item.pointer)
    for each in item.fields:
        if not (role := account_role(each.names)):
            is_short = isinstance(each.given, str) and 0 < len(each.given) < _LONGEST_SIDE
            if is_short and (words := plain_words([each.given])):
                row.side = row.side or (words <= CREDIT) - (words <= DEBIT)
        elif term := amounts.term(each):
            row.terms.setdefault(role, term)
        elif is_blank(each):
            row.blanks[role] = each.pointer
    return row


def _steps(rows: Sequence[Row], opening: Term | None, closing: Term | None) -> list[Step]:
    """In the order and with the signs under which most hold. Empty if it is no account."""
    is_signed = any(row.change < 0 for row in rows)
    signs = (1, -1) if is_signed else (1, -1, 0)
    options = [
        _chain(order, opening, closing, sign) for sign in signs for order in (rows, rows[::-1])
    ]
    held, steps = max(((sum(not s.gap for s in o), o) for o in options), key=lambda each: each[0])
    is_beyond_doubt = len(steps) <= 3 and (is_signed or bool(opening and closing))
    if len(steps) == 1 and not held:  # of one sum, the likelier sign is the one that comes nearer
        steps = min(filter(None, options), key=lambda option: abs(option[0].gap))
        return steps if is_signed else []
    return steps if 2 * held >= len(steps) or (is_beyond_doubt and held) else []


def _chain(
    rows: Sequence[Row], opening: Term | None, closing: Term | None, sign: int
) -> list[Step]:
    steps, start, between = [], opening, list[Row]()
    for row in rows:
        between.append(row)
        if end := row.terms.get("balance"):
            steps += [Step(start, between, end, sign)] if start else []
            start, between = end, []
    steps += [Step(start, between, closing, sign)] if start and closing else []
    return [step for step in steps if sign or len(step.rows) <= _MOST_UNSIGNED]


@dataclass
class Chain:
    pointer: str
    """Of the list."""
    steps: Sequence[Step]

    def outcomes(self) -> Iterator[Outcome]:
        yield from (Held(step.note, step.pointers) for step in self.steps if not step.gap)
        broken = _without_reordered([step for step in self.steps if step.gap])
        done: set[str] = set()
        for one, other in (*pairwise(broken), *_opposite(broken)):
            is_new = done.isdisjoint((one.end.pointer, other.end.pointer))
            if is_new and (blamed := self._in_common(one, other)):
                done |= {one.end.pointer, other.end.pointer}
                rest = [*one.pointers, *other.pointers, self.pointer]
                yield Failure(f"{one.note}; {other.note}", blamed, unlikely=rest)
        yield from (self._alone(step) for step in broken if step.end.pointer not in done)

    def _in_common(self, one: Step, other: Step) -> Sequence[str]:
        """The values that explain both breaks, if any do."""
        is_next = one.end is other.start
        if one.gap == -other.gap and one.rows and other.rows:
            row, partner = one.rows[-1], other.rows[0]
            if abs(row.change - partner.change) == abs(one.gap) and row.moves and partner.moves:
                return [term.pointer for term in (*row.moves, *partner.moves)]
        if is_next and not one._replace(rows=[*one.rows, *other.rows], end=other.end).gap:
            return [one.end.pointer]
        if is_next and (swapped := self._swapped_before(other)):
            return swapped
        if is_next and not other._replace(start=one.start).gap:
            return [self.pointer]  # the chain holds without the row between them
        are_the_ends = one is self.steps[0] and other is self.steps[-1]
        turned = one._replace(start=other.end), other._replace(end=one.start)
        if are_the_ends and not any(step.gap for step in turned):
            return [one.start.pointer, other.end.pointer]
        return []

    def _swapped_before(self, step: Step) -> Sequence[str]:
        """The amount and the balance of the row before it, if each is where the other belongs."""
        before = self._ending_at.get(step.start.pointer)
        for move in before.rows[-1].moves if before and before.rows else ():
            true = step.start._replace(amount=move.amount)
            is_its_size = before and abs(true.amount - before.start.amount) == abs(
                step.start.amount
            )
            if is_its_size and not step._replace(start=true).gap:
                return [move.pointer, step.start.pointer]
        return []

    @cached_property
    def _ending_at(self) -> dict[str, Step]:
        return {step.end.pointer: step for step in self.steps}

    def _alone(self, step: Step) -> Failure:
        """One break is a row too few or too many, unless a row shows its own mistake."""
        rest = [*step.pointers, self.pointer]
        if swapped := self._swapped_before(step):
            return Failure(f"{step.note}, as if two cells were swapped", swapped, unlikely=rest)
        for row in step.rows:
            if step.sign and step.gap == -2 * step.sign * row.change:
                cells = [term.pointer for term in row.moves if term.amount]
                blank = [row.blanks[role] for role in ("debit", "credit") if role in row.blanks]
                note = f"{step.note}, as if money in and money out were swapped"
                return Failure(note, [*cells, *blank], unlikely=rest)
        role = "credit" if step.gap * step.sign > 0 else "debit"
        for row in (row for row in step.rows if not row.moves):
            if pointer := row.blanks.get(role) or row.blanks.get("movement"):
                return Failure(step.note, [pointer], [self.pointer], rest)
        # A balance at either end of the chain is in no other step that could bear it out.
        ends = [step.end.pointer] if step is self.steps[-1] else []
        ends += [step.start.pointer] if step is self.steps[0] else []
        is_doubled = step.rows and step.end.amount == step.start.amount
        return Failure(step.note, [self.pointer], [] if is_doubled else [*step.moves, *ends], rest)


def _without_reordered(broken: Sequence[Step]) -> list[Step]:
    """Rows in another order break the chain too, but then each start has its step elsewhere."""
    starts = Counter(step.start.amount for step in broken)
    needed = Counter(step.start.amount + step.gap for step in broken)
    return [] if starts == needed else list(broken)


def _opposite(broken: Sequence[Step]) -> Iterator[tuple[Step, Step]]:
    """Pairs of breaks that cancel each other."""
    waiting = defaultdict[Decimal, list[Step]](list)
    for step in broken:
        if waiting[-step.gap]:
            yield waiting[-step.gap].pop(), step
        else:
            waiting[step.gap].append(step)
    if len(broken) > 1:
        yield broken[0], broken[-1]
