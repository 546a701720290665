"""`check`: a record against its scan, field by field."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from rich.console import Console

from langgraph_reflect.agents.check import check
from langgraph_reflect.checking.records import Record
from langgraph_reflect.cli.display import show_result
from langgraph_reflect.cli.marked import (
    marked_pages,
    name_for_page,
    require_a_picture_name,
    save_marked,
)
from langgraph_reflect.cli.options import Chosen, add_graph_options
from langgraph_reflect.cli.record_tables import record_in_words
from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.html.case import case_page
from langgraph_reflect.files import require_apart, write_whole
from langgraph_reflect.images.attached import load_attached, pictures_in
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.models.named import NO_MODEL
from langgraph_reflect.report import has_failed

_DEFAULT_VERIFIERS = ["text", "arithmetic"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="a picture or a PDF, or its pages")
    add("--draft", type=Path, required=True, metavar="JSON", help="the record's file, or -")
    add("--schema", type=Path, metavar="JSON", help="a JSON Schema, for its descriptions and rules")
    add("--json", action="store_true", help="print the report in place of the table")
    add("--out", type=Path, metavar="FILE", help="write the record, with its corrections")
    add("--html", type=Path, metavar="FILE", help="write a page with each field beside its box")
    add("--marked", type=Path, metavar="FILE", help="write each page that has a doubt, marked")
    add_graph_options(parser)
    parser.epilog = (
        f"By default no model runs, and the verifiers are {' and '.join(_DEFAULT_VERIFIERS)}."
    )


def execute(args: argparse.Namespace, console: Console) -> int:
    if args.method != "auto":
        raise InputError("only the method auto checks fields")
    record = _record_in(args.draft, "--draft")
    schema = args.schema and _record_in(args.schema, "--schema").value
    attached = [*map(load_attached, args.files)]
    require_a_picture_name(args.marked)
    written = [*filter(None, (args.out, args.html, args.marked))]
    pages = pictures_in(attached)
    further = range(2, len(pages) + 1) if args.marked else []
    for path in [*written, *(name_for_page(args.marked, number) for number in further)]:
        require_apart(path, [*args.files, args.draft, *filter(None, [args.schema])])
    args.model = args.model or (None if args.preset or args.adapter else NO_MODEL)
    args.verifiers = args.verifiers or _DEFAULT_VERIFIERS
    chosen = Chosen(args)
    files: Any = attached
    draft = record.text[record.start : record.end]
    report = check(files, draft, model=chosen.model, schema=schema, **chosen.graph_options)
    # The files come first, since a closed pipe ends the command.
    if args.out:
        write_whole(args.out, report["answer"].encode(errors="backslashreplace"))
    if args.html:
        first = [each.hash for each in pages[:1]]
        write_whole(args.html, case_page(args.files[0].name, first, report, ImageStore.default()))
    for index, (number, pixels) in enumerate(marked_pages(report, pages) if args.marked else []):
        if index:
            written.append(name_for_page(args.marked, number))
        save_marked(pixels, written[-1] if index else args.marked)
    show_result(json.dumps(report, indent=2) if args.json else record_in_words(report))
    console.print(f"{report['status']}: {report['reason']}")
    for path in written:
        console.print(f"wrote {path}")
    return 1 if report["doubts"] or has_failed(report) or report["status"] == "skipped" else 0


def _record_in(path: Path, flag: str) -> Record:
    if str(path).startswith(("{", "[")):
        raise InputError(f"{flag} takes the name of a file, or - for standard input")
    data = sys.stdin.buffer.read() if path == Path("-") else path.read_bytes()
    try:
        if record := Record.within(text := data.decode(json.detect_encoding(data))):
            return record
        json.loads(text, parse_constant=_refuse)
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON in UTF-8 ({error})") from None
    raise InputError(f"{path}: expected a JSON object or list")


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no JSON number: write null")
