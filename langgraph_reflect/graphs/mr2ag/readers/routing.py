"""Whether a question needs outside knowledge, for a model that cannot be asked that.

The question is compared, by its words and by its meaning, with the model-written examples in
`visual.txt` and `knowledge.txt`. English only.
"""

import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from typing import Any, Literal

from langchain_core.embeddings import Embeddings

from langgraph_reflect.errors import require_extra

_RIDGE = 0.3


def example_questions(kind: Literal["visual", "knowledge"]) -> list[str]:
    return (files(__package__) / f"{kind}.txt").read_text("utf-8").splitlines()


class Router:
    """Kernel ridge regression over the examples."""

    def __init__(self, embeddings: Embeddings | None) -> None:
        require_extra("ocr", "numpy")
        import numpy as np

        visual, knowledge = example_questions("visual"), example_questions("knowledge")
        self._embeddings = embeddings
        self._terms = list(map(_terms, visual + knowledge))
        self._vectors = self._embedded(visual + knowledge)
        kernel = self._likeness(self._terms, self._vectors)
        labels = [-1] * len(visual) + [1] * len(knowledge)
        self._weights = np.linalg.solve(kernel + _RIDGE * np.eye(len(labels)), labels)

    def needs_knowledge(self, question: str) -> bool:
        [likeness] = self._likeness([_terms(question)], self._embedded([question]))
        return bool(likeness @ self._weights > 0)

    def _embedded(self, texts: list[str]) -> Any:
        import numpy as np

        if self._embeddings is None:
            return np.zeros((len(texts), 1))
        vectors = np.array(self._embeddings.embed_documents(texts))
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    def _likeness(self, terms: Sequence[set[str]], vectors: Any) -> Any:
        shared = [[len(a & b) / (len(a) * len(b)) ** 0.5 for b in self._terms] for a in terms]
        return vectors @ self._vectors.T + shared


def _terms(question: str) -> set[str]:
    """Words, pairs of words, and the endings that show a tense."""
    words = ["^", *re.findall(r"[a-z]+", question.lower().replace("colour", "color")), "$"]
    endings = re.findall(r"(?<=[a-z]{2})(?:ing|ed|ly)\b", question.lower())
    return {*words, *map(" ".join, pairwise(words)), *(f"-{ending}" for ending in endings)}
