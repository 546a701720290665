"""The few rows that answer a question about a page. A small model loses its way in all of them."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from langgraph_reflect.documents.labels import ISSUER, FieldQuery, Fit
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.reader import Part, Reader
from langgraph_reflect.documents.search import MISREAD, Search, ValueMatch
from langgraph_reflect.documents.sheet import Span
from langgraph_reflect.documents.terms import roles_in, terms
from langgraph_reflect.english.answers import contains, normalize
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.values.amounts import amount_spans
from langgraph_reflect.values.compare import kind_of, same
from langgraph_reflect.values.dates import are_the_same_day, date_spans, dates, without_time

_FEWEST_ROWS = 4
_LETTERHEAD = 8  # rows
_RUNNING_TEXT = 8  # rows of several words
_NAMES_FIRST = 3
_MOST_ROWS = 3
_AMOUNTS = frozenset("total subtotal tax change paid discount tip rounding".split())
_LEGAL_FORM = re.compile(
    r"\b(?:ltd|limited|llc|llp|inc|corp|plc|pty|pte|gmbh|ag|kg|sarl|sas|srl|ltda|bv|nv|oy|ab"
    r"|s\.[al]|s\.p\.a|sdn|bhd|berhad|s/b)\b|株式会社|有限公司",
    re.IGNORECASE,
)
_TITLE = frozenset("invoice receipt bill copy welcome posted paid rechnung facture factura".split())
_PAIR = re.compile(r"((?:\S+ )*?\S+) *: +(\w\S*(?: [^\s:]+(?![^\s]*:))*)")
_NAME = re.compile(r"(?:[^:]*: *)?(.*?[\w)]\.?) *'?(?:\([^()]*\d.*)?$")


class Passage(NamedTuple):
    part: Part
    rows: Sequence[Span]
    answer: ValueMatch | None = None
    """The print that the page's layout points to, if it does."""

    @property
    def text(self) -> str:
        return "\n".join(self.part.sheet.text_at([row]) for row in self.rows)

    def read_as(self, reply: str) -> ValueMatch | None:
        """The print that a reply repeats, however loosely. None if it is not from these rows."""
        if self.answer:
            return self.answer if _repeats(reply, self.answer.text) else None
        said = reply.strip().partition("\n")[0]
        rows = {each.row for each in self.rows}
        for nats, spans in self.part.index.matches(said):
            if nats < MISREAD and spans[0].row in rows:
                return ValueMatch(self.part, spans, self.part.sheet.text_at(spans))
        return None


def passage_for(question: str, pictures: Sequence[Picture], reader: Reader) -> Passage | None:
    """None for a picture that is no page of print, or that has nothing on the question."""
    wanted, found = FieldQuery.asked(question), list[tuple[float, Passage]]()
    for part in reader.parts(pictures, question) if wanted.words else ():
        if len(part.sheet.rows) >= _FEWEST_ROWS or part.is_of_more:
            found += (pair for pair in _passages(wanted, part) if _is_checked(pair[1], reader))
        if any(sure == 1 for sure, _ in found):
            break
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _is_checked(passage: Passage, reader: Reader) -> bool:
    """Nothing can tell whether a text layer is truly encoded, in a script that OCR lacks."""
    return not passage.part.sheet.from_layer or reader.can_read(passage.text)


def says(answer: str, printed: str) -> bool:
    """Whether an answer gives this amount or date and no other, or all of these words."""
    if dates(printed):
        given = [answer[slice(*span)] for span in date_spans(answer)]
        return bool(given) and all(are_the_same_day(each, printed) for each in given)
    if kind_of(printed) == "number":
        numbers = [answer[slice(*span)] for span in amount_spans(answer)]
        return bool(numbers) and all(same("number", each, printed) for each in numbers)
    return contains(normalize(answer), normalize(printed))


