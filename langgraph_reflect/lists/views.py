"""The pages rearranged, so that a table whose items are not whole rows becomes one whose are."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from langgraph_reflect.documents.page import Pages, Print, Row, Word
from langgraph_reflect.lists.tables import Table

_SAMPLE = 40
_RARE = 12


def transposed(table: Table, pages: Pages) -> Pages | None:
    """With a row for each printed column. None unless a row holds several values of one key."""
    held: Counter[tuple[int, str]] = Counter()
    for key, leaves in table.keys.items():
        for value in {leaf.value for leaf in leaves[:_SAMPLE] if leaf.value.kind != "blank"}:
            rows = min((pages.index.get(each, []) for each in value.keys), key=len)
            held.update((row, key) for row in rows if len(rows) <= _RARE)
    least = min(2, len(table.items))
    rows = sorted({row for (row, _), count in held.items() if count >= least})
    if len(rows) < 2:
        return None
    turned: list[Row] = []
    moved: dict[int, Word] = {}
    for page, own in groupby(rows, key=lambda row: pages.rows[row].page):
        first, *rest = own
        lines = [
            [*line]
            for row in pages.rows[first : max([first, *rest]) + 1]
            for _, line in groupby(row.words, key=lambda word: word.line)
        ]
        for column in _columns(lines):
            height = pages.rows[column[0].row].height
            turned.append(Row(page, len(turned) * height, height))
            for word in sorted(column):
                middle = pages.rows[word.row].middle
                left, right = middle - height / 3, middle + height / 3
                moved[word.number] = word._replace(row=len(turned) - 1, left=left, right=right)
    return _rearranged(pages, turned, moved)


def in_panels(pages: Pages, rows: Iterable[int]) -> Pages | None:
    """With the right half of each page under its left, for a table that is printed in two."""
    cut = {
        page: _gutter(pages, [*own])
        for page, own in groupby(sorted(rows), lambda r: pages.rows[r].page)
    }
    if not any(cut.values()):
        return None
    halves: dict[tuple[int, bool, int], list[Word]] = defaultdict(list)
    for number, row in enumerate(pages.rows):
        for word in row.words:
            halves[row.page, 0 < cut.get(row.page, 0) < word.left, number].append(word)
    starts = {
        (page, half): min(
            w.left for (p, h, _), ws in halves.items() if (p, h) == (page, half) for w in ws
        )
        for page, half in {key[:2] for key in halves if cut.get(key[0])}
    }
    arranged, moved = [], {}
    for (page, half, number), words in sorted(halves.items()):
        shift = starts[page, True] - starts.get((page, False), 0) if half else 0
        arranged.append(Row(page, pages.rows[number].middle, pages.rows[number].height))
        for word in words:
            left, right = word.left - shift, word.right - shift
            moved[word.number] = word._replace(row=len(arranged) - 1, left=left, right=right)
    return _rearranged(pages, arranged, moved)


def _gutter(pages: Pages, rows: Sequence[int]) -> float:
    """Where no word of these rows stands, nearest to their middle. 0 if that is not near it."""
    words = sorted((w.left, w.right) for row in rows for w in pages.rows[row].words)
    start, end = words[0][0], max(right for _, right in words)
    gaps, reach = [], start
    for left, right in words:
        gaps += [(reach, left)] if left > reach else []
        reach = max(reach, right)

    def distance(gap: tuple[float, float]) -> float:
        return max(gap[0] - (start + end) / 2, (start + end) / 2 - gap[1], 0)

    gap = min(gaps, key=distance, default=None)
    return sum(gap) / 2 if gap and distance(gap) < 0.1 * (end - start) else 0


def _columns(lines: Sequence[Sequence[Word]]) -> list[list[Word]]:
    """From left to right. Narrow lines form the columns, so that a wide one joins none together."""
    columns: list[tuple[float, float, list[Word]]] = []
    for line in sorted(lines, key=lambda line: line[-1].right - line[0].left):
        left, right = min(word.left for word in line), max(word.right for word in line)
        under = [n for n, (start, end, _) in enumerate(columns) if start < right and left < end]
        if not under:
            columns.append((left, right, [*line]))
        elif len(under) == 1:
            start, end, words = columns[under[0]]
            columns[under[0]] = min(start, left), max(end, right), [*words, *line]
    return [words for _, _, words in sorted(columns)]


def _rearranged(pages: Pages, rows: list[Row], moved: dict[int, Word]) -> Pages:
    for word in sorted(moved.values()):
        rows[word.row].words.append(word)
    tokens: Sequence[Callable[[Row], list[Print]]] = (lambda r: r.amounts, lambda r: r.dates)
    for of in tokens:
        for printed in (each for row in pages.rows for each in of(row)):
            if moved.keys() >= printed.numbers:
                words = tuple(moved[word.number] for word in printed.words)
                of(rows[words[0].row]).append(printed._replace(words=words))
    return Pages(pages.parts, rows)
