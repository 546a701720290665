"""A simulated table of nine numbered cells, with three families of task. A response is a number."""

import random
from itertools import product
from typing import Literal, get_args

from PIL import Image

from langgraph_reflect.english.answers import normalize, numbers_in
from langgraph_reflect.environments.drawing import (
    COLOURS,
    SHAPES,
    SIDE_CELLS,
    Thing,
    draw_held,
    draw_table,
)
from langgraph_reflect.environments.protocol import Observation
from langgraph_reflect.errors import check_choice

Family = Literal["placement", "selection", "counting"]
FAMILIES: tuple[Family, ...] = get_args(Family)

_CELLS = range(1, SIDE_CELLS**2 + 1)
_MOVES = {"left of": (-1, 0), "right of": (1, 0), "above": (0, -1), "below": (0, 1)}


class Tabletop:
    """One task. Each action starts from the first scene, so only the last one counts.

    Observations show what happened and never whether it was right. Only `succeeded` knows that.
    """

    def __init__(self, family: Family, seed: int = 0) -> None:
        check_choice("family", family, FAMILIES)
        self.family = family
        self._random = random.Random(f"{family}/{seed}")
        self._things: dict[int, Thing] = {}
        self._screened: int | None = None
        self._carried: Thing | None = None
        self._chosen: int | None = None
        self.instruction, self._right = getattr(self, f"_set_{family}")()

    @property
    def picture(self) -> Image.Image:
        """The scene before any action."""
        return draw_table(self._things, self._screened)

    @property
    def succeeded(self) -> bool:
        """Whether the last response completed the task."""
        return bool(self._chosen == self._right)

    @property
    def solution(self) -> str:
        """For labels. Like `succeeded`, it must not reach a graph that is being measured."""
        return str(self._right)

    def accepts(self, response: str) -> bool:
        """Whether that response would complete the task."""
        return bool(_number_in(response) == self._right)

    def mistakes(self) -> list[str]:
        """The wrong responses that could be carried out."""
        right = self._right
        if self.family == "counting":
            return [str(right + off) for off in (-1, 1)]
        takes_one = self._carried is None
        cells = [c for c in _CELLS if c != right and (c in self._things) == takes_one]
        return [str(cell) for cell in cells]

    def other_tasks(self) -> list[tuple[str, str]]:
        """More instructions that this scene can be given, each with its solution. For labels."""
        shown = {cell: thing for cell, thing in self._things.items() if cell != self._screened}
        names = [thing.name for thing in self._things.values()]
        absent = [Thing(*p) for p in product(COLOURS, SHAPES) if Thing(*p).name not in names]
        chooser, tasks = random.Random(self.instruction), list[tuple[str, int]]()
        for cell, thing in shown.items():
            if names.count(thing.name) == 1:
                tasks.append((_picking(thing), cell))
                tasks += [
                    (_placing(chooser.choice(absent), relation, thing), target)
                    for relation in _MOVES
                    if (target := _beside(cell, relation)) and target not in self._things
                ]
            elif list(self._things.values()).count(thing) == 1:
                tasks.append((_picking(thing, by_size=True), cell))
        shapes = [thing.shape for thing in self._things.values()]
        tasks += [(_counting(shape), shapes.count(shape)) for shape in dict.fromkeys(shapes)]
        return [(asked, str(right)) for asked, right in tasks if asked != self.instruction]

    def held(self) -> Thing | None:
        """What the last response picked up."""
        return self._things.get(self._chosen or 0) if self.family == "selection" else None

    def act(self, response: str) -> Observation:
        """Carry out the one number in `response`."""
        self._chosen = _number_in(response)
        if self.family == "counting":
            turned = {len(_CELLS) + 1 - cell: thing for cell, thing in self._things.items()}
            return Observation(draw_table(turned, numbered=False))
        if self._chosen not in _CELLS:
            return Observation(self.picture, "Nothing moved: that names no single cell.")
        assert self._chosen is not None
        if self._carried is None:
            return Observation(draw_held(self._things.get(self._chosen)))
        if self._chosen in self._things:
            return Observation(self.picture, f"Nothing moved: cell {self._chosen} is taken.")
        return Observation(draw_table({**self._things, self._chosen: self._carried}))

    def _set_placement(self) -> tuple[str, int]:
        relation, (right, down) = self._random.choice(list(_MOVES.items()))
        row, column = (
            self._random.choice([n for n in range(SIDE_CELLS) if 0 <= n + step < SIDE_CELLS])
            for step in (down, right)
        )
        cell = SIDE_CELLS * row + column + 1
        target = cell + SIDE_CELLS * down + right
        self._carried, anchor, *others = self._distinct(4)
        self._things = {cell: anchor}
        self._scatter(others, keep_free=target)
        return _placing(self._carried, relation, anchor), target

    def _set_selection(self) -> tuple[str, int]:
        [wanted] = self._distinct(1)
        colour = self._random.choice([each for each in COLOURS if each != wanted.colour])
        shape = self._random.choice([each for each in SHAPES if each != wanted.shape])
        by_size = self._random.random() < 1 / 3
        wanted = wanted._replace(large=not by_size or self._random.random() < 0.5)
        unlike = wanted._replace(colour=colour, shape=shape)
        third = wanted._replace(large=not wanted.large) if by_size else unlike
        self._scatter([wanted, wanted._replace(colour=colour), wanted._replace(shape=shape), third])
        return _picking(wanted, by_size), next(iter(self._things))

    def _set_counting(self) -> tuple[str, int]:
        shape, other = self._random.sample(SHAPES, 2)
        count = self._random.randint(2, 5)
        shapes = [shape] * count + [other] * self._random.randint(1, 2)
        self._scatter([Thing(self._random.choice(list(COLOURS)), each) for each in shapes])
        # The hidden one is not always counted, so that adding one is no way to the answer.
        self._screened = self._random.choice(list(self._things))
        return _counting(shape), count

    def _distinct(self, count: int) -> list[Thing]:
        return [Thing(*pair) for pair in self._random.sample(list(product(COLOURS, SHAPES)), count)]

    def _scatter(self, things: list[Thing], keep_free: int | None = None) -> None:
        free = [cell for cell in _CELLS if cell not in self._things and cell != keep_free]
        self._things.update(zip(self._random.sample(free, len(things)), things, strict=True))


def _placing(carried: Thing, relation: str, anchor: Thing) -> str:
    asked = f"Put the {carried.name} directly {relation} the {anchor.name}."
    return f"{asked} Reply with the number of the cell."


def _picking(thing: Thing, by_size: bool = False) -> str:
    size = "" if not by_size else "large " if thing.large else "small "
    return f"Pick up the {size}{thing.name}. Reply with the number of its cell."


def _counting(shape: str) -> str:
    return f"How many {shape}s are there? Reply with a number."


def _beside(cell: int, relation: str) -> int | None:
    (row, column), (right, down) = divmod(cell - 1, SIDE_CELLS), _MOVES[relation]
    is_on_table = 0 <= row + down < SIDE_CELLS and 0 <= column + right < SIDE_CELLS
    return cell + SIDE_CELLS * down + right if is_on_table else None


def _number_in(response: str) -> int | None:
    numbers = [each for each in numbers_in(normalize(response)) if each.isdecimal()]
    return int(numbers[0]) if len(numbers) == 1 and len(numbers[0]) < 4 else None
