"""A critic's look at a claim: it names a phrase, a tool finds that, and the model reads there."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

from langgraph_reflect.claims import spoken
from langgraph_reflect.english.answers import plain_answer
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.graphs.claims.deciding import Decider
from langgraph_reflect.graphs.claims.state import ClaimState, claims_like
from langgraph_reflect.graphs.looks.inquiry import Critic, Critique, Inquiry
from langgraph_reflect.graphs.looks.visual_prompts import VisualPromptGenerator
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.graphs.runtime.state import next_round
from langgraph_reflect.report import looks, new_step
from langgraph_reflect.report.claims import Checked, claim_of
from langgraph_reflect.report.looks import same_look

_UNABLE: dict[object, str] = {
    "unsupported": "could look for",
    "unreadable": "gave a readable reply on",
}


@dataclass(frozen=True)
class Search:
    """Its three steps are MIRROR's nodes. Each keeps its update in `meter.salvage`."""

    critics: Mapping[str, Critic]
    tool: VisualPromptGenerator
    decider: Decider

    def critique(self, state: ClaimState, meter: Meter, critic: str, claim: Checked) -> Critique:
        inquiry = self._inquiry(state, meter, claim)
        said = self.critics[critic].critique(inquiry)
        meter.salvage["pending_turn"] = inquiry.pending_turn
        return said

    def begin(self, state: ClaimState, meter: Meter, said: Critique, claim: Checked) -> bool:
        """Add the critique's step. True if it asks for a look that has not been taken."""
        earlier, request = state["steps"], said.request and said.request.copy()
        step = new_step(next_round(state), said.critic, said.text, claim["question"])
        answer = said.expected or spoken(claim["value"])
        step["expected"] = parse_question(claim["question"]).stance(answer)
        step["claim"], step["partial"], step["request"] = claim["id"], said.partial, request
        meter.salvage["steps"] = [*earlier, step]
        if not request:
            return False
        request["mark_type"] = meter.settings.mark or request["mark_type"]
        request["color"] = meter.settings.color or request["color"]
        # A small critic asks for each claim's looks apart, and others for those of the answer.
        rivals = (s for s in earlier if said.critic != "small" or s["claim"] == claim["id"])
        return not any(s["request"] and same_look(s["request"], request) for s in rivals)

    def ground_and_mark(self, state: ClaimState, meter: Meter) -> str | None:
        """Carry out the last step's request. If no grounder could, this says why."""
        *earlier, step = state["steps"]
        step = deepcopy(step)
        meter.salvage |= {"steps": [*earlier, step], "rounds": state["rounds"] + 1}
        self.tool.look(step, meter.pictures, meter.keep)
        if step["request"] and (cause := _UNABLE.get(step["grounding"])):
            return f"no grounder {cause} {step['request']['anchor']!r}"
        for measured in step["evidence"]:
            measured["answer"] = plain_answer(measured["says"])
        return None

    def read(self, state: ClaimState, meter: Meter) -> Update:
        """Make findings of what the last step's search measured, and of what the model reads."""
        if looks([step := state["steps"][-1]]):
            claim = next(claim for claim in state["claims"] if claim["id"] == step["claim"])
            inquiry = self._inquiry(state, meter, claim)
            alike = dict.fromkeys(claims_like(claim, state["claims"]), inquiry.findings)
            meter.salvage |= {"steps": inquiry.history, "readings": state["readings"] | alike}
            for measured in inquiry.step["evidence"]:
                inquiry.add(measured)
            self.critics[step["critic"]].revise(inquiry)
            meter.salvage["pending_turn"] = inquiry.pending_turn
        return meter.salvage

    def _inquiry(self, state: ClaimState, meter: Meter, claim: Checked) -> Inquiry:
        id, alike = claim["id"], claims_like(claim, state["claims"])
        history, findings = deepcopy(state["steps"]), deepcopy(state["readings"].get(id, []))
        return Inquiry(
            meter,
            claim_of(claim),
            [step for step in history if step["claim"] in alike],
            history,
            findings,
            [finding for by_claim in state["measured"] for finding in by_claim.get(id, [])],
            partial(self.decider.weigh, state, claim_of(claim)),
            max((finding["wave"] for finding in findings), default=0) + 1,
            state["pending_turn"],
        )
