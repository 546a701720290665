"""Each box with its option's words, and the options in groups under their questions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.marks.boxes import CheckBox
from langgraph_reflect.documents.marks.canvas import Canvas, Text, middle_of
from langgraph_reflect.images.regions import Box, union

ASKS = (":", "?", "：", "？")  # noqa: RUF001
_AFTER_ASKING = re.compile(r"[:?](?!\d)|[：？]")  # noqa: RUF001
_FILLERS = " ._…/|,;"
# These are in heights of print.
_WIDE_GAP, _NEAR, _HEADING = 1.6, 3, 3
_CLEARLY = 1.3
"""How many times nearer the words on one side must be, if both sides have some."""


@dataclass(frozen=True)
class Option:
    text: str
    is_chosen: bool | None
    """None if that is unclear."""
    box: Box
    """Around its mark and its words."""
    mark: CheckBox | None = None
    heading: str = ""
    """The print at the head of its box's column."""


@dataclass(eq=False)
class Group:
    """The options that answer one question. A box that stands alone is a group of one."""

    label: str
    label_box: Box | None = None
    options: list[Option] = field(default_factory=list)

    @property
    def chosen(self) -> list[Option]:
        return [option for option in self.options if option.is_chosen]

    @property
    def is_clear(self) -> bool:
        return all(option.is_chosen is not None for option in self.options)

    @property
    def may_be_a_legend(self) -> bool:
        """A chart's key has solid squares too, and a pale one passes for an empty box."""
        return any(option.mark and option.mark.is_solid for option in self.options)

    @property
    def box(self) -> Box:
        return union([*filter(None, [self.label_box]), *(option.box for option in self.options)])


Item = Text | CheckBox


def phrases_on(canvas: Canvas, boxes: Sequence[CheckBox]) -> list[Text]:
    """The print, cut at each box, each wide gap, and after each colon or question mark."""
    phrases = []
    for text in canvas.texts:
        cuts = {0, len(text.text), *(found.end() for found in _AFTER_ASKING.finditer(text.text))}
        inked = np.array([at for at, letter in enumerate(text.text) if letter != " "])
        cuts |= {*inked[1:][abs(np.diff(text.xs[inked])) > _WIDE_GAP * text.height].tolist()}
        is_a_mark = np.zeros(len(text.text), bool)
        for box, *_ in boxes:
            if abs(middle_of(box) - text.middle) < max(text.height, box.height) / 2:
                is_a_mark |= (box.x1 - 1 <= text.xs) & (text.xs <= box.x2 + 1)
                cuts |= {*(np.flatnonzero(np.diff(text.xs > box.x1)) + 1).tolist()}
        cuts |= {*(np.flatnonzero(np.diff(is_a_mark)) + 1).tolist()}
        pieces = (text.part(*span) for span in pairwise(sorted(cuts)) if not is_a_mark[span[0]])
        phrases += [piece for piece in pieces if folded(piece.text)]
    return phrases


def groups_of(boxes: Sequence[CheckBox], phrases: Sequence[Text], height: float) -> list[Group]:
    """From top to bottom. `height` is that of a line of print."""
    page = _Page(phrases, height)
    for row in _rows(boxes, phrases):
        page.add(row)
    groups = (_without_bullets(group, boxes) for group in page.groups)
    return [group for group in groups if group.options]


def _rows(boxes: Sequence[CheckBox], phrases: Sequence[Text]) -> Iterator[list[Item]]:
    """Those that have a box, each from left to right."""
    rows: list[list[CheckBox]] = []
    for found in sorted(boxes, key=lambda found: middle_of(found.box)):
        if not rows or middle_of(found.box) > rows[-1][0].box.y2:
            rows.append([])
        rows[-1].append(found)
    for row in rows:
        beside = [phrase for phrase in phrases if _is_beside(phrase, row)]
        yield sorted([*row, *beside], key=lambda item: item.box.x1 + item.box.x2)


