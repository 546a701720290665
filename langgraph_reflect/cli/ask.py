"""`ask`: one question."""

import argparse
import json
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from langgraph_reflect.cli.display import printable, show_event
from langgraph_reflect.cli.options import add_graph_options, build_graph, require_writable, settle
from langgraph_reflect.core.errors import InputError
from langgraph_reflect.core.report import Report, marked_pictures
from langgraph_reflect.images.picture import Picture, image_message
from langgraph_reflect.images.store import ImageStore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE")
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument("--json", action="store_true", help="print the report, not the answer")
    parser.add_argument("--draft", metavar="TEXT", help="check this answer, not the model's own")
    parser.add_argument("--marked", type=Path, metavar="FILE", help="write the marked picture")
    add_graph_options(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    if not args.question.strip():
        raise InputError("the question is empty")
    picture = Picture.open(args.image)
    inputs = {"messages": [image_message(picture, args.question)], "draft": args.draft}
    if args.marked:
        _check_destination(args.marked, args.image)
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("loading models", total=None)
        graph = build_graph(args, settle(args))
        for mode, event in graph.stream(inputs, stream_mode=["custom", "tasks"]):
            if mode == "tasks":
                bar.update(task, description=event["name"])
            else:
                show_event(console, event)
                last_event = event
    report: Report = last_event["report"]
    print(json.dumps(report, indent=2) if args.json else printable(report["answer"]))
    if args.marked:
        marked = marked_pictures(report)
        (ImageStore.default().get(marked[0]) if marked else picture).pixels.save(args.marked)
        note = "" if marked else " (nothing was marked)"
        console.print(printable(f"wrote {args.marked}{note}"), soft_wrap=True)
    return 1 if report["status"] == "error" else 0


def _check_destination(path: Path, original: Path) -> None:
    if Image.registered_extensions().get(path.suffix.lower()) not in ("PNG", "JPEG", "WEBP"):
        raise InputError(f"{path}: the marked picture's name must end in .png, .jpg or .webp")
    if path.exists() and path.samefile(original):
        raise InputError(f"{path}: the marked picture would overwrite the original")
    require_writable(path.parent)
