"""`train`: a LoRA adapter from exported data."""

import argparse
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from langgraph_reflect.cli.display import Terminal, columns, progress_bar, show_result
from langgraph_reflect.errors import InputError, require_extra
from langgraph_reflect.printable import printable
from langgraph_reflect.training.data.dataset import Export
from langgraph_reflect.training.tuning.recipe import Recipe, read_recipe

_LINES = 20  # of progress, in a log file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recipe", type=Path, metavar="RECIPE", help="a YAML file")
    add("--data", type=Path, nargs="+", action="extend", metavar="DIR", required=True)
    add("--out", type=Path, metavar="DIR", help="for the adapter")
    add("--model", help="in place of the recipe's")
    add("--adapter", type=Path, metavar="DIR", help="one to go on from, such as a warm-up")
    add("--set", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="likewise")
    add("--show", type=int, metavar="N", help="only print which of N rows' tokens carry loss")


def execute(args: argparse.Namespace, console: Console) -> int:
    if (args.out is None) == (args.show is None):
        raise InputError("give either --out or --show")
    if not all("=" in pair for pair in args.set):
        raise InputError("--set takes KEY=VALUE")
    overrides = {key: value or None for key, value in (pair.split("=", 1) for pair in args.set)}
    recipe = read_recipe(args.recipe, overrides | ({"model": args.model} if args.model else {}))
    data = [Export.open(folder) for folder in args.data]
    if "LOCAL_RANK" not in os.environ:  # without a launcher, one process can use only one card
        first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
        os.environ["CUDA_VISIBLE_DEVICES"] = first
    require_extra("train", "torch", "trl")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # TRL would report each run
    if args.show is not None:
        _show(recipe, data, args.show)
        return 0
    from langgraph_reflect.training.tuning.job import train

    with progress_bar(console) as bar:
        task = bar.add_task("training", total=None, visible=False)

        def on_step(step: int, steps: int, figures: Mapping[str, float]) -> None:
            name = "reward" if recipe.grpo else "loss"
            said = f"{name} {figures[name]:.3f}"
            bar.update(task, completed=step, total=steps, description=said, visible=True)
            if not console.is_terminal and step % max(steps // _LINES, 1) == 0:
                console.print(f"step {step}/{steps}: {said}")

        record = train(recipe, data, args.out, on_step, args.adapter)
    if record:
        show_result(_table(record["held_out"]))
        console.print(f"wrote {args.out}: load it with --adapter")
    return 0


def _table(held_out: Mapping[str, Any]) -> str:
    header = ["held out", "n", "right, untuned", "tuned", "loss, untuned", "tuned"]
    rows = [
        [
            task,
            str(figures["n"]),
            *(str(figures[name]["right"]) for name in ("untuned", "tuned")),
            *(f"{figures[name]['loss']:.3f}" for name in ("untuned", "tuned")),
        ]
        for task, figures in held_out.items()
    ]
    return columns([header, *rows]) if rows else "No rows were held out and compared."


def _show(recipe: Recipe, data: Sequence[Export], count: int) -> None:
    from langgraph_reflect.training.tuning.job import trainee_for
    from langgraph_reflect.training.tuning.sequences import spans, tokens_of

    out = Terminal()
    with tempfile.TemporaryDirectory() as features:
        trainee = trainee_for(recipe, data, Path(features))
        for sample in (each for export in data for each in export.samples("train")[:count]):
            pieces = [
                (f"⟦{printable(text)}⟧", "bold green") if carries else printable(text)
                for text, carries in spans(tokens_of(sample, trainee), trainee)
            ]
            heading = printable(f"{sample.task}\n"), "bold cyan"
            out.print(Text.assemble(heading, *pieces, "\n"))
