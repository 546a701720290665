"""Taking words out of a sentence so that it still reads: a list item, or else a clause."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from langgraph_reflect.english.things import is_thing
from langgraph_reflect.english.words import (
    AUXILIARIES,
    DETERMINERS,
    PREPOSITIONS,
    WORD,
    has_verb,
    is_participle,
    is_plural,
    is_small_word,
    is_verb,
    verb_stem,
)

GONE = "\ue000"
"""Stands in a sentence for words that must go."""

_TOKEN = re.compile(rf"\**(?:{GONE}(?:['\u2019]s)?|{WORD.pattern})\**|\S")
_ENDING = re.compile(r"[.!?;:]*[\"')\]]*$")
_MEASURES = frozenset(
    "pair couple bunch group number variety piece slice set stack pile row".split()
)
_STARTS_A_CLAUSE = r"(?=(?:an?|the|there|another|one|two|three|some|several|s?he|it|they)\b)"
_BETWEEN_CLAUSES = re.compile(rf"(?:;|,? (?:while|but|whereas)|,? and(?= {_STARTS_A_CLAUSE})) ")
_AN_ADDITION = re.compile(
    r",? (?:such as|including|as well as|along with|which|who|where|as if)\b"
    r"|, (?:with|and|possibly|likely|perhaps|probably|\w+(?:ing|ed))\b| that\b"
    r"| and (?=\w+ing\b|is\b|are\b|has\b|have\b|appears\b)"
)
_PLACE = re.compile(
    r" (?:next to|close to|in front of|on top of"
    r"|with|near|beside|behind|under|on|in|at|by|inside)\b"
)
_AN_ASIDE = re.compile(r", (?:who|which|with|\w+ing) [^,]*,")
_DOING = re.compile(r" (\w+ing) ")
_LAST_ITEM = re.compile(r", ((?:an?|some|several) [^,]*)$")
_LEFT_HANGING = re.compile(r"(?:, with(?: \w+){1,3}|\b(?:others|another|the other|one|some))$")
_MOST_CUTS = 40


class _Word(NamedTuple):
    text: str
    start: int
    end: int


def cut_out(sentence: str) -> str:
    """Without each `GONE` and what depends on it. Empty if nothing that is left is a sentence."""
    ending = _ENDING.search(sentence)
    assert ending
    body = sentence[: ending.start()]
    for _ in range(_MOST_CUTS):
        if (at := body.rfind(GONE)) < 0:
            body = (
                body[:1].upper() + body[1:]
                if sentence[0] == GONE or sentence[0].isupper()
                else body
            )
            return body and body + ending[0]
        body = _without_item(body, at) or _without_clause(body, at)
    return ""


def _without_item(body: str, at: int) -> str | None:
    words = [
        _Word(each[0].lower().strip("*") or "*", *each.span()) for each in _TOKEN.finditer(body)
    ]
    index = next(n for n, word in enumerate(words) if word.start <= at < word.end)
    if words[index].text != GONE or not (listed := _list_around(words, index)):
        return None
    items, link = listed
    before, after = body[: words[items[0][0]].start], body[words[items[-1][1]].end :]
    kept = [body[words[a].start : words[b].end] for a, b in items if not a <= index <= b]
    is_subject = not has_verb(_BETWEEN_CLAUSES.split(before)[-1].rpartition(", ")[2] or "")
    rest = re.split(r"[,;]", after)[0]
    if has_verb(f"{kept[-1]}{rest}" if index < items[-1][0] else rest) and not (
        is_subject and not WORD.search(before.rpartition(",")[2])
    ):
        return None  # "he sits on a bench and a dog lies nearby" is two clauses
    if len(kept) > 1:
        comma = "," if len(kept) > 2 and words[items[-1][0] - 2].text == "," else ""
        return f"{before}{', '.join(kept[:-1])}{comma} {link} {kept[-1]}{after}"
    own, other = (
        [w.text for w in words[a : b + 1]]
        for a, b in sorted(items, key=lambda item: not item[0] <= index <= item[1])
    )
    is_noun = other[0] in DETERMINERS or is_thing(other[-1]) or GONE in other
    if own[0] in DETERMINERS and not is_noun:
        return None  # "they hold the scissors and guide it"
    if index == items[-1][1] and re.search(r"\b(?:on|in|at) $", before):
        after = after[
            len(rest) :
        ]  # in "lights on the walls and a TV nearby", only the TV is nearby
    if re.search(r"\b(?:between|both|either|two \w+,) $", before, re.IGNORECASE):
        return None
    if re.match(r"(?:an?|one) (?!few|couple)|the \w+[^s]$", kept[0], re.IGNORECASE):
        before = re.sub(r"\b([Tt]here) are( also)? $", r"\1 is\2 ", before)
        after = agreeing_with_one(after)
    elif is_plural(kept[0].rpartition(" ")[2]) and " of " not in kept[0]:
        before = re.sub(r"\b([Tt]here) is( also)? $", r"\1 are\2 ", before)
    return before + kept[0] + after


def agreeing_with_one(predicate: str) -> str:
    """Its verb in the singular, if it begins with one."""

    def singular(match: re.Match[str]) -> str:
        verb = match[0]
        if verb_stem(verb) == verb and not is_participle(verb):
            return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith("ch") else "s")
        return {"are": "is", "were": "was", "have": "has"}.get(verb, verb)

    return re.sub(r"(?<=^ )[a-z]+", singular, predicate)


def _list_around(words: Sequence[_Word], index: int) -> tuple[list[tuple[int, int]], str] | None:
    """The first and last word of each item of the list that holds this word, and its "and"."""
    items, links = [(_start_of_item(words, index), index)], list[str]()
    while not {"and", "or"} & {*links}:
        link, start = _link_from(words, items[-1][1] + 1, 1)
        if not link or (end := _end_of_item(words, start)) is None:
            break
        items.append((start, end))
        links.append(link)
    if not {"and", "or"} & {*links}:  # then it is the last item, or none
        items, links = items[:1], []
    while True:
        link, end = _link_from(words, items[0][0] - 1, -1)
        if not link or (link == ",") != bool(links) or not _can_end_item(words, end):
            break
        start = _start_of_item(words, end)
        if link == "," and not has_verb(" ".join(word.text for word in words[:start])) and start:
            break  # "In the room, a cup and ..."
        items.insert(0, (start, end))
        links.insert(0, link)
    if links and _has_its_own_head(words, *items[:2]):
        items[0] = _start_of_item(words, items[0][0] - 2), items[0][1]
    after_comma = len(items) == 2 and words[items[0][1] + 1].text == ","
    return (items, links[-1]) if links and not after_comma else None


def _has_its_own_head(
    words: Sequence[_Word], first: tuple[int, int], then: tuple[int, int]
) -> bool:
    """In "a line of cars and a few people", the people are no part of the line."""
    starts = [words[item[0]].text in DETERMINERS for item in (first, then)]
    return first[0] > 1 and words[first[0] - 1].text == "of" and starts == [False, True]


def _link_from(words: Sequence[_Word], at: int, step: int) -> tuple[str, int]:
    """The comma or "and" from here on, in either direction, and the word beyond it."""
    link = ""
    while 0 <= at < len(words) and words[at].text in (",", "and", "or"):
        link, at = link if link in ("and", "or") else words[at].text, at + step
    return (link if 0 <= at < len(words) else ""), at


def _in_noun_phrase(word: str) -> bool:
    return word[0] == GONE or (word[0].isalnum() and not is_small_word(word))


def _can_end_item(words: Sequence[_Word], at: int) -> bool:
    word = words[at].text
    return _in_noun_phrase(word) and not is_participle(word) and not word.endswith("ly")


def _start_of_item(words: Sequence[_Word], noun: int) -> int:
    at = noun
    while at > 0:
        before, is_determined = words[at - 1].text, words[at].text in DETERMINERS
        if at < noun and not is_determined and _joins_adjectives(words, at - 1):
            at -= 2
            continue
        if before == "of" and at > 1 and words[at - 2].text.removesuffix("s") in _MEASURES:
            at -= 2
            continue
        governs = verb_stem(before) or (is_participle(before) and before.endswith("ing"))
        if before not in DETERMINERS and (is_determined or governs or not _in_noun_phrase(before)):
            break
        at -= 1
    return at


def _joins_adjectives(words: Sequence[_Word], link: int) -> bool:
    """As in "a playful and curious dog"."""
    if link < 2 or words[link].text not in ("and", ","):
        return False
    article, word = words[link - 2].text, words[link - 1].text
    return article in DETERMINERS and word.isalpha() and not is_thing(word) and not is_plural(word)


def _end_of_item(words: Sequence[_Word], start: int) -> int | None:
    end = None
    for at in range(start, len(words)):
        word, before = words[at].text, words[at - 1].text
        if word == "of" and before.removesuffix("s") in _MEASURES:
            continue
        follows = (
            is_participle(word)
            or word.endswith("ly")
            or is_verb([w.text for w in words[: at + 1]], at)
        )
        if not _in_noun_phrase(word) or (follows and before not in DETERMINERS):
            break
        end = None if word in DETERMINERS else at
        if word[0] == GONE:
            break
    # "... and the other sliding" is a clause that has lost its verb.
    return None if end is not None and is_participle(words[end].text) else end


def _without_clause(body: str, at: int) -> str:
    # Of clauses that can each stand alone, only the one that holds the word is touched.
    for join in _BETWEEN_CLAUSES.finditer(body):
        first, second = body[: join.start()], body[join.end() :]
        if at < join.start() and has_verb(first) and has_verb(second):
            kept = _without_clause(first, at)
            leans_on_it = re.match(r"(?:the other|others?|another|it|they)\b", second)
            return kept + join[0] + second if kept else "" if leans_on_it else second
    joins = [
        each for each in _BETWEEN_CLAUSES.finditer(body, 0, at) if has_verb(body[: each.start()])
    ]
    if joins and has_verb(body[joins[-1].end() :]):
        kept = _without_clause(body[joins[-1].end() :], at - joins[-1].end())
        return body[: joins[-1].end()] + kept if kept else body[: joins[-1].start()]
    for aside in _AN_ASIDE.finditer(body):
        if aside.start() < at < aside.end() and not has_verb(body[: aside.start()]):
            return body[: aside.start()] + body[aside.end() :]
    opening, comma, main = body.partition(", ")
    if (
        comma
        and at < len(opening)
        and opening.split()[0].lower() in PREPOSITIONS
        and has_verb(main)
    ):
        return "" if has_verb(opening) else main
    additions = [*_AN_ADDITION.finditer(body, 0, at + 1), *joins]
    starts = (
        [each.start() for each in additions]
        + [_with_its_participle(body, each.start()) for each in _PLACE.finditer(body, 0, at)]
        + [
            each.start()
            for each in _DOING.finditer(body, 0, at)
            if is_participle(each[1]) and is_thing(body[: each.start()].rpartition(" ")[2])
        ]
    )
    after = body[at + 1 :]
    for start in sorted(starts, reverse=True):
        head = body[:start]
        if not _ends_whole(head):
            continue
        if has_verb(head) or not has_verb(re.sub(r"\b(?:which|who|that) \w+", "", body)):
            ends_a_list = body.startswith(", and", start) and not has_verb(body[start:])
            return _LAST_ITEM.sub(r" and \1", head) if ends_a_list else head
        if after.split()[:1] and (after.split()[0] in AUXILIARIES or has_verb(f"it{after[:12]}")):
            return (
                head + after if "," not in body[start:at] else ""
            )  # it only qualifies the subject
    return ""


def _with_its_participle(body: str, start: int) -> int:
    """ "A cup placed on the table" loses "placed" too."""
    found = re.search(r",? (?:and )?(?:\w+ly )?(\w+)(?: (?:up|down|out))?$", body[:start])
    return found.start() if found and is_participle(found[1]) else start


def _ends_whole(head: str) -> bool:
    """Whether a sentence could end here."""
    words = WORD.findall(head.lower())
    if _LEFT_HANGING.search(head) and not head.endswith(GONE):
        return False
    if head.endswith(GONE) or (words and is_thing(words[-1]) and head[-1] != ","):
        return True
    if len(words) < 3 or not head[-1].isalnum():
        return False
    last, before = words[-1], words[-2]
    if is_small_word(last) or last in DETERMINERS or last.endswith("ly") or verb_stem(last):
        return bool(last == "nearby")
    is_placed = is_participle(last) and last not in ("visible", "present") and last[-3:] != "ing"
    return not is_placed and before not in AUXILIARIES - {"is", "are"}
