"""The numbers of an English text, each with its unit and the words that say what it measures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from langgraph_reflect.english.answers import NUMBER_WORDS, denies, normalize
from langgraph_reflect.english.sentences import sentence_spans
from langgraph_reflect.limits import LONGEST_SENTENCE

_UNITS = {
    name: names.split()[0]
    for names in (
        "kg kgs kilogram kilogramme kilo|g gram gramme|mg milligram|t tonne ton|lb lbs pound|"
        "oz ounce|km kilometre kilometer|m metre meter|cm centimetre centimeter|"
        "mm millimetre millimeter|mi mile|yd yard|ft foot feet|inch inches|l litre liter|"
        "ml millilitre milliliter|gallon|ha hectare|acre|century centuries|decade|yr year|month|"
        "week|day|h hr hour|min minute|s sec second|mph|knot|hz hertz|khz|mhz|w watt|kw|mw|v volt|"
        "c celsius|f fahrenheit|° degree|% percent|$ dollar usd|€ euro eur|£ gbp|¥ yen|"
        "hundred|thousand|million|billion|trillion|bc bce|sq square|cubic"
    ).split("|")
    for name in names.split()
}
_SAME_MEANING = {
    word: words.split()[0]
    for words in (
        "weigh weighs weighed weighing weight mass heavy|long length|tall height high|wide width|"
        "deep depth|live lives lived living life lifespan|old age aged|fast speed"
    ).split("|")
    for word in words.split()
}
_JOINING = {*"and but or while whereas though although which who when where than".split()}
_EMPTY = _JOINING | {
    *"""a an the it its they their them he his she her this these that those there is are was were
    be been being has have had do does did can could may might will would of in on at to for from
    by with as up over under about around between into per each some also only just all no not
    approximately roughly nearly almost typically usually generally often average reach reaches
    measure measures measuring grow grows stand stands adult adults""".split()
}
_IMPLIED, _WITH_MORE, _SAME = 1, 2, 3
_TOKEN = re.compile(
    r"(?i:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[- ]"
    rf"(?:{'|'.join(list(NUMBER_WORDS)[1:10])})\b)|"
    r"(?<![\w.,])-?\d+(?:[.,]\d+)*(?:st|nd|rd|th|s\b)?|[^\W\d_]+(?:'[^\W\d_]+)?|[,;%°$€£¥/\u2013-]"
)


@dataclass(frozen=True)
class Quantity:
    start: int
    end: int
    number: str
    unit: tuple[str, ...]
    """Such as ("km", "h"). It is empty for a count or a year."""
    counted: str | None
    """Where there is no unit, the word that follows it."""
    words: tuple[str, ...]
    """The stems of its own clause."""
    before: tuple[str, ...]
    """Those of the earlier clauses of its sentence."""
    is_denied: bool


@dataclass
class _Token:
    start: int
    end: int
    text: str
    is_unit: bool = False

    @property
    def is_number(self) -> bool:
        return self.text.lstrip("-")[:1].isdecimal()


def quantities_in(text: str) -> list[Quantity]:
    found = []
    for start, end in sentence_spans(text):
        tokens = [*_tokens(text, start, min(end, start + LONGEST_SENTENCE))]
        before: tuple[str, ...] = ()
        units = {index: _unit(tokens, index) for index, t in enumerate(tokens) if t.is_number}
        for clause in _clauses(tokens):
            words = _stems([tokens[index] for index in clause])
            is_denied = denies(" ".join(tokens[index].text for index in clause))
            for index in (index for index in clause if index in units):
                token, unit = tokens[index], units[index]
                after = () if unit else _stems(tokens[_last_of_range(tokens, index) + 1 :][:1])
                place = token.start, token.end, token.text
                found.append(
                    Quantity(*place, unit, min(after, default=None), words, before, is_denied)
                )
            before += words
    return found


def states(passage: Sequence[Quantity], claimed: Quantity, title: str) -> bool:
    """Whether a passage has that number, in the same unit and of the same thing."""
    named = _words_of(title)
    alike = [found for found in passage if found.unit == claimed.unit]
    own = [found for found in alike if found.number == claimed.number]
    rivals = [found for found in alike if all(found.words != same.words for same in own)]
    best, other = (max((_fit(q, claimed, named) for q in qs), default=0) for qs in (own, rivals))
    return best == _SAME or best > other


def agrees(
    draft: Sequence[Quantity], meant: Quantity, passage: Sequence[Quantity], title: str
) -> bool:
    """Whether an answer has a passage's number, and nothing shows it to be of another thing.

    This asks less than `states`, since the question has said what the number is of.
    """
    named = _words_of(title)
    others = [found for found in passage if found.unit == meant.unit and found.words != meant.words]
    for drafted in draft:
        if drafted.number == meant.number and _can_be_alike(drafted, meant):
            other = max((_fit(found, drafted, named) for found in others), default=0)
            if not drafted.words or other <= _fit(meant, drafted, named):
                return True
    return False


def _words_of(title: str) -> set[str]:
    return set(_stems([*_tokens(title, 0, len(title))]))


def _fit(printed: Quantity, claimed: Quantity, named: set[str]) -> int:
    """How surely two numbers are said of the same thing. `named` is the entry's own name."""
    lacking = set(claimed.words) - set(printed.words) - named
    more = set(printed.words) - set(claimed.words) - named
    if printed.is_denied != claimed.is_denied or (lacking and more):
        return 0
    if lacking:  # as in "Males weigh 30 kg, and females 12 kg"
        return _IMPLIED if lacking <= set(printed.before) else 0
    more -= set(claimed.before)
    measures = set(claimed.words) & set(_SAME_MEANING.values())
    if any(thing in more and word in measures for thing, word in pairwise(printed.words)):
        return 0  # "Its egg weighs 2 kg" does not say what it weighs
    return _WITH_MORE if more else _SAME


