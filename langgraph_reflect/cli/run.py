"""`run`: a file of questions."""

import argparse
from collections import Counter

from rich.console import Console

from langgraph_reflect.cli.answering import (
    Task,
    add_file_arguments,
    answer_all,
    answering,
    chosen_for,
    chosen_rows,
    is_tabletop,
    settings_of,
)
from langgraph_reflect.cli.display import show_result
from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.labelling import label_rows
from langgraph_reflect.report import has_failed
from langgraph_reflect.traces.store import LABELLERS, TraceStore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.set_defaults(controls=[])
    parser.add_argument(
        "--label-by",
        choices=LABELLERS,
        help="attach each row's answers to its trace, as this labeller's",
    )


def execute(args: argparse.Namespace, console: Console) -> int:
    if args.label_by and not args.traces:
        raise InputError("--label-by needs --traces")
    if args.label_by and (args.label_by == "simulator") != is_tabletop(args):
        raise InputError("the tabletop's labels are by the simulator, and no others are")
    rows, settings = chosen_rows(args), settings_of(args, chosen_for(args))
    with answering(args) as workers:
        reports = answer_all([*map(Task, rows)], args.out, settings, workers, console)
    if args.label_by:
        count = label_rows(TraceStore(args.traces), rows, reports, args.label_by)
        console.print(f"labelled {count} of {len(rows)} runs")
    statuses = Counter(reports[str(row.id)]["status"] for row in rows)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    show_result(f"{args.out / 'results.jsonl'}: {tally}")
    return 1 if any(has_failed(reports[str(row.id)]) for row in rows) else 0
