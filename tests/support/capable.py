"""A capable model that answers each request by its purpose, whatever their order."""

import json
import re

from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.verifiers import Finding

PURPOSES = {
    "claims": "plan",
    "fields": "locate",
    "answers": "read",
    "verdicts": "judge",
    "passages": "reword",
}


def purpose_of(messages):
    wanted = re.search(r'nothing else:\n\{"(\w+)"', messages[-1].text)
    return PURPOSES.get(wanted[1], "other") if wanted else "draft"


def entries_in(messages):
    return [json.loads(line) for line in re.findall(r'(?m)^\{"number".*', messages[-1].text)]


def box(number):
    return {"left": 90 * number % 800, "top": 300, "right": 90 * number % 800 + 80, "bottom": 380}


def claim(quote, question, value=None, kind="text", **more):
    value = quote if value is None else value
    return {"quote": quote, "question": question, "value": value, "kind": kind, **more}


class Capable:
    """`sees` has what the crops show, by a word of the question. A tuple is read in turn."""

    def __init__(self, sees, claims=(), draft="", verdict="reading", rewords=None, **replies):
        self.sees, self.claims, self.verdict, self.rewords = sees, claims, verdict, rewords or {}
        self.replies, self.reads = {"draft": draft, **replies}, {}
        self.model = ScriptedModel(self.reply)

    @property
    def purposes(self):
        return [purpose_of(messages) for messages in self.model.calls]

    def requests(self, purpose):
        return [each for each in self.model.calls if purpose_of(each) == purpose]

    def reply(self, messages):
        purpose = purpose_of(messages)
        if purpose in self.replies:
            given = self.replies[purpose]
            return given(messages) if callable(given) else given
        return getattr(self, purpose)(messages)

    def plan(self, _):
        return {"claims": [{"box": box(n), **each} for n, each in enumerate(self.claims)]}

    def locate(self, messages):
        fields = json.loads(re.search(r"answer: (\{.*\})", messages[-1].text)[1])
        return {
            "fields": [
                {"number": int(n), "question": f"What is {at}?", "box": box(int(n))}
                for n, at in fields.items()
            ]
        }

    def read(self, messages):
        answers = []
        for each in entries_in(messages):
            word = next((word for word in self.sees if word in each["question"]), None)
            seen, self.reads[word] = self.sees.get(word), self.reads.get(word, -1) + 1
            seen = seen[self.reads[word]] if isinstance(seen, tuple) else seen
            answers.append({"number": each["number"], "answer": seen})
        return {"answers": answers}

    def judge(self, messages):
        listed = entries_in(messages)
        return {"verdicts": [{"number": e["number"], "verdict": self.verdict} for e in listed]}

    def reword(self, messages):
        listed = [e for e in entries_in(messages) if e["passage"] in self.rewords]
        texts = [{"number": e["number"], "text": self.rewords[e["passage"]]} for e in listed]
        return {"passages": texts}


def knowing(values, name="known", **more):
    """A verifier that knows the right value of some fields, by pointer."""

    def verify(claims, scene):
        for each in (each for each in claims if each.id in values):
            yield Finding(each.id, values[each.id] == each.value, values[each.id], **more)

    verify.__name__ = name
    return verify
