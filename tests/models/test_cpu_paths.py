"""What is done otherwise on a CPU for speed gives the same numbers."""

import shutil

import pytest
import torch
import transformers as hf
from torch.nn.functional import linear, scaled_dot_product_attention
from transformers.models.detr.modeling_detr import DetrFrozenBatchNorm2d

from langgraph_reflect import LocalVLM
from langgraph_reflect.models import products
from langgraph_reflect.models.grounders.folding import fold_batch_norms
from langgraph_reflect.models.local import slots
from langgraph_reflect.models.local.cpu_step import CpuStep
from tests.models.test_fast_paths import LONG, A, B, asking, assert_plain
from tests.support.tiny import lora

pytestmark = pytest.mark.skipif(
    torch.cpu.get_capabilities()["architecture"] != "x86_64", reason="they are for x86"
)


@pytest.fixture
def rounded(tiny, tmp_path, monkeypatch):
    """An engine whose weights have 16 bits, as a real checkpoint's do, and that packs at once."""
    monkeypatch.setattr(slots, "_STEPS_BEFORE_PACKING", 1)
    folder = shutil.copytree(tiny("Idefics3"), tmp_path / "model")
    model = hf.AutoModelForImageTextToText.from_pretrained(folder)
    model.bfloat16().float().save_pretrained(folder)
    return LocalVLM(folder, device="cpu")._engine.get()


def counted(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_the_packed_step_decodes_rows_of_different_lengths(rounded, monkeypatch):
    steps = counted(monkeypatch, CpuStep, "__call__")
    requests = [asking(A, LONG, tokens=9), asking(B, "Two?", tokens=4), asking("Three?")]
    rounded.serve(*requests)
    assert_plain(rounded, *requests)
    assert len(steps) == max(len(each.token_ids) for each in requests) - 1 > 0


def test_an_adapter_is_not_decoded_with_the_packed_base_weights(rounded, tmp_path):
    adapter = lora(tmp_path / "lora", rounded.model.name_or_path, 0, r".*text_model.*\.v_proj")
    requests = [asking(A, "What?", adapter=each) for each in (None, adapter, None)]
    for request in requests:
        rounded.serve(request)
    assert_plain(rounded, *requests)


def test_weights_that_packing_would_round_are_not_packed(tiny):
    assert not CpuStep.suits(LocalVLM(tiny("Idefics3"), device="cpu")._engine.get().model)


def test_folded_batch_norms_give_the_same_features():
    torch.manual_seed(0)
    norm = DetrFrozenBatchNorm2d(4)
    for buffer in norm.buffers():
        buffer.uniform_(0.5, 2)
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3, bias=False), norm).eval()
    pixels = torch.randn(1, 3, 9, 7)
    wanted = model(pixels)
    fold_batch_norms(model)
    assert norm not in model.children()
    torch.testing.assert_close(model(pixels), wanted)


@pytest.mark.parametrize(("learns", "calls"), [(False, 2), (True, 0)])
def test_a_linear_layer_keeps_its_results_and_gradients(learns, calls, monkeypatch):
    made = counted(monkeypatch, products, "_product")
    given, bias = torch.randn(2, 9, 6, requires_grad=True), torch.randn(5)
    weight = torch.randn(5, 6, requires_grad=learns)

    def results():
        out = linear(given[:, 1:], weight, bias)
        return out, *torch.autograd.grad(out.sum(), [given, weight][: 1 + learns])

    wanted = results()
    with products.OneDnn():
        torch.testing.assert_close(results(), wanted)
    assert len(made) == calls


@pytest.mark.parametrize(
    ("options", "calls"),
    [
        ({}, 1),
        ({"scale": 0.1, "attn_mask": None, "dropout_p": 0.0, "is_causal": False}, 1),
        ({"is_causal": True}, 0),
        ({"attn_mask": torch.arange(512)[None] < 9}, 0),
    ],
)
def test_attention_keeps_its_results(options, calls, monkeypatch):
    made = counted(monkeypatch, products, "_product")
    given = torch.randn(3, 2, 512, 3, 8).transpose(2, 3)
    wanted = scaled_dot_product_attention(*given, **options)
    with products.OneDnn():
        torch.testing.assert_close(scaled_dot_product_attention(*given, **options), wanted)
    assert len(made) == calls * 2 * 6
