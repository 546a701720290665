"""Where a sentence puts one thing, beside another or in the picture."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from langgraph_reflect.english.questions import core_of
from langgraph_reflect.english.tagging import Phrase, things_in
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.limits import LONGEST_SENTENCE

Name = Literal[
    "left",
    "right",
    "above",
    "below",
    "on top",
    "under",
    "inside",
    "around",
    "larger",
    "smaller",
    "taller",
    "shorter",
    "touching",
    "near",
    "far",
    "in depth",
]

# The first that fits counts: "right next to" is near, and "on the left" is not touching.
_WORDS: dict[Name, str] = {
    "in depth": "behind, front, ahead, back of, facing, faces, beyond, opposite, across, parallel, "
    "perpendicular, toward, towards",
    "far": "far from, away from",
    "near": "near, next to, beside, close to, alongside, adjacent",
    "on top": "on top, atop",
    "under": "under, underneath, beneath",
    "above": "above, over, higher",
    "below": "below, lower",
    "left": "left",
    "right": "right",
    "larger": "larger, bigger",
    "smaller": "smaller",
    "taller": "taller",
    "shorter": "shorter",
    "inside": "inside, within",
    "around": "contains, contain, surrounds, surrounding",
    "touching": "touching, touches, touch, attached, connected, against",
}
# "In a red shirt" and "on a sunny day" place nothing, so these count only before a known thing.
_BEFORE_A_THING: dict[str, Name] = {"in": "inside", "on": "touching", "by": "near"}
_IN_THE_PICTURE: dict[str, Name] = {"left": "left", "right": "right", "top": "above"}
_IN_THE_PICTURE |= {"upper": "above", "bottom": "below", "lower": "below"}
_HAS = re.compile(r"\b(?:(?:wear|hold|carry)(?:ing)?|riding|ride|have|has|got)\b")
_ENDS_A_CLAUSE = re.compile(r"[,;:.?]|\b(?:and|or|but|while|as|with|of the (?:image|picture))\b")


class Relation(NamedTuple):
    thing: Phrase
    name: Name
    other: Phrase | None
    """None for a side of the picture."""
    is_denied: bool


class Having(NamedTuple):
    owner: Phrase
    verb: str
    thing: Phrase


def relations_in(sentence: str) -> list[Relation]:
    """Of a question or a statement alike: the words between two things say how they lie."""
    text, things = sentence[:LONGEST_SENTENCE].lower(), things_in(sentence)
    return [
        Relation(thing, name, other, bool(re.search(r"\bnot\b|n['\u2019]t\b", link)))
        for thing, other in pairwise([*things, None])
        if thing
        for link in [text[thing.end : other.start if other else None]]
        for name in _names(link, other)
    ]


def having_in(question: str) -> Having | None:
    """Of a question that asks nothing else, such as "Is he wearing a hat?"."""
    text = core_of(question).lower()
    if len(things := things_in(text)) != 2 or things[1].is_definite:
        return None
    verb = _HAS.fullmatch(text[things[0].end : things[1].start].strip())
    is_denied = text.startswith("no ", things[1].start)
    return Having(things[0], verb[0], things[1]) if verb and not is_denied else None


def _names(link: str, other: Phrase | None) -> Iterator[Name]:
    words = re.findall(r"\w+", link)
    if other is None:
        if sides := re.search(r"\b(?:on|to|at|in) the ((?:far |\w+[ -])?\w+)", link):
            parts = re.findall(r"\w+", sides[1])
            yield from (_IN_THE_PICTURE[each] for each in parts if each in _IN_THE_PICTURE)
        return
    if _ENDS_A_CLAUSE.search(link):
        return
    spaced = f" {' '.join(words)} "
    for name, phrases in _WORDS.items():
        if any(f" {each} " in spaced for each in phrases.split(", ")):
            # "The man on the left wears a hat" does not put him left of the hat.
            if name not in ("left", "right") or words[-1] in ("of", "from", "to"):
                yield name
            return
    is_known = is_thing(other.words[-1]) or is_thing(" ".join(other.words[-2:]))
    if words and words[-1] in _BEFORE_A_THING and is_known:
        yield _BEFORE_A_THING[words[-1]]
