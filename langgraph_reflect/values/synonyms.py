"""Two texts that name one thing: a code and its name, a name in two orders, an abbreviation."""

import re
from collections.abc import Sequence

from langgraph_reflect.values.characters import unaccented
from langgraph_reflect.values.forms import CodeKind, FieldForm
from langgraph_reflect.values.iso_codes import codes_for, is_a_code
from langgraph_reflect.values.spellings import name_orders
from langgraph_reflect.values.words import yes_or_no

_AN_IDENTIFIER = re.compile(r"(?=(?:\D*\d){7})[A-Za-z\d]+(?:[ ./-]+[A-Za-z\d]+)*")
_AN_AMOUNT = re.compile(r"\d+\.\d+|.*\d{4}\.\d\d?")
_SHORT = 4  # letters


def is_another_name(a: str, b: str, form: FieldForm) -> bool:
    """Whether they surely name the same thing, in this field."""
    a, b = a.strip(), b.strip()
    if None not in (members := {member_for(text, form.options) for text in (a, b)}):
        return len(members) == 1
    if any(codes_for(kind, a) & codes_for(kind, b) for kind in _kinds_of_code(a, b, form)):
        return True
    is_turned = any(
        _words(x) in map(_words, name_orders(y)) for x, y in ((a, b), (b, a)) if "," in y
    )
    return is_turned or _are_one_identifier(a, b)


def spells(value: str, printed: str, form: FieldForm) -> bool | None:
    """Whether the text in a field's place is its value in another spelling.

    None if it may be, as "Texas" for TX or "weiblich" for an enum's `female`.
    """
    if _words(value) == _words(printed) or is_another_name(value, printed, form):
        return True
    if value in form.options:
        return False if member_for(printed, form.options) else None
    if form.code and codes_for(form.code, value):  # "Austrian" is no name of a country
        return False if codes_for(form.code, printed) else None
    return None if may_abbreviate(value, printed) else False


def member_for(text: str, options: Sequence[str]) -> str | None:
    """The one member of an enum that a text is, abbreviates or spells out."""
    words = _words(text)
    for fits in (list.__eq__, _begins, _shortens):
        members = [
            option
            for option in options
            if words and (own := _words(option)) and (fits(words, own) or fits(own, words))
        ]
        if members:
            return members[0] if len(members) == 1 else None
    return None


def may_abbreviate(a: str, b: str) -> bool:
    """Whether one could be short for the other."""
    ours, theirs = _words(a), _words(b)
    pairs = (ours, theirs), (theirs, ours)
    return bool(ours and theirs) and any(_begins(*pair) or _shortens(*pair) for pair in pairs)


def _begins(short: list[str], long: list[str]) -> bool:
    """As "f" does "female", "pt" "part time", and "semi ann" "semi annual"."""
    if any(word.isdecimal() for word in (*short, *long)) or short == long:
        return False
    is_initials = len(long) > 1 and "".join(short) == "".join(word[0] for word in long)
    is_cut = len(short) == len(long) and all(map(str.startswith, long, short))
    cut = (word for word, whole in zip(short, long, strict=False) if word != whole)
    return is_initials or (is_cut and all(len(word) <= _SHORT for word in cut))


def _shortens(short: list[str], long: list[str]) -> bool:
    """As "chk" does "checking": a few of its letters in order, from the first."""
    few, all_of = "".join(short), "".join(long)
    is_shorter = 1 < len(few) <= _SHORT and len(few) + 1 < len(all_of) and all_of.isalpha()
    return is_shorter and bool(re.match(".*".join(map(re.escape, few)), all_of))


def _kinds_of_code(a: str, b: str, form: FieldForm) -> Sequence[CodeKind]:
    """Where the field does not say, a code's case and length do."""
    if form.code:
        return [form.code]
    codes = [text for text in (a, b) if is_a_code(text) and yes_or_no(text.lower()) is None]
    if form.name or not codes or any(map(str.isdecimal, a + b)):
        return []
    if any(code.isupper() for code in codes):
        return ["currency", "country"]
    return ["language"] if any(len(code) == 2 for code in codes) else []


def _are_one_identifier(a: str, b: str) -> bool:
    """Whether they differ only in that one has no dots, dashes or spaces."""
    bare, marked = sorted((a.upper(), b.upper()), key=len)
    is_marked = _AN_IDENTIFIER.fullmatch(marked) and not _AN_AMOUNT.fullmatch(marked)
    return bool(is_marked) and re.sub(r"[ ./-]", "", marked) == re.sub("[ -]", "", bare)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", unaccented(text))
