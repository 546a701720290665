"""The scoring rules of INFOSEEK and Encyclopedic-VQA, which are stricter than our own."""

import re
import string

from langgraph_reflect.english.answers import normalize

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation + "\u2018\u2019\u00b4")
_NUMBER = re.compile(r"(?:(?<!\d)-)?\.?\d+(?:,\d{3})*(?:\.\d+)?")


def infoseek_right(
    prediction: str, answers: tuple[str, ...], span: tuple[float, float] | None
) -> bool:
    """A number must lie in `span`. Two rising ones are a range: inside, or at an IoU of 0.5."""
    if span is None:
        return _plain(prediction) in map(_plain, answers)
    numbers = [float(each.replace(",", "")) for each in _NUMBER.findall(prediction)][:2]
    if not numbers:
        return False
    low, high = numbers[0], max(numbers)
    if span[0] <= low and high <= span[1]:
        return True
    shared = min(high, span[1]) - max(low, span[0])
    return shared >= 0.5 * (max(high, span[1]) - min(low, span[0]))


def encyclopedic_right(prediction: str, answers: tuple[str, ...], several: bool) -> bool:
    """Without the benchmark's learned matcher, so its score is a lower bound."""
    if not several:
        return _numerals(prediction) in map(_numerals, answers)
    given = set(map(_numerals, re.split(r",| and | & ", prediction))) - {""}
    wanted = (set(map(_numerals, answer.split("&&"))) for answer in answers)
    return any(len(given & each) >= 0.5 * len(given | each) for each in wanted)


def _plain(text: str) -> str:
    words = text.lower().translate(_NO_PUNCTUATION).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def _numerals(text: str) -> str:
    return normalize(_plain(text.lower().removeprefix("the answer is ")))
