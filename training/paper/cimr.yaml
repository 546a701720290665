# A 7B backbone with the paper's fusion module. The settings are ours.
model: Qwen/Qwen2.5-VL-7B-Instruct
rank: 32
alpha: 64
fusion: true
epochs: 2
learning_rate: 1.0e-4
batch_size: 2
accumulate: 4
gradient_checkpointing: true
