"""From a batch of entries to their vectors. It touches no store, so any machine can do it."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from langchain_core.embeddings import Embeddings
from PIL import Image

from langgraph_reflect.errors import InputError
from langgraph_reflect.images.fetch import fetch
from langgraph_reflect.images.picture import load_picture
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.knowledge.entries import Entry, passages_of
from langgraph_reflect.knowledge.store import Embedded
from langgraph_reflect.models.embedders import (
    DinoEmbedder,
    Embedder,
    OpenClipEmbedder,
    named_embedder,
    reduced,
)
from langgraph_reflect.models.text import SentenceEmbedder, named_text_embedder, text_embedder_name

_PICTURES_AT_ONCE = 16


class Vectorised(NamedTuple):
    entries: list[Embedded]
    """Their records have only a title, and the count of problems."""
    problems: list[str]


@dataclass(frozen=True)
class Embedding:
    embedder: Embedder
    text_embedder: Embeddings
    fetch_urls: FetchUrls = "never"

    def __call__(self, entries: Sequence[Entry]) -> Vectorised:
        failures: Counter[str] = Counter()
        done = Vectorised([], [])
        pictures: dict[str, list[Sequence[float]]] = {entry.id: [] for entry in entries}
        opened = self._opened(entries, failures, done.problems)
        while group := list(islice(opened, _PICTURES_AT_ONCE)):
            vectors = self.embedder.embed_pictures([image for _, image in group])
            for (id, _), vector in zip(group, vectors, strict=True):
                pictures[id].append(vector)
        texts = {entry.id: passages_of(entry.text) for entry in entries}
        titled = [f"{entry.title}: {text}" for entry in entries for text in texts[entry.id]]
        passages = iter(self.text_embedder.embed_documents(titled) if titled else [])
        titles = self.embedder.embed_titles([entry.title for entry in entries])
        done.entries.extend(
            Embedded(
                entry.id,
                {"title": entry.title, "problems": failures[entry.id]},
                _placeholder(entry.id) if titles is None else titles[index],
                pictures[entry.id],
                list(islice(passages, len(texts[entry.id]))),
                texts[entry.id],
            )
            for index, entry in enumerate(entries)
        )
        return done

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads our own kinds of model by name. Others are sent as they are."""
        pictures, text = self.embedder, self.text_embedder
        name, text_name = pictures.name, text_embedder_name(text)
        by_name = isinstance(pictures, DinoEmbedder | OpenClipEmbedder)
        text_by_name = isinstance(text, SentenceEmbedder)
        sent = name if by_name else pictures, text_name if text_by_name else text
        return _received, (*sent, self.fetch_urls)

    def _opened(
        self, entries: Sequence[Entry], failures: Counter[str], problems: list[str]
    ) -> Iterator[tuple[str, Image.Image]]:
        for entry in entries:
            for image in entry.images:
                try:
                    if is_url(image):
                        image = fetch(str(image), allow_private=self.fetch_urls == "any")
                    yield entry.id, reduced(load_picture(image).pixels)
                except InputError as error:
                    failures[entry.id] += 1
                    problems.append(f"{entry.id} is kept without a picture: {error}")


def _received(pictures: Embedder | str, text: Embeddings | str, fetch_urls: FetchUrls) -> Embedding:
    return Embedding(
        named_embedder(pictures) if isinstance(pictures, str) else pictures,
        named_text_embedder(text) if isinstance(text, str) else text,
        fetch_urls,
    )


def is_url(image: object) -> bool:
    return isinstance(image, str) and image.lower().startswith(("http://", "https://"))


def _placeholder(id: str) -> list[float]:
    """Chroma wants a vector for each record, and its index is slow on equal ones."""
    return [byte - 127.5 for byte in hashlib.sha256(id.encode()).digest()[:8]]
