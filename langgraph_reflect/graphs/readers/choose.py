"""Which reader suits a model."""

from dataclasses import dataclass

from langgraph_reflect.core.errors import UnreadableReply
from langgraph_reflect.core.prompts import Prompts
from langgraph_reflect.graphs.critics.choose import CriticName, is_small, speaker_for
from langgraph_reflect.graphs.readers.capable import CapableReader
from langgraph_reflect.graphs.readers.protocol import Reader
from langgraph_reflect.graphs.readers.routing import Router
from langgraph_reflect.graphs.readers.small import SmallReader
from langgraph_reflect.graphs.readers.tuned import TunedReader
from langgraph_reflect.graphs.run import Run
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.loading import Lazy


@dataclass(frozen=True)
class Readers:
    chat: Chat
    wanted: CriticName
    by_name: dict[str, Reader]

    @classmethod
    def build(
        cls, wanted: CriticName, chat: Chat, prompts: Prompts, router: Lazy[Router]
    ) -> "Readers":
        chat = speaker_for("mr2ag", wanted, chat)
        readers: list[Reader] = [
            CapableReader(chat, prompts),
            SmallReader(chat, prompts, router),
            TunedReader(chat, prompts),
        ]
        wanted = "tuned" if "mr2ag" in chat.formats else wanted
        return cls(chat, wanted, {reader.name: reader for reader in readers})

    def first(self) -> Reader:
        if self.wanted != "auto":
            return self.by_name[self.wanted]
        return self.by_name["small" if is_small(self.chat) else "capable"]

    def decide(self, run: Run) -> tuple[Reader, bool]:
        """Under `auto`, a model that cannot say whether it needs a search is taken for small."""
        reader = self.first()
        try:
            return reader, reader.needs_retrieval(run)
        except UnreadableReply:
            if self.wanted != "auto":
                raise
            return self.by_name["small"], self.by_name["small"].needs_retrieval(run)
