"""From logged runs to a fine-tuned backbone: `data` makes examples, and `tuning` learns them."""
