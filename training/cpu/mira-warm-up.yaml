# For `export traps`: teaches the format, so that GRPO has something to reward.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 5.0e-4
accumulate: 4
max_steps: 100
compare: 14
