# For `export cimr`. Add `--set fusion=true` for the fusion module.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 5.0e-4
accumulate: 4
compare: 18
