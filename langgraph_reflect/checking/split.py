"""Splitting a draft into claims without a model: a record by code, and prose by grammar."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from langgraph_reflect.checking.records import Record, fields_of, parts_of, pointer_to
from langgraph_reflect.checking.schema import Schema
from langgraph_reflect.checking.short_answers import answer_claim
from langgraph_reflect.claims import Claim, Kind
from langgraph_reflect.english.mentions import mentions_in, says_only
from langgraph_reflect.english.phrases import head, mentions
from langgraph_reflect.english.questions import parse_question
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.values.compare import kind_of

_MOST_SENTENCES = 1000
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_CLAUSE_END = re.compile(r"[\n;]|[.,!?]\s")
_DEFINITE = re.compile(r"\b(?:the|this|these) (?:\w+ )?$", re.IGNORECASE)
_REFERS_BACK = re.compile(
    r"(?:it|its|they|their|one|both|each|the other|these|this)\b", re.IGNORECASE
)


def record_claims(record: Any, skipped: Sequence[str], schema: Schema | None) -> list[Claim]:
    """One for each value and each list, in the order in which they are written."""
    names, claims = _names_in(record), []
    for pointer, value in fields_of(record, skipped):
        name, meaning = names[pointer], schema.describe(pointer, record) if schema else ""
        kind: Kind
        if isinstance(value, list):
            kind, value, question = "list", len(value), f"How many items has {name}?"
            statement = f"{name} has {value} item{'' if value == 1 else 's'}"
        else:
            kind, question = kind_of(value), f"What is the value of {name}?"
            statement = f"{name} is {_as_json(value)}"
        question += f" ({meaning})" if meaning else ""
        claims.append(
            Claim(pointer, "draft", pointer, statement, kind, value, question, "", meaning)
        )
    return claims


def item_claim(of_list: Claim, pointer: str, item: Any) -> Claim:
    """That an item of that list has a printed row of its own."""
    list_name = of_list.statement.rpartition(" has ")[0]
    name = f"item {int(pointer.rpartition('/')[2]) + 1} of {list_name}"
    statement, question = f"{name} is {_as_json(item)}", f"Is {name} printed?"
    return Claim(pointer, of_list.origin, pointer, statement, "item", item, question)


def _names_in(record: Any) -> dict[str, str]:
    """By pointer, such as `"price" of item 2 of "rows"`."""
    names, quoted = {"": "the record"}, cache(_as_json)
    for pointer, part in parts_of(record):
        of = f" of {names[pointer]}" if pointer else ""
        if isinstance(part, dict):
            names.update({pointer_to(key, pointer): quoted(key) + of for key in part})
        elif isinstance(part, list):
            names.update({f"{pointer}/{n}": f"item {n + 1}{of}" for n in range(len(part))})
    return names


def prose_claims(question: str, draft: str) -> list[Claim]:
    """The answer to a short question, then the things that other sentences name, then the rest."""
    spans, claims = sentence_spans(draft)[:_MOST_SENTENCES], list[Claim]()
    if spans and parse_question(question).kind != "free":
        end = _end_of_answer(question, draft, spans)
        start = spans[0][0] if end < spans[-1][1] else len(draft) - len(draft.lstrip())
        answer = answer_claim("", question, draft[start:end], [start, end])
        if answer.kind != "statement":
            claims, spans = [answer], [span for span in spans if span[0] >= end]
    claims += [claim for span in spans for claim in _in_sentence(draft, *span)]
    return numbered([*_with_full_names(claims, draft)])


def around_record(record: Record) -> list[Claim]:
    """What a text says besides its code block. Only the record can be changed."""
    outside = f"{record.text[: record.start]}\n{record.text[record.end :]}"
    sentences = (outside[start:end] for start, end in sentence_spans(outside))
    said = (each for each in sentences if not each.startswith("```") and not each.endswith(":"))
    return [Claim("", "draft", None, each, "statement", each) for each in said]


def passed_over(claims: Sequence[Claim], draft: str) -> list[Claim]:
    """The things and counts in the sentences of which `claims` say nothing."""
    spans = [claim.at for claim in claims if isinstance(claim.at, list)]
    return [
        claim
        for start, end in sentence_spans(draft)[:_MOST_SENTENCES]
        if not any(first < end and start < last for first, last in spans)
        for claim in _in_sentence(draft, start, end)
        if claim.kind != "statement"
    ]


def numbered(claims: Sequence[Claim]) -> list[Claim]:
    return [
        claim if isinstance(claim.at, str) else replace(claim, id=f"c{number}")
        for number, claim in enumerate(claims, 1)
    ]


def _with_full_names(claims: Sequence[Claim], draft: str) -> Iterator[Claim]:
    """After "a teddy bear", "the bear" is that one."""
    named: dict[str, str] = {}
    for claim in claims:
        if claim.kind == "mention" and isinstance(claim.at, list):
            first = named.setdefault(claim.subject.rpartition(" ")[2], claim.subject)
            if " " not in claim.subject and _DEFINITE.search(draft[: claim.at[0]][-30:]):
                claim = replace(claim, subject=first, question=f"Can you see any {first}?")
        yield claim


def _end_of_answer(question: str, draft: str, spans: Sequence[tuple[int, int]]) -> int:
    """A yes, a no or a count takes in the sentences that go on about it. Text may be anywhere."""
    asked = parse_question(question)
    if asked.is_open:
        return spans[-1][1]
    noun, end = head(asked.subject).rpartition(" ")[2], spans[0][1]
    for start, stop in spans[1:]:
        if not (_REFERS_BACK.match(draft, start) or mentions(draft[start:stop], noun)):
            break
        end = stop
    return end


def _in_sentence(draft: str, start: int, end: int) -> Iterator[Claim]:
    sentence = draft[start:end]
    found = list(mentions_in(sentence))
    for (first, last), count, counted in found:
        words, at = sentence[first:last], [start + first, start + last]
        thing = words.lower()
        asked = f"Can you see any {thing}?"
        yield Claim("", "draft", at, f"The picture shows: {thing}", "mention", words, asked, thing)
        if counted:
            at, asked = [start + each for each in counted], f"How many {thing} are there?"
            yield Claim(
                "", "draft", at, f"There are {count} {thing}.", "count", count, asked, thing
            )
    if not says_only(sentence, found):
        yield Claim("", "draft", [start, end], sentence, "statement", sentence)


def span_of(quote: str, hint: str, draft: str, taken: Sequence[Any] = ()) -> list[int] | None:
    """Where a model's quote stands. Of several places, the one nearest to the hint's words."""
    pattern = r"\s+".join(map(re.escape, quote.split()))
    whole = rf"(?<![0-9A-Za-z])(?<!\d[.,]){pattern}(?![0-9A-Za-z]|[.,]\d)"
    tries = (list(re.finditer(whole, draft, flags)) for flags in (0, re.IGNORECASE))
    if not pattern or not (places := next(filter(None, tries), None)):
        return None
    wanted = set(re.findall(r"\w+", hint.lower())) - set(re.findall(r"\w+", quote.lower()))
    near = [
        each for each in re.finditer(r"\w{3,}", draft) if each[0].lower() in wanted - {"the", "and"}
    ]

    def nearness(place: re.Match[str], word: re.Match[str]) -> float:
        """A label stands before its value more often than after it, and in the same clause."""
        start, end = min(place.end(), word.end()), max(place.start(), word.start())
        is_apart = _CLAUSE_END.search(draft, start, end)
        return (
            (1.2 if word.start() < place.start() else 1)
            / (max(end - start, 1) + 5)
            / (10 if is_apart else 1)
        )

    def fit(place: re.Match[str]) -> tuple[float, bool]:
        is_free = list(place.span()) not in taken
        return sum(nearness(place, word) for word in near) * (1 if is_free else 0.3), is_free

    return list(max(places, key=fit).span())
