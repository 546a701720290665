"""Finding the values that tools were given in the texts of a reply."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

from langgraph_reflect.checking.split import span_of
from langgraph_reflect.values.amounts import amount_spans, amounts
from langgraph_reflect.values.compare import kind_of, same
from langgraph_reflect.values.dates import date_spans, dates


class GivenValues:
    """An index of the values that tools were given. A call and a reply may each hold thousands."""

    def __init__(self, values: Iterable[Any]) -> None:
        sayable = {value for value in values if not isinstance(value, bool | None) and value != ""}
        times = Counter(word for value in sayable for word in _words(str(value)))
        self._by_key: dict[Hashable, list[Any]] = defaultdict(list)
        for value in sayable:
            rarest = min(_words(str(value)), key=times.__getitem__, default="")
            for key in [rarest] if kind_of(value) == "text" else _meanings(value):
                self._by_key[key].append(value)

    def counted_in(self, texts: Iterable[str]) -> Counter[Any]:
        """How often the texts give each value. Words count once for a text."""
        counts = Counter[Any]()
        for text in texts if self._by_key else ():
            figures = (text[slice(*span)] for span in (*amount_spans(text), *date_spans(text)))
            keys = {"", *_words(text), *(key for figure in figures for key in _meanings(figure))}
            for value in {value for key in keys for value in self._by_key.get(key, ())}:
                counts[value] += _count(value, text)
        return +counts


def _words(text: str) -> list[str]:
    return re.findall(r"[0-9a-z]+", text.lower())


def _meanings(figure: Any) -> set[Hashable]:
    """What two spellings of one amount or date have in common."""
    return {*amounts(figure), *((day.month, day.day) for day in dates(figure))}


def _count(value: Any, text: str) -> int:
    if (kind := kind_of(value)) == "text":
        return bool(span_of(value, "", text))
    spans = date_spans(text) if kind == "date" else amount_spans(text)
    return sum(same(kind, value, text[slice(*span)]) for span in spans)
