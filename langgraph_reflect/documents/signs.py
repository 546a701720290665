"""Words in a photo: whether one is there, and what a sign says."""

from collections.abc import Iterator, Sequence

from langgraph_reflect.claims import POLAR, Claim, Finding
from langgraph_reflect.documents.labels import FieldQuery
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.reader import Part, Reader
from langgraph_reflect.documents.search import Search, ValueMatch
from langgraph_reflect.documents.sheet import Span
from langgraph_reflect.english.asking import asks_what_is_written, word_sought
from langgraph_reflect.english.questions import core_of
from langgraph_reflect.english.tagging import things_in
from langgraph_reflect.images.picture import Picture

_FEW_ROWS = 3
_SURELY_READ = 0.9
_AS_SPELT = 2.0  # nats


def is_about_words(claim: Claim) -> bool:
    if isinstance(claim.at, str):
        return False
    if claim.kind in POLAR:
        return word_sought(claim.question) is not None
    return claim.kind == "text" and asks_what_is_written(claim.question)


def findings_on_words(
    claims: Sequence[Claim], pictures: Sequence[Picture], reader: Reader
) -> Iterator[Finding]:
    for claim in filter(is_about_words, claims):
        parts = reader.parts(pictures, claim.question)
        if word := claim.kind in POLAR and word_sought(claim.question):
            yield _whether_printed(claim, word, parts if reader.can_read(word) else iter(()))
        elif len(pictures) == 1 and (part := next(parts, None)) and not part.is_of_more:
            yield from _what_is_written(claim, part)


def _whether_printed(claim: Claim, word: str, parts: Iterator[Part]) -> Finding:
    """Print that OCR misses is common in a photo, so only finding the word settles anything."""
    search = Search("text", word, FieldQuery(""))
    for part in parts:
        search.add(part)
        if found := next(filter(_is_a_word_of_its_own, search.found), None):
            # It may be printed somewhere else than on the thing that is asked about.
            named = {each for thing in things_in(core_of(claim.question)) for each in thing.words}
            is_anywhere = named <= {"word", "words", "text", "phrase", *word.lower().split()}
            region, row = part.region(word, found.spans), part.quoted(found.spans)
            is_decisive = is_anywhere and not found.nats
            return Finding(
                claim.id, claim.value, True, 0.95, region, f"printed in {row!r}", is_decisive
            )
    return Finding(claim.id, not claim.value, False, 0.7, note=f"OCR found no {word!r}")


def _is_a_word_of_its_own(found: ValueMatch) -> bool:
    first, last, texts = found.spans[0], found.spans[-1], found.part.sheet.texts
    around = texts[first.row][: first.start][-1:] + texts[last.row][last.end :][:1]
    return found.nats < _AS_SPELT and not folded(around)


def _what_is_written(claim: Claim, part: Part) -> Iterator[Finding]:
    """Among many rows there is no telling which one the question means."""
    rows = [
        Span(number, 0, len(text))
        for number, (text, cells) in enumerate(zip(part.sheet.texts, part.sheet.rows, strict=True))
        if len(folded(text)) > 1 and min(cell.line.confidence for cell in cells) >= _SURELY_READ
    ]
    said, asked = folded(claim.value), folded(claim.question)
    new = [row for row in rows if folded(part.sheet.text_at([row])) not in asked]
    if not 0 < len(new) <= _FEW_ROWS:
        return
    read = {row: folded(part.sheet.text_at([row])) for row in new}
    given = [row for row in new if read[row] in said or (len(said) > 2 and said in read[row])]
    text, region = part.sheet.text_at(given or new), part.region(claim.id, given or new)
    yield Finding(claim.id, bool(given), text, 0.85 if given else 0.6, region, f"OCR read {text!r}")
