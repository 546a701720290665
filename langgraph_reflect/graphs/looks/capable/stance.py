"""What a draft says to its question, found by setting another answer beside it."""

import re
from typing import Any, NamedTuple

from langgraph_reflect.checking.split import span_of
from langgraph_reflect.claims import POLAR, Kind
from langgraph_reflect.english.answers import denies, read_count, read_presence
from langgraph_reflect.english.phrases import singular
from langgraph_reflect.graphs.looks.capable.planning import typed_value
from langgraph_reflect.values.amounts import amounts, only_amount
from langgraph_reflect.values.compare import same, truth
from langgraph_reflect.values.dates import date_tokens

FEW_WORDS = 3
"""A text of no more words is taken for one value."""

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+(?:['\u2019][^\W\d_]+)?|[+#]|(?<=\w)-(?![\w ])")
_FILLERS = (
    "a an the this that it it's i can see there there's is are was do does show shows shown "
    "visible of in image picture photo answer final correct option percent"
)
_DENIALS = "no not none any isn't aren't don't doesn't can't cannot"
_ROUGHLY = "about around approximately roughly"
_ESTIMATE = re.compile(rf"(?i)(?:\b(?:{_ROUGHLY.replace(' ', '|')})|[~\u2248])\W*\w")
_BOUND = re.compile(
    r"(?i)(?:\b(?:at least|at most|than|over|under|up to|nearly|almost|not)|[<>\u2264\u2265])\W*\d"
    r"|\d ?(?:\+|or\b)"
)
_WITHIN_LABEL = re.compile(
    r"(?is)[\s*]*(?:(?:the )?(?:final |correct )?answer(?: is\b|\**:)[\s*:]*)?(.*?)[\s*.]*"
)
_ALTERNATIVES = re.compile(r"\w+,? or (?:an? |the )?\w+")
_OPTION = re.compile(r"(?m)(?<!\S)\(?([A-H])[.):] +(.+?)(?=[,;]? +\(?[A-H][.):] |$)")
_PICK = re.compile(r"(?:(?i:option) )?\(?([A-H])(?:[.):]+\**(?: +(.+))?| \((.+)\))?")


class Stance(NamedTuple):
    """What a draft says to the question, and where."""

    at: list[int]
    kind: Kind
    value: Any
    is_all: bool
    """Whether the draft has no other words of its own."""


def stance_of(
    draft: str, asked: str, said: str, kind: Kind, thing: str, sentence: str
) -> Stance | None:
    """None if the draft has no one value to set beside `said`, which `sentence` says in full."""
    options, at = options_in(asked), _trimmed(draft)
    # To repeat one of the question's alternatives is to say something.
    given = _ALTERNATIVES.sub(" ", _OPTION.sub(" ", asked) if options else asked)
    if _option_of(draft[slice(*at)], options):
        stance: Stance | None = Stance(at, "text", draft[slice(*at)], is_all=True)
    elif kind in POLAR:
        stance = _yes_or_no(draft, kind, thing, given, sentence)
    elif kind in ("count", "number"):
        stance = _amount(draft, kind, said, f"{given} {sentence}")
    else:
        stance = _text(draft, kind, said, given, sentence)
    if not (stance and stance.is_all):
        return stance
    start, end = stance.at
    rest = draft if stance.kind in POLAR else f"{draft[:start]} {draft[end:]}"
    is_in_order = _keeps_order(rest, given) or _keeps_order(rest, sentence, wholly=True)
    return stance._replace(is_all=is_in_order)


def are_one_option(one: object, other: str, asked: str) -> bool:
    """Whether both name the same option of a multiple-choice question."""
    options = options_in(asked)
    picked = _option_of(str(one), options)
    return bool(picked) and picked == _option_of(other, options)


def new_words(draft: str, known: str, *, may_deny: bool) -> list[re.Match[str]]:
    """The words of a draft that say something which `known` does not."""
    old = set(_plain_words(f"{known} {_FILLERS} {_DENIALS if may_deny else ''}"))
    return [word for word in _WORD.finditer(draft) if _plain(word[0]) not in old]


def takes_back_its_no(draft: str, asked: str) -> bool:
    """Whether a "No" goes on to affirm the question, as in "No, there is a dog"."""
    first = _WORD.search(draft, _trimmed(draft)[0])
    rest = draft[first.end() :] if first and truth(first[0]) is False else ""
    restates = _WORD.search(rest) and not new_words(rest, asked, may_deny=False)
    return bool(restates) and not denies(rest.lower())


def options_in(question: str) -> dict[str, str]:
    """The options of a multiple-choice question, by their letters."""
    options = dict(_OPTION.findall(question))
    return options if {"A", "B"} <= options.keys() else {}


def _option_of(text: str, options: dict[str, str]) -> str | None:
    """The letter of the one option that a text names: by its letter, its words or both."""
    pick = _PICK.fullmatch(text)
    letter, words = (pick[1], pick[2] or pick[3]) if pick else (None, text)
    named = [
        own
        for own, option in options.items()
        if letter in (None, own) and (not words or same("text", words, option))
    ]
    return named[0] if len(named) == 1 else None


def _yes_or_no(draft: str, kind: Kind, thing: str, asked: str, sentence: str) -> Stance | None:
    """The draft's yes or no. None if it says neither, or goes on to say the opposite."""
    first = _WORD.search(draft, _trimmed(draft)[0])
    outright, said = truth(first[0]) if first else None, read_presence(draft, thing)
    if (value := outright if said is None else said) is None:
        return None
    rest = draft[first.end() :] if first and outright == value else draft
    if not value and takes_back_its_no(draft, asked):
        return None
    at = [len(draft) - len(draft.lstrip()), len(draft.rstrip())]
    return Stance(at, kind, value, not new_words(rest, f"{asked} {sentence}", may_deny=not value))


def _amount(draft: str, kind: Kind, said: str, known: str) -> Stance | None:
    """The draft's number. None for a bound, range, unit or estimate unlike the checker's."""
    new = new_words(draft, f"{known} {_ROUGHLY} {said}", may_deny=False)
    if amounts(said) == {0} and new and not new_words(draft, known, may_deny=True):
        return Stance(list(new[0].span()), "count", 0, is_all=True)
    if _BOUND.search(draft) or _BOUND.search(said):
        is_repeated = _BOUND.search(said) and span_of(said, "", draft)
        return _text(draft, kind, said, known, "") if is_repeated else None
    counts = said, read_count(draft)
    spelt = (w for w in _WORD.finditer(draft) if any(same("count", w[0], n) for n in counts))
    if amount := only_amount(draft):
        at = [amount.start, amount.end]
    elif re.search(r"\d[-\u2013:/]\d|\d (?:to|and|-) \d", draft):
        return None
    elif word := next(spelt, None):
        at = list(word.span())
    else:
        return None if re.search(r"\d", draft) else _text(draft, kind, said, known, "")
    kind, value = typed_value(kind, draft[slice(*at)])
    is_all, agrees = _lie_within(new, at), same(kind, value, said)
    is_rough = _ESTIMATE.search(draft) or _ESTIMATE.search(said)
    if (is_rough and not agrees) or (kind == "number" and not is_all):
        return None
    return Stance(at, kind, value, is_all)


def _text(draft: str, kind: Kind, said: str, asked: str, sentence: str) -> Stance | None:
    """The words that stand where the checker has `said`. None if they are not one short value."""
    # The answer's own words do not count as known, or "New York" would differ in "York" alone.
    own = span_of(said, "", sentence)
    before, after = (sentence[: own[0]], sentence[own[1] :]) if own else ("", "")
    known = f"{asked} {before} {after}"
    new, at = new_words(draft, known, may_deny=False), span_of(said, "", draft)
    framed = re.fullmatch(f"{re.escape(before)}(\\w+){re.escape(after)}", draft)
    if framed and " " not in draft:  # in a script without spaces, only the frame shows the value
        at, new = list(framed.span(1)), []
    elif kind == "date" and len(days := list(date_tokens(draft))) == 1:
        at = [days[0].start, days[0].end]
        new = new_words(draft, f"{asked} {sentence} on", may_deny=False)
    elif not at and new and len(draft.split()) > FEW_WORDS:
        at = [new[0].start(), new[-1].end()]
        words = draft[slice(*at)]
        is_long = len(words.split()) > max(FEW_WORDS, len(said.split()) + 1)
        has_known_words = len(new_words(words, "", may_deny=False)) > len(new)
        if is_long or has_known_words or (len(new) > 1 and denies(words.lower())):
            return None
    if at and re.search(r"(?i)(?:\bnot|n't)\W+(?:an? |the )?$", draft[: at[0]]):
        return None
    at = at or _trimmed(draft)
    return Stance(at, *typed_value(kind, draft[slice(*at)]), _lie_within(new, at))


def _keeps_order(words: str, source: str, *, wholly: bool = False) -> bool:
    """Whether those that the source has stand in its order: a cat on a mat is no mat on a cat.

    With `wholly`, the source must have all of them.
    """
    theirs = _plain_words(source)
    ours = (_plain(word[0]) for word in new_words(words, "", may_deny=True))
    left = iter(theirs)
    return all(word in left for word in ours if wholly or word in theirs)


def _plain(word: str) -> str:
    return singular(word.lower().replace("\u2019", "'"))


def _plain_words(text: str) -> list[str]:
    return list(map(_plain, _WORD.findall(text)))


def _lie_within(words: list[re.Match[str]], at: list[int]) -> bool:
    return all(at[0] <= word.start() and word.end() <= at[1] for word in words)


def _trimmed(draft: str) -> list[int]:
    """The draft without "Answer:", bold marks and its full stop."""
    found = _WITHIN_LABEL.fullmatch(draft)
    return list(found.span(1)) if found and found[1] else [0, len(draft)]
