"""`run`: a file of questions."""

import argparse
from collections import Counter

from rich.console import Console

from langgraph_reflect.cli.answering import add_file_arguments, answer_rows, chosen_rows
from langgraph_reflect.cli.options import Chosen

add_arguments = add_file_arguments


def execute(args: argparse.Namespace, console: Console) -> int:
    rows, chosen = chosen_rows(args), Chosen(args)
    reports = answer_rows(args, rows, chosen, console)
    statuses = Counter(reports[str(row.id)]["status"] for row in rows)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    print(f"{args.out / 'results.jsonl'}: {tally}")
    return 1 if statuses["error"] else 0
