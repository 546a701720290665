"""The labels in blocks: the words that stand by a draft's values, and are no values themselves."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice, pairwise
from typing import NamedTuple

from langgraph_reflect.checking.records import steps_of
from langgraph_reflect.documents.page import Word, keys_of
from langgraph_reflect.lists.blocks.flow import Flow, Line, words_from
from langgraph_reflect.lists.blocks.spelling import prints_among, spelling
from langgraph_reflect.lists.headings import fit_of
from langgraph_reflect.lists.tables import Item, Table, letters_of
from langgraph_reflect.values.spellings import stands_for_nothing

BREAK = re.compile(r"\s[(\[]|[)\]]\s|[|;•·]|\s[-\u2013\u2014/]\s")
"""Marks that part two things in one line."""
_IN_A_LABEL, _IN_A_NEW_LABEL = 10, 4  # words
NAMES_A_KEY = 0.5


class Label(NamedTuple):
    """One print of a label."""

    name: str
    words: Sequence[Word]
    line: Line


class _Shape(NamedTuple):
    """What sets a label off from the words around it."""

    begins: bool
    ends: bool
    has_a_colon: bool

    def allows(self, other: "_Shape") -> bool:
        return all(theirs or not ours for ours, theirs in zip(self, other, strict=True))


@dataclass
class _Sightings:
    name: str
    shapes: set[_Shape]
    count: int = 0
    by_a_value: int = 0
    before_a_label: int = 0


def labels_in(flow: Flow, table: Table, windows: Mapping[Item, range]) -> dict[int, Label]:
    """By the number of each of their words. `windows` are the rows around some of the items."""
    known = _learnt(flow, table, windows)
    by_letter: dict[str, list[str]] = defaultdict(list)
    for letters in sorted(known, key=len, reverse=True):
        by_letter[letters[0]].append(letters)
    labels: dict[int, Label] = {}
    for line in (line for row in flow.rows for line in row):
        for at, word in enumerate(line.words):
            if word.number in labels:
                continue
            options = (own for own in by_letter[word.key[0]] if own.startswith(word.key))
            prints = (_at(line, at, letters, known[letters], flow) for letters in options)
            found = next(filter(None, prints), None)
            new = None if at else _before_a_colon(line, known, flow)
            label = new if new and (not found or len(new.words) > len(found.words)) else found
            if label:
                labels |= dict.fromkeys((own.number for own in label.words), label)
    return labels | _in_the_margin(flow, labels)


def names_a_key(table: Table, name: str) -> bool:
    return any(fit_of(table, key, name) >= NAMES_A_KEY for key in table.keys)


def _learnt(flow: Flow, table: Table, windows: Mapping[Item, range]) -> dict[str, _Sightings]:
    """By their letters: what has a colon, leads to values, comes with each item or names a key."""
    values = Counter(letters_of(leaf.value) for item in windows for leaf in item.filled)
    steps = {"".join(keys_of(step)) for key in table.keys for step in steps_of(key)}
    printed = Counter("".join(w.key for w in line.words) for row in flow.rows for line in row)
    known = {}
    seen = _sightings(flow, windows)
    for letters, own in seen.items():
        if colons := {shape for shape in own.shapes if shape.has_a_colon}:
            is_likely = own.count > 1 or own.by_a_value or letters in steps
            if is_likely and not _ends_with_another(own, seen):
                known[letters] = _Sightings(own.name, colons, own.count)
            continue
        leads = own.by_a_value >= min(2, len(windows) or 2) and 2 * own.by_a_value > own.count
        recurs = windows and min(own.count / 0.6, printed[letters] / 0.9) >= max(len(windows), 3)
        # The last word of a wrapped value may be like a key, too.
        is_free = own.count > max(1, 2 * own.before_a_label)
        is_named = letters in steps or (is_free and names_a_key(table, own.name))
        if own.count > 2 * values[letters] and (leads or recurs or is_named):
            known[letters] = own
    if any(map(flow.pages.is_scanned, range(len(flow.pages.parts)))):
        for letters, own in known.items():
            usual = [other for other in known if known[other].count > 3 * own.count]
            own.name = next((known[n].name for n in _alike(letters, usual)), own.name)
    return known


def _sightings(flow: Flow, windows: Mapping[Item, range]) -> dict[str, _Sightings]:
    """Of what is no value, around those items or, with none, on all pages."""
    covered = _covered(flow, windows)
    rows = {row for window in windows.values() for row in window} or range(len(flow.rows))
    seen: dict[str, _Sightings] = {}
    for row in (flow.rows[number] for number in sorted(rows)):
        for line, beside in zip(row, [*row[1:], None], strict=True):
            for start, end in _pieces(line, covered, flow):
                words, shape = line.words[start:end], _shape_of(line, start, line, end - 1, flow)
                nexts = [line.words[end]] if line.words[end:] else []
                nexts = nexts or [other.words[0] for other in (beside, line.below) if other]
                is_by_a_value = any(word.number in covered for word in nexts)
                is_a_value = start and _has_a_colon(line, start - 1) and not shape.has_a_colon
                if is_a_value and not (line.words[end:] and (is_by_a_value or not windows)):
                    continue
                keys = [word.key for word in words]
                own = seen.setdefault("".join(keys), _Sightings(" ".join(keys), set()))
                own.shapes.add(shape)
                own.count += 1
                own.by_a_value += is_by_a_value
                if line.below and not (beside or line.words[end:]):
                    own.before_a_label += ":" in "".join(line.below.marks[:_IN_A_NEW_LABEL])
    return seen


def _ends_with_another(own: _Sightings, seen: Mapping[str, _Sightings]) -> bool:
    """In running text, a value that the draft lacks seems to be a part of the next label."""
    keys = own.name.split()
    ends = filter(None, (seen.get("".join(keys[at:])) for at in range(1, len(keys))))
    return any(
        end.count > own.count and any(s.has_a_colon and not s.begins for s in end.shapes)
        for end in ends
    )


def _covered(flow: Flow, windows: Mapping[Item, range]) -> set[int]:
    """The words that print a value of an item near them."""
    covered: set[int] = set()
    for item, rows in windows.items():
        words = flow.words_in(rows)
        for value in {leaf.value for leaf in item.filled}:
            if value.kind != "text":
                covered.update(*(each.numbers for each in prints_among(value, words, flow)))
                continue
            wanted = letters_of(value)
            for word in (word for word in words if wanted.startswith(word.key)):
                line = flow.line_of[word.number]
                onwards = (n.words[at] for n, at in words_from(line, line.words.index(word)))
                run = spelling(wanted, onwards)
                if run and ":" not in flow.mark_after(run[-1]):
                    covered.update(own.number for own in run)
    return covered


def _pieces(line: Line, covered: set[int], flow: Flow) -> Iterator[tuple[int, int]]:
    """The stretches of a line that could be labels."""
    start = 0
    for at, word in enumerate(line.words):
        is_numbered = start < at and len(word.key) < 3 and _has_a_colon(line, at)
        is_nothing = start == at and stands_for_nothing(word.key) and not line.words[at + 1 :]
        if not is_numbered and (word.number in covered or _is_a_figure(word, flow) or is_nothing):
            end, after = at, at + 1
        elif _has_a_colon(line, at) or BREAK.search(line.marks[at]) or not line.words[at + 1 :]:
            end = after = at + 1
        else:
            continue
        # The letters of a code, such as AB12, are no label.
        if 0 < end - start <= _IN_A_LABEL and not _is_in_a_code(line, start, end):
            yield start, end
        start = after


def _at(line: Line, at: int, letters: str, known: _Sightings, flow: Flow) -> Label | None:
    places = list(islice(words_from(line, at), _IN_A_LABEL))
    if not (words := spelling(letters, (own.words[index] for own, index in places))):
        return None
    last, end = places[len(words) - 1]
    shape = _shape_of(line, at, last, end, flow)
    is_alone = not at and not last.words[end + 1 :] and flow.pages.is_scanned(words[0].page)
    is_like = is_alone or any(own.allows(shape) for own in known.shapes)
    return Label(known.name, words, line) if is_like else None


def _before_a_colon(line: Line, known: Mapping[str, _Sightings], flow: Flow) -> Label | None:
    """A label that no item of the draft has, or one that OCR misread."""
    first = range(min(_IN_A_NEW_LABEL, len(line.words)))
    end = next((at + 1 for at in first if _has_a_colon(line, at)), 0)
    keys = [word.key for word in line.words[:end]]
    if not keys or any(_is_a_figure(word, flow) for word in line.words[:end]):
        return None
    inner = (known.get("".join(keys[at:])) for at in range(1, end))
    if any(own and not all(shape.begins for shape in own.shapes) for own in inner):
        return None
    alike = _alike("".join(keys), [*known]) if flow.pages.is_scanned(line.words[0].page) else []
    return Label(known[alike[0]].name if alike else " ".join(keys), line.words[:end], line)


def _in_the_margin(flow: Flow, labels: Mapping[int, Label]) -> dict[int, Label]:
    """Other words that stand in a column of labels, with something beside them."""
    pairs = [
        (a, b) for row in flow.rows for a, b in pairwise(row) if b.words[0].number not in labels
    ]
    known: Counter[int] = Counter()
    every: Counter[int] = Counter()
    for line, _ in pairs:
        step = round(line.left / line.height)
        every.update((step - 1, step, step + 1))
        if all(word.number in labels for word in line.words):
            known.update((step - 1, step, step + 1))
    new: dict[int, Label] = {}
    for line, _ in pairs:
        step, words = round(line.left / line.height), line.words
        is_plain = not any(w.number in labels or _is_a_figure(w, flow) for w in words)
        if is_plain and len(words) <= _IN_A_NEW_LABEL and known[step] > 0.7 * every[step]:
            label = Label(" ".join(word.key for word in words), words, line)
            new |= dict.fromkeys((word.number for word in words), label)
    return new


def _shape_of(line: Line, start: int, last: Line, end: int, flow: Flow) -> _Shape:
    before = line.words[start - 1] if start else None
    begins = not before or bool(
        BREAK.search(line.marks[start - 1]) or _has_a_colon(line, start - 1)
    )
    has_a_colon = _has_a_colon(last, end)
    runs_on = bool(last.words[end + 1 :]) and not last.marks[end].strip()
    ends = not runs_on or (bool(last.marks[end]) and _is_a_figure(last.words[end + 1], flow))
    return _Shape(begins, ends, has_a_colon)


def _has_a_colon(line: Line, at: int) -> bool:
    """Not that of a time or a web address."""
    mark = line.marks[at]
    is_in_a_time = mark == ":" and line.words[at].key.isdecimal() and bool(line.words[at + 1 :])
    return ":" in mark and not is_in_a_time and "://" not in mark


def _is_a_figure(word: Word, flow: Flow) -> bool:
    return word.key[0].isdecimal() or word.number in flow.dates or word.number in flow.amounts


def _is_in_a_code(line: Line, start: int, end: int) -> bool:
    is_joined = line.marks[end - 1] in ("", "-", "/") and bool(line.words[end:])
    return (is_joined and line.words[start].key.isascii() and len(line.words[start].key) < 4) or (
        start > 0 and line.marks[start - 1] in ("", "-") and line.words[start].key.isascii()
    )


def _alike(letters: str, others: Sequence[str]) -> list[str]:
    return get_close_matches(letters, others, 1, 0.8)
