"""Listing the facts of a draft and judging them by passages: by a capable model or an extractor."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from langgraph_reflect.checking.split import numbered, span_of
from langgraph_reflect.claims import Claim
from langgraph_reflect.english.answers import contains, normalize
from langgraph_reflect.english.details import NUMBER, about, details_in
from langgraph_reflect.english.phrases import naming
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.graphs.mr2ag.quantities import Quantity, quantities_in, states
from langgraph_reflect.graphs.runtime.meter import Meter
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.limits import LONGEST_SENTENCE
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.structured import Text, parse_entries
from langgraph_reflect.models.text import Extractor
from langgraph_reflect.prompts import Prompts
from langgraph_reflect.report.claims import PASSAGES, StoredFinding, found
from langgraph_reflect.report.retrieval import Judged, Passage

_RELEVANT = 0.5
_DOUBTS_FROM, _CORRECTS_FROM = 0.3, 0.7
"""Of a passage's relevance times the extractor's score."""
_ANSWERS_FROM = 0.3


class _Fact(BaseModel):
    quote: Text
    question: str


class Facts(BaseModel):
    facts: list[_Fact]


class _Verdict(BaseModel):
    claim: int
    verdict: str
    passage: int | None = None
    right: Text = None


class Verdicts(BaseModel):
    verdicts: list[_Verdict]


@dataclass(frozen=True)
class CapableFacts:
    """Two calls for the whole paragraph."""

    chat: Chat
    prompts: Prompts

    def listed(self, meter: Meter, asked: str) -> list[Claim]:
        draft, facts = meter.case["draft"], list[Claim]()
        turns = [Turn("user", [asked]), Turn("assistant", [draft])]
        turns.append(Turn("user", [self.prompts.list_facts.format()]))
        for said in parse_entries(Facts, self.chat.converse("list_facts", turns, schema=Facts)):
            if at := span_of(said.quote or "", said.question, draft, [fact.at for fact in facts]):
                facts.append(_fact(draft, at[0], at[1], said.question))
        return numbered(facts)

    def judged(
        self, meter: Meter, facts: Sequence[Claim], passages: Sequence[Sequence[Judged]]
    ) -> dict[str, StoredFinding]:
        """A finding by the fact's id. `passages` has each fact's own, best first."""
        distinct = {(p["entry"], p["text"]): p for own in passages for p in own}
        shown, claims = dict(enumerate(distinct.values(), 1)), dict(enumerate(facts, 1))
        prompt = self.prompts.check_facts.format(
            passages=_lines(
                {"passage": n, "of": p["title"], "text": p["text"]} for n, p in shown.items()
            ),
            facts=_lines(
                {"claim": n, "in": c.statement, "words": c.value} for n, c in claims.items()
            ),
        )
        reply = self.chat.converse("check_facts", [Turn("user", [prompt])], schema=Verdicts)
        findings, drafted = {}, quantities_in(meter.case["draft"])
        for said in parse_entries(Verdicts, reply):
            fact, passage, verdict = claims.get(said.claim), shown.get(said.passage), said.verdict
            if fact and passage and verdict.lower() in ("supported", "contradicted"):
                supports = verdict.lower() == "supported"
                own = _numbers_of(fact, drafted) if supports else []
                if any(_has_only_in_another_unit(passage["text"], number) for number in own):
                    continue
                # Words that the passage does not have are the model's own, and correct nothing.
                right = said.right if not supports and _has(passage["text"], said.right) else None
                findings[fact.id] = _finding(passage, supports, right, supports or bool(right))
        return findings


@dataclass(frozen=True)
class ExtractedFacts:
    """With no model call: the words that answer the question, and every number and name."""

    extractor: Extractor

    def listed(self, meter: Meter, asked: str) -> list[Claim]:
        draft = meter.case["draft"]
        facts = [
            _fact(draft, first + start, first + end, question)
            for first, last in sentence_spans(draft)
            for start, end, question in details_in(draft[first:last][:LONGEST_SENTENCE])
        ]
        if parse_question(asked).kind in ("short", "count"):
            start, end, score = self.extractor.extract(asked, draft)
            is_listed = any(f.at[0] < end and start < f.at[1] for f in facts)  # type: ignore[index,operator]
            if score >= _ANSWERS_FROM and not is_listed:
                facts.insert(0, _fact(draft, start, end, asked))
        return numbered(facts)

    def judged(
        self, meter: Meter, facts: Sequence[Claim], passages: Sequence[Sequence[Judged]]
    ) -> dict[str, StoredFinding]:
        findings, drafted = {}, quantities_in(meter.case["draft"])
        for fact, own in zip(facts, passages, strict=True):
            if finding := self._judged(fact, _numbers_of(fact, drafted), own):
                findings[fact.id] = finding
        return findings

    def _judged(
        self, fact: Claim, claimed: Sequence[Quantity], passages: Sequence[Judged]
    ) -> StoredFinding | None:
        relevant = [passage for passage in passages if _relevance(passage) >= _RELEVANT]
        if holding := next((own for own in relevant if _bears_out(own, fact, claimed)), None):
            return _finding(holding, True, None, True)
        rivals = list(self._rivals(fact, claimed, relevant))
        score, words, passage = max(rivals, key=lambda rival: rival[0], default=(0, "", None))
        if passage is None or score < _DOUBTS_FROM:
            return None
        is_sure = score >= _CORRECTS_FROM and passage["relevance"] is not None
        # A name has synonyms, and a range may hold the draft's number.
        corrects = is_sure and all(map(_is_one_number, (words, fact.value)))
        return _finding(passage, False, words, corrects)

    def _rivals(
        self, fact: Claim, claimed: Sequence[Quantity], passages: Sequence[Judged]
    ) -> Iterator[tuple[float, str, Judged]]:
        for passage in passages:
            question = naming(about(fact.question, passage["title"]), passage["title"])
            start, end, score = self.extractor.extract(question, passage["text"])
            words = passage["text"][start:end]
            if claimed and NUMBER.fullmatch(fact.value):
                words = _rival_number(fact, claimed[0], passage["text"], start, end)
            elif _has(fact.statement, words):
                continue
            if words:
                yield score * _relevance(passage), words, passage


FactReader = CapableFacts | ExtractedFacts


def _numbers_of(fact: Claim, drafted: Sequence[Quantity]) -> list[Quantity]:
    """Those of the draft that lie in the fact's own words."""
    start, end = fact.at if isinstance(fact.at, list) else (0, 0)
    return [number for number in drafted if start <= number.start < end]


