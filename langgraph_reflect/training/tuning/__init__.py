"""LoRA fine-tuning on TRL and peft."""
