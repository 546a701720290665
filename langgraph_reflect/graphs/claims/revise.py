"""`revise`: apply the decisions, with a capable model's help where the grammar must change."""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph.errors import GraphBubbleUp
from pydantic import BaseModel

from langgraph_reflect.checking.apply import Reword, apply_decisions
from langgraph_reflect.checking.calibration import same_model
from langgraph_reflect.checking.changes import Change, Span
from langgraph_reflect.checking.rewrite import by_passage, needs_rewording
from langgraph_reflect.claims import POLAR, spoken
from langgraph_reflect.errors import logger
from langgraph_reflect.graphs.claims.state import ClaimState, needs_knowledge
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.graphs.runtime.state import pages_of, schema_of
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import parse_entries
from langgraph_reflect.prompts import Prompts, numbered_lines
from langgraph_reflect.report.claims import is_doubted


class _Passage(BaseModel):
    number: int
    text: str


class Passages(BaseModel):
    passages: list[_Passage]


def revised(state: ClaimState, chat: Chat | None, reword: Reword) -> Update:
    """The state's answer and claims, after its decisions."""
    case, is_looked_up = state["case"], needs_knowledge(state)
    is_own = chat and same_model(chat.name, case["drafted_by"])
    answer, claims = apply_decisions(
        case["draft"],
        state["claims"],
        schema=schema_of(state),
        pages=pages_of(case),
        question=None if is_looked_up else state["asked"],
        keeps_wording=not is_own and state["critic"] != "capable",
        reword=reword,
    )
    for claim in claims:
        for row in claim.get("added", []):
            if own := state["added"].get(f"{claim['id']}/{row['index']}"):
                row["claims"] = own
                claim["doubted"] = claim["doubted"] or any(map(is_doubted, own))
    return {"claims": claims, "answer": answer}


@dataclass(frozen=True)
class Reviser:
    chat: Chat | None
    prompts: Prompts

    def revise(self, state: ClaimState, meter: Meter) -> Update:
        is_capable = state["critic"] == "capable"
        return revised(state, self.chat, self._reworded if is_capable else lambda *_: {})

    def _reworded(self, draft: str, changes: Sequence[Change]) -> dict[Span, str]:
        """One call for the passages that code cannot mend well. If it fails, code does its best."""
        passages = [p for p in by_passage(draft, changes).items() if needs_rewording(draft, *p)]
        if not (passages and self.chat):
            return {}
        lines = numbered_lines(
            {"passage": draft[slice(*span)], "changes": [_in_words(draft, c) for c in own]}
            for span, own in passages
        )
        turn = Turn("user", [self.prompts.reword.format(passages=lines)])
        try:
            entries = parse_entries(Passages, self.chat.converse("reword", [turn], schema=Passages))
        except GraphBubbleUp:
            raise
        except Exception as error:
            logger.debug("the model did not reword the answer: %s", type(error).__name__)
            return {}
        texts = {entry.number: entry.text for entry in entries}
        return {span: texts[n] for n, (span, _) in enumerate(passages, 1) if n in texts}


def _in_words(draft: str, change: Change) -> dict[str, str]:
    claim, value, _ = change
    wrong = {"wrong words": draft[slice(*change.span)]}
    if value is None:
        return {**wrong, "do": "remove this claim"}
    right = spoken(value).lower().strip(".") if claim.kind in POLAR else str(value)
    return {**wrong, "do": "correct them", "question": claim.question, "right answer": right}
