"""`read_print`: a small model answers a question about a page from the rows that OCR has read."""

from collections.abc import Sequence
from dataclasses import dataclass

from langgraph_reflect.graphs.claims.state import ClaimState, announce_findings
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.graphs.runtime.nodes import Update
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

    def read_print(self, state: ClaimState, meter: Meter, claims: Sequence[Checked]) -> Update:
        """With no finding, the model goes on to read the pixels."""
        from langgraph_reflect.documents.lookup import passage_for, says

        claim, reader = claims[0], reader_of(self.text)
        update = meter.salvage = {"print_read": True}
        if not (passage := passage_for(claim["question"], meter.every_picture, reader)):
            return update
        prompt = self.prompts.read_rows.format(rows=passage.text, question=claim["question"])
        reply = self.chat.ask("read_rows", prompt, max_tokens=_MOST_TOKENS).text
        if not (printed := passage.read_as(reply)):
            return update
        both = {"value": printed.text, "region": printed.part.region(printed.text, printed.spans)}
        supports, cited = says(claim["value"], printed.text), printed.part.quoted(printed.spans)
        findings = [
            found(TEXT, 0, supports, note=f"printed in {cited!r}", **both),
            found(MODEL, 1, supports, view="rows", note=reply, **both),
        ]
        announce_findings(meter, TEXT, {claim["id"]: findings})
        return {**update, "measured": [{claim["id"]: findings}]}
