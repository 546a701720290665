"""Units of measure, by their English names and signs."""

import re
from collections.abc import Iterable

from langgraph_reflect.values.amounts import around, only_amount

_UNITS = {
    name: names.split()[0]
    for names in (
        "mg, g gram, kg kilo kilogram, ton tonne, oz ounce, lb lbs pound, mm, cm, m metre meter, "
        "km, inch inches, ft foot feet, mi mile, ml, l litre liter, gal gallon, sec second, "
        "min minute, h hr hour, day, week, month, year, wh, kwh, mwh, celsius °c, fahrenheit °f"
    ).split(", ")
    for name in names.split()
}
WORD = re.compile(r"°?[A-Za-z]+")


def units_named(words: Iterable[str]) -> frozenset[str]:
    forms = (form for word in words for form in (word.lower(), word.lower().removesuffix("s")))
    return frozenset(_UNITS[form] for form in forms if form in _UNITS)


def units_of(amount: object) -> frozenset[str]:
    """Those that stand beside its figure."""
    token = isinstance(amount, str) and only_amount(amount)
    return units_named(WORD.findall(around(token, str(amount)))) if token else frozenset()
