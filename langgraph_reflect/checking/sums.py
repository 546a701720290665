"""The amounts of a bill by their roles, and the sums that should hold between them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple

from langgraph_reflect.checking.records import leaves, pointers_matching, steps_of
from langgraph_reflect.documents.labels import stems, terms
from langgraph_reflect.values.amounts import CASH_ROUNDING, amounts, decimal_mark_among

_CENT = Decimal("0.01")
_ADDED = ("tax", "discount", "rounding", "charges")
_CHARGES = frozenset("shipping delivery freight postage service fee surcharge charge tip".split())
_RATE = frozenset("rate percent percentage pct".split())
_NO_AMOUNT = _RATE | {"number", "date", "code", "quantity", "count"}
_LEFT_TO_PAY = re.compile("due|balance|pay|outstanding|remaining", re.IGNORECASE)
_UNIT = stems("unit each rate einzelpreis stuckpreis unitaire unitario")
_AMOUNT = stems("total subtotal price cost value sum net preis betrag montant prix precio importe")
_HOLDS = 0.8
_SURE, _WEAK = 0.6, 0.3
"""Lines are easily left out of a record, so their sum is weaker evidence than a subtotal's."""


class Term(NamedTuple):
    pointer: str
    amount: Decimal


class Sum(NamedTuple):
    holds: bool
    pointers: list[str]
    weight: float
    note: str


@dataclass
class Bill:
    head: dict[str, list[Term]] = field(default_factory=lambda: defaultdict(list))
    lines: dict[str, dict[str, Term]] = field(default_factory=lambda: defaultdict(dict))
    """By each line's pointer, its amounts by their roles."""

    @classmethod
    def all_in(cls, record: Any, told: Mapping[str, str]) -> list["Bill"]:
        """A record may be a list of bills, or hold one. `told` has pointers by their roles."""
        values = dict(leaves(record))
        mark = decimal_mark_among(each for each in values.values() if isinstance(each, str))
        given = {p: role for role in told for p in pointers_matching(record, told[role], role)}
        # An item that has a subtotal, or a list of its own, is a bill and no line.
        owners = {"", *(_item_of(_list_of(pointer)) for pointer in values)}
        owners |= {_item_of(p) for p in values if given.get(p) in ("total", "subtotal")}
        bills: dict[str, Bill] = defaultdict(cls)
        for pointer, value in values.items():
            item, listed = _item_of(pointer), _head_role(_list_of(pointer))
            guess = (
                _head_role(pointer) if item in owners else _role_in(listed, pointer[len(item) :])
            )
            role = given.get(pointer) or (None if guess in told else guess)
            if not role or "paid" in terms(_list_of(pointer)):
                continue
            read = amounts(value.replace("%", "") if isinstance(value, str) else value, mark)
            if len(read) != 1:
                continue
            if "%" in str(value):
                role = f"{role} rate"
            term = Term(pointer, read.pop())
            if item in owners:
                bills[item].head[role].append(term)
            elif role.partition(" ")[0] in _ADDED and (listed or pointer in given):
                bills[_item_of(_list_of(pointer))].head[role].append(term)
            else:
                _add(bills[_item_of(_list_of(pointer))].lines[item], role, term)
        for bill in bills.values():
            bill._tell_net_from_gross()
        return list(bills.values())

    def _tell_net_from_gross(self) -> None:
        """A "net total" is the subtotal beside another total, and else is what is paid."""
        net = [term for term in self.head["total"] if "net" in terms(term.pointer)]
        gross = [term for term in self.head["total"] if term not in net]
        is_less = all(abs(a.amount) < abs(b.amount) for a in net for b in gross)
        if net and gross and is_less and self.head["tax"] and not self.head["subtotal"]:
            self.head["subtotal"], self.head["total"] = net, gross


def _add(line: dict[str, Term], role: str, term: Term) -> None:
    """Beside another amount, a "price" is that of one."""
    if role == "items" and role in line and "unit_price" not in line:
        pair = sorted(
            (line[role], term),
            key=lambda each: "price" not in terms(each.pointer.rpartition("/")[2]),
        )
        line["unit_price"], line["items"] = pair
    line.setdefault(role, term)


