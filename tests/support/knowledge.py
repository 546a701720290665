"""Embedders that need no weights, and a small knowledge base."""

import re
import zlib
from pathlib import Path

from langchain_core.embeddings import Embeddings
from PIL import Image, ImageStat

from langgraph_reflect import KnowledgeBase
from langgraph_reflect.knowledge import Entry


def plain(colour):
    return Image.new("RGB", (48, 32), colour)


class Colours:
    """A picture is its mean colour."""

    name, min_score = "colours", 0.6

    def __init__(self):
        self.seen = 0

    def embed_pictures(self, images):
        self.seen += len(images)
        return [[value + 1 for value in ImageStat.Stat(image).mean] for image in images]

    def embed_titles(self, titles):
        return None


class Words(Embeddings):
    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))

    def embed_query(self, text):
        vector = [0.01] * 256
        for word in re.findall(r"\w{4,}", text.lower()):
            vector[zlib.crc32(word.removesuffix("s").encode()) % 256] += 1
        return vector


ENTRIES = [
    Entry("fox", "Fox", "A fox's young are called kits.\n\nFoxes eat voles.", [plain("red")]),
    Entry("frog", "Frog", "Young frogs are called tadpoles.", [plain("lime"), plain("green")]),
    Entry("lisbon", "Lisbon", "Lisbon lies on the Tagus river."),
]


GROUP = "What is a group of these animals called?"


def write_articles(photos, folder=Path("notes")):
    """For real weights."""
    folder.mkdir()
    for title, name, group in (
        ("Cat", "chelsea.png", "clowder"),
        ("Rocket", "rocket.jpg", "salvo"),
    ):
        text = f"A group of {title.lower()}s is called a {group}."
        (folder / f"{title.lower()}.md").write_text(f"# {title}\n![]({photos / name})\n{text}")
    return folder


def base_at(place, **options):
    return KnowledgeBase(place, **{"embedder": Colours(), "text_embedder": Words(), **options})


def filled(place):
    base = base_at(place)
    base.add(ENTRIES)
    return base


def contents(base):
    """Each entry's title, passages and number of pictures, from the parts that are really there."""
    with base._open() as store:
        passages, pictures = (store.parts[n].get()["metadatas"] for n in ("passages", "pictures"))
        records = store.records(store.ids())
    assert {part["entry"] for part in passages + pictures} <= records.keys()
    return {
        id: (
            record["title"],
            [p["text"] for p in sorted(passages, key=lambda p: p["number"]) if p["entry"] == id],
            sum(part["entry"] == id for part in pictures),
        )
        for id, record in records.items()
    }