def _bears_out(passage: Judged, fact: Claim, claimed: Sequence[Quantity]) -> bool:
    """Whether it has the fact's words, and says of each number what the draft does."""
    printed = quantities_in(passage["text"])
    is_bare = claimed and NUMBER.fullmatch(fact.value)
    has_words = is_bare or _has(passage["text"], fact.value)
    return bool(has_words) and all(states(printed, number, passage["title"]) for number in claimed)


def _has_only_in_another_unit(text: str, claimed: Quantity) -> bool:
    units = {found.unit for found in quantities_in(text) if found.number == claimed.number}
    return bool(claimed.unit and units) and units.isdisjoint([claimed.unit, ()])


def _rival_number(fact: Claim, claimed: Quantity, text: str, start: int, end: int) -> str:
    """A number or range in that part of the text, in the fact's unit, that the draft lacks."""
    printed = quantities_in(text)
    drafted = {(quantity.number, quantity.unit) for quantity in quantities_in(fact.statement)}
    for match in NUMBER.finditer(text, start, end):
        own = [number for number in printed if match.start() <= number.start < match.end()]
        if not own or any((quantity.number, quantity.unit) in drafted for quantity in own):
            continue
        if "what year" in fact.question and not claimed.unit:
            is_alike = len(match[0]) == len(fact.value)
        else:
            is_alike = (own[0].unit, own[0].counted) == (claimed.unit, claimed.counted)
        if is_alike:
            return match[0]
    return ""


def _is_one_number(words: str) -> bool:
    return bool(NUMBER.fullmatch(words)) and not re.search(r"[ \u2013]|\d-", words)


def _relevance(passage: Judged) -> float:
    """Without a reranker, only the search vouches for it."""
    return 1 if passage["relevance"] is None else passage["relevance"]


def _fact(draft: str, start: int, end: int, question: str) -> Claim:
    around = [span for span in sentence_spans(draft) if span[0] < end and start < span[1]]
    sentence = draft[around[0][0] : around[-1][1]] if around else draft[start:end]
    return Claim("", "draft", [start, end], sentence, "text", draft[start:end], question)


def _has(text: str, words: str | None) -> bool:
    return bool(words and normalize(words) and contains(normalize(text), normalize(words)))


def _lines(objects: Iterator[dict[str, Any]]) -> str:
    return "\n".join(json.dumps(entry, ensure_ascii=False) for entry in objects)


def _finding(passage: Judged, supports: bool, words: str | None, decisive: bool) -> StoredFinding:
    passage["relevant"], passage["answer"] = True, words
    entry, title, text = passage["entry"], passage["title"], passage["text"]
    said = "agrees" if supports else f"says {words!r}" if words else "disagrees"
    return found(
        PASSAGES,
        1,
        supports,
        value=words,
        note=f"a passage of {title or entry!r} {said}",
        decisive=decisive,
        passage=Passage(entry=entry, title=title, text=text, score=passage["relevance"]),
    )
