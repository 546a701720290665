"""Which reader suits a model."""

from collections.abc import Callable
from dataclasses import dataclass

from langgraph_reflect.graphs.mr2ag.readers.capable import CapableReader
from langgraph_reflect.graphs.mr2ag.readers.protocol import Reader
from langgraph_reflect.graphs.mr2ag.readers.routing import Router
from langgraph_reflect.graphs.mr2ag.readers.small import SmallReader
from langgraph_reflect.graphs.mr2ag.readers.tuned import TunedReader
from langgraph_reflect.graphs.runtime.ability import CriticName, capable_or_small, speaker_for
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.text import Extractor
from langgraph_reflect.prompts import Prompts


@dataclass(frozen=True)
class Readers:
    chat: Chat
    wanted: CriticName
    by_name: dict[str, Reader]

    @classmethod
    def build(
        cls,
        wanted: CriticName,
        chat: Chat,
        prompts: Prompts,
        router: Callable[[], Router],
        extractor: Extractor | None,
    ) -> "Readers":
        chat = speaker_for("mr2ag", wanted, chat)
        readers: list[Reader] = [
            CapableReader(chat, prompts),
            SmallReader(chat, prompts, router, extractor),
            TunedReader(chat, prompts),
        ]
        wanted = "tuned" if "mr2ag" in chat.formats else wanted
        return cls(chat, wanted, {reader.name: reader for reader in readers})

    def decide(self, meter: Meter) -> tuple[Reader, bool]:
        """The reader for this run, and whether it wants a search."""

        def asking(name: str) -> tuple[Reader, bool]:
            # With no picture, the answer can come from nowhere else.
            reader = self.by_name[name]
            return reader, not meter.case["images"] or reader.needs_retrieval(meter)

        if self.wanted == "tuned":
            return asking("tuned")
        return capable_or_small(
            self.wanted, self.chat, lambda: asking("capable"), lambda: asking("small")
        )
