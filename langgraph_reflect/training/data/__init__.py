"""Labelled traces as training examples. Nothing here needs torch."""
