"""Dates as they are printed."""

import re
from contextlib import suppress
from datetime import date, datetime
from itertools import product

from dateutil import parser

ISO = re.compile(r"\d{4}-\d\d-\d\d")
_SHAPE = re.compile(r"\d+([-/.])\d+\1\d+|\d.*[a-z]{3}.*\d|[a-z]{3}.*\d.+\d", re.IGNORECASE)
_ORDERS = ((True, False), (False, False), (False, True))  # day, month or year first
_UNLIKE = datetime(2001, 1, 1), datetime(2002, 2, 2)
_LONGEST = 40


def dates(value: object) -> set[date]:
    """What it can mean, if it is a whole date: "07/02/17" is three."""
    if not isinstance(value, str) or len(value) > _LONGEST or not _SHAPE.search(value):
        return set()
    text, found = value.strip(), set()
    orders = _ORDERS[2:] if re.match(r"\d{4}", text) else _ORDERS
    with suppress(ValueError, ArithmeticError):
        for (day, year), default in product(orders, _UNLIKE):
            read = parser.parse(text, default=default, dayfirst=day, yearfirst=year, ignoretz=True)
            found.add((read.date(), default))
    # A part that is missing is filled in from the default, and so differs between the two.
    return {day for day, _ in found if all((day, default) in found for default in _UNLIKE)}
