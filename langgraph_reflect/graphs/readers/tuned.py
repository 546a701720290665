"""The reader for a model that was fine-tuned on mR²AG's four tokens."""

from dataclasses import dataclass, replace

from langgraph_reflect.core import mr2ag_format as tokens
from langgraph_reflect.core.errors import UnreadableReply
from langgraph_reflect.core.prompts import Prompts
from langgraph_reflect.core.retrieval import Judged, Match
from langgraph_reflect.graphs.run import Run
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply


@dataclass(frozen=True)
class TunedReader:
    chat: Chat
    prompts: Prompts
    name = "tuned"

    def draft(self, run: Run) -> str:
        return self._after(tokens.NO_RETRIEVAL, "draft", run.conversation()).text

    def needs_retrieval(self, run: Run) -> bool:
        options = tokens.RETRIEVAL, tokens.NO_RETRIEVAL
        chance = self.chat.choose("decide_retrieval", run.conversation(), *options)
        if chance is None:
            raise UnreadableReply(f"it began with neither {' nor '.join(options)}")
        return chance > 0.5

    def entries_to_read(self, entries: list[Match]) -> list[Match]:
        return entries

    def judge(self, run: Run, passage: Judged) -> None:
        turns = self._shown(run, passage)
        chance = self.chat.choose("judge_passage", turns, tokens.RELEVANT, tokens.IRRELEVANT)
        passage["relevance"], passage["relevant"] = chance, (chance or 0) > 0.5

    def answer(self, run: Run, passage: Judged) -> Reply:
        return self._after(tokens.RELEVANT, "read_passage", self._shown(run, passage))

    def _shown(self, run: Run, passage: Judged) -> list[Turn]:
        text = self.prompts.paragraph.format(
            title=passage["title"], passage=passage["text"], question=run.case["question"]
        )
        shown = Turn("user", [tokens.defused(text)])
        return [*run.conversation(), Turn("assistant", [tokens.RETRIEVAL]), shown]

    def _after(self, token: str, purpose: str, turns: list[Turn]) -> Reply:
        """A local model goes on from the token. A server takes no prefill, and writes its own."""
        prefill = [Turn("assistant", [token])] if self.chat.is_local else []
        reply = self.chat.converse(purpose, [*turns, *prefill], scored=True)
        return replace(reply, text=tokens.without_tokens(reply.text))
