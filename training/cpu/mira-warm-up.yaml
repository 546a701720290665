# For `export traps`: teaches the format, so that GRPO has something to reward.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 7.0e-4
pack: 9
compare: 14
