"""All the equations of a record."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from langgraph_reflect.checking.records import pointers_matching
from langgraph_reflect.checking.sums.adjustments import Adjustments, PrintedAmount
from langgraph_reflect.checking.sums.audit import Audit
from langgraph_reflect.checking.sums.balances import balance_outcomes
from langgraph_reflect.checking.sums.bills import BillReader
from langgraph_reflect.checking.sums.fields import Amounts, items_in
from langgraph_reflect.checking.sums.outcomes import Outcome


def outcomes_of(
    record: Any, told: Mapping[str, str], read: Callable[[], Sequence[PrintedAmount]] = tuple
) -> Iterator[Outcome]:
    """Each equation that holds, and each mistake that breaks some.

    `told` has patterns of pointers by their roles. `read` gives the amounts on the pages, and is
    called only if an equation needs them.
    """
    roles = {at: role for role in told for at in pointers_matching(record, told[role], role)}
    items, read = items_in(record), cache(read)
    amounts = Amounts(items, roles)
    for bill in BillReader(amounts, roles).bills_in(items):
        yield from Audit(bill, Adjustments(bill, read)).outcomes()
    yield from balance_outcomes(items, amounts)
