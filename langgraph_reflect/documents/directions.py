"""Putting print that runs from right to left into the order in which it is read."""

import re
from collections.abc import Sequence

_LETTERS = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LATIN = rf"[^\W\d_{_LETTERS}]"
_NUMBER = r"(?:(?<!\S)[-+\u2212])?[$€£₪#]?\d+(?:[-+.,:/\u066b\u066c]\d+)*[%\u066a$€£₪]?"
_WORDS = rf"\d*{_LATIN}(?:[^{_LETTERS}]*[^\W_{_LETTERS}])?"
_LEFT_TO_RIGHT = re.compile(f"{_WORDS}|{_NUMBER}")
_MIRRORED = str.maketrans("()[]", ")(][")


def reading_order(seen: str) -> Sequence[int]:
    """The indices of a line's characters, which are given from left to right, as they are read.

    Numbers and Latin words keep their own direction. This undoes the usual cases of Unicode's
    bidirectional algorithm, which has no exact inverse.
    """
    if not (letters := [found.start() for found in RIGHT_TO_LEFT.finditer(seen)]):
        return range(len(seen))
    is_inside_latin = len(re.findall(_LATIN, seen)) > len(letters)
    start, end = (letters[0], letters[-1] + 1) if is_inside_latin else (0, len(seen))
    order = [*range(len(seen))]
    for run in _LEFT_TO_RIGHT.finditer(seen, start, end):
        order[run.start() : run.end()] = reversed(order[run.start() : run.end()])
    order[start:end] = reversed(order[start:end])
    return order


def with_brackets_paired(text: str) -> str:
    """Files differ in whether they store a mirrored bracket by its shape or by its meaning."""
    first = re.search(r"[][()]", text)
    return text.translate(_MIRRORED) if first and first[0] in ")]" else text
