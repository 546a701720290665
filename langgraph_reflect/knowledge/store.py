"""How a knowledge base lies in Chroma: three collections, which the first one commits.

`entries` has a record for each entry, whose vector is its title's. `pictures` and `passages` have
its parts, under the ids `0:<entry>`, `1:<entry>` and so on. An entry's record is written before its
parts, without a digest, and gets the digest after them. So whatever a crash leaves half written
is known, is hidden from searches, and is written again or deleted by the next run.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from langgraph_reflect.errors import check_version
from langgraph_reflect.knowledge.connection import Connection
from langgraph_reflect.models.embedders import Vectors

KNOWLEDGE_VERSION = 1
PARTS = ("pictures", "passages")
_BATCH = 5000  # Chroma takes 5,461 at most

Record = dict[str, Any]
"""An entry's `title`, `source`, `digest` and `problems`, and how many of each part it has."""


@dataclass(frozen=True)
class Embedded:
    """An entry, ready to be written."""

    id: str
    record: Record
    title: Sequence[float]
    pictures: Vectors
    passages: Vectors
    texts: Sequence[str]


class Store:
    """Use it only while the connection that gave `client` is open."""

    def __init__(self, client: Any, connection: Connection) -> None:
        def collection(name: str) -> Any:
            return client.get_collection(f"{connection.prefix}.{name}", embedding_function=None)

        self._connection = connection
        self.entries = collection("entries")
        self.manifest: Mapping[str, Any] = self.entries.metadata
        check_version(connection.place, self.manifest["version"], KNOWLEDGE_VERSION)
        self.parts = {name: collection(name) for name in PARTS}

    @classmethod
    def open(cls, client: Any, connection: Connection) -> Self | None:
        from chromadb.errors import NotFoundError

        try:
            return cls(client, connection)
        except NotFoundError:
            return None

    @classmethod
    def create(cls, client: Any, connection: Connection, manifest: Mapping[str, Any]) -> Self:
        for name in (*PARTS, "entries"):
            client.get_or_create_collection(
                f"{connection.prefix}.{name}",
                configuration={"hnsw": {"space": "cosine", "ef_search": 200}},
                metadata={"version": KNOWLEDGE_VERSION, **manifest},
                embedding_function=None,
            )
        return cls(client, connection)

    def records(self, ids: Iterable[str]) -> dict[str, Record]:
        found: dict[str, Record] = {}
        for batch in _batches(list(dict.fromkeys(ids))):
            got = self.entries.get(batch, include=["metadatas"])
            found.update(zip(got["ids"], got["metadatas"], strict=True))
        return found

    def whole(self, ids: Iterable[str]) -> dict[str, Record]:
        return {id: record for id, record in self.records(ids).items() if record["digest"]}

    def ids(self, source: str | None = None) -> list[str]:
        ids: list[str] = self.entries.get(where=source and {"source": source}, include=[])["ids"]
        return ids

    def digest(self) -> str:
        total = hashlib.sha256()
        for batch in _batches(sorted(self.ids())):
            records = self.records(batch)
            total.update(repr([(id, records[id]["digest"]) for id in batch]).encode())
        return total.hexdigest()[:16]

    def parts_of(self, name: str, records: Mapping[str, Record]) -> Iterator[tuple[Record, Any]]:
        """The metadata and the vector of each."""
        ids = [f"{n}:{id}" for id, record in records.items() for n in range(record[name])]
        for batch in _batches(ids):
            got = self.parts[name].get(batch, include=["metadatas", "embeddings"])
            yield from zip(got["metadatas"], got["embeddings"], strict=True)

    def write(self, entries: Sequence[Embedded], before: Mapping[str, Record]) -> None:
        self._connection.require_room()
        ids = [entry.id for entry in entries]
        final = [
            {**e.record, "pictures": len(e.pictures), "passages": len(e.passages)} for e in entries
        ]
        begun = [
            {**record, "digest": ""}
            | {name: max(record[name], before.get(id, record)[name]) for name in PARTS}
            for id, record in zip(ids, final, strict=True)
        ]
        self.entries.upsert(ids, [entry.title for entry in entries], begun)
        for name, collection in self.parts.items():
            rows = [
                (f"{n}:{entry.id}", vector, _part(name, entry, n))
                for entry in entries
                for n, vector in enumerate(getattr(entry, name))
            ]
            for batch in _batches(rows):
                collection.upsert(*map(list, zip(*batch, strict=True)))
            spans = zip(ids, final, begun, strict=True)
            self._drop(name, {id: range(new[name], old[name]) for id, new, old in spans})
        self.entries.update(ids, metadatas=final)

    def delete(self, ids: Sequence[str]) -> int:
        deleted = 0
        for batch in _batches(ids):
            if records := self.records(batch):
                self.entries.update(list(records), metadatas=[{"digest": ""}] * len(records))
                for name in PARTS:
                    self._drop(name, {id: range(record[name]) for id, record in records.items()})
                self.entries.delete(list(records))
                deleted += len(records)
        return deleted

    def _drop(self, name: str, numbers: Mapping[str, range]) -> None:
        for batch in _batches([f"{n}:{id}" for id, span in numbers.items() for n in span]):
            self.parts[name].delete(batch)


def _part(name: str, entry: Embedded, number: int) -> Record:
    text = {"text": entry.texts[number]} if name == "passages" else {}
    return {"entry": entry.id, "number": number, **text}


def _batches(items: Sequence[Any]) -> Iterator[list[Any]]:
    return (list(items[start : start + _BATCH]) for start in range(0, len(items), _BATCH))
