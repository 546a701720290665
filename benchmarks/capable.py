"""A scripted stand-in for a capable model, which answers each request by its purpose."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from langgraph_reflect.testing import ScriptedModel

PURPOSES = {
    "working": "opinion",
    "claims": "plan",
    "fields": "locate",
    "values": "fields",
    "repairs": "repair",
    "answers": "read",
    "verdicts": "judge",
    "passages": "reword",
}


Messages = list[BaseMessage]


def purpose_of(messages: Messages) -> str:
    wanted = re.search(r'nothing else:\n\{"(\w+)"', messages[-1].text)
    return PURPOSES.get(wanted[1], "other") if wanted else "draft"


def entries_in(messages: Messages) -> list[Any]:
    return [json.loads(line) for line in re.findall(r'(?m)^\{"number".*', messages[-1].text)]


def box(number: int) -> dict[str, int]:
    return {"left": 90 * number % 800, "top": 300, "right": 90 * number % 800 + 80, "bottom": 380}


def claim(
    quote: str, question: str, value: Any = None, kind: str = "text", **more: Any
) -> dict[str, Any]:
    value = quote if value is None else value
    return {"quote": quote, "question": question, "value": value, "kind": kind, **more}


class Capable:
    """`sees` has what is shown, by a word of the question or pointer. A tuple is read in turn."""

    def __init__(
        self,
        sees: Mapping[Any, Any],
        claims: Sequence[dict[str, Any]] = (),
        draft: Any = "",
        verdict: str = "reading",
        rewords: Mapping[str, str] | None = None,
        **replies: Any,
    ) -> None:
        self.sees, self.claims, self.verdict, self.rewords = sees, claims, verdict, rewords or {}
        self.replies, self.reads = {"draft": draft, **replies}, dict[Any, int]()
        self.model = ScriptedModel(self.reply)

    @property
    def purposes(self) -> list[str]:
        return [purpose_of(messages) for messages in self.model.calls]

    def requests(self, purpose: str) -> list[Messages]:
        return [each for each in self.model.calls if purpose_of(each) == purpose]

    def reply(self, messages: Messages) -> Any:
        purpose = purpose_of(messages)
        if purpose in self.replies:
            given = self.replies[purpose]
            return given(messages) if callable(given) else given
        return getattr(self, purpose)(messages)

    def opinion(self, messages: Messages) -> Any:
        """It has the kind, the thing and the box of the first claim."""
        first = {"box": box(0), **next(iter(self.claims), {})}
        question = messages[-1].text.partition("Answer that from")[0]
        like = {key: first.get(key) for key in ("kind", "thing", "box")}
        return {"value": self._seen(question), **like}

    def plan(self, _: Messages) -> Any:
        return {"claims": [{"box": box(n), **each} for n, each in enumerate(self.claims)]}

    def locate(self, messages: Messages) -> Any:
        fields = json.loads(re.findall(r"answer: (\{.*\})", messages[-1].text)[0])
        return {
            "fields": [
                {"number": int(n), "question": f"What is {at}?", "box": box(int(n))}
                for n, at in fields.items()
            ]
        }

    def read(self, messages: Messages) -> Any:
        listed = entries_in(messages)
        answers = [{"number": e["number"], "answer": self._seen(e["question"])} for e in listed]
        return {"answers": answers}

    def fields(self, messages: Messages) -> Any:
        """It is unsure of what `sees` lacks."""
        seen = ((entry["number"], self._seen(entry["field"])) for entry in entries_in(messages))
        return {"values": [{"number": n, "value": v, "unsure": v is None} for n, v in seen]}

    def repair(self, messages: Messages) -> Any:
        """It repairs fields, and leaves lists as they are."""
        seen = ((e["number"], self._seen(e.get("field", ""))) for e in entries_in(messages))
        return {"repairs": [{"number": number, "value": value} for number, value in seen]}

    def _seen(self, question: str) -> Any:
        word = next((word for word in self.sees if word in question), None)
        seen, self.reads[word] = self.sees.get(word), self.reads.get(word, -1) + 1
        return seen[self.reads[word]] if isinstance(seen, tuple) else seen

    def judge(self, messages: Messages) -> Any:
        listed = entries_in(messages)
        return {"verdicts": [{"number": e["number"], "verdict": self.verdict} for e in listed]}

    def reword(self, messages: Messages) -> Any:
        listed = [e for e in entries_in(messages) if e["passage"] in self.rewords]
        texts = [{"number": e["number"], "text": self.rewords[e["passage"]]} for e in listed]
        return {"passages": texts}
