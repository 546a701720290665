"""Each fast path against transformers' own `generate`, from pixels, on a fresh model."""

import logging
import threading

import peft
import pytest
import torch
import transformers as hf
from torch.fx.experimental.proxy_tensor import make_fx

from langgraph_reflect import LocalVLM, create_mr2ag
from langgraph_reflect.images.picture import load_picture
from langgraph_reflect.images.turns import Turn
from langgraph_reflect.models.chat import Chat
from langgraph_reflect.models.local import prefill
from langgraph_reflect.models.local.decoding import Request, Setup
from tests.support.fakes import scene
from tests.support.knowledge import filled
from tests.support.tiny import lora

A, B, C = (load_picture(scene(size, n)) for n, size in enumerate([(200, 120), (90, 260), (64, 64)]))
SAME_SIZE_AS_A = load_picture(scene((200, 120), 9))
LONG = "A sentence that is long enough to fill several pieces of the cache by itself. "
CAP = 24  # which splits a picture into tiles for Idefics3


@pytest.fixture(params=["Idefics3", "Qwen2.5-VL", "Qwen3-VL"])
def engine(request, tiny):
    return LocalVLM(tiny(request.param))._engine.get()


def asking(*parts, tokens=5, adapter=None, before=(), **more):
    return Request([*before, Turn("user", parts)], Setup(adapter, CAP), tokens, (), 20, **more)


def plain_inputs(engine, request):
    pictures = [engine.vision.pixels(p, CAP) for turn in request.turns for p in turn.pictures]
    text = engine.variants.active.renderer.template.render(request.turns)
    options = {"images": [pictures], **engine.vision.options(CAP)} if pictures else {}
    return engine.processor(text=[text], return_tensors="pt", **options)


