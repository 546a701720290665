"""`ground_and_mark` and `look`: the chat model's turn, in the way that suits it."""

from dataclasses import dataclass

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.combined.capable import CapableLooks
from langgraph_reflect.graphs.combined.critique import shows_a_page
from langgraph_reflect.graphs.combined.deciding import Decider
from langgraph_reflect.graphs.combined.planning import ReleasedForm
from langgraph_reflect.graphs.combined.small import SmallLooks, steps_for
from langgraph_reflect.graphs.combined.state import ClaimState, Gap, needs_knowledge
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.graphs.state import Stop, out_of_rounds
from langgraph_reflect.report.claims import Checked


@dataclass(frozen=True)
class Looks:
    capable: CapableLooks
    small: SmallLooks
    decider: Decider

    def waiting(self, state: ClaimState, more_rounds: int = 0) -> list[Checked]:
        """The open claims that can have another look, within `max_rounds`."""
        rounds = state["case"]["settings"]["max_rounds"] + more_rounds
        fitted = self.decider.calibration_for(state)
        skipped = fitted.skipped_kinds if fitted else []
        if state["looker"] == "small":
            claims = self.small.waiting(state, skipped)
            claims = [each for each in claims if not self.decider.is_beyond_checker(state, each)]
            return [claim for claim in claims if len(steps_for(claim, state)) < rounds]
        if state["looker"] == "capable" and state["rounds"] < rounds:
            return self.capable.waiting(state, skipped)
        return []

    def cut_short(self, state: ClaimState) -> Stop | None:
        """If it is only a budget that ends the looks."""
        rounds, calls = (state["case"]["settings"][key] for key in ("max_rounds", "max_calls"))
        if needs_knowledge(state) or self.waiting(state):
            return None
        if state["unaffordable"]:
            return Stop(kind="budget", reason=f"the budget of {calls} model calls is too small")
        return out_of_rounds(rounds, rounds) if self.waiting(state, 1) else None

    def ground_and_mark(self, state: ClaimState, meter: Meter) -> Update:
        way = self.small if state["looker"] == "small" else self.capable
        try:
            return way.ground_and_mark(state, meter, self.waiting(state))
        except ReleasedForm as form:
            gaps = [Gap(why=str(form), claims="any")]
            return {"looker": "papers", "pending_turn": form.reply, "gaps": gaps}

    def look(self, state: ClaimState, meter: Meter) -> Update:
        if state["stop"] or state["looker"] == "papers":
            return {}
        if state["looker"] == "capable":
            return self._capably(state, meter)
        id = state["steps"][-1]["claim"]
        origin = next(claim["origin"] for claim in state["claims"] if claim["id"] == id)
        return self.small.look(state, meter, self.decider.calibration_for(state, origin))

    def _capably(self, state: ClaimState, meter: Meter) -> Update:
        try:
            return self.capable.look(state, meter)
        except UnreadableReply as error:
            if not state["unplanned"] or state["rounds"] > 1:
                raise
            afresh: Update = {"steps": [], "rounds": 0, "places": {}}
            afresh["gaps"] = [Gap(why=str(error), claims="any")]
            if isinstance(error, ReleasedForm):
                return afresh | {"looker": "papers", "pending_turn": error.reply}
            return afresh | {"looker": "small", "on_a_page": shows_a_page(meter)}
