"""`ask`: one question."""

import argparse
import json
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from langgraph_reflect.cli.display import show_event, show_result
from langgraph_reflect.cli.marked import page_to_mark, require_a_picture_name, save_marked
from langgraph_reflect.cli.options import Chosen, add_graph_options
from langgraph_reflect.errors import InputError
from langgraph_reflect.evaluation.html.case import case_page
from langgraph_reflect.files import require_apart, write_whole
from langgraph_reflect.images.attached import load_attached, pictures_in
from langgraph_reflect.images.document import Page
from langgraph_reflect.images.marks import draw_marks
from langgraph_reflect.images.picture import Picture
from langgraph_reflect.images.regions import Box
from langgraph_reflect.images.sources import stored_message
from langgraph_reflect.images.store import ImageStore
from langgraph_reflect.report import Report, has_failed, marked_pictures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE", help="or a PDF")
    parser.add_argument(
        "question", nargs="?", default="", metavar="QUESTION", help="optional with --draft"
    )
    parser.add_argument("--json", action="store_true", help="print the report, not the answer")
    parser.add_argument(
        "--draft", metavar="TEXT", help="check this text or JSON, not the model's own"
    )
    parser.add_argument("--drafted-by", metavar="MODEL", help="who wrote it, for the calibration")
    parser.add_argument("--context", metavar="TEXT", help="a caption or other claims to check")
    parser.add_argument("--entry", metavar="ID", help="the knowledge base's entry, if you know it")
    parser.add_argument("--marked", type=Path, metavar="FILE", help="write the marked picture")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write the run as a page")
    add_graph_options(parser)


def execute(args: argparse.Namespace, console: Console) -> int:
    if not (args.question.strip() or args.draft):
        raise InputError("the question is empty, and there is no --draft")
    attached = load_attached(args.image)
    picture, message = pictures_in([attached])[0], stored_message([attached], args.question)
    inputs = {
        "messages": [message],
        "draft": args.draft,
        "drafted_by": args.drafted_by,
        "context": args.context,
        "entry": args.entry,
    }
    require_a_picture_name(args.marked)
    for path in filter(None, (args.marked, args.html)):
        require_apart(path, [args.image])
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("loading models", total=None)
        graph = Chosen(args).graph()
        for mode, event in graph.stream(inputs, stream_mode=["custom", "tasks"]):
            if mode == "tasks":
                bar.update(task, description=event["name"])
            else:
                show_event(console, event)
                last_event = event
    report: Report = last_event["report"]
    show_result(json.dumps(report, indent=2) if args.json else report["answer"])
    if args.marked:
        picture = page_to_mark(report, picture)
        marked = _marked(report, picture, args)
        save_marked(marked or picture.pixels, args.marked)
        note = "" if marked else " (nothing was marked)"
        console.print(f"wrote {args.marked}{note}")
    if args.html:
        write_whole(
            args.html, case_page(args.question, [picture.hash], report, ImageStore.default())
        )
        console.print(f"wrote {args.html}")
    return 1 if has_failed(report) else 0


def _marked(report: Report, picture: Picture, args: argparse.Namespace) -> Image.Image | None:
    """The last look's marks, or else a box on each claim that has one."""
    if (drawn := marked_pictures(report)) and not isinstance(picture, Page):
        return ImageStore.default().get(drawn[0]).pixels
    boxes = [Box(*region["box"]) for region in report["regions"] if region["image"] == picture.hash]
    return (
        draw_marks(picture.pixels, boxes, args.mark or "box", args.color or "red")
        if boxes
        else None
    )
