# The paper's rank, alpha and epochs. The learning rate and batch are ours.
model: Qwen/Qwen2.5-VL-7B-Instruct
rank: 32
alpha: 128
epochs: 3
learning_rate: 1.0e-4
batch_size: 2
accumulate: 4
gradient_checkpointing: true
