"""Putting a value into a sentence, with the words around it made to agree."""

import re
from decimal import Decimal

from langgraph_reflect.english.answers import NUMBER_WORDS, normalize
from langgraph_reflect.english.cutting import agreeing_with_one
from langgraph_reflect.english.lexicon import is_listed
from langgraph_reflect.english.phrases import singular
from langgraph_reflect.english.things import is_thing
from langgraph_reflect.english.words import DETERMINERS, WORD, is_small_word
from langgraph_reflect.values.amounts import amounts, written_like

_ONLY_ENGLISH = {"the", "is", "are", "and", "with", "there", "this", "it", "what", "which", "how"}


def is_english(text: str) -> bool:
    """A few plain words may be in any language, and are taken for English."""
    words = set(WORD.findall(text.lower()))
    if 2 * sum(word[0] > "\u024f" for word in words) > len(words):  # not the Latin script
        return False
    if len(words) < 3 or words & _ONLY_ENGLISH:
        return True
    known = [
        word
        for word in words
        if is_small_word(word) or word in DETERMINERS or is_thing(word) or is_listed(word)
    ]
    return len(known) >= 0.6 * sum(map(str.isalpha, words))


def replaced(before: str, old: str, new: str, after: str) -> str:
    """With "a" or "an" as the new words need, and a capital if they begin the sentence."""
    if old[:1].isupper() and not before.strip():
        new = new[:1].upper() + new[1:]
    elif old.islower() and new.istitle() and " " not in new:
        new = new.lower()
    if (article := re.search(r"\b([Aa])n? $", before)) and new[:1].isalpha():
        vowel = re.match(r"(?!uni|use|eu|one\b)[aeiou]|hour", new, re.IGNORECASE)
        if is_english(before + after):
            before = f"{before[: article.start()]}{article[1]}{'n' if vowel else ''} "
    return before + new + after


def recounted(before: str, old: str, count: int, after: str, things: str) -> str | None:
    """Where `old` is a number before `things`. None if that takes more grammar than there is."""
    in_digits, was = old[0].isdecimal(), max(amounts(old), default=None)
    is_ours = normalize(old).isdecimal()
    if (
        was is None
        or not (is_ours or in_digits)
        or (1 in (was, count) and not is_english(before + after))
    ):
        return None
    in_words = not in_digits and 0 <= count < len(NUMBER_WORDS)
    new = list(NUMBER_WORDS)[count] if in_words else written_like(Decimal(count), old)
    if 1 not in (was, count) or not re.match(r" \w", after):
        return replaced(before, old, new, after)
    noun = things and re.match(
        rf"((?: \w+){{0,2}}? )({re.escape(things)}(?:e?s)?)\b", after, re.IGNORECASE
    )
    if was == 1 or not noun:
        return None
    before, rest = agreeing_with_one(before, after[noun.end() :])
    return replaced(before, old, new, noun[1] + singular(noun[2]) + rest)
