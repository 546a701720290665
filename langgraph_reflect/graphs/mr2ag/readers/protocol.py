"""What the mR²AG graph needs from a model, and the parts that readers share."""

from typing import Protocol

from langgraph_reflect.english.answers import read_yes_no
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.models.replies import Reply
from langgraph_reflect.report.retrieval import Judged, Match


class Reader(Protocol):
    @property
    def name(self) -> str: ...

    def needs_retrieval(self, meter: Meter) -> bool:
        """Raises `UnreadableReply` if the model does not say."""

    def entries_to_read(self, entries: list[Match]) -> list[Match]: ...

    def judge(self, meter: Meter, passage: Judged) -> None:
        """Set its `relevance` and `relevant`. A reranker may have left its own `relevance`."""

    def answer(self, meter: Meter, passage: Judged) -> Reply: ...


def chance_of_yes(reply: Reply) -> float | None:
    """Without log-probabilities, a yes is 1 and a no is 0."""
    if reply.yes is not None:
        return reply.yes
    said = read_yes_no(reply.text)
    return None if said is None else float(said)
