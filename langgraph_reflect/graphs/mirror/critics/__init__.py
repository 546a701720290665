"""One critic for each kind of model: capable, small, and fine-tuned."""
