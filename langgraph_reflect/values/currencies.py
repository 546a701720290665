"""The currency that an amount is written in."""

import re

from langgraph_reflect.values.locales import currency_signs, plain_word

SIGNS = "$¢-¥\u0e3f\u20a0-\u20c0\uffe5"
"""For a character class."""
_MARK = re.compile(rf"(?:(?<![^\W\d])[A-Z]{{1,3}})?[{SIGNS}]|[^\W\d_]+")


def currencies(text: object) -> set[str]:
    """The codes that its signs can mean: "$" is several, and a bare number none."""
    marks = [plain_word(each).replace("\uffe5", "¥") for each in _MARK.findall(str(text))]
    known = currency_signs() if marks else {}
    signs = (each if each in known or each[-1].isalpha() else each[-1] for each in marks)
    return {code for each in signs for code in known.get(each, ())}


def in_other_currencies(a: object, b: object) -> bool:
    marks = [_MARK.findall(each) if isinstance(each, str) else [] for each in (a, b)]
    if not all(marks) or marks[0] == marks[1]:
        return False
    ours, theirs = currencies(a), currencies(b)
    return bool(ours and theirs and ours.isdisjoint(theirs))
