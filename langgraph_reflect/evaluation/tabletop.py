"""The tabletop's tasks as rows, and their completion round by round."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from langgraph_reflect.environments.tabletop import FAMILIES, Tabletop
from langgraph_reflect.evaluation.questions import Row
from langgraph_reflect.files import make_folder, write_whole
from langgraph_reflect.graphs.runtime.state import ReflectGraph
from langgraph_reflect.images.attached import image_message
from langgraph_reflect.images.picture import load_picture
from langgraph_reflect.report import Report

TABLETOP = "tabletop"


def tabletop_rows(folder: Path, count: int, seed: int) -> list[Row]:
    """The families in turn, each from `seed` upwards. Their first pictures go in `folder`."""
    make_folder(folder)
    rows = []
    for number, family in zip(range(count), cycle(FAMILIES)):
        scene = seed + number // len(FAMILIES)
        table, path = Tabletop(family, scene), folder / f"{family}-{scene}.png"
        write_whole(path, load_picture(table.picture).data)  # the hash that observations will have
        answers = ("judged by the simulator",)
        rows.append(
            Row(
                f"{family}/{scene}",
                table.instruction,
                (path,),
                answers,
                family,
                benchmark="tabletop",
            )
        )
    return rows


def table_named(task: str) -> Tabletop:
    """From a row's id, such as `counting/3`."""
    family: Any
    family, _, seed = task.partition("/")
    return Tabletop(family, int(seed))


def table_of(row: Row) -> Tabletop:
    return table_named(str(row.id))


def succeeds(row: Row, response: str) -> bool:
    return table_of(row).accepts(response)


def act_on(build: Callable[..., ReflectGraph], row: Row, draft: str | None = None) -> Report:
    """`build` makes a graph, given an `environment`."""
    inputs: Any = {"messages": [image_message(list(row.images), row.question)], "draft": draft}
    report: Report = build(environment=table_of(row)).compile().invoke(inputs)["reflection"]
    return report


def completion(rows: Sequence[Row], reports: Mapping[str, Report]) -> dict[str, Any] | None:
    """How many tasks stood complete after each round. One that has stopped stays as it is."""
    runs = [
        [succeeds(row, step["answer"] or "") for step in report["steps"] if step.get("acted")]
        for row in rows
        if row.benchmark == TABLETOP and (report := reports.get(str(row.id)))
        if report["status"] != "error"
    ]
    if not (runs := [run for run in runs if run]):
        return None
    rounds = range(1, max(map(len, runs)) + 1)
    return {
        "n": len(runs),
        "by_round": [sum(run[:n][-1] for run in runs) for n in rounds],
        "failed_first": sum(not run[0] for run in runs),
        "recovered": sum(run[-1] and not run[0] for run in runs),
    }