def sums_of(bill: Bill) -> Iterator[Sum]:
    """A sum holds if any usual way of billing makes it so: with tax included, or on top."""
    for line in bill.lines.values():
        yield from _of_a_line(line)
    head, added = bill.head, [term for role in _ADDED for term in bill.head[role]]
    priced = [line for line in bill.lines.values() if line.keys() & {"items", "unit_price"}]
    items = [term for line in priced for role, term in line.items() if "tax" not in role]
    totals, is_whole = _totals_of(priced), len(priced) == len(bill.lines)
    slack = _CENT * (len(priced) // 2 + 1)
    if head["subtotal"] and priced and is_whole:
        net = [each - tax.amount for each in totals for tax in head["tax"]]
        yield _compared(
            [*totals, *net, *_with_added(totals, head, ["discount"])],
            head["subtotal"],
            items,
            slack,
            _WEAK,
            "the lines",
        )
    unstated = CASH_ROUNDING * (not head["rounding"])
    if head["total"] and head["subtotal"]:
        expected = _with_added([each.amount for each in head["subtotal"]], head, _ADDED)
        yield _compared(
            _less_paid(expected, head),
            head["total"],
            [*head["subtotal"], *added],
            _CENT + unstated,
            _SURE,
            "the amounts",
        )
    elif head["total"] and priced and is_whole:
        yield _compared(
            _less_paid(_with_added(totals, head, _ADDED), head),
            head["total"],
            [*items, *added],
            slack + unstated,
            _WEAK,
            "the lines",
        )


def _less_paid(expected: Sequence[Decimal], head: Mapping[str, Sequence[Term]]) -> list[Decimal]:
    """A balance is what a deposit leaves, or nothing once the bill is settled."""
    is_a_balance = all(_LEFT_TO_PAY.search(t.pointer.rpartition("/")[2]) for t in head["total"])
    paid = sum(abs(term.amount) for term in head["paid"]) * is_a_balance
    return [*expected, *(each - paid for each in expected), *[Decimal(0)] * is_a_balance]


def _of_a_line(line: Mapping[str, Term]) -> Iterator[Sum]:
    if line.keys() >= {"quantity", "unit_price", "items"}:
        plain = line["quantity"].amount * line["unit_price"].amount
        head = defaultdict(list, {role: [line[role]] for role in _ADDED if role in line})
        used = [term for role, term in line.items() if role != "items"]
        slack = _CENT * max(abs(line["quantity"].amount) / 2, Decimal(1))
        yield _compared(
            _with_added(_with_rates(plain, line), head, _ADDED),
            [line["items"]],
            used,
            slack,
            _SURE,
            "quantity and price",
        )


def _with_rates(amount: Decimal, line: Mapping[str, Term]) -> list[Decimal]:
    """A line's plain "discount" or "vat" is as often a rate, and 10 % is written 10 or 0.1."""
    ways = [amount]
    for role, sign in (("discount", -1), ("tax", 1)):
        if term := line.get(f"{role} rate") or line.get(role):
            shares = [share for share in (abs(term.amount) / 100, abs(term.amount)) if share <= 1]
            ways += [each * (1 + sign * share) for each in ways for share in shares]
    return ways


def _totals_of(lines: Sequence[Mapping[str, Term]]) -> list[Decimal]:
    """A "price" with no other amount beside it may be for one, or for the whole line."""

    def amount(line: Mapping[str, Term], is_for_one: bool) -> Decimal:
        quantity = line["quantity"].amount if "quantity" in line else 1
        if "items" in line:
            return line["items"].amount * (
                quantity if is_for_one and "unit_price" not in line else 1
            )
        return line["unit_price"].amount * (quantity if is_for_one else 1)

    sums = [sum((amount(line, each) for line in lines), Decimal(0)) for each in (False, True)]
    off = sum(abs(line["discount"].amount) for line in lines if "discount" in line)
    return [*sums, *(each - off for each in sums)]


def _with_added(
    bases: Sequence[Decimal], head: Mapping[str, Sequence[Term]], roles: Sequence[str]
) -> list[Decimal]:
    """The plainest reading comes first."""
    tax, discount, rounding, charges = (
        sum((term.amount for term in head[role]), Decimal(0)) * (role in roles) for role in _ADDED
    )
    none = Decimal(0)
    # A record may hold the tax at each rate and their sum too.
    once = [term.amount for term in head["tax"] if 2 * term.amount == tax]
    # A tip is often added afterwards, and a fee may be one of the lines.
    tip = sum(t.amount for t in head["charges"] if "tip" in terms(t.pointer)) * bool(charges)
    ways = [
        [tax, none, *once],
        [-abs(discount), none],
        [rounding, -rounding],
        [charges, charges - tip, none],
    ]
    return [base + sum(way) for base in bases for way in product(*ways)]


def _compared(
    expected: Sequence[Decimal],
    stated: Sequence[Term],
    parts: Sequence[Term],
    slack: Decimal,
    weight: float,
    what: str,
) -> Sum:
    gap, nearest, term = min((abs(each - t.amount), each, t) for each in expected for t in stated)
    note = f"{what} come to {nearest:.2f}, and {term.pointer} is {term.amount:.2f}"
    pointers = [each.pointer for each in (term, *parts)]
    return Sum(gap <= slack, pointers, _HOLDS if gap <= slack else weight, note)


def _item_of(pointer: str) -> str:
    """The innermost list item that it is in, or is."""
    steps = pointer.split("/")
    last = max((n for n, step in enumerate(steps) if step.isdecimal()), default=0)
    return "/".join(steps[: last + 1])


def _list_of(pointer: str) -> str:
    return _item_of(pointer).rpartition("/")[0]


def _role_in(listed: str | None, name: str) -> str | None:
    """Of a field in a list's item. `listed` is the role of the list, such as one of taxes."""
    words = terms(name)
    if listed in _ADDED:
        return listed if words <= {listed, "value", "total"} else None
    if "quantity" in words or words == {"count"}:
        return "quantity"
    if words & _RATE and len(words) == 2 and (of := words & {"discount", "tax"}):
        return f"{min(of)} rate"
    if words & _UNIT and words <= _UNIT | _AMOUNT and words != {"unit"}:
        return "unit_price"
    if (role := _head_role(name)) in _ADDED:
        return role
    is_named = "amount" in name.lower() or words & _AMOUNT
    return "items" if is_named and words - {"line", "item"} <= _AMOUNT else None


def _head_role(pointer: str) -> str | None:
    """By its own name or, if that is only "amount" or "value", by its parent's."""
    names = [step for step in steps_of(pointer) if terms(step) - {"value"}]
    words = terms(names[-1]) if names else frozenset()
    if words & _NO_AMOUNT or words & {"change", "item", "carried"}:
        return None
    if "paid" in words:
        return "paid"
    if words & _CHARGES and "tax" not in words:
        return "charges"
    return next((role for role in (*_ADDED, "subtotal", "total") if role in words), None)
