"""The small words by which a sentence can be taken apart without a parser."""

import re
from collections.abc import Sequence
from itertools import takewhile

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
LINKS = frozenset(
    "and or but while whereas which who whose that where when because although if so there it he "
    "she they we you i them also both not nearby too".split()
)
_VERBS = frozenset(
    "show feature depict capture display showcase contain include present portray appear seem sit "
    "stand lie lay rest hold wear ride walk run play sleep eat look wait hang fly add create make "
    "occupy surround carry lead fill serve suggest provide watch pull jump lean graze wave chase "
    "drink read use take see".split()
)
_PARTICIPLES = frozenset(
    "seen found shown set held hung left lit made laid worn visible present".split()
)
_NOUNS_IN_ING = frozenset(
    "dining parking living ceiling building painting string spring ring king thing wing swing "
    "railing clothing evening morning cutting serving shopping matching".split()
)
_PLURALS = frozenset("people men women children sheep".split())
WORD = re.compile(r"[^\W_]+(?:['\u2019-][^\W_]+)*")


def is_participle(word: str) -> bool:
    """Or another word that can follow a noun to say how it is, as "visible" does."""
    if word.endswith("ing"):
        return word not in _NOUNS_IN_ING
    return word in _PARTICIPLES or bool(re.fullmatch(r"\w{2,}[^e]ed", word))


def is_plural(noun: str) -> bool:
    return bool(re.search("[^su]s$", noun)) or noun in _PLURALS


def verb_stem(word: str) -> str | None:
    """Of the present tense of a verb that descriptions often use."""
    stems = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return next((stem for stem in stems if stem in _VERBS), None)


def has_verb(text: str) -> bool:
    """Whether it has a main verb, and so can stand as a sentence."""
    main = re.split(r"\b(?:which|who|that)\b", text.lower())[0]
    words = re.findall(rf"{WORD.pattern}|[^\s*]", main)
    return "there's" in words or any(is_verb(words, at) for at in range(len(words)))


def is_verb(words: Sequence[str], at: int) -> bool:
    """In the present tense. After "a dog", a word in -s can be no plural."""
    word, before = words[at], words[max(at - 3, 0) : at]
    if word in AUXILIARIES:
        return word not in ("be", "been")
    if before and before[-1] in _BEFORE_A_NOUN:
        return False
    noun = list(
        takewhile(
            lambda w: not is_small_word(w) and w not in (",", "few", "couple"), reversed(before)
        )
    )
    is_after_one = not {"a", "an"}.isdisjoint(noun) and not is_participle(noun[0])
    return bool(
        verb_stem(word)
        or (
            is_after_one
            and re.search(r"\w[^\Wsiu]s$", word)
            and not is_small_word(word)
            and word != "sports"
        )
    )


_BEFORE_A_NOUN = {"a", "an", "the", "his", "her", "its", "their", *PREPOSITIONS}


def is_small_word(word: str) -> bool:
    return word in PREPOSITIONS or word in AUXILIARIES or word in LINKS
