"""`traces`: logged runs."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console

from langgraph_reflect.cli.display import columns, printable, show_report
from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.html.case import case_page
from langgraph_reflect.files import require_writable, write_whole
from langgraph_reflect.report import Report, unchecked_report
from langgraph_reflect.traces import Trace, TraceStore, label_of

_HEADER = ("id", "status", "question", "answer", "label")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    listing = actions.add_parser("list", help="a line for each run", allow_abbrev=False)
    show = actions.add_parser("show", help="one run's steps", allow_abbrev=False)
    show.add_argument("id", metavar="ID")
    show.add_argument("--json", action="store_true", help="print every event")
    show.add_argument("--html", type=Path, metavar="FILE", help="write it as a page")
    label = actions.add_parser("label", help="say what was right", allow_abbrev=False)
    label.add_argument("id", metavar="ID")
    label.add_argument("--answer", action="append", help="a right answer; may be given again")
    label.add_argument("--thumb", choices=("up", "down"), help="on the answer that was given")
    label.add_argument("--entry", help="the knowledge base's entry that holds the answer")
    label.add_argument("--by", choices=("person", "model"), default="person")
    delete = actions.add_parser("delete", help="remove runs and their pictures", allow_abbrev=False)
    delete.add_argument("ids", nargs="+", metavar="ID")
    for action in (listing, show, label, delete):
        action.add_argument("--traces", type=Path, metavar="DIR", required=True)


def execute(args: argparse.Namespace, console: Console) -> int:
    store = TraceStore(args.traces)
    if not store.folder.is_dir():
        raise InputError(f"{args.traces}: no such folder")
    if args.action == "list":
        print(columns([_HEADER, *_rows(store)], numbers=False))
    elif args.action == "label":
        store.label(args.id, args.answer, thumb=args.thumb, entry=args.entry, by=args.by)
    elif args.action == "delete":
        store.delete(*args.ids)
    else:
        _show(store, args, console)
    return 0


def _show(store: TraceStore, args: argparse.Namespace, console: Console) -> None:
    trace = store.read(args.id)
    question, images = _asked(trace)
    if args.json:
        print(json.dumps(trace.events, indent=2))
    else:
        show_report(Console(highlight=False), question, _report(trace))
        if label := _label(trace):
            print(printable(f"label     {label}"))
    if args.html:
        require_writable(args.html.parent)
        write_whole(args.html, case_page(question, images, _report(trace), store.images))
        console.print(printable(f"wrote {args.html}"), soft_wrap=True)


def _rows(store: TraceStore) -> Iterator[list[str]]:
    for trace in store:
        status = trace.report["status"] if trace.report else "unfinished"
        question, answer = _asked(trace)[0], _report(trace)["answer"]
        yield [trace.id, status, question[:50], answer[:40], _label(trace)[:40]]


def _label(trace: Trace) -> str:
    if (label := label_of(trace)) is None:
        return ""
    said = f"thumbs {label.thumb}" if label.thumb else " | ".join(label.answers) or label.entry
    return f"{label.by}: {said}"


def _asked(trace: Trace) -> tuple[str, list[str]]:
    return next(((e["question"], e["images"]) for e in trace.of_type("start")), ("", []))


def _report(trace: Trace) -> Report:
    """For a run that never ended, as much as it logged."""
    if trace.report:
        return trace.report
    given = (event["given_draft"] for event in trace.of_type("start"))
    written = (e["reply"]["text"] for e in trace.of_type("call") if e["purpose"] == "draft")
    report = unchecked_report(
        next(filter(None, [*given, *written]), ""), "error", "the run did not end"
    )
    return {**report, "steps": [event["step"] for event in trace.of_type("step")]}
