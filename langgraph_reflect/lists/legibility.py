"""Whether OCR has read a table well enough for anything to be said of it."""

from statistics import mean

from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.page import Pages
from langgraph_reflect.lists.layout import Layout
from langgraph_reflect.lists.tables import Leaf, Table

_ENOUGH_TO_TELL = 8  # texts
_READ_AS_GIVEN = 0.8
_CLEAR = 0.965  # the mean confidence of a page's lines
_MISSPELT = 0.15
_A_LETTER = 1  # nats


def why_unreadable(
    table: Table, layout: Layout, pages: Pages, readable: frozenset[str]
) -> str | None:
    """`readable` has the characters that can be read on a scanned page."""
    on = {words[0].page for words in layout.rows.values()} or set(range(len(pages.parts)))
    if not any(map(pages.is_scanned, on)):
        return None
    texts = [leaf for item in table.items for leaf in item.leaves if leaf.value.kind == "text"]
    foreign = sum(not readable.issuperset(folded(leaf.value.given)) for leaf in texts)
    if 2 * foreign > len(texts):
        return "the recogniser does not know its script"
    places = [layout.places[leaf] for leaf in texts if leaf in layout.places]
    exact = sum(bool(place.found and not place.found.nats) for place in places)
    if len(texts) < _ENOUGH_TO_TELL or exact >= _READ_AS_GIVEN * len(texts):
        return None
    # OCR can be sure of a typeface that it does not know. A model does not misspell so often.
    misspelt = sum(_is_misspelt(leaf, layout, pages) for leaf in texts if leaf in layout.places)
    is_misspelt = misspelt > _MISSPELT * len(texts)
    confidences = [line.confidence for page in on for line in pages.parts[page].sheet.lines]
    is_unsure = mean(confidences or [0]) < _CLEAR
    return "the print is too poorly read to tell" if is_misspelt or is_unsure else None


def _is_misspelt(leaf: Leaf, layout: Layout, pages: Pages) -> bool:
    """Whether its cell is some letters off. OCR can read a word that it has read elsewhere."""
    place = layout.places[leaf]
    printed = place.found or place.instead
    is_unread = any(key.isalpha() and key not in pages.index for key in leaf.value.keys)
    return bool(printed and printed.nats > _A_LETTER and is_unread)
