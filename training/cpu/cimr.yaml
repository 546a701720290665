# For `export cimr`. Add `--set fusion=true` for the fusion module.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 7.0e-4
pack: 6
accumulate: 2
epochs: 2
compare: 24