def _is_beside(phrase: Text, row: Sequence[CheckBox]) -> bool:
    nearest = min(row, key=lambda found: abs(found.box.x1 - phrase.left)).box
    return abs(phrase.middle - middle_of(nearest)) < 0.55 * max(phrase.height, nearest.height)


class _Page:
    """Takes the rows from top to bottom, and puts each option into a group."""

    def __init__(self, phrases: Sequence[Text], height: float) -> None:
        self._height = height
        self._phrases = sorted(phrases, key=lambda phrase: -phrase.middle)
        self._taken: set[int] = set()
        """The ids of the phrases that are an option's words or a label."""
        self._placed: list[tuple[Box, Group | None]] = []
        """Each box, with its group if that may go on below it, which a grid's row does not."""
        self.groups: list[Group] = []

    def add(self, row: Sequence[Item]) -> None:
        group, is_labelled, end = None, False, 0
        for places in _chains(row):
            side, is_sure = self._side(row, places)
            before = [
                item for item in row[end : places[0] + min(side, 0)] if isinstance(item, Text)
            ]
            end = places[-1] + max(side, 0) + 1
            marks = [item for item in row[places[0] : places[-1] + 1] if isinstance(item, CheckBox)]
            is_filled_in = group and group.options[-1].text.endswith(ASKS)  # as "Other:" is
            goes_on = is_filled_in or (len(marks) == 1 and self._group_above(marks[0].box))
            if before and (before[-1].text.endswith(ASKS) or not goes_on):
                group, is_labelled = self._new_group(before[-1]), True
            for at, mark in zip(places, marks, strict=True):
                option = self._option(mark, row[at + side] if side else None, is_sure)
                if not (group and is_labelled and _lacks(group, option)):
                    group = self._group_for(option, mark.box, group, row[end : end + 1])
                group.options.append(option)
                self._placed.append((mark.box, group if side else None))

    def _side(self, row: Sequence[Item], places: Sequence[int]) -> tuple[int, bool]:
        """1 if the words follow their boxes, -1 if they go before, or 0. And whether it is sure."""

        def gaps(side: int) -> list[float]:
            if not all(0 <= at + side < len(row) for at in places):
                return []
            pairs = [sorted((row[at].box, row[at + side].box)) for at in places]
            have_words = all(isinstance(row[at + side], Text) for at in places)
            return [max(b.x1 - a.x2, 0) / self._height + 0.2 for a, b in pairs if have_words]

        before, after = gaps(-1), [] if _asks_for_the_next_box(row, places[-1] + 1) else gaps(1)
        first = row[places[0] - 1]
        asks = before and isinstance(first, Text) and first.text.endswith(ASKS)
        if not after or (before and max(after) > _NEAR + min(before) * bool(places[1:])):
            return (-1 if before and not (asks and places[1:]) else 0), True
        if not before or (asks and (places[1:] or after[0] < before[0] * _CLEARLY)):
            return 1, True
        ratio = float(np.prod(np.divide(before, after))) ** (1 / len(places))
        return (1 if ratio > 1 else -1), not 1 / _CLEARLY < ratio < _CLEARLY

    def _option(self, mark: CheckBox, words: Item | None, is_sure: bool) -> Option:
        """One with no words of its own is named by its column, as under "Yes" and "No"."""
        heading, is_chosen = self._heading(mark.box), mark.is_ticked if is_sure else None
        if not isinstance(words, Text):
            return Option(heading, is_chosen, mark.box, mark, heading)
        self._taken.add(id(words))
        box = union([mark.box, words.box])
        return Option(words.text.strip(_FILLERS), is_chosen, box, mark, heading)

    def _heading(self, box: Box) -> str:
        for phrase in self._phrases:
            if phrase.middle < box.y1 and phrase.left < box.x2 and box.x1 < phrase.right:
                return phrase.text
        return ""

    def _group_for(
        self, option: Option, box: Box, beside: Group | None, after: Sequence[Item]
    ) -> Group:
        """For an option with no label to its left."""
        above, question = self._group_above(box), self._free_above(option.box, _HEADING)
        if above and _lacks(above, option) and (beside is None or beside.label or above is beside):
            return above
        starts_a_column = question and abs(question.left - option.box.x1) < 1.5 * self._height
        if beside and _lacks(beside, option) and not starts_a_column:
            return beside
        following = [item for item in after if isinstance(item, Text) and item.text.endswith("?")]
        return self._new_group(following[0] if following else question)

    def _group_above(self, box: Box) -> Group | None:
        """That of the box right over this one. An option's words may wrap between the two."""
        for other, group in reversed(self._placed):
            is_in_line = min(abs(other.x1 - box.x1), abs(other.x2 - box.x2)) < self._height / 2
            if is_in_line and other.y1 < box.y1:
                between = [
                    phrase
                    for phrase in self._phrases
                    if other.y2 < phrase.middle < box.y1 and phrase.right > box.x1 - self._height
                    if phrase.left < box.x2 + _NEAR * self._height
                ]
                lowest = max([other.y2, *(phrase.box.y2 for phrase in between)])
                is_wrapped = all(phrase.left > box.x2 for phrase in between) and not between[3:]
                return group if is_wrapped and box.y1 - lowest < 1.5 * self._height else None
        return None

    def _free_above(self, box: Box, reach: float) -> Text | None:
        """The nearest print over a box, unless that is an option or has options of its own."""
        for phrase in self._phrases:
            is_over = phrase.left < box.x2 and box.x1 - _NEAR * self._height < phrase.right
            if is_over and 0 < box.y1 - phrase.middle < reach * self._height:
                return None if id(phrase) in self._taken else phrase
        return None

    def _new_group(self, label: Text | None) -> Group:
        group = Group(label.text, label.box) if label else Group("")
        if label:
            self._taken.add(id(label))
            start = self._free_above(label.box, 1.2) if label.text[0].islower() else None
            if start:  # the question has wrapped
                group = Group(f"{start.text} {label.text}", union([start.box, label.box]))
        self.groups.append(group)
        return group


