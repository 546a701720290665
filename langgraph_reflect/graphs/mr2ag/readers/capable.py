"""The reader for a model that can follow a prompt."""

from dataclasses import dataclass

from langgraph_reflect.english.answers import read_yes_no
from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.prompts import Prompts, quoted
from langgraph_reflect.report.retrieval import Judged, Match


@dataclass(frozen=True)
class CapableReader:
    chat: Chat
    prompts: Prompts

    def needs_retrieval(self, meter: Meter) -> bool:
        prompt = self.prompts.needs_knowledge.format(question=meter.case["question"])
        reply = self.chat.ask("decide_retrieval", *meter.pictures, prompt, max_tokens=8)
        if (chance := _chance_of_yes(reply)) is None:
            raise UnreadableReply(f"neither yes nor no: {reply.text[:80]!r}")
        return chance > 0.5

    def entries_to_read(self, entries: list[Match]) -> list[Match]:
        return entries

    def judge(self, meter: Meter, passage: Judged) -> None:
        reply = self._ask("judge_passage", self.prompts.judge_passage, meter, passage, 8)
        set_relevance(passage, reply)

    def answer(self, meter: Meter, passage: Judged) -> Reply:
        return self._ask("read_passage", self.prompts.answer_from_passage, meter, passage, 96)

    def _ask(self, purpose: str, template: str, meter: Meter, passage: Judged, most: int) -> Reply:
        text = quoted(passage=f"{passage['title']}: {passage['text']}")
        prompt = template.format(**text, question=meter.case["question"])
        return self.chat.ask(purpose, *meter.pictures, prompt, max_tokens=most)


def set_relevance(passage: Judged, reply: Reply) -> None:
    """Note in a passage the model's reply to whether it is relevant."""
    passage["relevance"] = _chance_of_yes(reply)
    passage["relevant"] = (passage["relevance"] or 0) > 0.5


def _chance_of_yes(reply: Reply) -> float | None:
    """Without log-probabilities, a yes is 1 and a no is 0."""
    if reply.yes is not None:
        return reply.yes
    said = read_yes_no(reply.text)
    return None if said is None else float(said)
