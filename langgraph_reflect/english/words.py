"""The small words by which a sentence can be taken apart."""

import re

GONE = "\ue000"
"""Stands in a sentence for words that must go."""
ARTICLES = ("a", "an", "the")
DETERMINERS = frozenset(
    "a an the some several many multiple various numerous another other few this these those his "
    "her its their one two three four five six seven eight nine ten".split()
)
PREPOSITIONS = frozenset(
    "of in on at by to for from with without near next beside behind under underneath beneath "
    "above below over inside outside between around against across along alongside among atop "
    "through throughout toward towards into onto up down off out past during like as".split()
)
AUXILIARIES = frozenset(
    "is are was were has have had can could may might will would should must does do "
    "be been".split()
)
_LINKS = frozenset(
    "and or but while whereas which who whose that where when because although if so there it he "
    "she they we you i them also both not nearby too".split()
)
_NOUNS_IN_ING = frozenset(
    "dining parking living ceiling building painting string spring ring king thing wing swing "
    "railing clothing evening morning cutting serving shopping matching".split()
)
WORD = re.compile(r"[^\W_]+(?:['\u2019-][^\W_]+)*")


def is_an_action(word: str) -> bool:
    """Whether it is a verb in -ing, unlike "ceiling" and the "dining" of "dining table"."""
    return word.endswith("ing") and word not in _NOUNS_IN_ING


def is_small_word(word: str) -> bool:
    return word in PREPOSITIONS or word in AUXILIARIES or word in _LINKS
