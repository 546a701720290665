"""The bills in a record: their lines, and their other amounts by their roles."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from langgraph_reflect.checking.sums.fields import Amounts, Field, Item, is_blank
from langgraph_reflect.checking.sums.lines import CENT, ONE, Line
from langgraph_reflect.checking.sums.outcomes import Term
from langgraph_reflect.checking.sums.roles import (
    ADDED,
    account_role,
    head_role,
    is_the_bills,
    line_role,
    names_lines,
)
from langgraph_reflect.documents.terms import terms

Head = dict[str, list[Term]]
"""The amounts outside the lines, by their roles. Those of no known role are under "others"."""
_WITHOUT_CENTS = 1000
_NAMES_A_THING = frozenset(("number", "date", "code", "postcode", "zip", "phone", "year"))


@dataclass
class Bill:
    head: Head = field(default_factory=lambda: defaultdict(list))
    blanks: dict[str, str] = field(default_factory=dict)
    """The pointers of the head's fields that are null, by their roles."""
    lists: dict[str, list[Line]] = field(default_factory=dict)
    empty: str | None = None
    """The pointer of an empty list that is meant for its lines."""
    step: Decimal = CENT
    """To what its amounts are rounded."""
    used: set[Decimal] = field(default_factory=set)
    """The sizes of all its amounts."""
    is_total_unclear: bool = False
    """Whether its total may be that of something else, so that a sum which misses it is no sum."""


@dataclass
class BillReader:
    amounts: Amounts
    told: Mapping[str, str]
    """The roles that the user gave, by pointer."""

    def __post_init__(self) -> None:
        self._taken = set(self.told.values())

    def bills_in(self, items: Sequence[Item]) -> Iterator[Bill]:
        """A record may be a list of bills, or hold one."""
        return (self._bill(item) for item in items if self._is_a_bill(item))

    def _is_a_bill(self, item: Item) -> bool:
        """An item with a list of its own is a bill, unless it has a price as a line does."""
        if not item.parent:
            return True
        if self.told and any(
            self.told.get(f.pointer) in ("total", "subtotal") for f in item.fields
        ):
            return True
        if not item.lists or not any(
            f.names for inner in item.lists.values() for i in inner for f in i.fields
        ):
            return False
        own = (each for each in item.fields if head_role(each.names) not in ("total", "subtotal"))
        roles = {self._role(each, line_role(None, each.names)) for each in own}
        return not roles & {"quantity", "unit_price", "items"}

    def _bill(self, item: Item) -> Bill:
        bill = Bill()
        for each in item.fields:
            role, term = self._read(each, head_role(each.names))
            if term:
                bill.head[role or "others"].append(term)
            elif role and is_blank(each):
                bill.blanks[role] = each.pointer
        for pointer, inner in item.lists.items():
            if inner and (lines := self._lines(inner, bill)):
                bill.lists[pointer] = lines
            elif not inner and names_lines(pointer.rpartition("/")[2]):
                bill.empty = pointer
        self._choose_totals(bill)
        _tell_net_from_gross(bill.head)
        lines = [line for listed in bill.lists.values() for line in listed]
        known = [*(line.terms for line in lines), *(e.terms for line in lines for e in line.extras)]
        money = [term for line in known for role, term in line.items() if role != "quantity"]
        money += [t for role, own in bill.head.items() if role != "others" for t in own]
        bill.used = {abs(term.amount) for term in money} | {abs(line.quantity) for line in lines}
        is_whole = all(term.amount == int(term.amount) for term in money)
        bill.step = ONE if is_whole and max(bill.used, default=0) >= _WITHOUT_CENTS else CENT
        return bill

    def _choose_totals(self, bill: Bill) -> None:
        totals = bill.head["total"]
        named = {term: term.pointer.rpartition("/")[2] for term in totals}
        if own := [t for t in totals if t.pointer in self.told or is_the_bills(named[t])]:
            bill.head["others"] += [term for term in totals if term not in own]
            bill.head["total"] = own
        bill.is_total_unclear = not own

    def _lines(self, items: Sequence[Item], bill: Bill) -> list[Line]:
        """A list of taxes or charges goes to the head, and one of payments or balances nowhere."""
        listed = head_role(items[0].list_names)
        is_an_account = any(account_role(each.names) == "balance" for each in items[0].fields)
        if (listed == "paid" or is_an_account) and not self.told:
            return []
        lines = []
        for item in (item for item in items if not self._is_a_bill(item)):
            line = Line(item.pointer)
            for each in item.fields:
                role, term = self._read(each, line_role(listed, each.names))
                if not term:
                    has_digits = any(map(str.isdecimal, str(each.given)))  # such as "2 x 6"
                    is_missing = role == "items" or not has_digits
                    line.blanks |= {role: each.pointer} if role and is_missing else {}
                elif not role:
                    line.others |= {each.names: term.amount} if term.amount else {}
                elif role in ADDED and (listed in ADDED or each.pointer in self.told):
                    bill.head[role].append(term)
                elif listed != "paid" or each.pointer in self.told:
                    _add(line, role, term)
            line.extras = [
                e for inner in item.lists.values() if inner for e in self._lines(inner, Bill())
            ]
            lines.append(line)
        is_one_blank = len(lines) == 1 and "items" in lines[0].blanks
        return lines if is_one_blank or any(line.is_priced for line in lines) else []

    def _role(self, field: Field, guess: str | None) -> str | None:
        return self.told.get(field.pointer) or (None if guess in self._taken else guess)

    def _read(self, field: Field, guess: str | None) -> tuple[str | None, Term | None]:
        role = self._role(field, guess)
        if not role and terms(" ".join(field.names[-1:])) & _NAMES_A_THING:
            return None, None
        if not role and isinstance(field.given, str) and not field.given[-1:].isdecimal():
            return None, None
        is_a_rate = (
            role and isinstance(field.given, str) and "%" in field.given and "rate" not in role
        )
        return f"{role} rate" if is_a_rate else role, self.amounts.term(field)


def _tell_net_from_gross(head: Head) -> None:
    """A "net total" is the subtotal beside another total, and else is what is paid."""
    net = [term for term in head["total"] if "net" in terms(term.pointer)]
    gross = [term for term in head["total"] if term not in net]
    is_less = all(abs(a.amount) <= abs(b.amount) for a in net for b in gross)
    if net and gross and is_less and head["tax"] and not head["subtotal"]:
        head["subtotal"], head["total"] = net, gross


def _add(line: Line, role: str, term: Term) -> None:
    """Beside another amount, a "price" is that of one."""
    own = line.terms
    if role == "items" and role in own:
        pair = sorted((own[role], term), key=lambda each: not _is_a_price(each))
        if "unit_price" in own or not _is_a_price(pair[0]):
            own.setdefault("second amount", term)
        else:
            (own["unit_price"], own["items"]), line.is_price_unclear = pair, True
    own.setdefault(role, term)


def _is_a_price(term: Term) -> bool:
    return bool(terms(term.pointer.rpartition("/")[2]) & {"price", "cost", "preis", "prix"})
