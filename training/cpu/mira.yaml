# For `export traps`, with the warm-up as --adapter.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 1.0e-4
batch_size: 16
accumulate: 2
max_steps: 40
save_steps: 20
compare: 14
grpo:
  max_tokens: 40
  trap_share: 0.5
  triggered: 2
