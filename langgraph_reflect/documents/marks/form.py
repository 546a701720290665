"""All the marks of one page, found once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from langgraph_reflect.cache import cached_property
from langgraph_reflect.documents.lines import Line, folded
from langgraph_reflect.documents.marks.boxes import boxes_on
from langgraph_reflect.documents.marks.canvas import Canvas, Text
from langgraph_reflect.documents.marks.groups import Group, groups_of, phrases_on
from langgraph_reflect.documents.marks.rings import ringed_groups, struck_out_groups
from langgraph_reflect.documents.marks.signatures import signature_lines
from langgraph_reflect.documents.sheet import Sheet
from langgraph_reflect.images.regions import Box

_HOLDS_OPTIONS = re.compile(
    r"[\u2300-\u2bff\U0001f5f4-\U0001f5f9]|[\[(] *\S? *[\])]|[^\W\d] ?[/|] ?[^\W\d]"
)
_ROWS, _ALONG = 3, 20  # heights of print


@dataclass(frozen=True, eq=False)
class Form:
    groups: Sequence[Group] = ()
    signatures: Sequence[Group] = ()
    phrases: Sequence[Text] = ()
    """All of its print, without the marks."""
    boxes: Mapping[Group, Box] = field(default_factory=dict)
    """Around each group and its label, in the picture's own pixels."""

    @cached_property
    def has_a_tick(self) -> bool:
        """Without one, a column of empty squares may be the bullets of a list."""
        return any(option.mark for group in self.groups for option in group.chosen)

    @cached_property
    def other_print(self) -> list[str]:
        """The folded phrases that are no option."""
        options = {folded(option.text) for group in self.groups for option in group.options}
        return [text for phrase in self.phrases if (text := folded(phrase.text)) not in options]


def may_be_marked(line: Line, drawn: Any) -> bool:
    """Whether a text layer's line has a symbol, or one of the `drawn` boxes is near it."""
    left, top, right, bottom = line.extent
    reach = line.height * _ALONG, line.height * _ROWS
    is_near = (drawn[:, :2] - reach < (right, bottom)) & (drawn[:, 2:] + reach > (left, top))
    return bool(is_near.all(1).any() or _HOLDS_OPTIONS.search(line.text))


def read_form(greys: Any, sheet: Sheet) -> Form:
    canvas = Canvas(greys, sheet)
    boxes = boxes_on(canvas)
    phrases = phrases_on(canvas, boxes)
    groups = [*groups_of(boxes, phrases, canvas.height), *ringed_groups(canvas, phrases)]
    groups += struck_out_groups(canvas, phrases)
    signatures = [*signature_lines(canvas, phrases)]
    on_page = {group: canvas.on_page(group.box) for group in (*groups, *signatures)}
    return Form(groups, signatures, phrases if on_page else (), on_page)
