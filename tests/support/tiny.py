"""Real architectures, built tiny with random weights and saved as a user's folder would be."""

import string
from contextlib import contextmanager

import torch
import transformers as hf
from tokenizers import pre_tokenizers

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% for part in m.content %}"
    "{% if part.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
CALLS = {
    "json": '<tool_call>\n{"name": "{{ call.name }}", "arguments": {{ call.arguments | tojson }}}'
    "\n</tool_call>",
    "function": "<tool_call>\n<function={{ call.name }}>\n"
    "{% for key, value in call.arguments.items() %}<parameter={{ key }}>\n{{ value }}\n"
    "</parameter>\n{% endfor %}</function>\n</tool_call>",
    "bare": "{% if not loop.first %}{{ raise_exception('one call at a time') }}{% endif %}"
    '{"name": "{{ call.name }}", "parameters": {{ call.arguments | tojson }}}',
    "python": "[{{ call.name }}(**{{ call.arguments }})]",
}
BYTES = sorted(pre_tokenizers.ByteLevel.alphabet())
LAYERS = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=2, num_attention_heads=2)


def save(folder, model, processor):
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def tool_template(form="json", result="show(m.content)"):
    """CHATML with tools. `result` is the expression that prints a tool's result."""
    return (
        "{% macro show(content) %}{% if content is string %}{{ content }}{% else %}"
        "{% for part in content %}{{ '<|vision_start|><|image_pad|><|vision_end|>' "
        "if part.type == 'image' else part.text }}{% endfor %}{% endif %}{% endmacro %}"
        "{% if tools %}<|im_start|>tools\n{{ tools | tojson }}<|im_end|>\n{% endif %}"
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.role == 'tool' %}"
        "<tool_response>{{ " + result + " }}</tool_response>{% else %}{{ show(m.content) }}"
        "{% endif %}{% for call in m.tool_calls | default([]) | map(attribute='function') %}"
        + CALLS[form]
        + "{% endfor %}<|im_end|>\n{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
    )


def with_tools(folder, base, template, special=()):
    """A copy of the model in `base`, under another template and with more control tokens."""
    model = hf.AutoModelForImageTextToText.from_pretrained(base)
    processor = hf.AutoProcessor.from_pretrained(base)
    processor.chat_template = template
    if processor.tokenizer.add_tokens(list(special), special_tokens=True):
        model.resize_token_embeddings(len(processor.tokenizer), mean_resizing=False)
    return save(folder, model, processor)


def qwen_tokenizer():
    names = ["im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad"]
    tokenizer = hf.Qwen2Tokenizer(vocab={b: i for i, b in enumerate(BYTES)}, merges=[])
    tokenizer.add_special_tokens({"additional_special_tokens": [f"<|{n}|>" for n in names]})
    tokenizer.eos_token = "<|im_end|>"
    return tokenizer


def qwen(folder, generation):
    torch.manual_seed(0)
    tokenizer = qwen_tokenizer()
    token = tokenizer.convert_tokens_to_ids
    text = dict(
        **LAYERS,
        vocab_size=len(tokenizer),
        num_key_value_heads=1,
        head_dim=16,
        initializer_range=0.3,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
        rope_parameters={"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]},
    )
    vision = dict(depth=2, hidden_size=32, intermediate_size=32, num_heads=2, out_hidden_size=32)
    ids = dict(
        image_token_id=token("<|image_pad|>"),
        video_token_id=token("<|video_pad|>"),
        vision_start_token_id=token("<|vision_start|>"),
        vision_end_token_id=token("<|vision_end|>"),
    )
    if generation == "2.5":
        vision |= dict(fullatt_block_indexes=[1], patch_size=14, initializer_range=0.3)
        config = hf.Qwen2_5_VLConfig(text_config=text, vision_config=vision, **ids)
        processor_class, video = hf.Qwen2_5_VLProcessor, hf.Qwen2VLVideoProcessor()
    else:
        vision |= dict(deepstack_visual_indexes=[0, 1], patch_size=16, initializer_range=0.3)
        config = hf.Qwen3VLConfig(text_config=text, vision_config=vision, **ids)
        processor_class, video = hf.Qwen3VLProcessor, hf.Qwen3VLVideoProcessor()
    size = {"shortest_edge": 56 * 56, "longest_edge": 16_000_000}
    images = hf.Qwen2VLImageProcessor(patch_size=vision["patch_size"], size=size)
    processor = processor_class(images, tokenizer, video, chat_template=CHATML)
    return save(folder, hf.AutoModelForImageTextToText.from_config(config), processor)


def idefics3(folder):
    """SmolVLM's architecture, with a template that is laid out like its own."""
    torch.manual_seed(0)
    tokenizer = hf.GPT2Tokenizer(vocab={b: i for i, b in enumerate(BYTES)}, merges=[])
    tokenizer.add_special_tokens({"pad_token": "<pad>", "eos_token": "<end_of_utterance>"})
    template = (
        "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
        "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}<end_of_utterance>\n"
        "{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
    )
    images = hf.Idefics3ImageProcessor(max_image_size={"longest_edge": 32})
    processor = hf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=template)
    text = dict(vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, bos_token_id=None)
    config = hf.Idefics3Config(
        text_config=dict(
            **LAYERS, **text, eos_token_id=tokenizer.eos_token_id, initializer_range=0.3
        ),
        vision_config=dict(**LAYERS, image_size=32, patch_size=8),
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
        initializer_range=0.3,
    )
    return save(folder, hf.AutoModelForImageTextToText.from_config(config), processor)


