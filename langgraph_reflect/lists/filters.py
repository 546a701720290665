"""Whether a list is meant to leave out some of the printed rows."""

import re
from collections.abc import Callable
from typing import Any

from langgraph_reflect.checking.records import leaves, steps_of
from langgraph_reflect.documents.exact import words_of
from langgraph_reflect.lists.tables import Table, value_of

_SELECTS = re.compile(
    r"\b(?:top|first|last|latest|recent|largest|smallest|biggest|highest|lowest|cheapest)\s+"
    r"(?:\d+|two|three|four|five|six|ten)\b|\b(?:\d+|two|three|four|five|six|ten)\s+"
    r"(?:\w+est|most|first|last)\b"
    r"|\b(?:over|above|under|below|than|least|most|before|after|since|between|exceed\w*)\s+\W?\d"
    r"|\b(?:except|excluding|exclude|omit|skip|ignore|leave out)\b(?!\W+(?:\w+\W+){0,2}"
    r"(?:sub)?(?:total|head|foot|blank|empty|duplicate))"
    r"|(?<!use )(?<!return )(?<!reply )\b(?:only|just)\b(?!\W+(?:what|if|when|as|once|with json|in json"
    r"|(?:the |valid )?(?:json|text|values?|information|data|fields?|printed))\b)"
    r"|\b(?:nur|außer|seulement|uniquement|sauf|s[oó]lo|solamente|excepto|soltanto|apenas|alleen)\b",
    re.IGNORECASE,
)
_ONCE = re.compile(r"\b(?:once|unique|distinct|duplicates?)\b", re.IGNORECASE)
_BY_SIGN = frozenset(
    "debit credit withdrawal deposit payment refund expense spending income".split()
)
_SORTS = 2


def selects_rows(table: Table, question: str) -> bool:
    """Whether the question or the schema asks for some rows, by a rule that is not known here."""
    nodes = table.schema.nodes_at(table.lists[0]) if table.schema else []
    is_full = any(len(table.items) >= node.get("maxItems", float("inf")) for node in nodes)
    return is_full or bool(_SELECTS.search(_asked(table, question)))


def counts_copies_once(table: Table, question: str) -> bool:
    nodes = table.schema.nodes_at(table.lists[0]) if table.schema else []
    return any(node.get("uniqueItems") for node in nodes) or bool(
        _ONCE.search(_asked(table, question))
    )


def rule_for(table: Table, question: str) -> Callable[[Any], bool]:
    """Whether an item belongs in the list, by its schema and by what its name or question picks.

    "Open claims" picks the status that all of its items have, and "debits" a column or a sign.
    """
    asked = {word.removesuffix("s") for word in words_of(_asked(table, question))}
    tests: dict[str, Callable[[Any], bool]] = {}
    for key, own in table.keys.items():
        values = {leaf.value for leaf in own}
        words = {word.removesuffix("s") for value in values for word in words_of(str(value.given))}
        is_filled = bool(own) and all(value.kind != "blank" for value in values)
        signs = {amount < 0 for value in values for amount in value.amounts}
        if is_filled and len(values) <= _SORTS < len(own) and words and words <= asked:
            tests[key] = lambda new, known={v.keys for v in values}: value_of(new).keys in known  # type: ignore[misc]
        elif is_filled and asked & _BY_SIGN and len(signs) == 1 and "balance" not in key:
            tests[key] = lambda new, signs=signs: {a < 0 for a in value_of(new).amounts} == signs  # type: ignore[misc]

    def belongs(item: Any) -> bool:
        given = dict(leaves(item))
        is_picked = all(test(given.get(key)) for key, test in tests.items())
        return is_picked and all(_is_allowed(table, key, value) for key, value in given.items())

    return belongs


def _is_allowed(table: Table, key: str, value: Any) -> bool:
    """By the schema's bounds, and its one constant. An enum may spell a print in its own way."""
    is_a_number = isinstance(value, int | float)
    for node in table.nodes_of(key) if value is not None else ():
        only = node.get("enum", [node["const"]] if "const" in node else [])
        if len(only) == 1 and value_of(only[0]).keys != value_of(value).keys:
            return False
        low, high = (node.get(name, value) for name in ("minimum", "maximum"))
        if is_a_number and not low <= value <= high:
            return False
        above, below = (node.get(f"exclusive{name}") for name in ("Minimum", "Maximum"))
        if is_a_number and (
            (above is not None and value <= above) or (below is not None and value >= below)
        ):
            return False
    return True


def _asked(table: Table, question: str) -> str:
    name = " ".join(words_of(" ".join(steps_of(table.pattern)[-1:])))
    return f"{question}. {name}. {table.schema.describe(table.lists[0]) if table.schema else ''}"
