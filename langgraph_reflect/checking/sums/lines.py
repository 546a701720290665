"""A bill's line: whether quantity times unit price is its amount, and what it adds to a sum."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import product

from langgraph_reflect.cache import cached_property
from langgraph_reflect.checking.sums.outcomes import Term

CENT, ZERO, ONE = Decimal("0.01"), Decimal(0), Decimal(1)
FACTORS = ("quantity", "unit_price", "items")
"""The roles in a line's product. `items` is the line's amount."""


@dataclass(eq=False)
class Line:
    pointer: str
    terms: dict[str, Term] = field(default_factory=dict)
    blanks: dict[str, str] = field(default_factory=dict)
    """The pointers of the fields that hold no amount, by their roles."""
    others: dict[tuple[str, ...], Decimal] = field(default_factory=dict)
    """Its numbers of no known role, such as a pack's size or a deposit, by their names."""
    extras: list["Line"] = field(default_factory=list)
    """The lines listed inside it, whose amounts may or may not be part of its own."""
    is_price_unclear: bool = False
    """Whether its unit price is only called a price, and so may be that of the whole line."""

    @property
    def has_a_product(self) -> bool:
        return all(role in self.terms for role in FACTORS)

    @property
    def is_priced(self) -> bool:
        return "items" in self.terms or "unit_price" in self.terms

    @property
    def quantity(self) -> Decimal:
        term = self.terms.get("quantity")
        return term.amount if term else ONE

    @property
    def product(self) -> Decimal:
        return self.quantity * self.terms["unit_price"].amount

    def with_amounts(self, **amounts: Decimal) -> "Line":
        """A copy that has these amounts, by their roles."""
        new = {role: Term(self.terms[role].pointer, amount) for role, amount in amounts.items()}
        return replace(self, terms=self.terms | new)

    def swapped(self, one: str, other: str) -> "Line":
        return self.with_amounts(**{one: self.terms[other].amount, other: self.terms[one].amount})

    def slack(self, step: Decimal) -> Decimal:
        """A unit price is rounded to `step` unless it shows more places, and so is the amount."""
        places = self.terms["unit_price"].amount.normalize().as_tuple().exponent
        return max(step, abs(self.quantity) * min(step, ONE.scaleb(int(places))) / 2 + step / 2)

    def holds(self, step: Decimal) -> bool:
        """Whether any usual way of billing gives its amount."""
        if (amount := self.terms["items"].amount) == self.product:
            return True
        slack = self.slack(step)
        return any(abs(way - amount) <= slack for way in self._ways())

    def implied(self, role: str) -> Decimal | None:
        """What that factor would have to be, if the other two are right."""
        if role == "items":
            return self.product
        other = self.terms["unit_price" if role == "quantity" else "quantity"].amount
        return self.terms["items"].amount / other if other else None

    @cached_property
    def shares(self) -> list[Decimal]:
        """What it adds to the sum of the lines, by each of the ways in which bills count.

        A price with no other amount beside it may be for one or for the whole line. Its
        discount may be yet to come off, and its extras or its tax yet to be added.
        """
        terms = self.terms
        if "unit_price" in terms:
            plain = terms["items"].amount if "items" in terms else self.product
            other = plain if "items" in terms else terms["unit_price"].amount
        else:
            plain = terms["items"].amount if "items" in terms else ZERO
            other = plain * self.count
        last = terms["second amount"].amount if "second amount" in terms else plain
        extras = sum((line.shares[0] for line in self.extras), ZERO)
        off, tax = (self._adjustment(role, plain) for role in ("discount", "tax"))
        bases = plain, other, last, plain - off, other - off
        return [*bases, *(base + extras for base in bases), plain + tax, plain - off + tax]

    @property
    def count(self) -> Decimal:
        """Its quantity, where no product shows whether "2.000" is two."""
        term = self.terms.get("quantity")
        return (term.ungrouped or term.amount) if term else ONE

    def _adjustment(self, role: str, amount: Decimal) -> Decimal:
        if role in self.terms:
            return abs(self.terms[role].amount)
        rate = self.terms.get(f"{role} rate")
        return amount * abs(rate.amount) / 100 if rate else ZERO

    def _ways(self) -> Iterator[Decimal]:
        plain, price = self.product, self.terms["unit_price"].amount
        bases = {plain, self.count * price, *([price] if self.is_price_unclear else [])}
        added = [[ZERO, sum((line.shares[0] for line in self.extras), ZERO)]]
        for role, sign in (("discount", -1), ("tax", 1), ("charges", 1), ("rounding", 1)):
            if term := self.terms.get(f"{role} rate") or self.terms.get(role):
                # A plain "discount" or "vat" is as often a rate, and 10 % is written 10 or 0.1.
                rates = [rate for rate in (abs(term.amount) / 100, abs(term.amount)) if rate <= 1]
                bases |= {base * (1 + sign * rate) for base in bases for rate in rates}
            if term := self.terms.get(role):
                size = term.amount if sign > 0 else -abs(term.amount)
                added.append([ZERO, size, size * self.quantity])
        yield from (base + sum(way) for base in bases for way in product(*added))
        if plain and self.terms["items"].amount < 0:
            yield -plain  # a return, whose minus stands only at its amount
        for number in self.others.values():
            yield from (plain * number, plain / number, plain + number, plain - number)
