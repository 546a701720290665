"""Bringing a store up to date with a stream of entries."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from langchain_core.embeddings import Embeddings
from PIL import Image

from langgraph_reflect.core.errors import InputError
from langgraph_reflect.images.fetch import fetch
from langgraph_reflect.images.picture import ImageLike, load_picture
from langgraph_reflect.images.sources import FetchUrls
from langgraph_reflect.knowledge.entries import Entry, Problem, passages_of
from langgraph_reflect.knowledge.store import Embedded, Record, Store
from langgraph_reflect.models.embedders import Embedder, reduced

# A batch is what a crash can cost, and all that is held in memory.
_BATCH_ENTRIES = 256
_BATCH_CHARACTERS = 200_000
_PICTURES_AT_ONCE = 16


@dataclass
class Indexed:
    """How many entries came to what."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    left_out: int = 0
    """Rows and files that gave no entry. `problems` says why."""
    others: int = 0
    """Entries that stay because they came from elsewhere."""
    unfetched: int = 0
    """Pictures that are addresses, and were left out because fetching is off."""
    problems: list[str] = field(default_factory=list)


@dataclass
class Indexer:
    store: Store
    embedder: Embedder
    text_embedder: Embeddings
    source: str
    fetch_urls: FetchUrls = "never"
    on_progress: Callable[[Indexed], None] = lambda _: None
    done: Indexed = field(default_factory=Indexed)
    seen: set[str] = field(default_factory=set)

    def add(self, items: Iterable[Entry | Problem]) -> None:
        batch: list[Entry] = []
        size = 0
        for entry in self._usable(items):
            batch.append(entry)
            size += len(entry.text)
            if len(batch) == _BATCH_ENTRIES or size > _BATCH_CHARACTERS:
                self._write(batch)
                batch, size = [], 0
        self._write(batch)

    def delete_unseen(self, *, of_any_source: bool) -> None:
        gone = [
            id
            for id in self.store.ids(None if of_any_source else self.source)
            if id not in self.seen
        ]
        if not self.done.left_out:  # else one of them may only be unreadable
            self.done.deleted = self.store.delete(gone)
            self.done.others = self.store.entries.count() - len(self.seen)
        elif gone:
            self.done.problems.append(
                f"kept {len(gone)} entries that were not found, since not all of it could be read"
            )

    def _usable(self, items: Iterable[Entry | Problem]) -> Iterator[Entry]:
        for item in items:
            id = "" if isinstance(item, Problem) else _storable(item.id)
            if isinstance(item, Problem):
                self._leave_out(item.message)
            elif not id or id in self.seen:
                self._leave_out(f"left out {item.title!r}, whose id {id!r} is empty or used twice")
            else:
                self.seen.add(id)
                images = [image for image in item.images if self._may_open(image)]
                self.done.unfetched += len(item.images) - len(images)
                yield Entry(id, _storable(item.title) or id, _storable(item.text), images)

    def _leave_out(self, message: str) -> None:
        self.done.problems.append(message)
        self.done.left_out += 1

    def _may_open(self, image: ImageLike) -> bool:
        return self.fetch_urls != "never" or not is_url(image)

    def _write(self, batch: Sequence[Entry]) -> None:
        before = self.store.records(entry.id for entry in batch)
        digests = {entry.id: _digest(entry) for entry in batch}
        same = {id: old for id, old in before.items() if old["digest"] == digests[id]}
        # A picture that could not be read or fetched is tried again, and so reported again.
        changed = [e for e in batch if e.id not in same or same[e.id]["problems"]]
        if changed:
            embedded = list(self._embedded(changed, digests))
            self.store.write(embedded, before)
            for entry in (each for each in embedded if each.id in before and each.id not in same):
                self._warn_of_losses(entry, before[entry.id])
        if moved := [id for id, old in same.items() if old["source"] != self.source]:
            self.store.entries.update(moved, metadatas=[{"source": self.source}] * len(moved))
        self.done.unchanged += len(same)
        self.done.updated += len(before) - len(same)
        self.done.added += len(batch) - len(before)
        self.on_progress(self.done)

    def _warn_of_losses(self, entry: Embedded, old: Record) -> None:
        if old["source"] != self.source:
            self.done.problems.append(f"{entry.id} replaces the entry from {old['source']}")
        if old["pictures"] and not entry.pictures:
            self.done.problems.append(f"{entry.id} had pictures, and now has none")

    def _embedded(self, entries: Sequence[Entry], digests: dict[str, str]) -> Iterator[Embedded]:
        failures: Counter[str] = Counter()
        pictures: dict[str, list[Sequence[float]]] = {entry.id: [] for entry in entries}
        opened = self._opened(entries, failures)
        while group := list(islice(opened, _PICTURES_AT_ONCE)):
            vectors = self.embedder.embed_pictures([image for _, image in group])
            for (id, _), vector in zip(group, vectors, strict=True):
                pictures[id].append(vector)
        texts = {entry.id: passages_of(entry.text) for entry in entries}
        titled = [f"{entry.title}: {text}" for entry in entries for text in texts[entry.id]]
        passages = iter(self.text_embedder.embed_documents(titled) if titled else [])
        titles = self.embedder.embed_titles([entry.title for entry in entries])
        for index, entry in enumerate(entries):
            record = {"title": entry.title, "source": self.source, "digest": digests[entry.id]}
            yield Embedded(
                entry.id,
                {**record, "problems": failures[entry.id]},
                _placeholder(entry.id) if titles is None else titles[index],
                pictures[entry.id],
                list(islice(passages, len(texts[entry.id]))),
                texts[entry.id],
            )

    def _opened(
        self, entries: Sequence[Entry], failures: Counter[str]
    ) -> Iterator[tuple[str, Image.Image]]:
        for entry in entries:
            for image in entry.images:
                try:
                    if is_url(image):
                        image = fetch(str(image), allow_private=self.fetch_urls == "any")
                    yield entry.id, reduced(load_picture(image).pixels)
                except InputError as error:
                    failures[entry.id] += 1
                    self.done.problems.append(f"{entry.id} is kept without a picture: {error}")


def is_url(image: object) -> bool:
    return isinstance(image, str) and image.lower().startswith(("http://", "https://"))


def _placeholder(id: str) -> list[float]:
    """Chroma wants a vector for each record, and its index is slow on equal ones."""
    return [byte - 127.5 for byte in hashlib.sha256(id.encode()).digest()[:8]]


def _storable(text: object) -> str:
    return str(text).encode(errors="replace").decode().replace("\0", "").strip()


def _digest(entry: Entry) -> str:
    content = [entry.title, entry.text, *map(_picture_digest, entry.images)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]


def _picture_digest(image: ImageLike) -> str:
    if is_url(image):
        return str(image)
    try:
        if not isinstance(image, str | os.PathLike):
            return load_picture(image).hash
        with Path(image).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return "unreadable"
