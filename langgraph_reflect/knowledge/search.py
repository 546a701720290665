"""Ranking a store's entries and passages by their vectors."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from langgraph_reflect.knowledge.store import Record, Store
from langgraph_reflect.models.embedders import Vectors
from langgraph_reflect.report import Passage
from langgraph_reflect.report.retrieval import Match

_POOL = 40
_MOST_NEIGHBOURS = 2560


def entries_by_picture(store: Store, queries: Vectors, k: int, with_titles: bool) -> list[Match]:
    """With titles, the score is mR²AG's: the mean of the cosines to picture and title."""
    pictures = _nearest_entries(store.parts["pictures"], queries, k)
    if not with_titles:
        return _best(pictures, store.whole(pictures), k, "picture")
    titles = _nearest_entries(store.entries, queries, k)
    records = store.whole([*pictures, *titles])
    if unknown := [id for id in records if id not in titles]:
        got = store.entries.get(unknown, include=["embeddings"])
        for id, vector in zip(got["ids"], got["embeddings"], strict=True):
            titles[id] = _cosine(queries, vector)
    others = {id: record for id, record in records.items() if id not in pictures}
    for part, vector in store.parts_of("pictures", others):
        pictures[part["entry"]] = max(pictures.get(part["entry"], -1), _cosine(queries, vector))
    # Cosines between pictures run far above those to a title. So that its title can still win, an
    # entry without a picture is given the usual picture cosine of the best entries that have one.
    pictured = sorted((id for id in records if id in pictures), key=lambda id: -pictures[id])[:k]
    usual = fmean(pictures[id] for id in pictured) if pictured else None
    scores = {
        id: (titles[id] + pictures.get(id, titles[id] if usual is None else usual)) / 2
        for id in records
    }
    return _best(scores, records, k, "picture")


def entries_by_text(store: Store, queries: Vectors, k: int) -> list[Match]:
    scores = _nearest_entries(store.parts["passages"], queries, k)
    return _best(scores, store.whole(scores), k, "text")


def nearest_passages(store: Store, query: Sequence[float], k: int) -> list[Passage]:
    found = store.parts["passages"].query([query], n_results=k, include=["metadatas", "distances"])
    parts = found["metadatas"][0]
    records = store.whole(part["entry"] for part in parts)
    return [
        _passage(part, records, 1 - distance)
        for part, distance in zip(parts, found["distances"][0], strict=True)
        if part["entry"] in records
    ]


def passages_in(store: Store, entries: Sequence[str], query: Sequence[float]) -> list[Passage]:
    """All of them, the nearest first."""
    records = store.whole(entries)
    parts = sorted(store.parts_of("passages", records), key=lambda pair: pair[0]["number"])
    passages = [_passage(part, records, _cosine([query], vector)) for part, vector in parts]
    return sorted(passages, key=lambda passage: (-(passage["score"] or 0), passage["entry"]))


def _nearest_entries(collection: Any, queries: Vectors, k: int) -> dict[str, float]:
    """Each entry's best cosine. One entry's many parts must not crowd the others out."""
    wanted = max(_POOL, k)
    while True:
        found = collection.query(list(queries), n_results=wanted, include=["distances"])
        scores: dict[str, float] = {}
        for ids, distances in zip(found["ids"], found["distances"], strict=True):
            for id, distance in zip(ids, distances, strict=True):
                entry = id if collection.name.endswith(".entries") else id.partition(":")[2]
                scores[entry] = max(scores.get(entry, -1), 1 - distance)
        if len(scores) >= k or len(found["ids"][0]) < wanted or wanted >= _MOST_NEIGHBOURS:
            return scores
        wanted *= 4


def _best(
    scores: Mapping[str, float], records: Mapping[str, Record], k: int, by: Any
) -> list[Match]:
    matches = [
        Match(
            entry=id,
            title=record["title"],
            score=round(scores[id], 4),
            by=by,
            has_picture=record["pictures"] > 0,
        )
        for id, record in records.items()
    ]
    return sorted(matches, key=lambda match: (-match["score"], match["entry"]))[:k]


def _passage(part: Record, records: Mapping[str, Record], score: float) -> Passage:
    title = records[part["entry"]]["title"]
    return Passage(entry=part["entry"], title=title, text=part["text"], score=round(score, 4))


def _cosine(queries: Vectors, vector: Any) -> float:
    """To the nearest of the queries."""
    import numpy as np

    lengths = np.linalg.norm(queries, axis=1) * np.linalg.norm(vector)
    return float((np.asarray(queries) @ vector / np.maximum(lengths, 1e-12)).max())