def llava(folder):
    """An architecture that the package has no code for."""
    torch.manual_seed(0)
    tokenizer = qwen_tokenizer()
    config = hf.LlavaConfig(
        text_config=hf.LlamaConfig(**LAYERS, vocab_size=len(tokenizer), initializer_range=0.3),
        vision_config=hf.CLIPVisionConfig(**LAYERS, image_size=32, patch_size=8),
        image_token_index=tokenizer.convert_tokens_to_ids("<|image_pad|>"),
    )
    processor = hf.LlavaProcessor(
        hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        image_token="<|image_pad|>",
        chat_template=CHATML,
    )
    return save(folder, hf.AutoModelForImageTextToText.from_config(config), processor)


def lora(folder, base, seed, targets=r".*language_model.*\.(q|v)_proj"):
    import peft

    torch.manual_seed(seed)
    config = peft.LoraConfig(r=4, lora_alpha=32, target_modules=targets, init_lora_weights=False)
    model = peft.get_peft_model(hf.AutoModelForImageTextToText.from_pretrained(base), config)
    model.save_pretrained(folder)
    return str(folder)


def owlv2(folder):
    torch.manual_seed(0)
    words = [*BYTES, *(b + "</w>" for b in BYTES), "<|startoftext|>", "<|endoftext|>"]
    vocab = {word: i for i, word in enumerate(words)}
    tokenizer = hf.CLIPTokenizer(vocab=vocab, merges=[], pad_token="!", model_max_length=16)
    config = hf.Owlv2Config(
        text_config=dict(**LAYERS, vocab_size=len(vocab), bos_token_id=512, eos_token_id=513),
        vision_config=dict(**LAYERS, image_size=64, patch_size=16),
        projection_dim=32,
    )
    model = hf.Owlv2ForObjectDetection(config)
    # With no learned offset, each box is exactly its patch of the padded square.
    for weight in model.box_head.dense2.parameters():
        torch.nn.init.zeros_(weight)
    images = hf.Owlv2ImageProcessor(size={"height": 64, "width": 64})
    return save(folder, model, hf.Owlv2Processor(images, tokenizer))


def grounding_dino(folder):
    torch.manual_seed(0)
    # The model finds phrase boundaries by BERT's own ids.
    words = [f"[unused{i}]" for i in range(1100)]
    for index, word in {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 1012: "."}.items():
        words[index] = word
    words += [*string.ascii_lowercase, *("##" + letter for letter in string.ascii_lowercase)]
    tokenizer = hf.BertTokenizer(vocab={word: i for i, word in enumerate(words)})
    config = hf.GroundingDinoConfig(
        backbone_config=hf.SwinConfig(
            embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_indices=[2, 3, 4]
        ),
        text_config=dict(**LAYERS, vocab_size=len(words), model_type="bert"),
        d_model=32,
        encoder_layers=1,
        decoder_layers=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=32,
        num_queries=10,
    )
    images = hf.GroundingDinoImageProcessor(size={"shortest_edge": 128, "longest_edge": 256})
    processor = hf.GroundingDinoProcessor(images, tokenizer)
    return save(folder, hf.GroundingDinoForObjectDetection(config), processor)


def sam2(folder):
    torch.manual_seed(0)
    backbone = hf.Sam2HieraDetConfig(
        hidden_size=8,
        embed_dim_per_stage=[8, 16, 32, 64],
        blocks_per_stage=[1, 1, 1, 1],
        global_attention_blocks=[],
    )
    vision = hf.Sam2VisionConfig(backbone_config=backbone, backbone_channel_list=[64, 32, 16, 8])
    model = hf.Sam2Model(hf.Sam2Config(vision_config=vision))
    return save(folder, model, hf.Sam2Processor(hf.Sam2ImageProcessor()))


@contextmanager
def steered(vlm, replies):
    """Every forward pass runs for real, but the random model's logits are pushed to `replies`."""
    engine = vlm._engine.get()
    encode = engine.tokenizer.encode
    tokens = iter([t for reply in replies for t in [*encode(reply), engine.tokenizer.eos_token_id]])

    def push(_module, _inputs, logits):
        logits[:, -1, next(tokens)] += 100

    with engine.model.lm_head.register_forward_hook(push):
        yield
    assert next(tokens, None) is None, "some replies were never asked for"
