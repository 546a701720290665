"""`read_print`: a small model answers a question about a page from the rows that OCR has read."""

from dataclasses import dataclass

from langgraph_reflect.checking.calibration import same_model
from langgraph_reflect.graphs.combined.state import ClaimState, Filed, needs_knowledge, open_claims
from langgraph_reflect.graphs.meter import Meter
from langgraph_reflect.graphs.nodes import Update
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.claims import MODEL, TEXT, Checked, found
from langgraph_reflect.verifiers.text import Text, reader_of

_MOST_TOKENS = 32


@dataclass(frozen=True)
class PrintReader:
    chat: Chat
    prompts: Prompts
    text: Text

    def waiting(self, state: ClaimState) -> Checked | None:
        """Only the model's own answer: what it makes of a few rows must not outvote another's."""
        case = state["case"]
        is_own = state["looker"] == "small" and same_model(self.chat.name, case["drafted_by"])
        if not (is_own and case["images"] and case["settings"]["max_rounds"]):
            return None
        if state["print_read"] or needs_knowledge(state):
            return None
        answers = (c for c in open_claims(state) if c["origin"] == "draft" and c["kind"] == "text")
        return next((each for each in answers if each["question"] == state["asked"]), None)

    def read_print(self, state: ClaimState, meter: Meter) -> Update:
        """With no finding, the model goes on to read the pixels."""
        from langgraph_reflect.documents.lookup import passage_for, says

        claim, update = self.waiting(state), {"print_read": True}
        assert claim
        meter.salvage = update
        if not (
            passage := passage_for(claim["question"], meter.every_picture, reader_of(self.text))
        ):
            return update
        prompt = self.prompts.read_rows.format(rows=passage.text, question=claim["question"])
        reply = self.chat.ask("read_rows", prompt, max_tokens=_MOST_TOKENS).text
        if not (printed := passage.read_as(reply)):
            return update
        region, cited = (
            printed.part.region(printed.text, printed.spans),
            printed.part.quoted(printed.spans),
        )
        both = {"value": printed.text, "region": region}
        supports = says(claim["value"], printed.text)
        findings = [
            found(TEXT, 0, supports, note=f"printed in {cited!r}", **both),
            found(MODEL, 1, supports, view="rows", note=reply, **both),
        ]
        filed = [Filed(claim=claim["id"], finding=each) for each in findings]
        meter.announce(verifier=TEXT, findings=filed)
        return {**update, "findings": filed}
