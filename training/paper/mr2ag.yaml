# The paper tunes LLaVA-1.5-7B. This has a backbone of that size, and settings of our own.
model: Qwen/Qwen2.5-VL-7B-Instruct
rank: 32
alpha: 64
learning_rate: 1.0e-4
batch_size: 4
accumulate: 4
gradient_checkpointing: true
