"""What every graph shares: its state, budget and trace, and its first and last nodes."""
