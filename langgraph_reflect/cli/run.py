"""`run`: a file of questions."""

import argparse
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from langgraph_reflect.cli.display import printable
from langgraph_reflect.cli.options import add_graph_options, build_graph, require_writable, settle
from langgraph_reflect.core.errors import InputError
from langgraph_reflect.evaluation.batch import answer_row, open_results
from langgraph_reflect.evaluation.questions import read_questions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("questions", type=Path, metavar="QUESTIONS", help="JSON Lines, JSON or CSV")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="for results.jsonl")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N rows")
    add_graph_options(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    if args.limit is not None and args.limit < 1:
        raise InputError("--limit must be 1 or more")
    rows = read_questions(args.questions)[: args.limit]
    require_writable(args.out)
    settings = settle(args)
    with open_results(args.out, rows, settings) as results:
        waiting = [row for row in rows if str(row.id) not in results.done]
        if finished := len(rows) - len(waiting):
            console.print(f"resuming: {finished} of {len(rows)} already answered")
        with Progress(
            *Progress.get_default_columns(), MofNCompleteColumn(), console=console
        ) as bar:
            task = bar.add_task("answering", total=len(rows), completed=finished)
            graph = build_graph(args, settings) if waiting else None
            for number, row in enumerate(waiting, finished + 1):
                assert graph is not None
                report = answer_row(graph.invoke, row)
                results.add(row, report)
                bar.advance(task)
                failed = report["status"] == "error"
                if failed or not console.is_terminal:  # a log file gets no moving bar
                    outcome = f"error: {report['reason']}" if failed else report["status"]
                    line = f"{number}/{len(rows)} {row.id}: {outcome}"
                    console.print(printable(line), soft_wrap=True)
    statuses = Counter(results.done[str(row.id)]["status"] for row in rows)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    print(f"{results.path}: {tally}")
    return 1 if statuses["error"] else 0
