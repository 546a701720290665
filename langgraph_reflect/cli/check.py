"""`check`: a record against its scan, field by field."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from rich.console import Console

from langgraph_reflect.agents.check import check
from langgraph_reflect.checking.records import Record
from langgraph_reflect.cli.display import columns, show_result
from langgraph_reflect.cli.marked import (
    page_to_mark,
    require_a_picture_name,
    save_marked,
    with_fields,
)
from langgraph_reflect.cli.options import Chosen, add_graph_options
from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.html.case import case_page
from langgraph_reflect.evaluation.html.fields import worst_first
from langgraph_reflect.files import require_apart, write_whole
from langgraph_reflect.graphs.calibrations import NO_MODEL
from langgraph_reflect.images.attached import load_attached, pictures_in
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.report import Report, has_failed
from langgraph_reflect.report.claims import Checked, claim_in_words, why_in_words

_DEFAULT_VERIFIERS = ["text", "arithmetic"]
_WIDEST_VALUE = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="a picture or a PDF, or its pages")
    add("--draft", type=Path, required=True, metavar="JSON", help="the record's file, or -")
    add("--schema", type=Path, metavar="JSON", help="a JSON Schema, for its descriptions and rules")
    add("--json", action="store_true", help="print the report in place of the table")
    add("--out", type=Path, metavar="FILE", help="write the record, with its corrections")
    add("--html", type=Path, metavar="FILE", help="write a page with each field beside its box")
    add("--marked", type=Path, metavar="FILE", help="write the scan with each field's box")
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
    for path in written:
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
        first = [each.hash for each in pictures_in(attached)[:1]]
        write_whole(args.html, case_page(args.files[0].name, first, report, ImageStore.default()))
    if args.marked:
        page = page_to_mark(report, pictures_in(attached)[0])
        save_marked(with_fields(report, page), args.marked)
    show_result(json.dumps(report, indent=2) if args.json else _table(report))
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


def _table(report: Report) -> str:
    header = ["field", "value", "verdict", "confidence", "where", "why"]
    return columns([header, *map(_row, worst_first(report))], numbers=False)


def _row(claim: Checked) -> list[str]:
    value, confidence = json.dumps(claim["value"], ensure_ascii=False), claim["confidence"]
    places = (
        f"p. {r['page']} {r['box']}" if "page" in r else str(r["box"]) for r in claim["regions"]
    )
    return [
        claim["id"],
        value if len(value) <= _WIDEST_VALUE else f"{value[: _WIDEST_VALUE - 1]}…",
        claim_in_words(claim),
        "" if confidence is None else f"{confidence:.2f}",
        next(places, ""),
        "" if claim["verdict"] == "supported" else why_in_words(claim),
    ]
