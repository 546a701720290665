"""Splitting, deciding and rewriting, as pure functions."""
