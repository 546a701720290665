"""`KnowledgeBase`: entries in Chroma, which is also a LangChain retriever."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import run_in_executor
from PIL import Image
from pydantic import ConfigDict, Field, PrivateAttr

from langgraph_reflect.errors import InputError, check_choice
from langgraph_reflect.files import make_private
from langgraph_reflect.images.picture import ImageLike, load_picture
from langgraph_reflect.images.sources import FETCH_URLS, FetchUrls
from langgraph_reflect.knowledge import search
from langgraph_reflect.knowledge.connection import Connection, Folder, connect, nothing_at
from langgraph_reflect.knowledge.embedding import Embedding
from langgraph_reflect.knowledge.entries import Entry, Problem
from langgraph_reflect.knowledge.indexing import ADDED, Indexed, Indexer
from langgraph_reflect.knowledge.sources import read_source
from langgraph_reflect.knowledge.store import Store
from langgraph_reflect.models.embedders import Embedder, named_embedder
from langgraph_reflect.models.presets import default_preset, get_preset
from langgraph_reflect.models.text import named_text_embedder, text_embedder_name
from langgraph_reflect.report import Passage
from langgraph_reflect.report.retrieval import Match
from langgraph_reflect.workers import Scale

_CHROMAS_FILES = ("chroma.sqlite3*", "????????-????-????-????-????????????")


class KnowledgeBase(BaseRetriever):
    """A folder, or the address of a `chroma run` server. Nothing is opened until it is used.

    One that exists uses the embedders that it was made with, and refuses any other.
    """

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    location: str
    preset: str | None = None
    """Supplies both embedders. A new knowledge base defaults to the one that suits the machine."""
    embedder: Embedder | str | None = None
    """For pictures: a DINOv2 model's name, or `open_clip:ARCHITECTURE:WEIGHTS`."""
    text_embedder: Embeddings | str | None = None
    k: int = Field(default=4, ge=1)
    """How many passages it gives as a retriever."""

    _connection: Connection = PrivateAttr()

    def __init__(self, location: str | os.PathLike[str], **options: Any) -> None:
        super().__init__(**{"location": os.fspath(location), **options})
        if self.preset is not None:
            get_preset(self.preset)
        self._connection = connect(self.location)

    def index(
        self,
        source: str | os.PathLike[str],
        *,
        images: str | os.PathLike[str] | None = None,
        prune: bool = False,
        fetch_urls: FetchUrls = "never",
        ray: str | None = None,
        workers: int | None = None,
        on_progress: Callable[[Indexed], None] = lambda _: None,
    ) -> Indexed:
        """Add and update what a folder or file holds, and delete what it held before and has lost.

        Args:
            images: The folder that holds a file's pictures, if not the file's own.
            prune: Also delete the entries that came from anywhere else.
            fetch_urls: Which pictures that are addresses to download.
            ray: The address of a Ray cluster, whose `workers` then do the embedding.
        """
        check_choice("value of fetch_urls", fetch_urls, FETCH_URLS)
        path, scale = Path(source), Scale(ray=ray, workers=workers)
        items = _with_an_entry(read_source(path, None if images is None else Path(images)), path)
        with self._open(write=True) as store:
            origin = ascii(str(path.resolve()))
            embedding = Embedding(*self._embedders(store), fetch_urls)
            indexer = Indexer(store, embedding, origin, scale, on_progress, takes_over=prune)
            indexer.add(items)
            indexer.delete_unseen(of_any_source=prune)
            return indexer.done

    def add(self, entries: Iterable[Entry]) -> Indexed:
        """Each replaces any entry with the same id."""
        with self._open(write=True) as store:
            indexer = Indexer(store, Embedding(*self._embedders(store)), ADDED)
            indexer.add(entries)
            return indexer.done

    def delete(self, *ids: str) -> int:
        """Gives how many of them there were."""
        self.count()
        with self._open(write=True) as store:
            return store.delete(ids)

    def count(self) -> int:
        """The number of entries."""
        with self._open() as store:
            return int(store.entries.count())

    def digest(self) -> str:
        """It changes whenever the entries do."""
        with self._open() as store:
            return store.digest()

    def embedders(self) -> tuple[Embedder, Embeddings]:
        """For pictures and for text."""
        with self._open() as store:
            return self._embedders(store)

    def search(self, image: ImageLike | list[ImageLike], k: int = 5) -> list[Match]:
        """The entries that are most like a picture, or like any of several."""
        embedder = self.embedders()[0]
        images = image if isinstance(image, list | tuple) else [image]
        queries = embedder.embed_pictures([load_picture(each).pixels for each in images])
        with self._open() as store:
            return search.entries_by_picture(store, queries, k, store.manifest["titles"])

    def search_text(self, text: str | list[str], k: int = 5) -> list[Match]:
        """The entries with the passages that are most like a text, or like any of several."""
        queries = list(
            map(self.embedders()[1].embed_query, [text] if isinstance(text, str) else text)
        )
        with self._open() as store:
            return search.entries_by_text(store, queries, k)

    def passages(self, entries: Sequence[str], question: str) -> list[Passage]:
        """Every passage of these entries, with those that are most like the question first."""
        query = self.embedders()[1].embed_query(question)
        with self._open() as store:
            return search.passages_in(store, entries, query)

    def title(self, entry: str) -> str | None:
        """None if there is no entry with this id."""
        with self._open() as store:
            return next((record["title"] for record in store.whole([entry]).values()), None)

    def _get_relevant_documents(
        self, query: str, *, k: int | None = None, **_: Any
    ) -> list[Document]:
        vector = self.embedders()[1].embed_query(query)
        with self._open() as store:
            passages = search.nearest_passages(store, vector, k or self.k)
        return [
            Document(p["text"], metadata={key: v for key, v in p.items() if key != "text"})
            for p in passages
        ]

    async def _aget_relevant_documents(
        self, query: str, *, k: int | None = None, **_: Any
    ) -> list[Document]:
        return await run_in_executor(None, self._get_relevant_documents, query, k=k)

    @contextmanager
    def _open(self, *, write: bool = False) -> Iterator[Store]:
        with self._connection.open(write=write) as client:
            store = Store.open(client, self._connection)
            if store is None and write:
                store = Store.create(client, self._connection, self._new_manifest())
            if store is None:
                raise nothing_at(self._connection.place)
            try:
                yield store
            finally:
                if write and isinstance(self._connection, Folder):  # which may not be private
                    for pattern in _CHROMAS_FILES:
                        make_private(Path(self._connection.place).glob(pattern))

    def _new_manifest(self) -> dict[str, Any]:
        """The models run first, so that a misspelt name is not recorded for good."""
        embedder, text_embedder = self._chosen(None)
        embedder.embed_pictures([Image.new("RGB", (32, 32))])
        text_embedder.embed_query("?")
        return {
            "embedder": embedder.name,
            "text_embedder": text_embedder_name(text_embedder),
            "titles": embedder.embed_titles(["?"]) is not None,
        }

    def _embedders(self, store: Store) -> tuple[Embedder, Embeddings]:
        embedder, text_embedder = self._chosen(store)
        names = {"embedder": embedder.name, "text_embedder": text_embedder_name(text_embedder)}
        for role, name in names.items():
            if name != store.manifest[role]:
                raise InputError(
                    f"{self._connection.place} was made with the {role.replace('_', ' ')} "
                    f"{store.manifest[role]}, not {name}: use that, or index into a new place"
                )
        return embedder, text_embedder

    def _chosen(self, store: Store | None) -> tuple[Embedder, Embeddings]:
        def choice(role: str) -> Any:
            if given := getattr(self, role):
                return given
            if store and not self.preset:
                return store.manifest[role]
            return getattr(get_preset(self.preset or default_preset()), role)

        embedder, text = choice("embedder"), choice("text_embedder")
        return (
            named_embedder(embedder) if isinstance(embedder, str) else embedder,
            named_text_embedder(text) if isinstance(text, str) else text,
        )


def _with_an_entry(items: Iterator[Entry | Problem], path: Path) -> Iterator[Entry | Problem]:
    """A wrong or empty source is refused before anything is made, or taken as deleted."""
    problems: list[Problem] = []
    for item in items:
        if isinstance(item, Entry):
            return chain(problems, [item], items)
        problems.append(item)
    raise InputError(problems[0].message if problems else f"{path}: there are no entries in it")
