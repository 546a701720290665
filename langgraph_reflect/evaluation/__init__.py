"""Question files and batch runs."""
