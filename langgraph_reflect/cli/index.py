"""`index`: build or update a knowledge base."""

import argparse
import time
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from langgraph_reflect.cli.display import show_result
from langgraph_reflect.cli.options import add_scale_options
from langgraph_reflect.images.sources import FETCH_URLS
from langgraph_reflect.knowledge import KnowledgeBase
from langgraph_reflect.knowledge.indexing import Indexed
from langgraph_reflect.models.presets import PRESETS

_LOG_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a folder of articles, JSON Lines, JSON or CSV")
    add("--kb", metavar="DIR", required=True, help="a folder, or a Chroma server's address")
    add("--images", type=Path, metavar="DIR", help="the pictures, if not beside SOURCE")
    add("--prune", action="store_true", help="also delete the entries of other sources")
    add("--fetch-urls", choices=FETCH_URLS, default="never", help="pictures to download (never)")
    add("--preset", choices=list(PRESETS), help="default: the knowledge base's own embedders")
    add("--embedder", metavar="MODEL", help="DINOv2, or open_clip:ARCHITECTURE:WEIGHTS")
    add("--text-embedder", metavar="MODEL", help="a sentence-transformers model")
    add_scale_options(parser, concurrent=False)


def execute(args: argparse.Namespace, console: Console) -> int:
    base = KnowledgeBase(
        args.kb, preset=args.preset, embedder=args.embedder, text_embedder=args.text_embedder
    )
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    shown, logged = 0, 0.0

    def show(done: Indexed) -> None:
        nonlocal shown, logged
        for problem in done.problems[shown:]:
            console.print(problem)
        shown = len(done.problems)
        bar.update(task, description=_counts(done))
        if not console.is_terminal and time.monotonic() > logged + _LOG_SECONDS:
            console.print(f"indexing: {_counts(done)}")
            logged = time.monotonic()

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("indexing", total=None)
        options = {
            key: getattr(args, key) for key in ("images", "prune", "fetch_urls", "ray", "workers")
        }
        done = base.index(args.source, on_progress=show, **options)
        show(done)
    if done.others:
        console.print(f"kept {done.others} entries from other sources: --prune deletes them")
    if done.unfetched:
        console.print(
            f"left out {done.unfetched} pictures that are addresses: see --fetch-urls and --images"
        )
    show_result(f"{_counts(done)}, {done.deleted} deleted")
    return 1 if done.left_out else 0


def _counts(done: Indexed) -> str:
    return f"{done.added} added, {done.updated} updated, {done.unchanged} unchanged"
