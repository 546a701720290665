"""What a short question offers or points back to: options, a quoted word, an earlier question."""

import re
from collections.abc import Sequence
from itertools import pairwise

from langgraph_reflect.english.phrases import BASIC_COLOURS, singulars
from langgraph_reflect.english.questions import core_of, parse_question
from langgraph_reflect.english.relations import relations_in
from langgraph_reflect.english.tagging import Phrase, tagged, things_in
from langgraph_reflect.english.words import ARTICLES
from langgraph_reflect.limits import LONGEST_SENTENCE

_OF_PRINT = frozenset(
    "say says said read reads written write writing print printed spell spelled spelt text word "
    "words letter letters number numbers digit digits name brand logo title label caption headline "
    "sign price cost time year address value percent percentage".split()
)
_OF_WORDS = re.compile(
    r"\b(?:words?|text|phrase|says?|written|printed|spel[lt]\w*|(?:name|number)(?! of))\b",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"(?<!\w)[\"'\u2018\u201c]([^\"\u201d]{1,60}?)[?.]?[\"'\u2019\u201d](?!\w)")
_OF_THE_DAY = re.compile(
    r"\bit (?:rain|snow|sunny|cloudy|windy|foggy|day|night|dark|winter|summer|true)|\btime is it\b"
)
_NO_NAMES = ("IN", "DT", "PRP", "PRP$", "WP", "WDT", "VBN", ".")
_OPENS_A_FOLLOW_UP = frozenset("and or what how about also ok okay so now then".split())


def options_of(question: str) -> list[str]:
    """Those of "a spoon or a fork" and "open or closed", or else the colours if it asks for one."""
    words = tagged(question := core_of(question))
    ors = [at for at, word in enumerate(words[:-1]) if at and word.text == "or"]
    if not ors or words[ors[0] + 1].text in ("not", "no"):
        asks = re.search(r"\bwh(?:at|ich)(?:'s| is)?(?: the)? colou?r\b", question.lower())
        return [*BASIC_COLOURS] if asks else []
    things = things_in(question)

    def option_at(at: int) -> tuple[str, int]:
        word = words[at]
        thing = next((each for each in things if each.start <= word.start < each.end), None)
        return (thing.text, thing.start) if thing else (word.text, word.start)

    def after(at: int) -> int:
        """In "on the left or on the right", the words that both have say nothing."""
        earlier = {word.text for word in words[:at]}
        rest = range(at + 1, len(words))
        is_new = (n for n in rest if words[n].text not in earlier and words[n].text not in ARTICLES)
        return next(is_new, at + 1)

    options, at = [option_at(after(each))[0] for each in ors], ors[0] - 1
    at -= words[at].text == ","
    while at > 0:
        option, start = option_at(at)
        options.insert(0, option)
        at = max((n for n, word in enumerate(words) if word.end <= start), default=0)
        is_listed = words[at].text == "," and at > 1
        at -= 1
        names = {each.text for each in things}
        if not is_listed or words[at].tag[:2] != words[after(ors[0])].tag[:2]:
            break
        if (option_at(at)[0] in names) != (option in names):
            break
    return list(dict.fromkeys(options))


def chosen(options: Sequence[str], answer: str) -> tuple[str, tuple[int, int]] | None:
    """The one option that an answer names, and where. None if it names several, or denies one."""

    def places(option: str) -> list[re.Match[str]]:
        *front, last = option.split()
        forms = {*singulars(last), f"{last}s", *["gray"] * (last == "grey")}
        before = "".join(rf"(?:{re.escape(word)} )?" for word in front)
        # The last word alone will do, unless the options share it.
        if sum(each.endswith(last) for each in options) > 1:
            before = before.replace(")?", ")")
        pattern = rf"\b{before}(?:{'|'.join(map(re.escape, sorted(forms)))})\b"
        return list(re.finditer(pattern, answer, re.IGNORECASE))

    named = [(option, found) for option in options if (found := places(option))]
    if len(named) != 1 or re.search(r"\b(?:not|neither)\b|n't\b", answer.lower()):
        return None
    return named[0][0], named[0][1][0].span()


def asks_for_print(question: str) -> bool:
    return not _OF_PRINT.isdisjoint(re.findall(r"\w+", question.lower()))


def asks_what_is_written(question: str) -> bool:
    return bool(
        re.search(r"\bwhat\b.*\b(?:says?|written|words?)\b", question[:LONGEST_SENTENCE].lower())
    )


def word_sought(question: str) -> str | None:
    """The STOP of "Is the word STOP in it?" and of "Does the sign say 'stop'?"."""
    question = question[:LONGEST_SENTENCE]
    if not _OF_WORDS.search(_QUOTED.sub("", question)) or parse_question(question).is_open:
        return None
    if quoted := _QUOTED.search(question):
        return quoted[1]
    words = tagged(question := core_of(question))
    shouted = [question[w.start : w.end] for w in words if question[w.start : w.end].isupper()]
    if (shouted := [each for each in shouted if len(each) > 1]) and not question.isupper():
        return " ".join(shouted)
    for cue, word in pairwise(words):
        is_a_name = word.tag not in _NO_NAMES
        if (cue.text in ("word", "say", "says") and is_a_name) or (
            cue.text == "number" and word.text.isdecimal()
        ):
            return word.text
    return None


def is_about_position(question: str) -> bool:
    """Of a question that wants a yes or a no."""
    is_of_more = parse_question(question).counts is not None or word_sought(question)
    return not is_of_more and bool(relations_in(core_of(question)))


def standing_alone(question: str, earlier: str) -> str:
    """A follow-up with what it leaves out filled in from the question before it."""
    may_follow = re.search(
        r"\b(?:and|about|how many|it|they|them)\b", question[:LONGEST_SENTENCE].lower()
    )
    if not may_follow or len(question) > LONGEST_SENTENCE or parse_question(earlier).kind == "free":
        return question
    words, before = tagged(question), things_in(earlier)
    if not before or _OF_THE_DAY.search(question):
        return question
    own, first = things_in(question), before[0]
    said = [word for word in words if word.tag != "."]
    rest = [word for word in said if not any(p.start <= word.start < p.end for p in own)]
    if len(own) == 1 and rest and all(word.text in _OPENS_A_FOLLOW_UP for word in rest):
        return _in_place_of(own[0], question, earlier, before)
    if [word.text for word in said if word.text not in ("and", "of", "them")] == ["how", "many"]:
        return f"How many {first.text} are there?"
    # After a preposition, as in "Is there a dog in it?", it is the picture.
    for previous, word in pairwise(words):
        is_plural = word.text in ("they", "them")
        if is_plural or (word.text == "it" and previous.tag != "IN" and not own):
            start = previous.start if previous.text == "of" else word.start
            noun = first.text if previous.text == "of" else f"the {first.text}"
            return question[:start] + noun + question[word.end :]
    return question


def _in_place_of(new: Phrase, question: str, earlier: str, before: Sequence[Phrase]) -> str:
    """After "Is the man wearing a hat?", "the boy" stands for the man, and "a tie" for the hat."""
    old = next((each for each in before if each.is_definite == new.is_definite), before[0])
    if parse_question(earlier).kind == "count":
        old = before[0]
        start = earlier.lower().find(old.words[0], old.start)
        return earlier[:start] + new.text + earlier[old.end :]
    return earlier[: old.start] + question[new.start : new.end].lower() + earlier[old.end :]
