# For `export mr2ag-it`.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 1.0e-4
token_learning_rate: 1.0e-2
accumulate: 4
compare: 20
