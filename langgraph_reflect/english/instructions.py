"""An instruction's constraints as short questions, for a model that cannot list them itself."""

import re

from langgraph_reflect.english.phrases import COLOURS, bare
from langgraph_reflect.english.questions import asks_something
from langgraph_reflect.english.sentences import sentences
from langgraph_reflect.english.statements import Check, about_the_reply

_PLACE = re.compile(
    r"(?:put|place|move|set|drop) (?P<it>.+?) (?:directly |exactly |just )?(?P<where>"
    r"(?:(?:to the )?(?:left|right) of|above|below|under|behind|in front of|next to|beside"
    r"|on top of|inside|in|on) .+)"
)
_SELECT = re.compile(r"(?:pick(?: up| out)?|select|choose|take|grab|fetch) (?P<it>[a-z ]+)")


def checks_of(instruction: str, response: str) -> list[Check]:
    """Questions about the picture after the action, with the answers that would show success."""
    parts = [s for s in sentences(instruction) if not about_the_reply(s)]
    checks = []
    for sentence in parts or [instruction]:
        text = sentence.lower().strip(" .!")
        if match := _PLACE.fullmatch(text):
            checks.append(Check(f"Is {match['it']} {match['where']}?", "yes"))
        elif match := _SELECT.fullmatch(text):
            *qualities, noun = bare(match["it"]).split() or [match["it"]]
            checks += [*map(_quality, qualities), Check(f"Is the object a {noun}?", "yes")]
        elif asks_something(sentence):
            checks.append(Check(sentence, response))
    return checks or [Check(f'Has this been done: "{" ".join(parts or [instruction])}"?', "yes")]


def _quality(word: str) -> Check:
    """A small model says yes too readily, so where it can it is asked to name what it sees."""
    if re.fullmatch(COLOURS, word):
        return Check("What colour is the object?", word)
    return Check(f"Is the object {word}?", "yes")