def _can_be_alike(one: Quantity, other: Quantity) -> bool:
    """Whether nothing shows that two numbers measure or count different things."""
    if one.unit and other.unit:
        return one.unit == other.unit
    if not (one.unit or one.counted) or not (other.unit or other.counted):
        return True
    return one.counted in other.words or other.counted in one.words


def _tokens(text: str, start: int, end: int) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text.replace("\u2019", "'"), start, end):
        word, plain = match[0].casefold(), normalize(match[0])
        if word[-1].isdecimal() or plain.isdecimal():
            word = plain.rstrip("0").rstrip(".") if plain.count(".") == 1 else plain
        yield _Token(*match.span(), word.removesuffix("'s"))


def _last_of_range(tokens: Sequence[_Token], index: int) -> int:
    """In "3 to 4 years" the unit follows the last number."""
    while index + 2 < len(tokens) and tokens[index + 2].is_number:
        if tokens[index + 1].text not in ("to", "or", "and", "-", "\u2013"):
            break
        index += 2
    return index


def _unit(tokens: Sequence[_Token], index: int) -> tuple[str, ...]:
    """The unit of the number at `index`, whose tokens it marks."""
    signs = [t for t in tokens[max(index - 1, 0) : index] if t.text in ("$", "€", "£", "¥")]
    unit, is_open = [], True
    for token in tokens[_last_of_range(tokens, index) + 1 :]:
        name = _UNITS.get(token.text) or _UNITS.get(token.text.removesuffix("s"))
        if token.text in ("-", "/", "per", "a", "an"):
            is_open = True
        elif name and is_open:
            unit.append(name)
            token.is_unit, is_open = True, name in ("°", "sq", "cubic") or name.endswith("llion")
        else:
            break
    return (*unit, *(sign.text for sign in signs))


def _clauses(tokens: Sequence[_Token]) -> Iterator[range]:
    """A sentence in parts, so that two numbers share one only if no other word is between them."""
    numbers = [index for index, token in enumerate(tokens) if token.is_number]
    ranges = {index + 1 for index in numbers if _last_of_range(tokens, index) > index}
    cuts = {n for n, t in enumerate(tokens) if t.text in (",", ";") or t.text in _JOINING} - ranges
    for first, second in pairwise(numbers):
        between = range(first + 1, second)
        if cuts.isdisjoint(between) and (said := [n for n in between if _stems([tokens[n]])]):
            after = (n for n in between if n > said[0] and tokens[n].text in _EMPTY)
            cuts.add(next(after, second))
    start = 0
    for cut in sorted(cuts):
        if _stems(tokens[start:cut]) and _stems(tokens[cut:]):  # "In 1889," is no clause
            yield range(start, cut)
            start = cut
    yield range(start, len(tokens))


def _stems(tokens: Sequence[_Token]) -> tuple[str, ...]:
    """Of the words that carry meaning. The "bird" of "this bird" only points to the entry."""
    pointed = {id(then) for first, then in pairwise(tokens) if first.text in ("this", "these")}
    words = (t.text for t in tokens if t.text.isalpha() and not t.is_unit and id(t) not in pointed)
    return tuple(
        _SAME_MEANING.get(word) or re.sub(r"(?<=\w{3})(?:ing|ed|ies|es|(?<!s)s|e|y)$", "", word)
        for word in words
        if word not in _EMPTY
    )
