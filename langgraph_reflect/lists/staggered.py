"""Columns that are printed a line above or below the rest of their rows."""

from collections.abc import Iterator, Mapping

from langgraph_reflect.lists.cells import Grid
from langgraph_reflect.lists.prints import Finder
from langgraph_reflect.lists.tables import Item, Leaf


def staggered(grid: Grid, finder: Finder) -> Iterator[Leaf]:
    """The values that follow such a column, in which the print cannot show whose each is.

    They run from an item with an empty cell to a line with nothing else in it. A draft that has
    slipped by a row has no such line to take its last value from.
    """
    items = {row: item for item, row in grid.anchors.items()}
    for row, item in items.items():
        columns = grid.columns_at(row)
        for key in (leaf.key for leaf in item.filled if leaf.key in columns):
            if not columns[key].offset and not grid.words_in(key, row):
                for step in (-1, 1):
                    yield from _run(key, row, step, items, grid, finder)


def _run(
    key: str, row: int, step: int, items: Mapping[int, Item], grid: Grid, finder: Finder
) -> list[Leaf]:
    run, column = [], grid.columns_at(row)[key]
    while item := items.get(row):
        row += step
        leaf = next((leaf for leaf in item.filled if leaf.key == key), None)
        if not leaf or not any(map(column.reaches, finder.at(leaf.value, row))):
            return []
        run.append(leaf)
    return run if len(run) > 1 and grid.cells_in(row, 0).keys() == {key} else []