def _passages(wanted: FieldQuery, part: Part) -> Iterator[tuple[float, Passage]]:
    """Each with a figure that is 1 if there is no need to read further."""

    def pointing(sure: float, answer: ValueMatch | None) -> list[tuple[float, Passage]]:
        if not answer:
            return []
        text = " ".join(answer.text.split())
        answer = answer._replace(text=without_time(text) if wanted.words >= {"date"} else text)
        label = part.contents.label_of(answer.spans[0])
        rows = dict.fromkeys(each.row for each in [*[label] * (answer.fit > 0), *answer.spans])
        return [(sure, Passage(part, [_whole(part, row) for row in rows], answer))]

    if "date" in wanted.words:
        (search := Search("date", "", wanted)).add(part)
        yield from pointing(1, next(iter(search.labelled), None))
        plain = (each for each in search.similar if each.fit > Fit.OTHER)
        yield from pointing(0.9, next(plain, None) if wanted.words == {"date"} else None)
    elif wanted.words & _AMOUNTS:
        (search := Search("number", "", wanted)).add(part)
        yield from pointing(1, _the_amount(search.labelled, part))
    elif wanted.words & ISSUER and wanted.words <= ISSUER | _TITLE | {"name", "called", "made"}:
        yield from pointing(1, _the_issuer(part))
    elif "number" in wanted.words:
        (search := Search("text", "0", wanted)).add(part)
        yield from pointing(1, next(iter(search.labelled), None))
    for row, text in enumerate(part.sheet.texts):
        for pair in (each for each in _PAIR.finditer(text) if wanted.words <= terms(each[1])):
            yield from pointing(
                0.95 if wanted.has_role else 1,
                ValueMatch(part, [Span(row, *pair.span(2))], pair[2]),
            )
    yield from _by_words(wanted, part)


def _the_amount(labelled: Sequence[ValueMatch], part: Part) -> ValueMatch | None:
    """Of several totals, the one that was paid, or else the largest."""
    contents = part.contents

    def beside(role: str) -> set[Decimal]:
        return {
            abs(amount)
            for each in contents.amounts
            if role in roles_in(part.sheet.text_at([contents.label_of(each.span)]))
            for amount in contents.amounts_in(each.text)
            if amount
        }

    paid = {given - back for given in beside("paid") for back in beside("change") or [Decimal(0)]}

    def rank(each: ValueMatch) -> tuple[bool, Decimal]:
        amount = max(contents.amounts_in(each.text), default=Decimal(0))
        return bool(amount) and amount in paid, amount

    return max(labelled, key=rank, default=None)


def _the_issuer(part: Part) -> ValueMatch | None:
    """The name in the letterhead that has a legal form, or else the first that is no title."""
    names = [
        Span(row, *found.span(1))
        for row, text in enumerate(part.sheet.texts[:_LETTERHEAD])
        if (found := _NAME.match(text)) and 2 * sum(map(str.isalpha, found[1])) > len(found[1]) > 3
    ]
    text_at = part.sheet.text_at
    for number, span in enumerate(names[:_NAMES_FIRST]):
        if _LEGAL_FORM.search(text := text_at([span])):
            is_its_end = len(folded(_LEGAL_FORM.sub("", text))) < 3 and number
            spans = names[number - bool(is_its_end) : number + 1]
            return ValueMatch(part, spans, text_at(spans))
    plain = (
        each for each in names if " " in text_at([each]) and not terms(text_at([each])) & _TITLE
    )
    first = next(plain, None) or next(iter(names), None)
    return first and ValueMatch(part, [first], text_at([first]))


def _by_words(wanted: FieldQuery, part: Part) -> Iterator[tuple[float, Passage]]:
    """In running text, which a chart's labels are not, the rows with most of its words."""
    texts = part.sheet.texts
    is_running = sum(len(terms(each)) > 2 for each in texts) >= _RUNNING_TEXT
    if not (is_running or part.is_of_more):
        return
    shares = [len(terms(each) & wanted.words) / len(wanted.words) for each in texts]
    if (best := max(shares, default=0)) > 0.5:
        rows = [n for n, share in enumerate(shares) if share == best][:_MOST_ROWS]
        # A label that stands alone has its value below it.
        below = (
            n + 1
            for n in rows
            if terms(texts[n]) <= wanted.words and not re.search(r"\d", texts[n])
        )
        spans = [_whole(part, n) for n in sorted({*rows, *below}) if n < len(texts)]
        yield 0.8 * best, Passage(part, spans)


def _whole(part: Part, row: int) -> Span:
    return Span(row, 0, len(part.sheet.texts[row]))


def _repeats(reply: str, printed: str) -> bool:
    """A small model shortens a name, and runs on after an amount."""
    if kind_of(printed) != "text":
        return folded(max(re.findall(r"\d[\d.,/-]*", printed), key=len)) in folded(reply)
    return any(len(word) > 2 and word in folded(reply) for word in map(folded, printed.split()))
