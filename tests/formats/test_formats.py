"""Labels, exports and adapters as version 1 stored them. Never write these fixtures again."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from langgraph_reflect import LocalVLM, TraceStore, create_mirror, image_message
from langgraph_reflect.cli.main import main
from langgraph_reflect.traces import Label, label_of
from langgraph_reflect.training.data.dataset import Export
from tests.support.command import row, write_rows
from tests.support.paths import STORED
from tests.support.training import FOUND, exported, picture, recipe_file, reflectv, train

pytestmark = pytest.mark.usefixtures("here")


def test_labels_open_and_can_be_exported():
    labels = [label_of(trace) for trace in TraceStore(STORED / "labelled-traces-1")]
    assert labels == [Label("person", ("yes",), "down")] * 2
    assert exported(reflectv(), STORED / "labelled-traces-1").summary["used"] == 2


def test_an_export_opens_whole():
    for split in ("train", "validation"):
        doubt, answer = Export.open(STORED / "export-1").samples(split)
        assert (
            doubt.turns[-1].parts == ["<answer>No.</answer>"] and "<tool_call>" in doubt.completion
        )
        assert answer.completion.startswith("<answer>Yes.") and len(answer.pictures) == 2


def test_an_adapter_opens_whole_and_training_goes_on_from_it(tiny):
    adapter = STORED / "adapter-1"
    vlm = LocalVLM(tiny("Idefics3"), adapter=adapter, max_tokens=2)
    graph = create_mirror(vlm, grounder=FOUND, traces="traces").compile()
    graph.invoke({"messages": [image_message(picture(0), "Is there a dog?")]})
    assert "<answer>" in str(next(iter(TraceStore("traces"))).of_type("call")[0]["messages"])
    engine = vlm._engine.get()
    active = engine.variants.active
    assert active.renderer.tokenizer.tokenize("[Relevant]") == ["[Relevant]"]
    loaded = [*engine.model.parameters(), *active.fusion.parameters()]
    for name, stored in (
        pair for f in adapter.glob("*.safetensors") for pair in load_file(f).items()
    ):
        assert any(torch.equal(stored, each) for each in loaded), name
    data = Export.open(STORED / "export-1")
    assert (
        len(train(tiny("Idefics3"), data, start=str(adapter), rank=2, fusion=True)["history"]) == 2
    )


@pytest.mark.parametrize(
    ("folder", "file", "command"),
    [
        ("results-1", "run.json", "run q.jsonl --out stored --model m"),
        ("results-1", "results.jsonl", "run q.jsonl --out stored --model m"),
        ("adapter-1", "training.json", "train recipe.yaml --data data --out stored"),
    ],
)
def test_a_newer_version_is_refused_by_name_and_left_as_it_is(folder, file, command, capsys):
    shutil.copytree(STORED / folder, "stored")
    shutil.copytree(STORED / "export-1", "data")
    newer = json.dumps(json.loads(Path("stored", file).read_text()) | {"version": 9})
    Path("stored", file).write_text(newer)
    write_rows(row("dog"))
    recipe_file("m")
    assert main(command.split()) == 2
    assert f"{file}: version 9 needs a newer" in capsys.readouterr().err
    assert Path("stored", file).read_text() == newer