def assert_plain(engine, *requests):
    """The 20 highest log-probabilities at every step."""
    for request in requests:
        model = hf.AutoModelForImageTextToText.from_pretrained(engine.model.name_or_path)
        if request.setup.adapter:
            model = peft.PeftModel.from_pretrained(model, request.setup.adapter)
        inputs = plain_inputs(engine, request)
        output = model.generate(
            **inputs,
            max_new_tokens=request.max_tokens,
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        assert request.input_tokens == inputs["input_ids"].shape[1]
        assert request.token_ids == output.sequences[0, request.input_tokens :].tolist()
        for token, logits in zip(request.logprobs, output.logits, strict=False):
            wanted = logits[0].log_softmax(-1).topk(20).values.tolist()
            assert [t["logprob"] for t in token["top_logprobs"]] == pytest.approx(wanted, abs=2e-3)


def passes(engine):
    """Fills with the rows and tokens of each pass."""
    shapes = []
    engine.model.get_decoder().norm.register_forward_hook(
        lambda _m, _i, out: shapes.append(tuple(out.shape[:2]))
    )
    return shapes


def test_a_prefix_is_read_once_with_pictures_of_other_sizes_between(engine):
    shapes, read = passes(engine), []
    requests = [
        asking(*parts)
        for parts in [
            (A, LONG, "One?"),
            (B, LONG, "One?"),
            (A, LONG, "Two?"),
            (SAME_SIZE_AS_A, LONG, "Two?"),
            (B, "and", A, "Both?"),
            (LONG,),
            (B, LONG, "One?"),
        ]
    ]
    for request in requests:
        shapes.clear()
        engine.serve(request)
        read.append(shapes[0][1])
    assert_plain(engine, *requests)
    assert [n < 40 for n in read] == [False, False, True, False, False, False, True]
    assert [bool(r.image_encodes) for r in requests] == [True, True, False, True] + [False] * 3


def test_the_next_turn_reads_neither_the_history_nor_the_reply_again(engine):
    letter = engine.tokenizer.encode("a")[0]
    first = asking(A, LONG, tokens=40)
    with engine.model.lm_head.register_forward_hook(
        lambda _m, _i, logits: logits.index_fill(-1, torch.tensor(letter), 99)
    ):
        engine.serve(first)
    shapes, said = passes(engine), Turn("assistant", [first.text])
    opened = [*first.turns, said]
    second = asking(B, "And this?", before=opened)
    engine.serve(second)
    assert_plain(engine, second)
    # This Idefics3 template puts a space before a reply, which the steered model left out.
    kept = first.input_tokens + (0 if engine.variants.active.renderer.template.reply_lead else 39)
    assert shapes[0][1] < second.input_tokens - kept + 16


@pytest.mark.parametrize("cache_bytes", [0, 2**20])
def test_a_batch_reads_what_it_shares_once(engine, cache_bytes):
    engine = LocalVLM(engine.model.name_or_path, cache_bytes=cache_bytes)._engine.get()
    requests = [asking(A, LONG, f"Passage {'x' * n}?", tokens=1 + n) for n in range(6)]
    requests += [asking(B, "Other?"), asking("No picture", tokens=9)]
    shapes = passes(engine)
    engine.serve(*requests)
    assert_plain(engine, *requests)
    alone = sum(request.input_tokens for request in requests)
    assert sum(rows * tokens for rows, tokens in shapes if tokens > 1) < alone - 5 * len(LONG)
    assert sum(bool(request.image_encodes) for request in requests) == 2
    assert [rows for rows, tokens in shapes if tokens == 1] == [7, 6, 5, 4, 2, 1, 1, 1]


def test_a_request_joins_a_batch_that_is_under_way(engine):
    late, shapes = asking(B, "Late?", tokens=3), passes(engine)
    joiner = threading.Thread(target=engine.serve, args=(late,))

    def after_a_token(_):
        if not joiner.ident:
            joiner.start()
            while late not in engine._waiting:
                joiner.join(0.01)

    early = asking(A, "Early?", tokens=40, on_text=after_a_token)
    engine.serve(early)
    joiner.join()
    assert_plain(engine, early, late)
    assert shapes.count((2, 1)) == 2


def test_a_batch_too_large_for_the_memory_takes_turns(engine):
    requests = [asking(picture, "What?", tokens=3 + n) for n, picture in enumerate([A, B, C] * 2)]
    engine._batch._slots.most_tokens = 2.5 * plain_inputs(engine, requests[0])["input_ids"].numel()
    shapes = passes(engine)
    engine.serve(*requests)
    assert_plain(engine, *requests)
    assert 1 < max(rows for rows, _ in shapes) < 4


def test_a_long_prompt_is_read_in_parts(engine, monkeypatch):
    monkeypatch.setattr(prefill, "_LONGEST_ROW", 64)
    request, shapes = asking(LONG * 2, C, LONG, "?"), passes(engine)
    engine.serve(request)
    assert_plain(engine, request)
    assert max(tokens for _, tokens in shapes) < request.input_tokens / 2


def test_options_are_scored_over_one_prefix(engine):
    options, shapes = ["a", "b", "xyz", "xyw", "long one"], passes(engine)
    requests = [asking(picture, LONG, options=options) for picture in (A, B)]
    engine.serve(*requests)
    assert sum(tokens > len(LONG) for _, tokens in shapes) == 2
    for request in requests:
        for option, score in zip(options, request.scores, strict=True):
            ids = engine.variants.active.renderer.reply(request.turns, option)
            inputs = dict(plain_inputs(engine, request))
            for key in {"input_ids", "attention_mask", "mm_token_type_ids"} & set(inputs):
                tail = {"input_ids": ids, "attention_mask": [1] * len(ids)}.get(key, [0] * len(ids))
                inputs[key] = torch.cat([inputs[key], torch.tensor([tail])], dim=1)
            with torch.no_grad():
                logprobs = engine.model(**inputs).logits[0, -len(ids) - 1 : -1].log_softmax(-1)
            assert score == pytest.approx(float(logprobs[range(len(ids)), ids].sum()), abs=2e-3)


def test_a_recorded_step_serves_other_prompts_pictures_and_adapters(engine, tmp_path):
    """A traced graph stands in for a CUDA graph: it too runs no Python, and holds addresses."""
    recorded = []

    def record(step, given):
        recorded.append(given.shape[1])
        return make_fx(lambda values: step(values))(given)

    engine._batch._slots._recorder = record
    adapter = lora(tmp_path / "lora", engine.model.name_or_path, 1, r".*\.layers\.0.*\.v_proj")
    engine.load_adapter(adapter)
    together = [asking(picture, "Which?", tokens=3) for picture in (A, B, C)]
    engine.serve(*together)
    alone = [asking(A, "?"), asking(B, C, "??"), asking(C, "?", adapter=adapter), asking(LONG)]
    for request in alone:
        engine.serve(request)
    assert_plain(engine, *together, *alone)
    assert recorded == [4, 1, 1]


def test_a_card_that_cannot_record_still_decodes(tiny, caplog):
    def refuse(step, given):
        raise RuntimeError("operation not permitted when stream is capturing")

    engine, request = LocalVLM(tiny("Qwen2.5-VL"))._engine.get(), asking(A, "?")
    engine._batch._slots._recorder = refuse
    with caplog.at_level(logging.WARNING):
        engine.serve(request)
    assert_plain(engine, request)
    assert caplog.text.count("without CUDA graphs") == 1


@pytest.mark.parametrize("failure", [KeyboardInterrupt, torch.OutOfMemoryError])
@pytest.mark.parametrize("at", [1, 3])
def test_the_engine_goes_on_after_a_pass_that_failed(tiny, failure, at):
    engine = LocalVLM(tiny("Qwen2.5-VL"))._engine.get()
    shapes = passes(engine)

    def fail(*_):
        if len(shapes) == at:
            raise failure

    with engine.model.lm_head.register_forward_hook(fail), pytest.raises(failure):
        engine.serve(asking(A, LONG))
    engine.serve(request := asking(A, LONG))
    assert_plain(engine, request)


def test_a_graph_judges_its_passages_at_once_and_logs_them_in_order(tiny, tmp_path, monkeypatch):
    model, converse = LocalVLM(tiny("Qwen2.5-VL"), max_tokens=2), Chat.converse
    options = {"knowledge": filled(tmp_path / "kb"), "critic": "small", "shortlist": 2}
    asked = {"messages": [("user", "What do foxes eat?")]}
    both = threading.Barrier(2, timeout=60)

    def meeting(self, purpose, *args, **kwargs):
        if purpose == "judge_passage":
            both.wait()
        return converse(self, purpose, *args, **kwargs)

    one_by_one = create_mr2ag(model.model_copy(update={"batch_size": 1}), **options)
    wanted = one_by_one.compile().invoke(asked)["reflection"]
    monkeypatch.setattr(Chat, "converse", meeting)
    report = create_mr2ag(model, **options).compile().invoke(asked)["reflection"]
    assert report["retrieval"] == wanted["retrieval"] and report["status"] != "error"
    assert report["usage"]["model_calls"] == wanted["usage"]["model_calls"] == 3
