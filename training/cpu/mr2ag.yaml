# For `export mr2ag-it`.
model: HuggingFaceTB/SmolVLM-256M-Instruct
learning_rate: 3.0e-4
accumulate: 4
compare: 20
