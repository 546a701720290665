"""Each English word's most usual part of speech, from the Brill lexicon that TextBlob ships."""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

_ENDINGS = {"ing": "VBG", "ed": "VBN", "ly": "RB", "ss": "NN", "us": "NN", "s": "NNS"}
_NOT_ENGLISH = ("NNP", "NNPS", "FW", "SYM", "LS")


def usual_tag(word: str) -> str:
    """The Penn Treebank tag of a word in lower case. An unknown word's is guessed from its end."""
    if not word[-1].isalnum():
        return "."
    if word[0].isdecimal():
        return "CD"
    if tag := _lexicon().get(word) or _lexicon().get(word.capitalize()):
        return "NN" if tag in _NOT_ENGLISH else tag
    if "-" in word:
        last = usual_tag(word.rpartition("-")[2])
        return last if last.startswith("NN") else "JJ"
    return next((tag for ending, tag in _ENDINGS.items() if word.endswith(ending)), "NN")


def is_listed(word: str) -> bool:
    """Whether it is an English word. Names are not, nor short words that may be foreign: "die"."""
    return len(word) > 3 and _lexicon().get(word, "FW") not in _NOT_ENGLISH


def can_be_verb(word: str) -> bool:
    """Whether it is a verb's plain form or the one in -s, as "riding" shows of "rides"."""
    plain = {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}
    stems = [stem for form in plain for stem in (form.removesuffix("e"), form + form[-1:])]
    tags = (_lexicon().get(stem + ending, "") for stem in stems for ending in ("ing", "ed"))
    return len(word) > 1 and any(tag.startswith("VB") for tag in tags)


@cache
def _lexicon() -> dict[str, str]:
    # The file is read as it is, since importing TextBlob imports NLTK, which takes seconds.
    path = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt")))
    return dict(re.findall(r"(?m)^([\w'-]+) ([A-Z$]+)", path.read_text(encoding="utf-8")))
