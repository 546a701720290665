"""Tagging a sentence: each word gets its usual part of speech, unless its neighbours forbid it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from langgraph_reflect.english.lexicon import can_be_verb, usual_tag
from langgraph_reflect.english.phrases import COLOURS
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.english.words import AUXILIARIES, PREPOSITIONS, is_participle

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
}
_SUBJECTS = frozenset("i you we they he she it who".split())
# These determiners can also stand for a noun, as in "each holding a kite".
_MAY_STAND_ALONE = frozenset("all both each some one other another this that these those".split())
_OF_ONE = frozenset("a an one this each every another".split())
_SIDES = ("left", "right", "back")
ARTICLES = ("a", "an", "the")


class _Token(NamedTuple):
    text: str
    tag: str

    @property
    def expects_noun(self) -> bool:
        return self.tag.startswith((*DETERMINER_TAGS, "JJ", "POS"))

    @property
    def may_be_in_name(self) -> bool:
        is_action = self.text.endswith("ing") and is_participle(self.text)
        is_named = self.tag in ("NN", "NNS", "JJ", "JJS") or is_thing(self.text)
        return is_named and not is_action and self.text not in _SIDES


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
        is_modal = previous.text not in ARTICLES and following.tag.startswith(("V", "PRP", "RB"))
        return tag if is_modal else "NN"
    if text == "'s":
        return "POS" if previous.tag.startswith("NN") else "VBZ"
    if text in AUXILIARIES or text in _SMALL_WORDS:
        return tag
    if text in _SIDES:
        return "RB" if not previous.expects_noun else "JJ" if following.may_be_in_name else "NN"
    if tag in ("VBG", "VBN", "VBD") or (tag == "NN" and text.endswith("ing")):
        return _as_participle(previous, word, following)
    if tag == "JJ" or re.fullmatch(COLOURS, text):
        return _as_adjective(previous, word, following)
    if tag not in ("NN", "NNS", "VB", "VBP", "VBZ"):
        return tag
    if _is_verb(earlier, word, following):
        return "VBZ" if noun == "NNS" else "VB"
    is_a_shade = text in ("light", "navy") and re.fullmatch(COLOURS, following.text)
    return "JJ" if is_a_shade and not previous.tag.startswith("NN") else noun


def _as_participle(previous: _Token, word: _Token, following: _Token) -> str:
    """It may describe a noun, as in "a parked car", or be one, as in "a drawing"."""
    if word.text.endswith("ing") and not is_participle(word.text):
        is_done = previous.tag.startswith(("VB", "RB")) or is_thing(previous.text)
        return word.tag if is_done or following.tag in ("DT", "PRP$") else "NN"
    if previous.expects_noun and previous.text not in _MAY_STAND_ALONE:
        if following.may_be_in_name or word.text.endswith("ed"):
            return "JJ"
        return "VBG" if following.tag in ("DT", "PRP$") else "NN"
    if word.tag == "NN":
        is_named = previous.tag == "IN" or (previous.tag == "NN" and not is_thing(previous.text))
        return "NN" if is_named and not following.expects_noun else "VBG"
    is_in_name = word.tag != "VBG" and (previous.tag == "IN" or previous.expects_noun)
    return "JJ" if is_in_name and following.may_be_in_name else word.tag


def _as_adjective(previous: _Token, word: _Token, following: _Token) -> str:
    """With no noun to describe it may be one, as in "the remote" and "an orange"."""
    if following.may_be_in_name or following.tag in ("CC", "CD") or following.text == ",":
        is_said_of_it = is_thing(word.text) and word.text != "orange"
        return "NN" if is_said_of_it and not following.tag.startswith("NN") else "JJ"
    if re.fullmatch(COLOURS, word.text) and (word.text != "orange" or not previous.expects_noun):
        return "JJ"
    is_alone = previous.text in ARTICLES and not following.tag.startswith(("VBG", "VBN"))
    return "NN" if is_alone or is_thing(word.text) else "JJ"


def _is_verb(earlier: Sequence[_Token], word: _Token, following: _Token) -> bool:
    """Of a word that could be a noun too, as "stop" and "rides" could."""
    previous, has_s = earlier[-1], word.tag in ("NNS", "VBZ")
    is_usually = word.tag.startswith("V") and not is_thing(word.text)
    has_object = following.tag in (*DETERMINER_TAGS, "PRP")
    if following.text in ("is", "are") or not (word.tag[0] == "V" or can_be_verb(word.text)):
        return False
    if previous.text in _SUBJECTS or previous.tag == "MD":
        return is_usually or not is_thing(word.text) or has_object
    if previous.text in ("this", "that"):
        return has_s or (is_usually and has_object)
    if previous.text == "to":
        is_a_place = has_s or is_thing(word.text) or earlier[-2].text in ("next", "close")
        return has_object or not is_a_place
    if previous.expects_noun or previous.tag == "IN":
        return is_usually and has_object
    if not previous.tag.startswith("NN"):
        return is_usually or (has_object and not previous.tag.startswith("V"))
    verbs = [token for token in earlier if token.tag in ("VB", "VBP", "VBZ", "VBD", "MD")]
    if verbs and (verbs[-1].text in ("do", "does", "did") or verbs[-1].tag == "MD"):
        is_last = not (following.may_be_in_name or following.tag.startswith("VB"))
        return is_usually or (is_last and not has_s)
    if has_s:
        opener = next(t for t in reversed(earlier) if not t.tag.startswith(("NN", "JJ")))
        if opener.tag == "IN" and is_thing(previous.text):  # "by train tracks"
            return has_object
        return is_usually or has_object or (opener.text in _OF_ONE and not verbs)
    is_of_several = not verbs and any(token.text == "and" for token in earlier)
    return previous.tag == "NNS" or (is_usually and (has_object or is_of_several))
