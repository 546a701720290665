"""Which passages the backbone gets to judge."""

from collections.abc import Sequence

from langgraph_reflect.english.phrases import naming
from langgraph_reflect.knowledge.retrieval import Found
from langgraph_reflect.models.text import Reranker
from langgraph_reflect.report import Passage
from langgraph_reflect.report.retrieval import Judged, Match

_RERANKED = 24
_LEAST_SCORE = 1e-3  # a cosine can be negative, which would turn a product upside down


def shortlist(
    found: Found,
    entries: Sequence[Match],
    question: str,
    size: int | None,
    reranker: Reranker | None,
) -> list[Judged]:
    """Best first. With no `size` it is every passage, as in the paper."""
    weights = {entry["entry"]: max(entry["score"], _LEAST_SCORE) for entry in entries}
    ranked = [
        (place, passage)
        for entry in entries
        for place, passage in enumerate(found.passages(entry, naming(question, entry["title"])))
    ]
    # Passages without a score take turns by entry. The best entry's best one always leads.
    ranked[1:] = sorted(
        ranked[1:], key=lambda pair: (-weights[pair[1]["entry"]] - (pair[1]["score"] or 0), pair[0])
    )
    judged = [_unjudged(passage, weights[passage["entry"]]) for _, passage in ranked]
    if size is None or reranker is None:
        return judged[:size]
    judged = judged[: max(size, _RERANKED)]
    for entry in entries:
        own = [passage for passage in judged if passage["entry"] == entry["entry"]]
        texts = [f"{passage['title']}: {passage['text']}" for passage in own]
        scores = reranker.rank(naming(question, entry["title"]), texts) if own else []
        for passage, score in zip(own, scores, strict=True):
            passage["relevance"] = round(float(score), 6)
    return sorted(judged, key=lambda p: -p["retrieval"] * (p["relevance"] or 0))[:size]


def _unjudged(passage: Passage, weight: float) -> Judged:
    return Judged(
        entry=passage["entry"],
        title=passage["title"],
        text=passage["text"],
        retrieval=weight,
        relevance=None,
        relevant=False,
        answer=None,
        answer_score=None,
    )
