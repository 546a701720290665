import json
import os
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch.fx.experimental.proxy_tensor import make_fx

from langgraph_reflect import LocalVLM, create_mirror, create_mr2ag, image_message
from langgraph_reflect.cli.main import main
from langgraph_reflect.images.regions import Box
from langgraph_reflect.models.local.fusion import Fusion, parts_of
from langgraph_reflect.models.local.prefill import Prefill
from langgraph_reflect.models.local.vision import Vision
from langgraph_reflect.training.tuning import job
from langgraph_reflect.training.tuning.recipe import Recipe, read_recipe
from langgraph_reflect.training.tuning.sequences import folded, packed, target_logits, tokens_of
from tests.support.fakes import FixedGrounder
from tests.support.knowledge import base_at, plain
from tests.support.tiny import lora
from tests.support.training import (
    RECIPES,
    exported,
    log,
    mirror_data,
    mr2ag_data,
    on_two_processes,
    picture,
    recipe_file,
    reflectv,
    train,
    trap_data,
)

pytestmark = pytest.mark.usefixtures("here")
ARCHITECTURES = ["Idefics3", "Qwen2.5-VL"]
BY_HEART = {"rank": 32, "learning_rate": 0.01, "max_steps": 120, "batch_size": 8}


def trainee_of(model, *data, **fields):
    return job.trainee_for(Recipe(model=model, max_visual_tokens=8, **fields), data, Path("f"))


@pytest.mark.parametrize(("name", "close_ups"), [("Idefics3", True), ("Qwen2.5-VL", False)])
def test_training_and_inference_render_the_same_tokens(tiny, name, close_ups, monkeypatch):
    """A model that has learnt one dialogue by heart goes through it in the graph."""
    log("traces", "Is there a dog?", "No.", "yes", 2)
    data = exported(reflectv(FixedGrounder(Box(10, 10, 20, 20)), close_ups=close_ups))
    train(tiny(name), data, **BY_HEART)
    vlm, prompts = LocalVLM(tiny(name), adapter="adapter", max_visual_tokens=8), []
    read = Prefill.read
    monkeypatch.setattr(
        Prefill,
        "read",
        lambda s, given: prompts.extend(p.token_ids for p in given) or read(s, given),
    )
    graph = create_mirror(vlm, grounder=FixedGrounder(Box(10, 10, 20, 20)), rule="last").compile()
    inputs = {"messages": [image_message(picture(2), "Is there a dog?")], "draft": "No."}
    report = graph.invoke(inputs)["reflection"]
    trainee = trainee_of(tiny(name), data)
    trained = [tokens_of(sample, trainee) for sample in data.samples("train")[:2]]
    assert prompts == [each.ids[each.labels < 0].tolist() for each in trained]
    assert (report["status"], report["answer"]) == ("revised", "Yes.")


def test_the_viewer_shows_what_carries_loss(tiny, capsys):
    mirror_data()
    assert main(["train", recipe_file(tiny("Idefics3")), "--data", "data", "--show", "1"]) == 0
    shown = capsys.readouterr().out
    assert "(4 image tokens)" in shown and shown.count("⟦") == 1
    assert "<answer>No.</answer>⟦\n<think>" in shown and "</tool_call><end_of_utterance>⟧" in shown


@pytest.mark.parametrize("name", [*ARCHITECTURES, "Qwen3-VL"])
def test_folding_sharing_and_padding_change_no_logit(tiny, name):
    data, other = mirror_data(2), mr2ag_data()
    trainee = trainee_of(tiny(name), data, other)
    apart = [tokens_of(s, trainee) for s in [*data.samples("train"), *other.samples("train")]]
    together = folded(apart)
    assert len(together) == len(apart) - 2  # one for each MIRROR dialogue
    with pytest.MonkeyPatch.context() as patch:  # the model's own positions and mask
        patch.setattr(trainee, "fusion", True)
        alone = [target_logits(trainee.model, [each], trainee) for each in apart]
    logits, targets = zip(*alone, strict=True)
    at_once = target_logits(trainee.model, together, trainee)
    assert torch.equal(torch.cat(targets), at_once[1])
    torch.testing.assert_close(torch.cat(logits), at_once[0], atol=1e-3, rtol=1e-3)


def test_a_trap_and_its_twin_share_a_step_and_their_pictures_pass(tiny):
    data = trap_data(2)
    trainee, widths = trainee_of(tiny("Idefics3"), data), []
    packs = packed([tokens_of(sample, trainee) for sample in data.samples("train")], 3)
    assert [[each.sample.task.split()[0] for each in pack] for pack in packs] == [
        ["false", "true", "no"]
    ] * 2
    with trainee.engine.model.get_decoder().norm.register_forward_hook(
        lambda *hooked: widths.append(hooked[2].shape[:2])
    ):
        target_logits(trainee.model, packs[0], trainee)
    [(rows, width)] = widths
    assert rows == 1 and width < 0.8 * sum(len(each.ids) for each in packs[0])
    assert len(train(tiny("Idefics3"), data, pack=3, max_steps=None)["history"]) == 2


