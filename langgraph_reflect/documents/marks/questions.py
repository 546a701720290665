"""The groups of a document's forms, and which of them each field is about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from langgraph_reflect.cache import cached_property
from langgraph_reflect.claims import Claim, Finding
from langgraph_reflect.documents.lines import folded
from langgraph_reflect.documents.marks.canvas import middle_of
from langgraph_reflect.documents.marks.form import Form
from langgraph_reflect.documents.marks.groups import Group, Option
from langgraph_reflect.documents.marks.wording import (
    Name,
    answer_in,
    likeliest,
    likeness,
    share_of,
    words_of,
)
from langgraph_reflect.images.picture import Picture

_FOR, _AGAINST = 0.98, 0.9
_A_HEADING = 6  # words


@dataclass(frozen=True, eq=False)
class Field:
    """A claim, with what its record and schema say about it."""

    claim: Claim
    name: Name
    choices: Sequence[Any] = ()
    """Its schema's enum, or that of its items."""
    types: frozenset[str] = frozenset()
    items: Sequence[Any] = ()
    """Of a list of plain values."""
    row: str | None = None
    """For a field of a list's item, the item's longest text, folded."""

    @cached_property
    def clues(self) -> frozenset[str]:
        """A page that bears on it has one of these in its folded text."""
        if self.row is not None:
            return frozenset([self.row])
        texts = (folded(value) for value in (self.claim.value, *self.items) if type(value) is str)
        return self.name.stems.union(filter(None, texts))

    def spelling_of(self, option: Option) -> Any:
        """The option as the record would have it. None if the schema has no word for it."""
        answer, value = answer_in(option.text), self.claim.value
        if answer is not None and "boolean" in self.types:
            return answer
        if not self.choices:
            is_a_number = isinstance(value, int | float) and self.claim.kind == "number"
            return None if is_a_number and not any(map(str.isdecimal, option.text)) else option.text
        best = likeliest([likeness(choice, option.text) for choice in self.choices])
        if not best and answer is not None:
            best = [at for at, c in enumerate(self.choices) if answer_in(str(c)) == answer]
        return self.choices[best[0]] if len(best) == 1 else None


class Question(NamedTuple):
    """A group, on its page."""

    picture: Picture
    form: Form
    group: Group

    @property
    def is_yes_or_no(self) -> bool:
        answers = [answer_in(option.text) for option in self.group.options]
        return {True, False} <= {*answers} or answers == [True]

    def finding(self, pointer: str, supports: bool | None, value: Any = None) -> Finding:
        """With the group's box, and a note that says what is marked."""
        group = self.group
        marked = " and ".join(repr(option.text) for option in group.chosen)
        if group in self.form.signatures:
            note = f"the line for {group.label!r} is {'signed' if marked else 'empty'}"
        else:
            how = "ticked" if group.options[0].mark else "chosen"
            under = f" for {group.label!r}" if group.label else ""
            one = f"{group.options[0].text!r} is not" if len(group.options) == 1 else "nothing is"
            note = f"{marked} is {how}{under}" if marked else f"{one} {how}{under}"
        if supports is None and not group.is_clear:
            note = f"the marks at {group.label or group.options[0].text!r} are unclear"
        score = None if supports is None else _FOR if supports else _AGAINST
        region = self.picture.region(pointer, self.form.boxes[group])
        return Finding(pointer, supports, value, score, region, note)

    def distance_below(self, heading: str) -> float:
        """From the nearest short print above it with some of these words. Else it is endless."""
        wanted, middle = words_of(heading), middle_of(self.group.options[0].box)
        above = (
            max(middle - phrase.middle, 0)
            for phrase in self.form.phrases
            if phrase.middle < middle + phrase.height / 2 and len(phrase.text.split()) <= _A_HEADING
            if share_of(wanted, words_of(phrase.text)) >= 0.5
        )
        return min(above, default=float("inf"))

    def rows(self) -> Iterator[tuple[str, list[Option]]]:
        """Each phrase that is level with some of its options, folded, and those options."""
        _, top, _, bottom = self.group.box
        for phrase in (phrase for phrase in self.form.phrases if top < phrase.middle < bottom):
            if level := [o for o in self.group.options if o.box.y1 < phrase.middle < o.box.y2]:
                yield folded(phrase.text), level


def under_its_parents(field: Field, questions: Sequence[Question]) -> Sequence[Question]:
    """Of several that fit alike, the first below its parent, as "Spouse" for `/spouse/smoker`."""
    if len(questions) < 2 or not field.name.parents:
        return questions
    distances = [question.distance_below(field.name.parents) for question in questions]
    return [q for q, far in zip(questions, distances, strict=True) if far == min(distances)]


def agreed(findings: Sequence[Finding]) -> Finding | None:
    """One finding for several places that fit a field equally well."""
    if len({finding.supports for finding in findings}) > 1:
        return Finding(findings[0].claim, None, note="several sets of options fit it, and differ")
    return next(iter(findings), None)
