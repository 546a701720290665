"""Labelled traces, and short ways from them to an export and an adapter."""

import json
from pathlib import Path

from langgraph_reflect import Prompts, TraceStore, image_message
from langgraph_reflect.cli.main import main
from langgraph_reflect.core.regions import Box
from langgraph_reflect.graphs.direct import create_direct
from langgraph_reflect.graphs.visual_prompts import VisualPromptGenerator
from langgraph_reflect.testing import ScriptedModel
from langgraph_reflect.training.data.dataset import Export
from langgraph_reflect.training.data.export import export
from langgraph_reflect.training.data.mr2ag_it import Mr2agIt
from langgraph_reflect.training.data.reflectv import ReflectV
from langgraph_reflect.training.data.teachers import RuleTeacher
from tests.support.fakes import FixedGrounder, scene
from tests.support.knowledge import filled, plain

FOUND = FixedGrounder(Box(10, 10, 40, 40))


def picture(seed):
    return scene((64 + 28 * (seed % 3), 56 + seed))


def log(folder, question, draft, right=None, image=0, **label):
    """One run, with its label."""
    image = picture(image) if isinstance(image, int) else image
    message = ("user", question) if image is None else image_message(image, question)
    graph = create_direct(ScriptedModel([draft]), traces=folder).compile()
    trace_id = graph.invoke({"messages": [message]})["reflection"]["trace_id"]
    if right or label:
        TraceStore(folder).label(trace_id, right, **label)
    return trace_id


def reflectv(grounder=FOUND, teacher=None, **options):
    tool = VisualPromptGenerator(grounder, grounder, None)
    return ReflectV(teacher or RuleTeacher(), tool, Prompts(), **{"rho": 1, **options})


def exported(recipe, traces="traces", out="data", **options):
    options = {"labellers": ["person", "simulator"], "held_out": 0, "settings": {}, **options}
    export([TraceStore(traces)], recipe, Path(out), **options)
    return Export.open(Path(out))


def mirror_data(count=1, **options):
    for seed in range(count):
        log("traces", "Is there a dog?", "No, there is none.", "yes", seed)
    return exported(reflectv(), **options)


def mr2ag_data():
    log("asked", "What do these animals eat?", "Grass.", "voles", plain("red"), entry="fox")
    log("asked", "Is it red?", "No.", "yes")
    return exported(Mr2agIt(filled("kb"), Prompts()), "asked", "knowing")


def recipe_file(model, **fields):
    fields = {"model": model, "max_visual_tokens": 8, "rank": 4, "max_steps": 2, **fields}
    Path("recipe.yaml").write_text(json.dumps(fields))
    return "recipe.yaml"


def train(model, *data, out="adapter", **fields):
    folders = [str(each.folder) for each in data]
    assert main(["train", recipe_file(model, **fields), "--data", *folders, "--out", out]) == 0
    return json.loads(Path(out, "training.json").read_text())
