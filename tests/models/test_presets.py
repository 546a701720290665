"""The `gpu` and `paper` presets, on tiny random versions of their architectures."""

import json
from dataclasses import replace

import pytest

from langgraph_reflect import InputError, LocalVLM, create_mirror
from langgraph_reflect.cli.main import main
from langgraph_reflect.graphs.mirror.format import MirrorTurn, write_turn
from langgraph_reflect.models import presets
from langgraph_reflect.report.looks import look_at
from langgraph_reflect.testing import ScriptedModel
from tests.support.fakes import doubt, reflect, scene, seen
from tests.support.server import completion, serving
from tests.support.tiny import lora, steered

CRITIQUE = json.dumps(doubt("dog", mark_type="mask"))
REVISION = json.dumps(seen("yes", "Yes, one."))


@pytest.fixture(autouse=True)
def molmo(monkeypatch, tiny):
    """The presets with tiny models in their places. Gives the requests that Molmo received."""
    gpu = dict(backbone=tiny("Qwen3-VL"), segmenter=tiny("sam2"), finder=tiny("owlv2"))
    paper = dict(backbone=tiny("Qwen2.5-VL"), segmenter=tiny("sam2"))
    for name, models in (("gpu", gpu), ("paper", paper)):
        monkeypatch.setitem(presets.PRESETS, name, replace(presets.PRESETS[name], **models))
    requests = []

    def respond(_, body):
        requests.append(body)
        return completion('<point x="25" y="50" alt="dog">dog</point>')

    with serving(respond) as url:
        monkeypatch.setenv(presets.MOLMO_URL_VARIABLE, url)
        yield requests


def backbone(preset, monkeypatch):
    monkeypatch.setattr(LocalVLM, "num_parameters", lambda _: 4 * 10**9)
    return LocalVLM(presets.PRESETS[preset].backbone)


def test_gpu_grounds_with_the_backbones_own_boxes(monkeypatch):
    vlm = backbone("gpu", monkeypatch)
    with steered(vlm, ["No.", CRITIQUE, '[{"bbox_2d": [100, 100, 500, 500]}]', REVISION, "Yes"]):
        report = reflect(vlm, "Is there a dog?", preset="gpu")
    assert (report["status"], report["answer"]) == ("revised", "Yes, one.")
    assert report["regions"][0]["box"] == [40, 30, 200, 150]
    assert report["usage"]["image_encodes"] == 3  # original, marked and crop, in five calls


def test_gpu_grounds_with_owlv2_for_a_backbone_that_cannot_point(tiny):
    report = reflect(ScriptedModel(lambda _: "Yes."), "Is there a dog?", preset="gpu")
    assert report["steps"][0]["grounder"] == tiny("owlv2")


def test_paper_marks_molmos_point_with_a_mask(monkeypatch, molmo):
    vlm = backbone("paper", monkeypatch)
    with steered(vlm, ["No.", CRITIQUE, REVISION, "Yes"]):
        report = reflect(vlm, "Is there a dog?", preset="paper")
    assert (report["status"], report["answer"]) == ("revised", "Yes, one.")
    [request] = molmo
    assert request["model"] == "allenai/Molmo-7B-D-0924"
    assert [part["type"] for part in request["messages"][0]["content"]] == ["image_url", "text"]
    x1, y1, x2, y2 = report["regions"][0]["box"]
    assert x2 > x1 and y2 > y1


def test_an_adapters_folder_switches_to_the_papers_format(tmp_path):
    base = presets.PRESETS["paper"].backbone
    vlm = LocalVLM(base, adapter=lora(tmp_path, base, 0)).load()
    manifest = tmp_path / "langgraph_reflect.json"
    manifest.write_text('{"version": 1, "formats": ["mirror"]}')
    turns = [MirrorTurn("No.", "Hm.", look_at("dog", mark_type="point")), MirrorTurn("Yes.")]
    with steered(vlm, map(write_turn, turns)):
        report = reflect(vlm, "Is there a dog?", preset="paper", rule="last")
    assert (report["answer"], report["regions"][0]["box"]) == ("Yes.", [100, 150, 100, 150])
    manifest.write_text('{"version": 2, "formats": ["mirror"]}')
    with pytest.raises(InputError, match="version 2 needs a newer"):
        create_mirror(vlm)


@pytest.mark.parametrize("preset", ["gpu", "paper"])
def test_the_command_survives_a_model_that_talks_nonsense(preset, tmp_path, capsys):
    scene().save(path := tmp_path / "a.png")
    options = [
        "--preset",
        preset,
        "--draft",
        "No.",
        "--mark",
        "mask",
        "--max-rounds",
        "1",
        "--json",
    ]
    assert main(["ask", str(path), "Is there a dog?", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["answer"], report["rounds"]) == ("No.", 1)
    assert report["usage"]["image_encodes"] > 0


def test_paper_says_how_to_reach_molmo(monkeypatch):
    monkeypatch.delenv(presets.MOLMO_URL_VARIABLE)
    with pytest.raises(InputError, match=presets.MOLMO_URL_VARIABLE):
        create_mirror(ScriptedModel([]), preset="paper")


@pytest.mark.parametrize(("free_gib", "preset"), [(None, "small"), (8, "small"), (22, "gpu")])
def test_the_default_preset_depends_on_room_on_the_card(monkeypatch, free_gib, preset):
    monkeypatch.setattr("torch.cuda.is_available", lambda: free_gib is not None)
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda: (free_gib * 2**30, 24 * 2**30))
    assert presets.default_preset() == preset


@pytest.mark.parametrize(("has_bfloat16", "preset"), [(True, "gpu"), (False, "small")])
def test_a_card_without_bfloat16_needs_more_room(monkeypatch, has_bfloat16, preset):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda: (15 * 2**30, 16 * 2**30))
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda **_: has_bfloat16)
    assert presets.default_preset() == preset