@pytest.mark.parametrize(("given", "used"), [({}, "2"), ({"LOCAL_RANK": "0"}, "2,3")])
def test_without_a_launcher_one_card_is_used(given, used, monkeypatch):
    for name, value in {"CUDA_VISIBLE_DEVICES": "2,3", **given}.items():
        monkeypatch.setenv(name, value)
    seen = []
    monkeypatch.setattr(job, "train", lambda *_: seen.append(os.environ["CUDA_VISIBLE_DEVICES"]))
    mirror_data()
    assert main(["train", recipe_file("m"), "--data", "data", "--out", "out"]) == 0
    assert seen == [used]


def test_an_adapters_new_tokens_can_be_recorded(tiny):
    """A CUDA graph cannot hold a tensor that is made from a Python list."""
    Path("adapter").mkdir()
    trainee_of(tiny("Qwen2.5-VL"), mr2ag_data()).save(Path("adapter"))
    vlm, recorded = LocalVLM(tiny("Qwen2.5-VL"), adapter="adapter", max_tokens=3), []

    def record(step, given):
        step(given)
        recorded.append(make_fx(lambda values: step(values))(given))
        return recorded[-1]

    vlm._engine.get()._batch._slots._recorder = record
    vlm.invoke("Say [Relevant].")
    [graph] = recorded
    assert "lift_fresh_copy" not in graph.code and "index_copy" not in graph.code


def test_each_picture_is_encoded_once_and_only_the_text_side_learns(tiny, monkeypatch, capsys):
    encoded, encode = [], Vision._encode
    monkeypatch.setattr(
        Vision, "_encode", lambda s, p, c: encoded.append(p.hash) or encode(s, p, c)
    )
    monkeypatch.setattr("langgraph_reflect.training.tuning.trainee._CACHE_BYTES", 0)
    data = mirror_data(3, held_out=0.3)
    record = train(tiny("Qwen3-VL"), data, max_steps=None, epochs=20, learning_rate=0.01)
    assert len(encoded) == len(set(encoded)) == 6
    assert all("language_model" in key for key in load_file("adapter/adapter_model.safetensors"))
    compared = record["held_out"]["answer after a look"]
    assert compared["tuned"]["loss"] < 0.8 * compared["untuned"]["loss"]
    assert "answer after a look" in capsys.readouterr().out
    assert "<polyline" in Path("adapter/curves.html").read_text()


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_new_tokens_are_learnt_and_belong_to_their_adapter_alone(tiny, name):
    train(tiny(name), mr2ag_data(), **BY_HEART)
    base = LocalVLM(tiny(name), max_visual_tokens=8)
    other = base.with_adapter(lora("other", tiny(name), 1, r".*(text|language)_model.*\.q_proj"))
    asked = [image_message(plain("red"), "Say [Relevant].")]

    def scores():
        return [each.score(asked, ["[Relevant]"])["[Relevant]"] for each in (base, other)]

    before = scores()
    graph = create_mr2ag(base.with_adapter("adapter"), knowledge=base_at("kb"), top_k=1).compile()
    inputs = {"messages": [image_message(plain("red"), "What do these animals eat?")]}
    for _ in range(2):
        report = graph.invoke({**inputs, "draft": "Grass."})["reflection"]
        assert (report["answer"], report["retrieval"]["critic"]) == ("voles", "tuned")
        assert sum(each["relevant"] for each in report["retrieval"]["passages"]) == 1
        assert scores() == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_new_tokens_have_a_learning_rate_of_their_own(tiny, name):
    """Adam's first step moves a weight by the learning rate."""
    data = mr2ag_data()
    Path("start").mkdir()
    trainee_of(tiny(name), data, rank=4).save(Path("start"))
    rates = {"learning_rate": 1e-4, "token_learning_rate": 0.01}
    train(tiny(name), data, **rates, warmup=0, max_steps=1, batch_size=8, compare=0)
    start, end = (load_file(f"{each}/adapter_model.safetensors") for each in ("start", "adapter"))
    for part, rate in ("trainable_tokens", 0.01), ("lora_B", 1e-4):
        moved = max((end[key] - start[key]).abs().max().item() for key in end if part in key)
        assert moved == pytest.approx(rate, rel=0.01)