def _chains(row: Sequence[Item]) -> list[list[int]]:
    """The places of the boxes, together where one phrase stands between each and the next.

    Boxes with nothing between them are together too, as in a grid of answers.
    """
    chains: list[list[int]] = []
    for at in (at for at, item in enumerate(row) if isinstance(item, CheckBox)):
        last = chains[-1] if chains else [-3]
        is_uneven = last[1:] and at - last[-1] != last[-1] - last[-2]
        if at - last[-1] > 2 or is_uneven or _asks_for_the_next_box(row, at - 1):
            chains.append([])
        chains[-1].append(at)
    return chains


def _asks_for_the_next_box(row: Sequence[Item], at: int) -> bool:
    """Whether it is a label such as "Insured:" between two boxes, and nearer to the second."""
    if not (0 < at < len(row) - 1 and isinstance(phrase := row[at], Text)):
        return False
    before, after = row[at - 1], row[at + 1]
    is_nearer = after.box.x1 - phrase.right < phrase.left - before.box.x2
    return isinstance(after, CheckBox) and phrase.text.endswith(ASKS) and is_nearer


def _lacks(group: Group, option: Option) -> bool:
    """Whether it could be one more of the group's. A second "Yes" answers another question."""
    return not option.text or all(folded(o.text) != folded(option.text) for o in group.options)


def _without_bullets(group: Group, on_page: Sequence[CheckBox]) -> Group:
    """A solid or round mark is a tick only with an empty one like it, which a bullet lacks."""
    marks = [option.mark for option in group.options if option.mark]
    has_a_tick = any(mark.is_ticked and not mark.is_solid for mark in marks)
    kept = []
    for option, mark in zip(group.options, marks, strict=True):
        others = (other for other in (marks if mark.is_solid else on_page) if not other.is_ticked)
        has_a_twin = any(0.65 < mark.box.height / other.box.height < 1.5 for other in others)
        if mark.is_solid and has_a_tick:  # it may have been blotted out
            kept.append(replace(option, is_chosen=None))
        elif has_a_twin or not (mark.is_ticked and (mark.is_solid or mark.is_round)):
            kept.append(option)
    return replace(group, options=kept)
