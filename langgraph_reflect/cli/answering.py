"""Working through a question file with a progress bar, for `run`, `eval` and `calibrate`."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console

from langgraph_reflect.cli.display import progress_bar
from langgraph_reflect.cli.options import Chosen, add_graph_options, add_scale_options, scale_of
from langgraph_reflect.errors import InputError, logger
from langgraph_reflect.evaluation.batch import (
    asking,
    open_results,
    report_or_error,
    stored_settings,
)
from langgraph_reflect.evaluation.controls import Controls
from langgraph_reflect.evaluation.questions import Row, read_questions
from langgraph_reflect.evaluation.tabletop import TABLETOP, act_on, tabletop_rows
from langgraph_reflect.evaluation.traps import TRAPS
from langgraph_reflect.files import require_writable
from langgraph_reflect.graphs.claims.calibrations import SHIPPED
from langgraph_reflect.models.named import NO_MODEL
from langgraph_reflect.report import Report, has_failed, unchecked_report
from langgraph_reflect.workers import Workers

_TABLETOP_TASKS = 90
_EARLIER_DEFAULTS = {None: "none", "c1e634e4755e0ba7": str(SHIPPED / "small.json")}
"""By its digest, what `auto` once chose where it now chooses a preset's version 2 calibration."""


def add_file_arguments(parser: argparse.ArgumentParser, *, keeps: bool = True) -> None:
    """`keeps` is for a command whose results are its whole point."""
    parser.add_argument(
        "questions",
        type=Path,
        metavar="QUESTIONS",
        help="JSON Lines, JSON or CSV; or the word tabletop, for simulated tasks",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", required=keeps, help="for the results")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N rows")
    parser.add_argument("--images", type=Path, metavar="DIR", help="if not beside QUESTIONS")
    parser.add_argument(
        "--known-entry", action="store_true", help="tell the graph each row's entry"
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the tabletop's first scene"
    )
    add_scale_options(parser)
    add_graph_options(parser)


def is_tabletop(args: argparse.Namespace) -> bool:
    given = getattr(args, "questions", None)
    return given == Path(TABLETOP) and not args.questions.is_file()


def chosen_rows(args: argparse.Namespace) -> list[Row]:
    if args.limit is not None and args.limit < 1:
        raise InputError("--limit must be 1 or more")
    if is_tabletop(args):
        if args.method not in ("auto", "cimr"):
            raise InputError("the tabletop needs a method that acts: cimr or auto")
        require_writable(args.out)
        return tabletop_rows(args.out / "scenes", args.limit or _TABLETOP_TASKS, args.seed)
    rows = read_questions(args.questions, args.images, need_images=not args.kb)[: args.limit]
    if args.model == NO_MODEL:
        rows = [row.with_gold_as_draft() if row.draft is None else row for row in rows]
        if all(row.draft is None for row in rows):
            raise InputError(
                f'{args.questions}: no row has a "draft", and there is no model to write one'
            )
    require_writable(args.out)
    return rows


def chosen_for(args: argparse.Namespace) -> Chosen:
    """The options, but for the calibration under which the folder's results were begun."""
    chosen, stored = Chosen(args), stored_settings(args.out)
    began = stored.get("calibration", "unknown")
    is_another = chosen.settings.get("calibration") not in (None, began)
    if args.calibration == "auto" and is_another and began in _EARLIER_DEFAULTS:
        args.calibration = _EARLIER_DEFAULTS[began]
        logger.warning("%s goes on as it began, with --calibration %s", args.out, args.calibration)
        return Chosen(args)
    return chosen


class Task(NamedTuple):
    row: Row
    control: str | None = None
    measured: Report | None = None
    """What the control starts from."""


def answering(args: argparse.Namespace) -> AbstractContextManager[Workers[Task, Report]]:
    """The models load when the first task comes, and serve the controls too."""
    lost = partial(unchecked_report, "", "error")
    return scale_of(args).start(partial(_answerer, args), lost)


def _answerer(args: argparse.Namespace) -> Callable[[Task], Report]:
    chosen = Chosen(args)
    if is_tabletop(args):
        chosen.load()
        build = partial(chosen.factory, chosen.model, **chosen.graph_options)
        ask: Callable[[Row], Report] = partial(act_on, build)
    else:
        ask = asking(chosen.graph(), known_entry=args.known_entry)
    controls = controls_of(args, chosen)

    def answer(task: Task) -> Report:
        row, name, measured = task
        if name is None or measured is None:
            return report_or_error(ask, row)
        return report_or_error(lambda row: controls[name](row, measured), row)

    return answer


def controls_of(
    args: argparse.Namespace, chosen: Chosen
) -> dict[str, Callable[[Row, Report], Report]]:
    def untraced() -> Any:
        return chosen.factory(chosen.model, **{**chosen.graph_options, "traces": None}).compile()

    controls = Controls(chosen.model, chosen.graph_options, cache(untraced))
    return {name: controls.by_name(name) for name in args.controls}


def settings_of(args: argparse.Namespace, chosen: Chosen) -> dict[str, Any]:
    knowledge = chosen.graph_options.get("knowledge")
    held = {"kb": knowledge.digest(), "known_entry": args.known_entry} if knowledge else {}
    return chosen.settings | held


def answer_all(
    tasks: Sequence[Task],
    folder: Path,
    settings: Mapping[str, Any],
    workers: Workers[Task, Report],
    console: Console,
) -> dict[str, Report]:
    """The reports by id. The tasks are all of one control, or of none."""
    rows, is_trap = [task.row for task in tasks], any(task.control in TRAPS for task in tasks)
    with open_results(folder, rows, settings, shows_answers=is_trap) as results:
        waiting = [task for task in tasks if str(task.row.id) not in results.done]
        label = (tasks and tasks[0].control) or "answering"
        if finished := len(tasks) - len(waiting):
            console.print(f"{label}: {finished} of {len(tasks)} are already done")
        if not waiting:
            return results.done
        with progress_bar(console) as bar:
            task = bar.add_task(label, total=len(tasks), completed=finished)
            for number, ((row, _, _), report) in enumerate(workers(waiting), finished + 1):
                results.add(row, report)
                bar.advance(task)
                failed = has_failed(report)
                if failed or not console.is_terminal:  # a log file gets no moving bar
                    outcome = f"error: {report['reason']}" if failed else report["status"]
                    console.print(f"{number}/{len(tasks)} {row.id}: {outcome}")
        return results.done
