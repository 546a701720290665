"""Lining a table's items up with printed blocks."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from statistics import median

from langgraph_reflect.documents.page import Pages, Print, Row
from langgraph_reflect.lists.assignment import assigned
from langgraph_reflect.lists.blocks.comparing import Comparer
from langgraph_reflect.lists.blocks.cutting import Cutter, weights_by_block
from langgraph_reflect.lists.blocks.flow import Flow, edge_rows, gutters_of
from langgraph_reflect.lists.blocks.labels import labels_in, names_a_key
from langgraph_reflect.lists.blocks.landmarks import Landmarks, anchor_among, landmarks_of, pitch_of
from langgraph_reflect.lists.blocks.slots import Block, blocks_in
from langgraph_reflect.lists.blocks.template import template_of
from langgraph_reflect.lists.layout import Layout, Missing
from langgraph_reflect.lists.tables import Item, Table, letters_of

_SAMPLE = 40  # items
_LEAST_SHARE = 0.25
_A_CODE = 3
"""The weight of an item's own code in telling which block is its, where another value has 1."""

Cells = Mapping[str, Sequence[Print]]


def look_like_blocks(table: Table, pages: Pages) -> bool:
    """Whether the first items are several rows from one another or have labels, as blocks do."""
    return len(table.items) > 2 and _spread(table, pages) > 2


def as_blocks(table: Table, pages: Pages) -> Layout:
    """Learns the labels from the items, or for an empty list from its keys. Empty without any."""
    if not table.keys or (table.items and _spread(table, pages) < 2):
        return Layout(is_tabular=False)
    landmarks = landmarks_of(table.items, pages)
    marked = {mark.word.row for marks in landmarks.values() for mark in marks}
    texts = {letters_of(leaf.value) for item in table.items for leaf in item.filled}

    def is_needed(row: Row) -> bool:
        """Where each page is one block, its edges have labels and values."""
        keys = [word.key for word in row.words]
        ends = {"".join(keys[at:]) for at in range(len(keys))}
        has_a_value = not texts.isdisjoint(ends) and len(pages.parts) >= len(table.items)
        return has_a_value or any(word.row in marked for word in row.words)

    edges = edge_rows(pages, is_needed)
    if not (whole := Flow(pages, [], edges)).rows:
        return Layout(is_tabular=False)
    flows = [whole, *(Flow(pages, cuts, edges) for cuts in gutters_of(whole))]
    layouts = (_in_flow(table, flow, landmarks) for flow in flows)
    return max(layouts, key=lambda own: (own.score, sum(len(row.cells) for row in own.missing)))


def _spread(table: Table, pages: Pages) -> float:
    """The rows from one of the first items to the next. Colons in their rows count as many."""
    first = landmarks_of(table.items[:_SAMPLE], pages).values()
    anchors = [anchor_among([(mark.word.row, mark) for mark in marks], 2) for marks in first]
    if not anchors:
        return 0
    colons = sum(": " in pages.print_of(pages.rows[anchor].words).text for anchor in anchors)
    return inf if 2 * colons > len(anchors) else pitch_of(anchors) or inf


def _in_flow(table: Table, flow: Flow, landmarks: Landmarks) -> Layout:
    windows = _windows(table, flow, landmarks)
    labels = labels_in(flow, table, windows)
    cutter = Cutter(flow, labels)
    if table.items:
        spans = cutter.by_landmarks(landmarks, windows.values())
    else:
        spans = cutter.by_names([name for name in cutter.rows_with if names_a_key(table, name)])
    if not spans:
        return Layout(is_tabular=False)
    blocks = blocks_in(flow, labels, spans)
    pairs = _paired(table, landmarks, blocks, [span.start for span in spans], flow)
    template = template_of(table, pairs, blocks, flow)
    labelled = sum(source.slot.way != "column" for source in template.values())
    if labelled < (1 if table.items else max(2, len(table.keys) / 3)):
        return Layout(is_tabular=False)
    comparer = Comparer(table, template, flow)
    layout = comparer.layout(pairs)
    layout.missing = [*_missing(table, pairs, {block: comparer.reading(block) for block in blocks})]
    layout.is_labelled = labelled >= max(2, len(template) / 3)
    return layout


