"""MIRA's rewards. Each is given only what the model wrote, after any prefill and trigger."""

from collections.abc import Sequence

from langgraph_reflect.english.statements import restates
from langgraph_reflect.evaluation.metrics import is_right
from langgraph_reflect.graphs.mira.format import is_well_formed, rejects, thought_in
from langgraph_reflect.graphs.mirror.format import read_answer
from langgraph_reflect.training.data.examples import Edit

FORMAT_WEIGHT = 0.4


def format_reward(written: str) -> float:
    return float(is_well_formed(written))


def accuracy_reward(written: str, question: str, answers: Sequence[str]) -> float:
    answer = read_answer(written)
    return float(answer is not None and is_right(question, answer, answers))


def correction_reward(written: str, edits: Sequence[Edit]) -> float:
    """The share of edits that it rejects and restores. Saying both versions restores nothing.

    Rejecting what was true costs as much, or it would pay to reject every context.
    """
    thought = thought_in(written)
    if not rejects(thought):
        return 0
    if not edits:
        return -1
    restored = (restates(thought, e["true"]) and not restates(thought, e["false"]) for e in edits)
    return sum(restored) / len(edits)


def rewards(
    written: str, question: str, answers: Sequence[str], edits: Sequence[Edit]
) -> tuple[float, float, float]:
    """Format, accuracy, and correction, which counts only along with the other two."""
    form, accuracy = format_reward(written), accuracy_reward(written, question, answers)
    return form, accuracy, correction_reward(written, edits) * form * accuracy
