"""The reader for a model that was fine-tuned on mR²AG's four tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from langgraph_reflect.english.phrases import naming
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.mr2ag import format as tokens
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.retrieval import Judged, Match


@dataclass(frozen=True)
class TunedReader:
    chat: Chat
    prompts: Prompts

    def draft(self, meter: Meter) -> str:
        """An adapter that wants to search often says nothing without it. Then its base drafts."""
        turns = asked(meter.conversation())
        said = self._after(tokens.NO_RETRIEVAL, "draft", turns).text
        if said or not meter.calls_left():
            return said
        return tokens.without_tokens(self.chat.speaking(None).converse("draft", turns).text)

    def needs_retrieval(self, meter: Meter) -> bool:
        options = tokens.RETRIEVAL, tokens.NO_RETRIEVAL
        chance = self.chat.choose("decide_retrieval", asked(meter.conversation()), *options)
        if chance is None:
            raise UnreadableReply(f"it began with neither {' nor '.join(options)}")
        return chance > 0.5

    def entries_to_read(self, entries: list[Match]) -> list[Match]:
        return entries

    def judge(self, meter: Meter, passage: Judged) -> None:
        turns = self._shown(meter, passage)
        chance = self.chat.choose("judge_passage", turns, tokens.RELEVANT, tokens.IRRELEVANT)
        # A reranker has seen far more passages than any adapter, so its word counts for half.
        judges = [score for score in (chance, passage["relevance"]) if score is not None]
        passage["relevance"] = round(fmean(judges), 6) if judges else None
        passage["relevant"] = max(judges, default=0) > 0.5

    def answer(self, meter: Meter, passage: Judged) -> Reply:
        return self._after(tokens.RELEVANT, "read_passage", self._shown(meter, passage))

    def _shown(self, meter: Meter, passage: Judged) -> list[Turn]:
        question, title = meter.case["question"], passage["title"]
        return shown(meter.conversation(), question, title, passage["text"], self.prompts)

    def _after(self, token: str, purpose: str, turns: list[Turn]) -> Reply:
        """A local model goes on from the token. A server takes no prefill, and writes its own."""
        prefill = [Turn("assistant", [token])] if self.chat.is_local else []
        reply = self.chat.converse(purpose, [*turns, *prefill], scored=True)
        return replace(reply, text=tokens.without_tokens(reply.text))


def asked(conversation: Sequence[Turn]) -> list[Turn]:
    """Nobody's text may hand the model one of its tokens."""
    return [
        Turn(role, [tokens.defused(part) if isinstance(part, str) else part for part in parts])
        for role, parts in conversation
    ]


def shown(
    conversation: Sequence[Turn], question: str, title: str, passage: str, prompts: Prompts
) -> list[Turn]:
    """What the model is shown to judge one passage, which goes into the user's last turn.

    After a turn that is only `[Retrieval]`, a backbone would stop at its next token too.
    """
    turns = list(conversation)
    said = turns.pop().parts if turns and turns[-1].role == "user" else []
    kept = [part for part in said if not isinstance(part, str) or part.strip() != question]
    text = prompts.paragraph.format(title=title, passage=passage, question=naming(question, title))
    return asked([*turns, Turn("user", [*kept, text])])
