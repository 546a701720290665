"""Whether an answer is right. Drafts and final answers are held to the same rule."""

import math
import re
from collections.abc import Sequence
from typing import Literal, get_args

from langgraph_reflect.english.answers import (
    contains,
    first_sentence,
    normalize,
    read_yes_no,
)
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.evaluation.benchmarks import encyclopedic_right, infoseek_right
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.evaluation.tabletop import succeeds

Metric = Literal["auto", "relaxed", "exact"]
METRICS: tuple[Metric, ...] = get_args(Metric)

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_AMOUNT = re.compile(r"(?:[a-z]{1,3} )?(-?\d+\.\d+)|(-?\d+)")  # 12, 12.50 or RM 12.50
_RELAXED = 0.05


def answers_row(row: Row, prediction: str, metric: Metric = "auto") -> bool:
    """Under `auto`, a benchmark's rows are scored by its own rules."""
    if row.benchmark == "tabletop":
        return succeeds(row, prediction)
    if row.benchmark == "infoseek" and (metric == "auto" or row.span):
        return infoseek_right(prediction, row.answers, row.span)
    if row.benchmark == "encyclopedic" and metric == "auto":
        return encyclopedic_right(prediction, row.answers, row.kind == "multi_answer")
    return is_right(row.question, prediction, row.answers, metric)


def is_right(
    question: str, prediction: str, answers: Sequence[str], metric: Metric = "auto"
) -> bool:
    return any(_matches(question, prediction, answer, metric) for answer in answers)


def is_yes_no(answers: Sequence[str]) -> bool:
    return bool(answers) and all(normalize(answer) in ("yes", "no") for answer in answers)


def says_yes(prediction: str) -> bool:
    """A reply with no outright yes or no is read as POPE reads it: no if it holds a negation."""
    said = read_yes_no(prediction)
    return (
        not re.search(r"\b(?:no|not)\b|n't", first_sentence(prediction)) if said is None else said
    )


def _matches(question: str, prediction: str, answer: str, metric: Metric) -> bool:
    wanted = normalize(answer)
    if not normalize(prediction):
        return prediction.strip() == answer.strip()
    if "&&" in answer:
        right = {normalize(part) for part in answer.split("&&")}
        given = {normalize(part) for part in re.split(r"&&|,(?!\d)|;|\band\b", prediction)} - {""}
        return len(right & given) >= 0.5 * len(right | given)
    if metric == "exact":
        return normalize(prediction) == wanted
    if wanted in ("yes", "no"):
        return says_yes(prediction) == (wanted == "yes")
    if amount := _AMOUNT.fullmatch(wanted):
        return _number_matches(question, prediction, float(amount[1] or amount[2]), metric)
    return bool(wanted) and contains(normalize(prediction), wanted)


def _number_matches(question: str, prediction: str, wanted: float, metric: Metric) -> bool:
    parsed = parse_question(question)
    if parsed.kind == "count" and (count := parsed.key(prediction)):
        numbers = [float(count)]
    else:
        words = [word for word in first_sentence(prediction).split() if _NUMBER.fullmatch(word)]
        # A sentence repeats the question's own numbers, as in "Sales in 2016 were 41".
        asked = normalize(question).split()
        numbers = [float(word) for word in [w for w in words if w not in asked] or words]
    is_year = wanted.is_integer() and 1800 <= wanted <= 2100  # 5 % of one is a century
    slack = abs(wanted) * _RELAXED if metric == "relaxed" and not is_year else 0
    return any(abs(number - wanted) <= slack or math.isclose(number, wanted) for number in numbers)