def _windows(table: Table, flow: Flow, landmarks: Landmarks) -> dict[Item, range]:
    """The rows around the first items, and around the first few that fill each key."""
    sample: list[Item] = []
    counts = Counter[str]()
    for item in landmarks:
        keys = {leaf.key for leaf in item.filled}
        if len(sample) < _SAMPLE or any(counts[key] < 3 for key in keys):
            sample.append(item)
            counts.update(keys)
    reach, anchors = len(table.keys) + 2, {}
    for item in sample:
        marks = (mark for mark in landmarks[item] if mark.word.number in flow.line_of)
        if rows := [(flow.line_of[mark.word.number].row, mark) for mark in marks]:
            anchors[item] = anchor_among(rows, reach)
    reach = min(pitch_of([*anchors.values()]) or reach, 3 * reach)
    return {
        item: range(max(row - reach, 0), min(row + reach + 1, len(flow.rows)))
        for item, row in anchors.items()
    }


def _paired(
    table: Table, landmarks: Landmarks, blocks: Sequence[Block], starts: Sequence[int], flow: Flow
) -> dict[Item, Block]:
    items, codes = [item for item in table.items if item.filled], _codes(table)
    held = [{word.key for word in block.words} for block in blocks]
    for keys, block in zip(held, blocks, strict=True):
        keys.update(*(flow.pages.rows[row].keys for row in {word.row for word in block.words}))
    letters = ["".join(word.key for word in block.words) for block in blocks]
    counts = Counter((leaf.key, leaf.value) for item in items for leaf in item.filled)

    def fit(number: int, at: int) -> float:
        score = most = 0.0
        for leaf in items[number].filled if 0 <= at < len(blocks) else ():
            value = leaf.value
            weight = _A_CODE if leaf.key in codes else 1 / counts[leaf.key, value] ** 0.5
            is_text = value.kind == "text"
            is_held = letters_of(value) in letters[at] if is_text else held[at] & {*value.keys}
            score, most = score + weight * bool(is_held), most + weight
        return score if score >= _LEAST_SHARE * most else 0

    scores = []
    for number, item in enumerate(items):
        weights = weights_by_block(item, landmarks, starts, flow)
        likely = sorted(weights, key=lambda at: -weights[at])[:6]
        scores.append({at: score for at in likely if (score := fit(number, at))})
    return {items[number]: blocks[at] for number, at in sorted(assigned(scores, fit).items())}


def _codes(table: Table) -> set[str]:
    """The keys that name each item by a text with digits in it, which hardly any other has."""
    codes = set()
    for key, leaves in table.keys.items():
        texts = {letters_of(leaf.value) for leaf in leaves if leaf.value.kind == "text"}
        if sum(not text.isalpha() and len(text) < 25 for text in texts) > 0.8 * len(leaves):
            codes.add(key)
    return codes


def _missing(
    table: Table, pairs: Mapping[Item, Block], readings: Mapping[Block, Cells]
) -> Iterator[Missing]:
    """The blocks that have no item, but about as many cells as those that have one.

    One that repeats another, codes and all, is the same item printed again.
    """
    usual = median(len(readings[block]) for block in pairs.values() or readings)
    owners = sorted(pairs, key=lambda item: pairs[item].words[0].number)
    firsts = [pairs[item].words[0].number for item in owners]
    has_codes, paired = bool(_codes(table)), set(pairs.values())
    seen = {_letters(readings[block]) for block in paired}
    for block, cells in readings.items():
        is_a_copy = has_codes and _letters(cells) in seen
        if block not in paired and not is_a_copy and len(cells) >= max(0.5 * usual, 2):
            seen.add(_letters(cells))
            at = max(bisect_left(firsts, block.words[0].number) - 1, 0)
            yield Missing(sorted(block.words), cells, owners[at] if owners else None)


def _letters(cells: Cells) -> tuple[str, ...]:
    return tuple(word.key for cell in cells.values() for printed in cell for word in printed.words)
