# For `export reflectv --close-ups`.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 7.0e-4
pack: 4
compare: 16
