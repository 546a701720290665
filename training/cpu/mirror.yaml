# For `export reflectv`.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 1.0e-3
accumulate: 2
max_steps: 120
compare: 16
