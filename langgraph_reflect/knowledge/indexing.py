"""Bringing a store up to date with a stream of entries."""

import hashlib
import json
import os
from ast import literal_eval
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from langgraph_reflect.images.picture import ImageLike, load_picture
from langgraph_reflect.knowledge.embedding import Embedding, Vectorised, is_url
from langgraph_reflect.knowledge.entries import Entry, Problem
from langgraph_reflect.knowledge.store import Embedded, Record, Store
from langgraph_reflect.workers import Scale

# A batch is what a crash can cost, and all that is held in memory.
ADDED = "added"
"""The source of the entries that came from no file."""
_BATCH_ENTRIES = 256
_BATCH_CHARACTERS = 200_000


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
    embedding: Embedding
    source: str
    scale: Scale = field(default_factory=Scale)
    on_progress: Callable[[Indexed], None] = lambda _: None
    takes_over: bool = True
    """Whether an entry may replace another source's, while that source is still there."""
    done: Indexed = field(default_factory=Indexed)
    seen: set[str] = field(default_factory=set)
    _digests: dict[str, str] = field(default_factory=dict)
    """Of the entries that are being embedded."""

    def add(self, items: Iterable[Entry | Problem]) -> None:
        embedding = self.embedding
        with self.scale.start(lambda: embedding) as workers:
            for _, made in workers(filter(None, map(self._changed, self._batches(items)))):
                self._write(made)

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
            if isinstance(item, Problem) and item.has_entry:
                self.done.problems.append(item.message)
            elif isinstance(item, Problem):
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
        return self.embedding.fetch_urls != "never" or not is_url(image)

    def _batches(self, items: Iterable[Entry | Problem]) -> Iterator[list[Entry]]:
        batch: list[Entry] = []
        size = 0
        for entry in self._usable(items):
            batch.append(entry)
            size += len(entry.text)
            if len(batch) == _BATCH_ENTRIES or size > _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
        yield batch

    def _changed(self, batch: Sequence[Entry]) -> list[Entry]:
        """Those to embed. The others are dealt with."""
        before = self.store.records(entry.id for entry in batch)
        digests = {entry.id: _digest(entry) for entry in batch}
        batch = [e for e in batch if self._may_write(e.id, digests[e.id], before.get(e.id))]
        same = {id: old for id, old in before.items() if old["digest"] == digests[id]}
        if moved := [id for id, old in same.items() if old["source"] != self.source]:
            self.store.entries.update(moved, metadatas=[{"source": self.source}] * len(moved))
        # A picture that could not be read or fetched is tried again, and so reported again.
        changed = [e for e in batch if e.id not in same or same[e.id]["problems"]]
        self._digests |= {entry.id: digests[entry.id] for entry in changed}
        self.done.unchanged += len(batch) - len(changed)
        if not changed:
            self.on_progress(self.done)
        return changed

    def _may_write(self, id: str, digest: str, old: Record | None) -> bool:
        if self.takes_over or not old or old["source"] == self.source or old["digest"] == digest:
            return True
        if old["source"] != ADDED and not Path(literal_eval(old["source"])).exists():
            return True  # it has moved
        self._leave_out(
            f"left out {id}, which would replace another entry, from {old['source']}: "
            "give it another id, or delete that one"
        )
        return False

    def _write(self, made: Vectorised) -> None:
        before = self.store.records(entry.id for entry in made.entries)
        for entry in made.entries:
            entry.record.update(source=self.source, digest=self._digests.pop(entry.id))
        self.store.write(made.entries, before)
        self.done.problems += made.problems
        for entry in made.entries:
            if entry.id not in before:
                self.done.added += 1
            elif before[entry.id]["digest"] == entry.record["digest"]:
                self.done.unchanged += 1
            else:
                self.done.updated += 1
                self._warn_of_losses(entry, before[entry.id])
        self.on_progress(self.done)

    def _warn_of_losses(self, entry: Embedded, old: Record) -> None:
        if old["source"] != self.source:
            self.done.problems.append(f"{entry.id} replaces the entry from {old['source']}")
        if old["pictures"] and not entry.pictures:
            self.done.problems.append(f"{entry.id} had pictures, and now has none")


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