def test_fusion_starts_as_the_identity_and_leaves_the_reply_alone():
    ids = torch.tensor([[5, 9, 1, 1, 5, 9, 5, 5, 5]])
    parts = parts_of(ids, torch.arange(9)[None] < 7, image=1, ends=[9])
    assert parts.tolist() == [[1, 1, 2, 2, 1, 3, 3, 0, 0]]
    fusion, features = Fusion(16), torch.randn(1, 9, 16)
    assert torch.equal(fusion(features, parts), features)
    torch.nn.init.normal_(fusion.out.weight)
    fused = fusion(features, parts)
    assert (fused != features).any(-1).tolist() == [[True] * 7 + [False] * 2]
    features[0, 7:] += torch.randn(2, 16)
    assert torch.equal(fusion(features, parts)[0, :7], fused[0, :7])


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_fusion_is_saved_with_the_adapter_and_used_as_in_training(tiny, name):
    data = mirror_data()
    train(tiny(name), data, fusion=True, learning_rate=0.02, max_steps=4)
    sample, trainee = data.samples("train")[1], trainee_of(tiny(name), data, fusion=True, rank=4)
    trainee.load(Path("adapter"))
    logits, targets = target_logits(trainee.model, [tokens_of(sample, trainee)], trainee)
    trained = logits.detach().log_softmax(-1)[range(len(targets)), targets][:-1].sum().item()

    def score():
        vlm = LocalVLM(tiny(name), adapter="adapter", max_visual_tokens=8)
        [value] = vlm.score([turn.message() for turn in sample.turns], [sample.completion]).values()
        return value

    assert score() == pytest.approx(trained, abs=0.01)
    Fusion(32).save(Path("adapter"))
    assert score() != pytest.approx(trained, abs=0.01)


def test_a_run_that_was_stopped_ends_with_the_same_weights(tiny, capsys):
    data = [mirror_data(3), mr2ag_data()]
    options = {"max_steps": 7, "save_steps": 2, "fusion": True, "learning_rate": 0.01}
    train(tiny("Idefics3"), *data, out="straight", **options)

    def stop(step, *_):
        if step == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        job.train(read_recipe(Path("recipe.yaml"), {}), data, Path("adapter"), stop)
    Path("adapter/checkpoints/checkpoint-6").mkdir()  # cut short as it was being written
    other = ["train", "recipe.yaml", "--data", "data", "--out", "adapter"]
    capsys.readouterr()
    assert main(other) == 2 and "was trained with data=" in capsys.readouterr().err
    assert len(train(tiny("Idefics3"), *data, **options)["history"]) == 7
    assert "step 4/7" not in capsys.readouterr().err
    for name in ("adapter_model.safetensors", "fusion.safetensors"):
        torch.testing.assert_close(load_file(f"adapter/{name}"), load_file(f"straight/{name}"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: m\nlr: 1", "lr: unknown: choose from model"),
        ("rank: 4", "model: Field required"),
        ("model: m\nepochs: -1", "epochs: Input should be greater"),
        ("model: m\n\tx", "not valid YAML"),
        ("", "expected lines"),
        ("model: m\ngrpo:", "grpo is empty"),
    ],
)
def test_a_bad_recipe_is_refused(text, message, capsys):
    Path("r.yaml").write_text(text)
    assert main(["train", "r.yaml", "--data", "data", "--out", "out"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_as_people_save_it(encoding):
    Path("r.yaml").write_text("model: m\r\nlearning_rate: 1e-4\r\n", encoding)
    assert read_recipe(Path("r.yaml"), {"fusion": "true"}).learning_rate == 1e-4


def test_the_shipped_recipes_are_valid():
    paths = [*RECIPES.glob("cpu/*.yaml"), *RECIPES.glob("paper/*.yaml")]
    assert len({read_recipe(path, {}) for path in paths}) == len(paths) > 0


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_from_an_agents_traces_to_an_adapter_over_two_processes(tiny, name, capsys):
    from langchain.agents import create_agent

    from langgraph_reflect import ReflectMiddleware

    vlm = LocalVLM(tiny(name), max_visual_tokens=8, max_tokens=4)
    agent = create_agent(vlm, middleware=[ReflectMiddleware(traces="traces")])
    for seed in range(5):
        out = agent.invoke({"messages": [image_message(picture(seed), "Is there a dog?")]})
        label = [out["reflection"]["trace_id"], "--answer", "yes", "--traces", "traces"]
        assert main(["traces", "label", *label]) == 0
    models = ["--model", tiny(name), "--grounder", tiny("owlv2")]
    assert main(["export", "reflectv", "--traces", "traces", "--out", "data", *models]) == 0
    sizes = ["--model", tiny(name), "--set", "max_visual_tokens=8", "max_steps=3", "batch_size=1"]
    command = ["train", str(RECIPES / "cpu/mirror.yaml"), "--data", "data", *sizes]
    printed = on_two_processes("-m", "langgraph_reflect", *command, "--out", "adapter")
    assert printed.count("held out") == 1
    record = json.loads(Path("adapter/training.json").read_text())
    assert record["processes"] == 2
    # One process with twice the batch sees the same rows in each step.
    assert main([*command, "batch_size=2", "--out", "alone"]) == 0
    alone = json.loads(Path("alone/training.json").read_text())
    losses = [[each["loss"] for each in run["history"]] for run in (record, alone)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)
    capsys.readouterr()
    ask = ["ask", "a.png", "Is there a dog?", "--max-tokens", "4", "--traces", "after"]
    assert main([*ask, "--adapter", "adapter", "--json"]) == 0
    [trace] = Path("after/runs").iterdir()
    assert "Give your answer in <answer>" in trace.read_text()
