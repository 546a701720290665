"""`ground_and_mark` and `look`: the chat model's turn, in the way that suits it."""

from dataclasses import dataclass

from langgraph_reflect.errors import UnreadableReply
from langgraph_reflect.graphs.claims.critique import shows_a_page
from langgraph_reflect.graphs.claims.state import ClaimState, Gap, needs_knowledge, updated
from langgraph_reflect.graphs.looks.capable.reading import CapableLook
from langgraph_reflect.graphs.looks.routing import Router, Way
from langgraph_reflect.graphs.looks.searching import Search
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
from langgraph_reflect.graphs.runtime.state import Stop, out_of_rounds

_WAYS: tuple[Way, ...] = "capable", "search", "tuned"


@dataclass(frozen=True)
class Looks:
    router: Router
    capable: CapableLook
    search: Search
    may_be_small: bool
    """Whether a model whose first reply is not the JSON that was asked for is taken for small."""

    def next_way(self, state: ClaimState, more_rounds: int = 0) -> Way | None:
        return next((way for way in _WAYS if self.router.waiting(way, state, more_rounds)), None)

    def cut_short(self, state: ClaimState) -> Stop | None:
        """The budget that ends the looks, if nothing else does."""
        rounds, calls = (state["case"]["settings"][key] for key in ("max_rounds", "max_calls"))
        if needs_knowledge(state) or self.next_way(state) or self.router.to_repair(state):
            return None
        if state["unaffordable"]:
            return Stop(kind="budget", reason=f"the budget of {calls} model calls is too small")
        has_more = self.next_way(state, 1) or self.router.to_repair(state, 1)
        return out_of_rounds(rounds, rounds) if has_more else None

    def ground_and_mark(self, state: ClaimState, meter: Meter) -> Update:
        way = self.next_way(state) or "capable"
        claim, *_ = claims = self.router.waiting(way, state)
        if way == "capable":
            return self.capable.ground_and_mark(state, meter, claims)
        said = self.search.critique(state, meter, "tuned" if way == "tuned" else "small", claim)
        if self.search.begin(state, meter, said, claim):
            unable = self.search.ground_and_mark(updated(state, meter.salvage), meter)
            meter.salvage["reasons"] = state["reasons"] | ({claim["id"]: unable} if unable else {})
        return meter.salvage

    def look(self, state: ClaimState, meter: Meter) -> Update:
        if state["stop"]:
            return {}
        if state["critic"] != "capable":
            return self.search.read(state, meter)
        try:
            return self.capable.look(state, meter)
        except UnreadableReply as error:
            if not (self.may_be_small and state["unplanned"] and state["rounds"] == 1):
                raise
            afresh: Update = {"steps": [], "rounds": 0, "places": {}}
            gaps = [Gap(why=str(error), claims="any")]
            return afresh | {"gaps": gaps, "critic": "small", "on_a_page": shows_a_page(meter)}
