"""How a knowledge base grows: time to index, peak memory, and time to search.

    python -m benchmarks.knowledge 10000 100000

Each entry has one picture and two passages. Their vectors are drawn at random around 1,000 topics,
so that no time goes to a model. Each size runs in a process of its own.
"""

import argparse
import json
import multiprocessing
import resource
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from langchain_core.embeddings import Embeddings
from PIL import Image

from langgraph_reflect import KnowledgeBase, Picture

_WIDTH = 384
_SEARCHES = 200


class Synthetic(Embeddings):
    name, min_score = "synthetic", 0.0

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._topics = self._random.normal(size=(1000, _WIDTH))

    def _draw(self, count: int) -> list[list[float]]:
        noise = self._random.normal(size=(count, _WIDTH))
        vectors: list[list[float]] = (self._random.choice(self._topics, count) + noise).tolist()
        return vectors

    def embed_pictures(self, images: Sequence[Image.Image]) -> list[list[float]]:
        return self._draw(len(images))

    def embed_titles(self, titles: Sequence[str]) -> None:
        return None

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._draw(len(texts))

    def embed_query(self, text: str) -> list[float]:
        return self._draw(1)[0]


def measure(size: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        Image.new("RGB", (8, 8)).save(folder / "a.png")
        with (folder / "entries.jsonl").open("w") as file:
            for n in range(size):
                text = "\n\n".join(f"Part {part} of entry {n} says this. " * 10 for part in (1, 2))
                print(json.dumps({"id": n, "text": text, "images": "a.png"}), file=file)
        base = KnowledgeBase(folder / "kb", embedder=Synthetic(), text_embedder=Synthetic())
        started = time.perf_counter()
        base.index(folder / "entries.jsonl")
        indexing = time.perf_counter() - started
        picture, searches = Picture.open(folder / "a.png"), []
        for _ in range(_SEARCHES):  # all that one question asks of it
            started = time.perf_counter()
            entries = [match["entry"] for match in base.search(picture)]
            base.search_text("?")
            base.passages(entries, "?")
            searches.append(1000 * (time.perf_counter() - started))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    print(
        f"{size:,} entries: indexed in {indexing:.0f} s ({1000 * indexing / size:.1f} ms each), "
        f"peak memory {peak:.2f} GiB, search {statistics.median(searches):.0f} ms "
        f"(95th percentile {statistics.quantiles(searches, n=20)[-1]:.0f} ms)",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000], help="in entries")
    for size in parser.parse_args().sizes:
        process = multiprocessing.Process(target=measure, args=(size,))
        process.start()
        process.join()
