"""Working through a question file with a progress bar, for `run` and `eval`."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from langgraph_reflect.cli.display import printable, progress_bar
from langgraph_reflect.cli.options import Chosen, add_graph_options
from langgraph_reflect.core.errors import InputError
from langgraph_reflect.core.files import require_writable
from langgraph_reflect.core.report import Report
from langgraph_reflect.evaluation.batch import answer_each, asking, open_results
from langgraph_reflect.evaluation.questions import Row, read_questions
from langgraph_reflect.evaluation.tabletop import TABLETOP, act_on, tabletop_rows

_TABLETOP_TASKS = 90


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "questions",
        type=Path,
        metavar="QUESTIONS",
        help="JSON Lines, JSON or CSV; or the word tabletop, for simulated tasks",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="for the results")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N rows")
    parser.add_argument("--images", type=Path, metavar="DIR", help="if not beside QUESTIONS")
    parser.add_argument(
        "--known-entry", action="store_true", help="tell the graph each row's entry"
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the tabletop's first scene"
    )
    parser.add_argument(
        "--concurrency", type=int, default=1, metavar="N", help="rows in progress at once"
    )
    add_graph_options(parser)


def is_tabletop(args: argparse.Namespace) -> bool:
    return str(args.questions) == TABLETOP and not args.questions.is_file()


def chosen_rows(args: argparse.Namespace) -> list[Row]:
    if args.limit is not None and args.limit < 1:
        raise InputError("--limit must be 1 or more")
    if args.concurrency < 1:
        raise InputError("--concurrency must be 1 or more")
    if is_tabletop(args):
        if args.method not in ("auto", "cimr"):
            raise InputError("the tabletop needs a method that acts: cimr or auto")
        require_writable(args.out)
        return tabletop_rows(args.out / "scenes", args.limit or _TABLETOP_TASKS, args.seed)
    rows = read_questions(args.questions, args.images, need_images=not args.kb)[: args.limit]
    require_writable(args.out)
    return rows


def answer_rows(
    args: argparse.Namespace, rows: Sequence[Row], chosen: Chosen, console: Console
) -> dict[str, Report]:
    def prepare() -> Callable[[Row], Report]:
        if is_tabletop(args):
            chosen.load()
            return partial(act_on, partial(chosen.factory, chosen.model, **chosen.graph_options))
        return asking(chosen.graph(), known_entry=args.known_entry)

    settings = settings_of(args, chosen)
    return answer_all("answering", rows, args.out, settings, prepare, console, args.concurrency)


def settings_of(args: argparse.Namespace, chosen: Chosen) -> dict[str, Any]:
    knowledge = chosen.graph_options.get("knowledge")
    held = {"kb": knowledge.digest(), "known_entry": args.known_entry} if knowledge else {}
    return chosen.settings | held


def answer_all(
    label: str,
    rows: Sequence[Row],
    folder: Path,
    settings: Mapping[str, Any],
    prepare: Callable[[], Callable[[Row], Report]],
    console: Console,
    concurrency: int,
) -> dict[str, Report]:
    """The reports by id. `prepare` loads the models, and is not called if nothing is left to do."""
    with open_results(folder, rows, settings) as results:
        waiting = [row for row in rows if str(row.id) not in results.done]
        if finished := len(rows) - len(waiting):
            console.print(f"{label}: {finished} of {len(rows)} are already done")
        if not waiting:
            return results.done
        answer = prepare()
        with progress_bar(console) as bar:
            task = bar.add_task(label, total=len(rows), completed=finished)
            reports = answer_each(answer, waiting, concurrency)
            for number, (row, report) in enumerate(reports, finished + 1):
                results.add(row, report)
                bar.advance(task)
                failed = report["status"] == "error"
                if failed or not console.is_terminal:  # a log file gets no moving bar
                    outcome = f"error: {report['reason']}" if failed else report["status"]
                    console.print(
                        printable(f"{number}/{len(rows)} {row.id}: {outcome}"), soft_wrap=True
                    )
        return results.done
