"""Finding a value among some words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from langgraph_reflect.documents.page import Print, Word
from langgraph_reflect.lists.blocks.flow import Flow
from langgraph_reflect.lists.prints import relations
from langgraph_reflect.lists.tables import Value, letters_of
from langgraph_reflect.values.compare import same


def prints_among(value: Value, words: Sequence[Word], flow: Flow) -> Iterator[Print]:
    """A value's prints in words that are in reading order."""
    pages = flow.pages
    if value.kind == "number":
        for printed in tokens_among(words, flow.amounts):
            if relations(value, printed, pages):
                yield printed
    elif value.kind == "date":
        for printed in tokens_among(words, flow.dates):
            contents = pages.parts[printed.words[0].page].contents
            if contents.is_the_day(printed.text, value.given):
                yield printed
    if not isinstance(value.given, str) or value.kind == "blank":
        return
    wanted = letters_of(value)
    for start, word in enumerate(words):
        if wanted.startswith(word.key) and (run := spelling(wanted, words[start:])):
            printed = pages.print_of(run)
            is_parsed = any(w.number in flow.amounts or w.number in flow.dates for w in run)
            if value.kind == "text" or not is_parsed:
                yield printed
    if value.kind == "date" and 1 < len(words) < 7 and words[0].line != words[-1].line:
        printed = pages.print_of(words)
        if any(same("date", value.given, t) for t in (printed.text, printed.text.replace(" ", ""))):
            yield printed


def spelling(wanted: str, words: Iterable[Word]) -> list[Word]:
    """The first words, if they spell it."""
    run = []
    for word in words:
        if not wanted.startswith(word.key):
            break
        run.append(word)
        if not (wanted := wanted[len(word.key) :]):
            return run
    return []


def tokens_among(words: Iterable[Word], tokens: Mapping[int, Sequence[Print]]) -> list[Print]:
    """The amounts or dates that those words are part of, the recogniser's own readings first."""
    found = {id(token): token for word in words for token in tokens.get(word.number, ())}
    return sorted(found.values(), key=lambda token: token.nats)
