# The paper's group, trigger, rewards, learning rate, KL and epochs. The LoRA and batch are ours.
model: Qwen/Qwen2.5-VL-7B-Instruct
rank: 32
alpha: 64
epochs: 2
learning_rate: 1.0e-6
batch_size: 4
accumulate: 8
gradient_checkpointing: true
grpo:
  group: 8
  triggered: 4
  kl: 0.004
  temperature: 1
  max_tokens: 1024
