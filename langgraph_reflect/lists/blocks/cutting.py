"""Cutting the flow into blocks, at the label with which each begins."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf
from statistics import median

from langgraph_reflect.lists.blocks.flow import Flow
from langgraph_reflect.lists.blocks.labels import Label
from langgraph_reflect.lists.blocks.landmarks import Landmarks
from langgraph_reflect.lists.tables import Item, Leaf

_TITLE = 4  # rows before the first label
_NEARLY = 0.97
_SAMPLE = 60  # items
_TRIED = 40  # labels
_OVERLAPS, _A_NEW_PAGE, _APART = 0.8, 2.2, 3.5  # heights


class Cutter:
    def __init__(self, flow: Flow, labels: Mapping[int, Label]) -> None:
        self._flow = flow
        self._names: list[list[str]] = [[] for _ in flow.rows]
        self.rows_with: dict[str, list[int]] = defaultdict(list)
        for number, label in labels.items():
            if label.words[0].number == number:
                self._names[label.line.row].append(label.name)
        for row, names in enumerate(self._names):
            for name in dict.fromkeys(names):
                self.rows_with[name].append(row)

    def by_landmarks(self, landmarks: Landmarks, near: Iterable[range]) -> list[range]:
        """Where that keeps most of each item's values together, and in a block of their own.

        `near` are the rows around some items, whose labels show how many blocks there are.
        """
        sample = dict([*landmarks.items()][:: len(landmarks) // _SAMPLE + 1])
        seen = dict.fromkeys(name for rows in near for row in rows for name in self._names[row])
        counts = {name: len(self.rows_with[name]) for name in seen}
        usual = median([count for count in counts.values() if count > 1] or [1])
        least = max(len(landmarks), min(usual, 10 * len(landmarks))) / 2
        names = [name for name in counts if counts[name] > least]
        options = []
        for name in names[:_TRIED]:
            scored = [(self._score(starts, sample), starts) for starts in self._starts_at(name)]
            most = max(score for score, _ in scored)
            options.append(next(each for each in scored if each[0] >= _NEARLY * most))
        best = max((score for score, _ in options), default=0)
        good = [starts for score, starts in options if best and score >= _NEARLY * best]
        return self._blocks(self._likeliest(good)) if good else []

    def by_names(self, names: Sequence[str]) -> list[range]:
        """At the first of those labels that are printed as often as most of them."""
        counts = [len(self.rows_with[name]) for name in names if len(self.rows_with[name]) > 1]
        if not counts:
            return []
        usual = max(counts, key=lambda n: (sum(abs(n - other) <= 0.1 * n for other in counts), n))
        once = [name for name in names if abs(len(self.rows_with[name]) - usual) <= 0.1 * usual]
        return self._blocks(self._likeliest([next(self._starts_at(name)) for name in once]))

    def _starts_at(self, name: str) -> Iterator[list[int]]:
        """A block may begin with a title that has no label, most likely after the widest gap."""
        rows = [*map(self._top_of, self.rows_with[name])]
        moved = [self._after_a_gap(row) for row in rows]
        if 2 * sum(map(int.__ne__, moved, rows)) > len(rows):
            yield sorted({*moved})
        for lead in range(3):
            yield sorted({max(row - lead, 0) for row in rows})

    def _top_of(self, row: int) -> int:
        """A cell beside the label may stand a little higher."""
        rows = self._flow.rows
        is_close = row > 0 and self._flow.gaps[row] < _OVERLAPS and not self._names[row - 1]
        is_over = any(line.above in rows[row - 1] for line in rows[row])
        return row - (is_close and not is_over)

    def _after_a_gap(self, row: int) -> int:
        flow, best = self._flow, row
        for before in range(row - 1, max(row - _TITLE, 0) - 1, -1):
            if self._names[before] or (before + 1 in flow.tops):
                break
            gap = _A_NEW_PAGE if before in flow.tops else flow.gaps[before]
            best = before if gap > 1.25 * flow.gaps[best] else best
        return best

    def _likeliest(self, options: Sequence[list[int]]) -> list[int]:
        """Blocks stand apart. Where they do not, the first of them shows how they begin."""
        flow = self._flow
        gaps = [
            median([flow.gaps[n] for n in own if n not in flow.tops] or [inf]) for own in options
        ]
        apart = (own for own, gap in zip(options, gaps, strict=True) if gap >= 0.9 * max(gaps))
        return min(apart, key=lambda starts: starts[0])

    def _score(self, starts: Sequence[int], landmarks: Landmarks) -> float:
        best: dict[int, float] = defaultdict(float)
        for item in landmarks:
            weights = weights_by_block(item, landmarks, starts, self._flow)
            if weights:
                block = max(weights, key=weights.__getitem__)
                best[block] = max(best[block], weights[block])
        return sum(best.values())

    def _blocks(self, starts: Sequence[int]) -> list[range]:
        """One whose first label is left out or unread begins where the others come again."""
        spans: list[range] = []
        for span in (range(*ends) for ends in pairwise([*starts, len(self._names)])):
            goes_on = spans and self._goes_on(spans[-1], span)
            spans.append(range(spans.pop().start, span.stop) if goes_on else span)
        counts = [Counter(name for row in span for name in self._names[row]) for span in spans]
        once = Counter(name for count in counts for name in count if count[name] == 1)
        usual = {name for name in once if 2 * once[name] > len(spans)}
        blocks = []
        for span, count in zip(spans, counts, strict=True):
            cuts, seen = [span.start], set[str]()
            for row in span if 2 * sum(count[name] > 1 for name in usual) > len(usual) else ():
                if not seen.isdisjoint(self._names[row]):
                    cuts, seen = [*cuts, max(self._after_a_gap(row), cuts[-1] + 1)], set()
                seen |= usual.intersection(self._names[row])
            blocks += [self._trimmed(range(*ends)) for ends in pairwise([*cuts, span.stop])]
        return blocks

    def _goes_on(self, first: range, then: range) -> bool:
        """Whether a new page repeats a block's title over the rest of it."""
        if then.start not in self._flow.tops:
            return False
        titles = [{word.key for word in self._flow.words_in(own[:1])} for own in (first, then)]
        figures = {key for key in titles[0] if key.isdecimal()} or titles[0]
        names = [{name for row in own[1:] for name in self._names[row]} for own in (first, then)]
        return figures <= titles[1] and 2 * len(names[0] & names[1]) <= len(names[0] | names[1])

    def _trimmed(self, rows: range) -> range:
        """Without what follows it after a wide gap."""
        labelled = [row for row in rows if self._names[row]] or [rows.start]
        apart = (row for row in rows if row > labelled[-1] and self._flow.gaps[row] > _APART)
        return range(rows.start, next(apart, rows.stop))


def weights_by_block(
    item: Item, landmarks: Landmarks, starts: Sequence[int], flow: Flow
) -> dict[int, float]:
    """How much of an item's landmarks each block holds."""
    held: dict[int, dict[Leaf, float]] = defaultdict(dict)
    for mark in landmarks.get(item, ()):
        line = flow.line_of.get(mark.word.number)
        if line and line.row >= starts[0]:
            held[bisect_right(starts, line.row) - 1][mark.leaf] = mark.weight
    return {block: sum(weights.values()) for block, weights in held.items()}
