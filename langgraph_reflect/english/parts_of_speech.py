"""Tagging a sentence: each word gets its usual part of speech, unless its neighbours forbid it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from langgraph_reflect.english.lexicon import can_be_verb, usual_tag
from langgraph_reflect.english.phrases import COLOURS
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.english.words import ARTICLES, AUXILIARIES, GONE, PREPOSITIONS, is_an_action

DETERMINER_TAGS = ("DT", "PRP$", "CD")

# The lexicon has these as adjectives, nouns or verbs, but they are no part of a thing's name.
_SMALL_WORDS = {
    **dict.fromkeys(PREPOSITIONS, "IN"),
    **dict.fromkeys("many several few much more most less least such other".split(), "DT"),
    **dict.fromkeys("close likely nearby visible today indoors outdoors".split(), "RB"),
    **dict.fromkeys(
        "something anything nothing everything someone somebody anyone anybody nobody everyone "
        "everybody others none".split(),
        "PRP",
    ),
    **dict.fromkeys("please thanks ok okay".split(), "UH"),
    GONE: "NNS",
}
_BEFORE_A_VERB = frozenset("i you we they he she it who to".split())
# These determiners can also stand for a noun, as in "each holding a kite".
_MAY_STAND_ALONE = frozenset("all both each some one other another this that these those".split())
_OF_ONE = frozenset("a an one this each every another".split())


class _Token(NamedTuple):
    text: str
    tag: str

    @property
    def expects_noun(self) -> bool:
        return self.tag.startswith((*DETERMINER_TAGS, "JJ", "POS"))

    @property
    def may_be_in_name(self) -> bool:
        return self.tag in ("NN", "NNS", "JJ", "JJS")


_EDGE = _Token("", ".")


def tags_of(words: Sequence[str]) -> list[str]:
    """The Penn Treebank tags of a sentence's words, which are in lower case."""
    usual = [_Token(word, _SMALL_WORDS.get(word) or usual_tag(word)) for word in words]
    settled = [_EDGE, _EDGE]
    for word, following in zip(usual, [*usual[1:], _EDGE], strict=False):
        settled.append(_Token(word.text, _in_context(settled, word, following)))
    return [word.tag for word in settled[2:]]


def _in_context(earlier: Sequence[_Token], word: _Token, following: _Token) -> str:
    text, tag, previous = *word, earlier[-1]
    noun = "NNS" if tag in ("NNS", "VBZ") else "NN"
    if is_thing(f"{previous.text} {text}") or is_thing(f"{text} {following.text}"):
        return noun
    if text == "can" and (previous.expects_noun or previous.tag == "NN"):
        return tag if following.tag.startswith(("V", "PRP", "RB")) else "NN"
    if text == "'s":
        return "POS" if previous.tag.startswith("NN") else "VBZ"
    if text in AUXILIARIES or text in _SMALL_WORDS:
        return tag
    if text in ("left", "right", "back"):
        return "JJ" if previous.expects_noun else "RB"
    if tag in ("VBG", "VBN", "VBD") or (tag == "NN" and is_an_action(text)):
        return _as_participle(previous, word, following)
    if tag == "JJ" or re.fullmatch(COLOURS, text):
        return "NN" if _stands_for_a_noun(previous, word, following) else "JJ"
    if tag not in ("NN", "NNS", "VB", "VBP", "VBZ"):
        return tag
    if _is_verb(earlier, word, following):
        return "VBZ" if noun == "NNS" else "VB"
    return "JJ" if text in ("light", "navy") and re.fullmatch(COLOURS, following.text) else noun


def _as_participle(previous: _Token, word: _Token, following: _Token) -> str:
    """It may describe a noun, as in "a parked car", or be one, as in "a drawing"."""
    if previous.expects_noun and previous.text not in _MAY_STAND_ALONE:
        return "JJ" if following.may_be_in_name or word.text.endswith("ed") else "NN"
    if word.text.endswith("ing"):
        is_done = previous.tag.startswith(("VB", "RB")) or is_thing(previous.text)
        return "VBG" if is_done or is_an_action(word.text) else "NN"
    return "JJ" if previous.tag == "IN" else word.tag


def _stands_for_a_noun(previous: _Token, word: _Token, following: _Token) -> bool:
    """Of an adjective with no noun to describe, as in "the remote" and "an orange"."""
    if following.may_be_in_name:
        return False
    if following.tag in ("CC", "CD", "VBG", "VBN") or following.text == ",":
        return word.text == "remote"
    if re.fullmatch(COLOURS, word.text):
        return is_thing(word.text) and previous.expects_noun
    return previous.text in ARTICLES or is_thing(word.text)


def _is_verb(earlier: Sequence[_Token], word: _Token, following: _Token) -> bool:
    """Of a word that could be a noun too, as "stop" and "rides" could."""
    previous, has_s = earlier[-1], word.tag in ("NNS", "VBZ")
    is_usually = word.tag.startswith("V") and not is_thing(word.text)
    has_object = following.tag in (*DETERMINER_TAGS, "PRP")
    if not (is_usually or can_be_verb(word.text)):
        return False
    if previous.text in _BEFORE_A_VERB:
        return has_object or not (is_thing(word.text) or earlier[-2].text in ("next", "close"))
    if previous.expects_noun or previous.tag == "IN":
        return is_usually and (has_object or (has_s and previous.text == "that"))
    if not previous.tag.startswith("NN"):
        return is_usually or (has_object and not previous.tag.startswith("V"))
    verbs = [token.text for token in earlier if token.tag in ("VB", "VBP", "VBZ", "VBD", "MD")]
    if verbs and verbs[-1] in ("do", "does", "did", "can"):  # "does the clock show"
        return is_usually or not (has_s or following.may_be_in_name)
    if has_s:
        opener = next(t for t in reversed(earlier) if not t.tag.startswith(("NN", "JJ")))
        if opener.tag == "IN":  # "by train tracks"
            return has_object
        return is_usually or has_object or (opener.text in _OF_ONE and not verbs)
    is_of_several = not verbs and any(token.text == "and" for token in earlier)
    return previous.tag == "NNS" or (is_usually and (has_object or is_of_several))
